/* SPDX-License-Identifier: MIT */
/*
 * The perf tool's file format, and writing it.
 *
 * The seekable form is a header, the events, the records, and then the features,
 * which describe the machine. The pipe form is a magic word, and then all of
 * that as records. After the features, where perf does not look, we save what
 * only the profiler knew.
 */
#ifndef PMUUSER_LIB_PROFILE_PERFDATA_H
#define PMUUSER_LIB_PROFILE_PERFDATA_H

#include "profile/cursor.h"
#include "profile/plan.h"

#define PERF_MAGIC "PERFILE2"
#define PIPE_HEADER_SIZE 16
#define PADDED(size) (((size) + 7) & ~(size_t)7)

/* The perf tool's own types of record. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

#define UPDATE_NAME 2

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUID = 9,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_AUXTRACE = 18,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_HYBRID_TOPOLOGY = 30,
	NR_FEATURES
};

struct file_section {
	uint64_t offset, size;
};

/* Each of @attrs is an event's attributes, and then the section that has its ids. */
struct file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size;
	struct file_section attrs, data, unused;
	uint64_t features[4];
};

/* An event has an id for each thread and CPU, more than a record can list. The file gives it one. */
static inline uint64_t id_in_file(const struct plan *plan, const struct source *source)
{
	return 1 + source - plan->sources;
}

/* The attributes of @source, as a file of that form gives them. */
struct perf_event_attr attr_in_file(const struct plan *plan, const struct source *source,
				    bool piped);
/* Write @feature to @data, and return true, if a profile by @plan has it. */
bool feature_write(FILE *data, enum feature feature, const struct plan *plan);
/* Where the running kernel has @symbol, or 0 if it will not say. */
uint64_t kernel_address_of(const char *symbol);

struct perfdata;

/* Replace the file at @path with a description of the events of @plan. */
int perfdata_open(struct perfdata **file, const char *path, const struct plan *plan);
/* Accepts NULL. What has not been flushed is dropped. */
void perfdata_close(struct perfdata *file);

/* These keep a failure for the flush. @source is the event that wrote @record. */
void perfdata_record(struct perfdata *file, const struct perf_event_header *record,
		     const struct source *source);
/* The same for a sample, which was taken apart as @raw, and has the stack of @sample. */
void perfdata_sample(struct perfdata *file, const struct source *source,
		     const struct raw_sample *raw, const struct pmuuser_sample *sample);
/* The bytes that the PERF_RECORD_AUX @record tells of. */
void perfdata_aux(struct perfdata *file, const struct aux_record *record, const void *bytes);
/* The samples' stacks are about to be freed. */
void perfdata_forget(struct perfdata *file);
/* Waits and calls were cut short at @time. */
void perfdata_stop(struct perfdata *file, uint64_t time);

/* Say that no earlier record will follow, and leave a file that perf can read. */
int perfdata_flush(struct perfdata *file);
/* The same, and save @status and the names of the frames. More records may still follow. */
int perfdata_finish(struct perfdata *file, const struct pmuuser_profile_status *status);

#endif /* PMUUSER_LIB_PROFILE_PERFDATA_H */
