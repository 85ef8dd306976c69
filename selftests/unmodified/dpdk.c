// SPDX-License-Identifier: GPL-2.0-only
/* Print the work's instructions, by DPDK's librte-pmu. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <rte_pmu.h>

#include "work.h"

/* The rest of DPDK would number the thread. This one is its first core. */
RTE_DEFINE_PER_LCORE(unsigned int, _lcore_id);

int main(void)
{
	uint64_t before;
	int event;

	if (rte_pmu_init() || rte_pmu_add_event("cpu_cycles") < 0)
		errx(1, "DPDK does not start");
	event = rte_pmu_add_event("inst_retired");
	before = rte_pmu_read(event);
	work();
	printf("%" PRIu64 "\n", rte_pmu_read(event) - before);
	rte_pmu_fini();
	return 0;
}
