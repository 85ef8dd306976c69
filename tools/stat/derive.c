// SPDX-License-Identifier: MIT
/* pmuuser stat: the figures that are worked out from a report's counts. */
#include <math.h>
#include <string.h>

#include "stat/derive.h"

static double ratio(uint64_t over, uint64_t under)
{
	return under ? (double)over / (double)under : NAN;
}

/* The first event on @type that is like @model in what code it counts, or -1. */
static int find_like(const struct stat_job *job, const struct pmuuser__event *model,
		     unsigned int type, bool cycles)
{
	for (unsigned int i = 0; i < job->events->count; i++) {
		const struct pmuuser__event *event = &job->events->event[i];

		if ((cycles ? event->cycles : event->instructions) && counts_on(event, type) &&
		    event->user == model->user && event->kernel == model->kernel)
			return (int)i;
	}
	return -1;
}

/* Each core type may have a pair of its own. The total is that of their sums. */
static bool ipc_like(const struct stat_job *job, const struct stat_result *result,
		     const struct pmuuser__event *model, struct pmuuser_metric_value *ipc)
{
	uint64_t instructions = 0, cycles = 0;
	bool whole = true, found = false;

	for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++) {
		int i = find_like(job, model, type, false), c = find_like(job, model, type, true);

		ipc->core_types[type] = NAN;
		whole &= (i < 0) == (c < 0);
		if (i < 0 || c < 0)
			continue;
		found = true;
		instructions += result->event[i].split[type];
		cycles += result->event[c].split[type];
		ipc->core_types[type] =
			ratio(result->event[i].split[type], result->event[c].split[type]);
	}
	ipc->all = whole ? ratio(instructions, cycles) : NAN;
	return found;
}

static bool find_ipc(const struct stat_job *job, const struct stat_result *result,
		     struct pmuuser_metric_value *ipc)
{
	for (unsigned int i = 0; i < job->events->count; i++)
		if (job->events->event[i].instructions &&
		    ipc_like(job, result, &job->events->event[i], ipc))
			return true;
	return false;
}

/* Passes that had a choice of core types did not each run the same code on the same one. */
static bool split_is_comparable(const struct stat_job *job, const struct stat_result *result)
{
	uint32_t used = 0;

	for (unsigned int i = 0; job->nr_passes > 1 && i < job->events->count; i++)
		for (unsigned int type = 0; type < job->machine->nr_types; type++)
			used |= result->event[i].split[type] ? BIT(type) : 0;
	return __builtin_popcount(used) < 2;
}

static void keep_total(struct pmuuser_metric_value *value)
{
	for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
		value->core_types[type] = NAN;
}

void stat_derive(const struct stat_job *job, const struct stat_result *result,
		 struct derived *derived)
{
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES], counts[PMUUSER_MAX_EVENTS];
	bool comparable = split_is_comparable(job, result);

	*derived = (struct derived){ 0 };
	derived->has_ipc = find_ipc(job, result, &derived->ipc);
	if (!comparable)
		keep_total(&derived->ipc);
	if (!job->metrics)
		return;

	for (unsigned int i = 0; i < job->events->count; i++) {
		counts[i] = result->event[i].count;
		memcpy(split[i], result->event[i].split, sizeof(split[i]));
	}
	pmuuser_metrics_compute(job->metrics, counts, comparable ? split : NULL, derived->metrics);
	derived->nr_metrics = pmuuser_metrics_size(job->metrics);
	for (unsigned int i = 0; i < derived->nr_metrics; i++) {
		derived->ipc_is_a_metric |= !strcmp(pmuuser_metrics_name(job->metrics, i), "ipc");
		if (!comparable)
			keep_total(&derived->metrics[i]);
	}
}
