// SPDX-License-Identifier: MIT
/* pmuuser stat: the figures that are worked out from a report's counts. */
#include <math.h>
#include <string.h>

#include "stat/cpufreq.h"
#include "stat/job.h"

static double ratio(uint64_t over, uint64_t under)
{
	return under ? (double)over / (double)under : NAN;
}

/* The first event on @type that is like @model in what code it counts, or -1. */
static int find_like(const struct stat_job *job, const struct pmuuser_event *model,
		     unsigned int type, bool cycles)
{
	for (unsigned int i = 0; i < job->nr_events; i++) {
		const struct pmuuser_event *event = &job->events[i];

		if ((cycles ? event->cycles : event->instructions) && counts_on(event, type) &&
		    event->user == model->user && event->kernel == model->kernel)
			return (int)i;
	}
	return -1;
}

/* Each core type may have a pair of its own. The total is that of their sums. */
static bool ipc_like(const struct stat_job *job, const struct stat_result *result,
		     const struct pmuuser_event *model, struct pmuuser_metric_value *ipc)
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

/* Passes that had a choice of core types did not each run the same code on the same one. */
static bool are_comparable(const struct stat_job *job, const struct stat_result *result,
			   uint32_t events)
{
	uint32_t used = 0;

	for (unsigned int i = 0; i < job->nr_events; i++) {
		if (!job->events[i].core_types)
			events &= ~BIT(i);
		for (unsigned int type = 0; events & BIT(i) && type < job->machine->nr_types;
		     type++)
			used |= result->event[i].split[type] ? BIT(type) : 0;
	}
	for (unsigned int pass = 0; pass < job->nr_passes; pass++)
		if (!(events & ~job->passes[pass]))
			return true;
	return __builtin_popcount(used) < 2;
}

/* Instructions are as many wherever they run, so they can go with any pass's total. */
static uint32_t but_instructions(const struct stat_job *job, uint32_t events)
{
	for (unsigned int i = 0; i < job->nr_events; i++)
		if (job->events[i].instructions &&
		    job->events[i].core_types == job->machine->all_types)
			events &= ~BIT(i);
	return events;
}

static void keep_total(struct pmuuser_metric_value *value, double total)
{
	value->all = total;
	for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
		value->core_types[type] = NAN;
}

static double most_missed(const struct stat_result *result, uint32_t events)
{
	double most = 0;

	for (; events; events &= events - 1)
		most = fmax(most, result->event[__builtin_ctz(events)].missed);
	return most;
}

static bool find_ipc(const struct stat_job *job, const struct stat_result *result,
		     struct pmuuser_metric_value *ipc, double *missed)
{
	uint32_t events = 0;
	bool found = false;

	for (unsigned int i = 0; i < job->nr_events; i++) {
		const struct pmuuser_event *event = &job->events[i];

		events |= event->instructions || event->cycles ? BIT(i) : 0;
		found = found || (event->instructions && ipc_like(job, result, event, ipc));
	}
	*missed = most_missed(result, events);
	if (!are_comparable(job, result, events))
		keep_total(ipc, are_comparable(job, result, but_instructions(job, events)) ?
					ipc->all :
					NAN);
	return found;
}

static bool lacks_cpus(const struct stat_job *job, const struct stat_result *result)
{
	for (uint32_t left = result->absent; left; left &= left - 1)
		if (job->events[__builtin_ctz(left)].source != PMUUSER_SOURCE_UNCORE)
			return true;
	return false;
}

void stat_derive(const struct stat_job *job, const struct stat_result *result,
		 struct derived *derived)
{
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES], counts[PMUUSER_MAX_EVENTS];
	struct pmuuser_metric_value totals[PMUUSER_MAX_METRICS];

	*derived = (struct derived){ 0 };
	derived->has_ipc = !lacks_cpus(job, result) &&
			   find_ipc(job, result, &derived->ipc, &derived->ipc_missed);
	if (!job->metrics)
		return;

	for (unsigned int i = 0; i < job->nr_events; i++) {
		counts[i] = result->absent & BIT(i) ? UINT64_MAX : result->event[i].count;
		memcpy(split[i], result->event[i].split, sizeof(split[i]));
	}
	pmuuser_metrics_compute(job->metrics, counts, split, derived->metrics);
	pmuuser_metrics_compute(job->metrics, counts, NULL, totals);
	derived->nr_metrics = pmuuser_metrics_size(job->metrics);
	derived->ipc_is_a_metric = stat_find_metric(job, "ipc") >= 0;
	derived->has_cpufreq = !job->by_place && stat_cpufreq(job, result, &derived->cpufreq);
	for (unsigned int i = 0; i < derived->nr_metrics; i++) {
		uint32_t events = pmuuser_metrics_needs(job->metrics, i);

		derived->absent[i] = events & result->absent;
		derived->missed[i] = most_missed(result, events);
		if (are_comparable(job, result, events))
			continue;
		keep_total(&derived->metrics[i],
			   are_comparable(job, result, but_instructions(job, events)) ?
				   totals[i].all :
				   NAN);
		derived->unlike_passes |= isnan(derived->metrics[i].all);
	}
}
