/* SPDX-License-Identifier: GPL-2.0-only */
/* A group of stock events that needs every counter of a core. */
#ifndef PMUUSER_SELFTESTS_FULL_GROUP_H
#define PMUUSER_SELFTESTS_FULL_GROUP_H

#include <stdbool.h>

#include "support.h"

struct full_group {
	int fd[33];
	int size;
};

/* Open up to @most events that count the calling thread's user cycles on @cluster. */
void full_group_open(struct full_group *group, const struct cluster *cluster, int most,
		     bool inherit);
void full_group_close(struct full_group *group);
/*
 * Whether each counts to the unit, and runs all the time, while the thread stays
 * on that cluster and yields now and then. Says on stderr if not.
 */
bool full_group_is_exact(const struct full_group *group);

#endif /* PMUUSER_SELFTESTS_FULL_GROUP_H */
