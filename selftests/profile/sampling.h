/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of libpmuuser-profile share: one profile, and its current sample. */
#ifndef SELFTESTS_PROFILE_SAMPLING_H
#define SELFTESTS_PROFILE_SAMPLING_H

#include <kselftest_harness.h>
#include <pmuuser/profile.h>

#include "jit.h"

#define PERIOD 20011
#define MILLION (1000000 / STRIDE)
#define EVERY_PERIOD .event = "instructions", .period = PERIOD
#define THIS_THREAD .target = PMUUSER_TARGET_THREAD

static struct pmuuser_profile *profile;
static const struct pmuuser_sample *sample;

#define TRY_OPEN(...)                                           \
	pmuuser_profile_open(&profile,                          \
			     &(struct pmuuser_profile_options){ \
				     sizeof(struct pmuuser_profile_options), __VA_ARGS__ })
#define OPEN(...) ASSERT_EQ(0, TRY_OPEN(__VA_ARGS__)) TH_LOG("%s", pmuuser_profile_error())

/* perf finds the emulator's interrupts slow, and would soon throttle these periods. */
static __attribute__((__constructor__)) void lift_throttle(void)
{
	if (!in_lab())
		return;
	write_file("/proc/sys/kernel/perf_event_max_sample_rate", "100000");
	write_file("/proc/sys/kernel/perf_cpu_time_max_percent", "0");
}

static bool next(void)
{
	return pmuuser_profile_next(profile, &sample) > 0;
}

static bool is_in(unsigned int depth, const char *function)
{
	return depth < sample->stack->depth &&
	       !strcmp(sample->stack->frames[depth]->function ?: "", function);
}

KEPT void work(uint64_t rounds)
{
	stride(rounds);
}

#endif /* SELFTESTS_PROFILE_SAMPLING_H */
