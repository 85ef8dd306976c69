// SPDX-License-Identifier: GPL-2.0-only
/* Profiles of the benchmark itself. */
#include <err.h>

#include "samples.h"

#define SAMPLES 500

struct batch {
	struct pmuuser_profile *profile;
	unsigned int count;
	unsigned int depth; /* of one in the middle */
};

void lift_throttle(void)
{
	write_file("/proc/sys/kernel/perf_event_max_sample_rate", "100000");
	write_file("/proc/sys/kernel/perf_cpu_time_max_percent", "0");
}

struct pmuuser_profile *open_own_profile(void)
{
	struct pmuuser_profile_options options = { .size = sizeof(options),
						   .flags = PMUUSER_PROFILE_DISABLED,
						   .target = PMUUSER_TARGET_THREAD,
						   .event = "instructions",
						   .period = SAMPLE_PERIOD };
	struct pmuuser_profile *profile;

	if (pmuuser_profile_open(&profile, &options))
		errx(1, "%s", pmuuser_profile_error());
	return profile;
}

static __attribute__((__noipa__)) void descend(unsigned int levels)
{
	if (levels)
		descend(levels - 1);
	else
		spin(SAMPLES * SAMPLE_PERIOD / 2);
	__asm__ __volatile__("");
}

static void drain(void *arg)
{
	const struct pmuuser_sample *sample;
	struct batch *batch = arg;

	for (batch->count = 0; pmuuser_profile_next(batch->profile, &sample) > 0; batch->count++)
		if (batch->count == SAMPLES / 2)
			batch->depth = sample->stack->depth;
}

static __attribute__((__noipa__)) struct cost take(struct batch *batch, unsigned int levels)
{
	struct cost cost;

	pmuuser_profile_enable(batch->profile);
	descend(levels);
	pmuuser_profile_disable(batch->profile);
	cost = meter_once(drain, batch);
	return cost_times(cost, 1.0 / batch->count);
}

struct cost sample_cost(unsigned int frames)
{
	struct batch batch = { open_own_profile() };
	unsigned int levels;
	struct cost cost;

	take(&batch, 0);
	levels = frames - batch.depth;
	take(&batch, levels);
	cost = take(&batch, levels);
	if (batch.depth != frames)
		errx(1, "a sample has %u frames, and not %u", batch.depth, frames);
	pmuuser_profile_close(batch.profile);
	return cost;
}
