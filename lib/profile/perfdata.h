/* SPDX-License-Identifier: MIT */
/* Writing a perf.data, in the form that needs no seeks. */
#ifndef PMUUSER_LIB_PROFILE_PERFDATA_H
#define PMUUSER_LIB_PROFILE_PERFDATA_H

#include "profile/plan.h"

struct perfdata;

/* Replace the file at @path with a description of the events of @plan. */
int perfdata_open(struct perfdata **file, const char *path, const struct plan *plan);
/* Accepts NULL. What has not been flushed is dropped. */
void perfdata_close(struct perfdata *file);

/* These keep a failure for the flush. @source is the event that wrote @record. */
void perfdata_record(struct perfdata *file, const struct perf_event_header *record,
		     const struct source *source);
/* The bytes that the PERF_RECORD_AUX @record tells of, which came from ring number @ring. */
void perfdata_aux(struct perfdata *file, const struct aux_record *record, const void *bytes,
		  unsigned int ring);

/* Say that no earlier record will follow, and write everything out. */
int perfdata_flush(struct perfdata *file);

#endif /* PMUUSER_LIB_PROFILE_PERFDATA_H */
