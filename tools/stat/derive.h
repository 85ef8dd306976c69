/* SPDX-License-Identifier: MIT */
/* pmuuser stat: the figures that are worked out from a report's counts. */
#ifndef PMUUSER_TOOLS_STAT_DERIVE_H
#define PMUUSER_TOOLS_STAT_DERIVE_H

#include "stat/job.h"

struct derived {
	struct pmuuser_metric_value metrics[PMUUSER_MAX_METRICS];
	struct pmuuser_metric_value ipc;
	unsigned int nr_metrics;
	bool has_ipc; /* instructions and cycles were counted alike */
	bool ipc_is_a_metric; /* and so needs no row of its own */
	bool unlike_passes; /* a metric has no value because they ran on unlike cores */
};

void stat_derive(const struct stat_job *job, const struct stat_result *result,
		 struct derived *derived);

static inline bool counts_on(const struct pmuuser_event *event, unsigned int type)
{
	return event->core_types >> type & 1;
}

#endif /* PMUUSER_TOOLS_STAT_DERIVE_H */
