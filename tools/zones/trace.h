/* SPDX-License-Identifier: MIT */
/* pmuuser zones: what is drawn from a snapshot. */
#ifndef PMUUSER_TOOLS_ZONES_TRACE_H
#define PMUUSER_TOOLS_ZONES_TRACE_H

#include <pmuuser.h>

/* The calls, in Chrome's trace format, which Perfetto opens. */
void write_trace(FILE *file, const struct pmuuser_zone_report *report);

/* The first event's self counts: as a flame graph called @title, or folded if that is NULL. */
void write_stacks(FILE *file, const struct pmuuser_zone_report *report, const char *title);

#endif /* PMUUSER_TOOLS_ZONES_TRACE_H */
