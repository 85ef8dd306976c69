/* SPDX-License-Identifier: MIT */
/* pmuuser stat: sharing out the counts of whole CPUs among cgroups or threads, by BPF. */
#ifndef PMUUSER_TOOLS_STAT_LEDGER_H
#define PMUUSER_TOOLS_STAT_LEDGER_H

#include "stat/job.h"

/* Complain if this build or this machine lacks libbpf. Call it before the rest. */
int ledger_prepare(void);

/*
 * Give @counters a ledger, which is off. The first of their targets has the set of all
 * the CPUs, which counts @events of the job's. Close the ledger even if this fails.
 */
int ledger_open(struct counters *counters, const struct stat_job *job, uint32_t events);
/* The set must count for as long as this is on. */
int ledger_turn(struct ledger *ledger, bool on);
/* Take in all that has been counted so far. */
int ledger_settle(struct ledger *ledger);
/* What @target had counted then, as from pmuuser_read_details(). */
int ledger_read(const struct ledger *ledger, const struct target *target, uint64_t *counts,
		uint64_t split[][PMUUSER_MAX_CORE_TYPES], double *coverage);
void ledger_close(struct ledger *ledger);

#endif /* PMUUSER_TOOLS_STAT_LEDGER_H */
