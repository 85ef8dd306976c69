/* SPDX-License-Identifier: MIT */
/* A line on a terminal that says how far a long job has got. */
#ifndef PMUUSER_LIB_BASE_PROGRESS_H
#define PMUUSER_LIB_BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Start with zeros. */
struct progress {
	uint64_t next; /* the time before which nothing is shown */
	bool shown;
};

/* The monotonic clock, in nanoseconds. */
uint64_t pmuuser__now(void);

/* Show "@what: @done of @total" if stderr is a terminal, once the job has taken a second. */
void pmuuser__progress(struct progress *progress, const char *what, uint64_t done, uint64_t total);
void pmuuser__progress_erase(struct progress *progress);

#endif /* PMUUSER_LIB_BASE_PROGRESS_H */
