/* SPDX-License-Identifier: GPL-2.0-only */
/* What stock perf shows of the machine. */
#ifndef SELFTESTS_SURVEY_H
#define SELFTESTS_SURVEY_H

#include <pmuuser.h>

#include "support.h"

/**
 * struct survey - the machine
 * @nr_clusters: how many there are
 * @cluster: as from clusters()
 * @home: the one that counts a plain event
 * @counters: each one's general counters
 * @wide: whether those have 64 bits
 * @cpi: its cycles per instruction
 */
struct survey {
	int nr_clusters;
	const struct cluster *cluster;
	int home;
	int counters[PMUUSER_MAX_CORE_TYPES];
	bool wide[PMUUSER_MAX_CORE_TYPES];
	unsigned int cpi[PMUUSER_MAX_CORE_TYPES];
};

extern struct survey survey;

/* Call with the module unloaded. */
void take_survey(void);

#endif /* SELFTESTS_SURVEY_H */
