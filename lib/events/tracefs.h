/* SPDX-License-Identifier: MIT */
/* Finding a tracepoint. */
#ifndef PMUUSER_LIB_EVENTS_TRACEFS_H
#define PMUUSER_LIB_EVENTS_TRACEFS_H

#include <stdint.h>

/* Find where tracefs is mounted, or fail with the cure. */
int pmuuser__tracefs_root(const char **root);

/* Get perf's number for a tracepoint, and correct the case and hyphens of its two names. */
int pmuuser__tracepoint_id(char *system, char *name, uint64_t *id);

#endif /* PMUUSER_LIB_EVENTS_TRACEFS_H */
