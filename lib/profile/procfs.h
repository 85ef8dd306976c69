/* SPDX-License-Identifier: MIT */
/* What was there before the profile, from /proc, as the records that perf would have written. */
#ifndef PMUUSER_LIB_PROFILE_PROCFS_H
#define PMUUSER_LIB_PROFILE_PROCFS_H

#include <stdio.h>
#include <sys/types.h>

#include "profile/record.h"

typedef int record_fn(void *data, const struct perf_event_header *record);

/* The process that has thread @tid, or 0. */
pid_t procfs_process_of(pid_t tid);

/* Report the names of the threads of @pid, and its code. One that has gone has none. */
int procfs_scan(pid_t pid, record_fn *report, void *data);
/* The second half of that, from its open "maps". */
int procfs_read_maps(FILE *maps, pid_t pid, record_fn *report, void *data);

#endif /* PMUUSER_LIB_PROFILE_PROCFS_H */
