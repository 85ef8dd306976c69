/* SPDX-License-Identifier: MIT */
/* pmuuser compare: what an event's name says of it, and units. */
#ifndef PMUUSER_TOOLS_COMPARE_QUANTITY_H
#define PMUUSER_TOOLS_COMPARE_QUANTITY_H

#include "common/cli.h"

/* Whatever a tool calls these, they have one name here. */
#define WALL_TIME "time"
#define PEAK_MEMORY "peak_memory"
#define BYTE_RATE "bytes_per_second"
#define ALLOCATED "allocated"

/* Figures are kept in these, whatever their files have. */
#define UNIT_TIME "ns"
#define UNIT_BYTES "B"
#define UNIT_BYTE_RATE "B/s"
#define UNIT_RATE "/s"

#define QUANTITY_SIZE (2 * NUMBER_SIZE)

enum sense { LESS_IS_BETTER, MORE_IS_BETTER, NO_SENSE };

/* Without any ":u", since an event counts user code unless it says otherwise. */
size_t plain_length(const char *event);
/* Whether two names are of one event. */
bool is_same_event(const char *a, const char *b);

/* Empty for a count. */
const char *unit_of(const char *event);
/* A @custom figure is taken for a cost only if its name says so. */
enum sense sense_of(const char *event, bool custom);
/* Whether a figure in @unit differs on every run, as a time or a rate does. */
bool is_noisy(const char *unit);

/* Turn *@value, which is in @unit, into one of UNIT_*. Returns that, or NULL if there is none. */
const char *to_base_unit(const char *unit, double *value);

/* Such as "1.47 us", or "1021" if @unit is empty. */
const char *format_quantity(char text[QUANTITY_SIZE], double value, const char *unit);
/* To three digits, for an axis: "1.5 us", "4 KiB", "20 k". */
const char *format_roughly(char text[QUANTITY_SIZE], double value, const char *unit);

#endif /* PMUUSER_TOOLS_COMPARE_QUANTITY_H */
