// SPDX-License-Identifier: MIT
/* Adding up samples. Nothing here grows with their number, only with that of distinct stacks. */
#include <string.h>

#include "common/cli.h"
#include "tally.h"

#define MAX_ERRNO 4095

void add_sum(struct sum *to, const struct sum *sum)
{
	to->samples += sum->samples;
	to->weight += sum->weight;
	to->errors += sum->errors;
	to->latency += sum->latency;
	to->off_cpu += sum->off_cpu;
	if (sum->longest > to->longest)
		to->longest = sum->longest;
	for (size_t i = 0; i < ARRAY_SIZE(to->split); i++) {
		to->split[i] += sum->split[i];
		to->split_samples[i] += sum->split_samples[i];
	}
	spread_merge(&to->spread, &sum->spread);
}

/* The library keeps one copy of each. */
static int by_identity(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct bucket, event));
}

static const char *source_of_data(const struct pmuuser_spe *spe)
{
	char text[32];

	if (!spe || spe->operation != PMUUSER_SPE_LOAD)
		return spe && spe->operation == PMUUSER_SPE_STORE ? "[store]" : "[no access]";
	if (spe->source_name || spe->source < 0)
		return spe->source_name ?: "[unknown]";
	(void)snprintf(text, sizeof(text), "source %d", spe->source);
	return lasting_copy(text);
}

static struct bucket *bucket_of(struct tally *tally, const struct pmuuser_sample *sample)
{
	struct bucket key, **recent;

	/* Most samples find their bucket without clearing a sum. */
	key.stack = sample->stack;
	key.comm = sample->comm;
	key.name = sample->name;
	key.group = tally->by_cgroup ? sample->cgroup : NULL;
	key.pid = tally->by_process || tally->by_thread ? sample->pid : 0;
	key.tid = tally->by_thread ? sample->tid : 0;
	if (tally->by_process)
		key.group = pmuuser_profile_process_name(tally->profile, sample->pid);
	else if (tally->by_source)
		key.group = source_of_data(sample->spe);
	if (key.stack->id >= tally->nr_recent)
		tally->recent =
			with_entry(tally->recent, &tally->nr_recent, key.stack->id, sizeof(void *));
	recent = &tally->recent[key.stack->id];
	if (!*recent || by_identity(*recent, &key)) {
		key.event = sample->event;
		key.sum = (struct sum){ 0 };
		*recent = list_get(&tally->buckets, &key, sizeof(key), by_identity);
	}
	return *recent;
}

static int by_ends(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct jump, taken));
}

static void add_branch(struct tally *tally, const struct pmuuser_branch *branch)
{
	struct jump key = { .from = branch->from, .to = branch->to };
	struct jump *jump = list_get(&tally->jumps, &key, sizeof(key), by_ends);

	jump->taken++;
	jump->mispredicted += !!(branch->flags & PMUUSER_BRANCH_MISPREDICTED);
}

static void add_sample(struct tally *tally, const struct pmuuser_sample *sample)
{
	struct sum *sum = &bucket_of(tally, sample)->sum;

	sum->samples++;
	sum->weight += sample->weight;
	sum->split[sample->core_type] += sample->weight;
	sum->split_samples[sample->core_type]++;
	tally->truncated += !!(sample->flags & PMUUSER_SAMPLE_TRUNCATED);
	if (sample->spe) {
		sum->latency += sample->spe->latency;
		tally->spe = true;
		tally->accesses += !!sample->data_address;
		tally->named_sources |= !!sample->spe->source_name;
	}
	for (uint32_t i = 0; tally->by_branch && i < sample->nr_branches; i++)
		add_branch(tally, &sample->branches[i]);
	if (!is_timed(tally))
		return;
	sum->off_cpu += sample->flags & PMUUSER_SAMPLE_OFF_CPU ? sample->weight : 0;
	if (sample->weight > sum->longest)
		sum->longest = sample->weight;
	sum->errors += sample->result < 0 && sample->result >= -MAX_ERRNO;
	spread_add(&sum->spread, sample->weight, 1);
	tally->unfinished += !!(sample->flags & PMUUSER_SAMPLE_UNFINISHED);
}

int tally_drain(struct tally *tally)
{
	const struct pmuuser_sample *sample;
	int ret;

	while ((ret = pmuuser_profile_next(tally->profile, &sample)) > 0)
		add_sample(tally, sample);
	return ret;
}

const struct bucket *next_bucket(const struct column *column, size_t *at)
{
	const struct list *buckets = &column->tally->buckets;

	while (*at < buckets->count) {
		const struct bucket *bucket = buckets->all[(*at)++];

		if (bucket->event == column->event)
			return bucket;
	}
	return NULL;
}

struct column tally_column(const struct tally *tally, uint32_t event)
{
	struct column column = { .tally = tally,
				 .event = event,
				 .name = pmuuser_profile_event_name(tally->profile, event) };
	const struct bucket *bucket;
	size_t at;

	for_each_bucket(bucket, at, &column) add_sum(&column.all, &bucket->sum);
	return column;
}
