// SPDX-License-Identifier: MIT
/* The ledger of a build that had no clang or no libbpf. */
#include "stat/ledger.h"

int ledger_prepare(void)
{
	return complain("this pmuuser was built without BPF; install clang and libbpf-dev, "
			"and build it again");
}

int ledger_open(struct counters *counters, const struct stat_job *job, uint32_t events)
{
	return ledger_prepare();
}

int ledger_turn(struct ledger *ledger, bool on)
{
	return ledger_prepare();
}

int ledger_settle(struct ledger *ledger)
{
	return ledger_prepare();
}

int ledger_read(const struct ledger *ledger, const struct target *target, uint64_t *counts,
		uint64_t split[][PMUUSER_MAX_CORE_TYPES], double *coverage)
{
	return ledger_prepare();
}

void ledger_close(struct ledger *ledger)
{
}
