// SPDX-License-Identifier: GPL-2.0-only
/* The raw read of cycles in a program that is built for one PMU family. */
#include "bench.h"
#include "reads.h"

DEFINE_LOOP(raw_cycles, pmuuser_raw_cycles(arg))

#ifdef PMUUSER_FOR_APPLE
struct cost measure_raw_cycles_apple(void)
#else
struct cost measure_raw_cycles_pmuv3(void)
#endif
{
	struct pmuuser *set = open_set("cycles", PMUUSER_RAW_CYCLES);
	struct cost cost = meter_measure(raw_cycles, set, READ_ROUNDS);

	pmuuser_close(set);
	return cost;
}
