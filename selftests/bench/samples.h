/* SPDX-License-Identifier: GPL-2.0-only */
/* Profiles of the benchmark itself, for the groups that link libpmuuser-profile. */
#ifndef BENCH_SAMPLES_H
#define BENCH_SAMPLES_H

#include <pmuuser/profile.h>

#include "meter.h"

#define SAMPLE_PERIOD 20011

/* Stop perf from pausing such short periods. For the lab alone. */
void lift_throttle(void);
/* A disabled profile of the calling thread's instructions, or exit. */
struct pmuuser_profile *open_own_profile(void);
/* What it costs to take one sample of @frames frames from the library. */
struct cost sample_cost(unsigned int frames);

#endif /* BENCH_SAMPLES_H */
