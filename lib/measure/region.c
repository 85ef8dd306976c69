// SPDX-License-Identifier: MIT
/* Regions: fenced reads at both ends of an interval, less their own cost. */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "measure/harness.h"
#include "set/set.h"

#define CALIBRATION_ROUNDS 32

/**
 * struct calibration - the cost of an empty interval on one core type
 * @least: for each event
 * @tries: how many times it has been measured
 */
struct calibration {
	uint64_t least[PMUUSER_MAX_EVENTS];
	unsigned int tries;
};

/**
 * struct region - what a struct pmuuser_region is the start of
 * @result: what the caller sees
 * @set: the set
 * @size: its number of events
 * @probe: runs an empty interval; NULL to subtract nothing
 * @status: of the reads at the start, or NOT_BEGUN outside an interval
 * @resets: the set's, at the start
 * @sched: at the start
 * @start: the counts at the start
 * @stop: the counts at the end
 * @types: the overhead on each core type
 */
struct region {
	struct pmuuser_region result;
	const struct pmuuser *set;
	unsigned int size;
	int (*probe)(struct pmuuser_region *region);
	int status;
	uint32_t resets;
	struct pmuuser_sched sched;
	uint64_t start[PMUUSER_MAX_EVENTS];
	uint64_t stop[PMUUSER_MAX_EVENTS];
	struct calibration types[PMUUSER_MAX_CORE_TYPES];
};

#define NOT_BEGUN 1

static struct region *to_region(struct pmuuser_region *result)
{
	return (struct region *)result;
}

static bool all_zero(const uint64_t *counts, unsigned int size)
{
	for (unsigned int i = 0; i < size; i++)
		if (counts[i])
			return false;
	return true;
}

/*
 * The thread may have left @type by now. The figures then come from another
 * type, and serve for this one interval.
 */
static int calibrate(const struct region *region, unsigned int type, struct calibration *cost)
{
	struct region empty = { .set = region->set, .size = region->size };
	bool stayed = true;

	memset(cost->least, 0xff, region->size * sizeof(cost->least[0]));
	for (unsigned int round = 0; round < CALIBRATION_ROUNDS; round++) {
		int ret = region->probe(&empty.result);

		if (ret < 0) {
			memset(cost, 0, sizeof(*cost));
			return ret;
		}
		stayed &= empty.result.core_type == type;
		for (unsigned int i = 0; i < region->size; i++)
			if (empty.result.counts[i] < cost->least[i])
				cost->least[i] = empty.result.counts[i];
	}
	cost->tries += stayed;
	return 0;
}

static bool needs_calibration(const struct region *region, const struct calibration *cost)
{
	/* A set that was disabled the first time showed no overhead. */
	return !cost->tries || (cost->tries == 1 && all_zero(cost->least, region->size) &&
				!all_zero(region->result.counts, region->size));
}

static int subtract_overhead(struct region *region)
{
	struct pmuuser_region *result = &region->result;
	struct calibration *cost = &region->types[result->core_type % PMUUSER_MAX_CORE_TYPES];

	if (needs_calibration(region, cost)) {
		int ret = calibrate(region, result->core_type, cost);

		if (ret < 0)
			return ret;
	}
	for (unsigned int i = 0; i < region->size; i++) {
		result->overhead[i] = cost->least[i];
		result->counts[i] = less_overhead(result->counts[i], cost->least[i]);
	}
	return 0;
}

/* Any other thread would get the owner's counts, and be told that nothing disturbed them. */
static int check_thread(const struct region *region)
{
	const struct set *set = to_set(region->set);

	if (!set->owner || pmuuser__is_owner(set))
		return 0;
	return pmuuser__fail_safely(EPERM, "a region is for the thread that opened its set; open "
					   "a set in each thread or forked child");
}

static uint32_t resets_of(const struct region *region)
{
	return __atomic_load_n(&to_set(region->set)->resets, __ATOMIC_SEQ_CST);
}

static bool was_reset(const struct region *region)
{
	/* This is all that shows of a reset by a forked child. */
	for (unsigned int i = 0; i < region->size; i++)
		if (region->stop[i] < region->start[i])
			return true;
	return region->resets % 2 || region->resets != resets_of(region);
}

/* Never inlined, even by LTO: every interval must cost what the probe's did. */
__attribute__((__noinline__)) void pmuuser_begin(struct pmuuser_region *result)
{
	struct region *region = to_region(result);

	region->resets = resets_of(region);
	region->status = check_thread(region) ?: pmuuser_read_sched(region->set, &region->sched);
	if (region->status < 0)
		return;
	region->status = to_set(region->set)->read_fenced(region->set, region->start);
	pmuuser_fence();
}

static int fill_in(struct region *region, int ret)
{
	struct pmuuser_region *result = &region->result;
	struct pmuuser_sched sched = { 0 };
	int begun = region->status;

	region->status = NOT_BEGUN;
	if (begun == NOT_BEGUN)
		return pmuuser__fail(EINVAL, "pmuuser_end() needs a pmuuser_begin() before it");
	if (begun < 0)
		return begun;
	if (ret < 0)
		return ret;
	ret = check_thread(region) ?: pmuuser_read_sched(region->set, &sched);
	if (ret < 0)
		return ret;
	if (was_reset(region))
		return pmuuser__fail_safely(ESTALE, "the set was reset inside the region");

	result->switches = sched.switches - region->sched.switches;
	result->migrations = sched.migrations - region->sched.migrations;
	result->cpu = sched.cpu;
	result->core_type = sched.core_type;
	for (unsigned int i = 0; i < region->size; i++)
		result->counts[i] = region->stop[i] - region->start[i];
	ret = region->probe ? subtract_overhead(region) : 0;
	if (ret < 0)
		return ret;

	if (result->migrations || sched.cpu != region->sched.cpu)
		return PMUUSER_PREEMPTED | PMUUSER_MIGRATED;
	return result->switches ? PMUUSER_PREEMPTED : 0;
}

/* All that can wait until the counters have been read. */
static __attribute__((__noinline__)) int finish(struct region *region, int ret)
{
	ret = fill_in(region, ret);
	if (ret < 0)
		memset(region->result.counts, 0xff, sizeof(region->result.counts));
	return ret;
}

__attribute__((__noinline__)) int pmuuser_end(struct pmuuser_region *result)
{
	struct region *region = to_region(result);
	int ret;

	/* Or the end of the work would overlap our own, and so lose cycles to the subtraction. */
	pmuuser_fence();
	ret = to_set(region->set)->read_fenced(region->set, region->stop);
	pmuuser_fence();
	return finish(region, ret);
}

int pmuuser__region_new(struct pmuuser_region **result, const struct pmuuser *set)
{
	struct region *region = calloc(1, sizeof(*region));

	if (!region)
		return no_memory();
	region->set = set;
	region->size = pmuuser_size(set);
	region->status = NOT_BEGUN;
	*result = &region->result;
	return 0;
}

int pmuuser_region_open_with(struct pmuuser_region **result, const struct pmuuser *set,
			     int (*probe)(struct pmuuser_region *region))
{
	int ret;

	if (result)
		*result = NULL;
	if (!result || !set || !probe)
		return pmuuser__fail(EINVAL, "a region needs a place to go, a set and a probe");
	ret = pmuuser__region_new(result, set);
	if (ret < 0)
		return ret;

	/* This calibrates, and keeps lazy binding and page faults out of the first interval. */
	to_region(*result)->probe = probe;
	ret = probe(*result);
	if (ret >= 0)
		return 0;
	pmuuser_region_close(*result);
	*result = NULL;
	return ret;
}

void pmuuser_region_close(struct pmuuser_region *result)
{
	free(to_region(result));
}
