// SPDX-License-Identifier: MIT
/* pmuuser stat: the mean of several runs. */
#include "common/mean.h"
#include "stat/job.h"

struct means {
	struct mean count;
	struct mean split[PMUUSER_MAX_CORE_TYPES];
};

static void average(struct mean *mean, uint64_t sample, uint64_t *count, double *error_percent)
{
	mean_add(mean, sample);
	*count = (uint64_t)(mean->value + 0.5L);
	if (mean->count > 1 && mean->value > 0)
		*error_percent = 100 * mean_error(mean) / (double)mean->value;
}

/* Add @row, so that *@result becomes the mean so far. */
static void average_row(struct means *means, const struct stat_row *row, struct stat_row *result)
{
	if (row->missed > result->missed)
		result->missed = row->missed;
	average(&means->count, row->count, &result->count, &result->error_percent);
	for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
		average(&means->split[type], row->split[type], &result->split[type],
			&result->split_error_percent[type]);
}

int stat_repeat(struct stat_job *job)
{
	struct means events[PMUUSER_MAX_EVENTS] = { 0 }, elapsed = { 0 };
	struct stat_result one, mean = { 0 };
	struct pmuuser__progress progress = { 0 };
	int ret = job->repeat > 1 || job->nr_passes > 1 ? input_keep(&job->input, true) : 0;

	while (!ret && mean.runs < job->repeat && !interrupted()) {
		pmuuser__progress(&progress, "runs", mean.runs, job->repeat);
		ret = stat_run(job, &one);
		/* A run that was cut short would spoil the mean of whole ones. */
		if (ret || !one.runs || (interrupted() && mean.runs))
			break;
		mean.runs++;
		average_row(&elapsed, &one.elapsed_ns, &mean.elapsed_ns);
		for (unsigned int i = 0; i < job->nr_events; i++)
			average_row(&events[i], &one.event[i], &mean.event[i]);
	}
	pmuuser__progress(&progress, NULL, 0, 0);
	if (!ret && !mean.runs && job->nr_passes > 1) {
		ret = complain("there is no report, since not all of the %u passes were made",
			       job->nr_passes);
		return job->status ?: ret;
	}
	for (unsigned int i = 0; i < NR_UNCOUNTED; i++)
		if (job->uncounted[i][0])
			complain("warning: %s", job->uncounted[i]);
	if (mean.runs && !job->interval_ms && !reports_apart(job))
		ret = stat_print(job, &mean) ?: ret;
	return ret ?: outfile_close(&job->out) ?: job->status;
}
