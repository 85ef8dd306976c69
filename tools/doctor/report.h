/* SPDX-License-Identifier: MIT */
/* pmuuser doctor: its checks, and the report that they write. */
#ifndef PMUUSER_TOOLS_DOCTOR_REPORT_H
#define PMUUSER_TOOLS_DOCTOR_REPORT_H

#include "common/cli.h"
#include "common/facts.h"
#include "common/machine.h"

enum verdict {
	PASS,
	SKIP,
	WARN, /* sets count correctly, but something else is not to be had */
	FAIL,
	NR_VERDICTS,
};

/* Children forked afterwards write to the same report. */
void begin_report(bool for_strangers);

bool report_is_anonymous(void);
/* @text, which may name the host or a user, or a stand-in if the report is anonymous. */
const char *personal(const char *text);

/* Add a line about one link of the chain to the report, and the cure for it. */
__printf(3, 4) void report(enum verdict verdict, const char *link, const char *format, ...);
__printf(1, 2) void cure(const char *format, ...);

/* Print the totals, and return the exit status. */
int end_report(void);

void check_module(const struct facts *facts);
void check_device(const struct facts *facts);
/* Returns whether this user may call perf_event_open(). */
bool check_perf(const struct facts *facts);

/* One check of one core type. It has a child process to itself, and need close nothing. */
struct trial {
	const char *link;
	void (*check)(const struct trial *trial);
	const struct facts *facts;
	unsigned int type;
};

#define core_of(trial) (&(trial)->facts->machine->types[(trial)->type])
#define finding(trial, verdict, format, ...) \
	report(verdict, (trial)->link, "%s: " format, core_of(trial)->name, ##__VA_ARGS__)

typedef void trial_fn(const struct trial *trial);
trial_fn check_counters, check_count, check_divider, check_wrap, check_overflow, check_migration;
trial_fn check_cycles, check_backstop, measure_costs;

/* Pin the caller to one of @type's CPUs. False if none will have it. */
bool enter_type(const struct core_type *type);

void describe_system(void);
void check_pmu(const struct machine *machine);

#endif /* PMUUSER_TOOLS_DOCTOR_REPORT_H */
