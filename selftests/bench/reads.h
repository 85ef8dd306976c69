/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the group "reads" that are compiled apart. */
#ifndef BENCH_READS_H
#define BENCH_READS_H

#include "meter.h"

/* Of one event, and of GROUP_SIZE. */
struct reads {
	struct cost one;
	struct cost all;
};

struct peer_reads {
	struct reads lean;
	struct reads libperf;
	struct reads syscall;
	struct reads papi;
};

extern struct peer_reads peer_reads;

void measure_peer_reads(void);

/* raw.c, built once for each family. */
struct cost measure_raw_cycles_pmuv3(void);
struct cost measure_raw_cycles_apple(void);

/* False if PAPI does not work on this machine. */
bool start_papi(void);

#endif /* BENCH_READS_H */
