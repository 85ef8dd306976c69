// SPDX-License-Identifier: MIT
/* pmuuser profile -i and --diff: reporting from files. */
#include <string.h>

#include "common/options.h"
#include "job.h"

static int read_tally(struct tally *tally, const struct profile_job *job, const char *path)
{
	struct pmuuser_profile *profile;
	int ret = pmuuser_profile_open_file(&profile, path, job->options.flags);

	if (ret)
		return check_profile(ret);
	ret = start_tally(tally, job, profile);
	if (ret)
		return ret;
	ret = pmuuser_profile_read_status(profile, &tally->status);
	if (!ret)
		ret = tally_drain(tally) ?: pmuuser_profile_name(profile);
	return check_profile(ret ?: pmuuser_profile_read_status(profile, &tally->status));
}

/* Our events are the user's alone unless they say otherwise, and perf's say so. */
static bool is_same_event(const char *a, const char *b)
{
	const char *rest = pmuuser__after(a, b) ?: pmuuser__after(b, a);

	return rest && (!*rest || (*rest == ':' && !rest[1 + strspn(rest + 1, "upPH")]));
}

/* Make the event @name of the file at @path lead @results. */
static int choose_event(struct results *results, const char *name, const char *path)
{
	char names[PMUUSER_MAX_LIST] = "";

	for (results->lead = 0; results->lead < results->count; results->lead++) {
		const char *known = results->columns[results->lead].name;

		if (is_same_event(name, known))
			return 0;
		pmuuser__append(names, sizeof(names), "%s%s", *names ? ", " : "", known);
	}
	return complain("'%s' has no samples of '%s', only of %s", path, name, names);
}

static bool has_our_core_types(const struct pmuuser_profile *profile)
{
	for (unsigned int type = 0;; type++) {
		const char *theirs = pmuuser_profile_core_type_name(profile, type);
		const char *ours = pmuuser_core_type_name(type);

		if (!theirs || !ours || strcmp(theirs, ours) != 0)
			return !theirs && !ours;
	}
}

static int open_metrics(struct profile_job *job, const struct results *results)
{
	char events[PMUUSER_MAX_LIST + 1] = "";
	int ret = 0;

	if (is_timed(results->tally))
		return complain("'%s' has waits or calls, and metrics are of events",
				job->inputs[NEW]);
	if (!has_our_core_types(results->tally->profile))
		return complain("metrics need samples that tell which of this machine's core types "
				"they are from, and those of '%s' do not",
				job->inputs[NEW]);
	for (unsigned int i = 0; !ret && i < results->count; i++)
		ret = add_to_list(events, "the file's events", results->columns[i].name);
	if (!ret)
		ret = check_library(pmuuser_metrics_open(&job->metrics, job->metric_list, events));
	for (unsigned int i = 0; !ret && i < pmuuser_metrics_size(job->metrics); i++)
		if ((uint64_t)pmuuser_metrics_needs(job->metrics, i) >> results->count)
			ret = complain("'%s' lacks an event for '%s'; give -M when sampling",
				       job->inputs[NEW], pmuuser_metrics_name(job->metrics, i));
	return ret;
}

static int compare_with(struct results *results, const struct tally *old)
{
	const struct profile_job *job = results->job;
	static struct results earlier;
	int ret;

	find_results(&earlier, job, old);
	ret = choose_event(&earlier, results->columns[results->lead].name, job->inputs[OLD]);
	if (ret)
		return ret;
	results->columns[NEW] = results->columns[results->lead];
	results->columns[OLD] = earlier.columns[earlier.lead];
	results->count = 2;
	results->lead = NEW;
	results->diff = true;
	for (unsigned int i = 0; !ret && i < results->count; i++)
		if (!results->columns[i].all.weight)
			ret = complain("'%s' has no samples to compare", job->inputs[i]);
	return ret;
}

int profile_read(struct profile_job *job)
{
	static struct tally tallies[ARRAY_SIZE(job->inputs)];
	static struct results results;
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(tallies) && job->inputs[i]; i++)
		ret = read_tally(&tallies[i], job, job->inputs[i]);
	if (!ret)
		find_results(&results, job, &tallies[NEW]);
	if (!ret && job->options.event)
		ret = choose_event(&results, job->options.event, job->inputs[NEW]);
	if (!ret && job->metric_list)
		ret = open_metrics(job, &results);
	if (!ret && job->inputs[OLD])
		ret = compare_with(&results, &tallies[OLD]);
	ret = ret ?: open_outputs(job) ?: write_outputs(job, &results);
	for (size_t i = 0; i < ARRAY_SIZE(tallies); i++)
		pmuuser_profile_close(tallies[i].profile);
	return ret;
}
