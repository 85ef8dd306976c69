/* SPDX-License-Identifier: MIT */
/* pmuuser doctor: its report, and the checks that write to it. */
#ifndef PMUUSER_TOOLS_DOCTOR_H
#define PMUUSER_TOOLS_DOCTOR_H

#include "info.h"

enum verdict {
	PASS,
	SKIP,
	WARN, /* sets count correctly, but something else is not to be had */
	FAIL,
	NR_VERDICTS,
};

/* Add a line about one link of the chain to the report, and the cure for it. */
__printf(3, 4) void report(enum verdict verdict, const char *link, const char *format, ...);
__printf(1, 2) void cure(const char *format, ...);

/* doctor-pmu.c */
void describe_system(void);
void check_pmu(const struct pmuuser__machine *machine);

/* doctor-access.c */
void check_module(const struct facts *facts);
void check_device(const struct facts *facts);
/* Returns whether this user may call perf_event_open(). */
bool check_perf(const struct facts *facts);

/* doctor-count.c: these pin the caller, and may crash or hang it. */
void check_counters(const struct facts *facts, unsigned int type);
void check_count(const struct facts *facts, unsigned int type);
void check_wrap(const struct facts *facts, unsigned int type);
void check_overflow(const struct facts *facts, unsigned int type);
void check_migration(const struct facts *facts, unsigned int type);
/* Pin the caller to one of @type's CPUs. False if none will have it. */
bool enter_type(const struct pmuuser__core_type *type);

#endif /* PMUUSER_TOOLS_DOCTOR_H */
