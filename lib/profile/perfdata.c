// SPDX-License-Identifier: MIT
/*
 * The pipe form of perf.data: a magic word, and then records.
 *
 * It has a buffer of its own, since a forked child's exit() would write out
 * stdio's a second time.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "profile/reader.h"

/* The perf tool's own types of record, and their constants. */
#define RECORD_ATTR 64
#define RECORD_TRACING_DATA 66
#define RECORD_FINISHED_ROUND 68
#define RECORD_AUXTRACE_INFO 70
#define RECORD_AUXTRACE 71
#define RECORD_EVENT_UPDATE 78
#define RECORD_FEATURE 80
#define UPDATE_NAME 2
#define FEATURE_ARCH 6
#define AUXTRACE_ARM_SPE 4

#define PADDED(size) (((size) + 7) & ~(size_t)7)

struct perfdata {
	const struct plan *plan;
	int fd;
	int error;
	bool in_round;
	size_t used;
	char buffer[1 << 16];
};

static void drain(struct perfdata *file)
{
	for (size_t done = 0; !file->error && done < file->used;) {
		ssize_t length =
			TEMP_FAILURE_RETRY(write(file->fd, file->buffer + done, file->used - done));

		if (length < 0)
			file->error = errno;
		done += length;
	}
	file->used = 0;
}

static void put(struct perfdata *file, const void *bytes, size_t size)
{
	while (size) {
		size_t room = sizeof(file->buffer) - file->used, part = size < room ? size : room;

		memcpy(file->buffer + file->used, bytes, part);
		file->used += part;
		bytes = (const char *)bytes + part;
		size -= part;
		if (part == room)
			drain(file);
	}
}

static void put_padded(struct perfdata *file, const void *bytes, size_t size)
{
	static const char zeros[8];

	put(file, bytes, size);
	put(file, zeros, PADDED(size) - size);
}

static void put_word(struct perfdata *file, uint64_t word)
{
	put(file, &word, sizeof(word));
}

static void put_halves(struct perfdata *file, uint32_t first, uint32_t second)
{
	put(file, (uint32_t[]){ first, second }, sizeof(uint64_t));
}

static void put_header(struct perfdata *file, uint32_t type, uint16_t misc, size_t body)
{
	struct perf_event_header header = { type, misc, sizeof(header) + PADDED(body) };

	put(file, &header, sizeof(header));
}

/* An event has an id for each thread and CPU, more than a record can list. The file gives it one. */
static uint64_t id_of(const struct perfdata *file, const struct source *source)
{
	return 1 + source - file->plan->sources;
}

static void put_source(struct perfdata *file, const struct source *source)
{
	struct perf_event_attr attr = source->attr;
	size_t size = strlen(source->name) + 1;

	/* From this form, perf script prints no addresses for an event with a PMU's own type. */
	if (attr.type >= PERF_TYPE_MAX && !file->plan->spe)
		attr.type = PERF_TYPE_RAW;
	put_header(file, RECORD_ATTR, 0, attr.size + sizeof(uint64_t));
	put(file, &attr, attr.size);
	put_word(file, id_of(file, source));

	put_header(file, RECORD_EVENT_UPDATE, 0, 2 * sizeof(uint64_t) + size);
	put_word(file, UPDATE_NAME);
	put_word(file, id_of(file, source));
	put_padded(file, source->name, size);
}

static void put_arch(struct perfdata *file)
{
	struct {
		uint32_t size;
		char name[sizeof(((struct utsname *)0)->machine) + 3];
	} text = { sizeof(text.name), "" };
	struct utsname system;

	uname(&system);
	memcpy(text.name, system.machine, strlen(system.machine));
	put_header(file, RECORD_FEATURE, 0, sizeof(uint64_t) + sizeof(text));
	put_word(file, FEATURE_ARCH);
	put_padded(file, &text, sizeof(text));
}

/* perf finds the kernel's symbols by where one of them lay. */
static void put_kernel(struct perfdata *file)
{
	static const char name[] = "[kernel.kallsyms]_stext";
	FILE *symbols = fopen("/proc/kallsyms", "re");
	struct record_end end = { .id = file->plan->nr_sources };
	uint64_t start = 0;
	char line[512];

	while (symbols && fgets(line, sizeof(line), symbols)) {
		if (strstr(line, " _stext\n")) {
			start = strtoull(line, NULL, 16);
			break;
		}
	}
	if (symbols)
		(void)fclose(symbols);
	if (!start)
		return;
	put_header(file, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL,
		   4 * sizeof(uint64_t) + PADDED(sizeof(name)) + sizeof(end));
	put_halves(file, -1, 0);
	put_word(file, start);
	put_word(file, ~start);
	put_word(file, start);
	put_padded(file, name, sizeof(name));
	put(file, &end, sizeof(end));
}

static void add_sized(FILE *data, const char *text)
{
	uint64_t size = text ? strlen(text) : 0;

	fwrite(&size, sizeof(size), 1, data);
	fwrite(text ?: "", 1, size, data);
}

static void add_number(FILE *data, uint32_t number)
{
	fwrite(&number, sizeof(number), 1, data);
}

/* As trace-cmd lays it out, with none of ftrace's own events, symbols or printk formats. */
static void add_tracing_data(FILE *data, const struct plan *plan)
{
	static const char *const headers[] = { "header_page", "header_event" };

	fprintf(data, "\027\010Dtracing0.5%c%c%c", 0, 0, (int)sizeof(long));
	add_number(data, getpagesize());
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		char *text = tracefs_read(plan->tracefs, headers[i]);

		fprintf(data, "%s%c", headers[i], 0);
		add_sized(data, text);
		free(text);
	}
	add_number(data, 0);
	add_number(data, plan->nr_points);
	for (unsigned int i = 0; i < plan->nr_points; i++) {
		fprintf(data, "%s%c", plan->points[i].system, 0);
		add_number(data, 1);
		add_sized(data, plan->points[i].format);
	}
	add_number(data, 0);
	add_number(data, 0);
}

static void put_tracepoints(struct perfdata *file)
{
	char *bytes = NULL;
	size_t size = 0;
	FILE *data = open_memstream(&bytes, &size);

	if (data)
		add_tracing_data(data, file->plan);
	if (!data || fclose(data)) {
		file->error = ENOMEM;
	} else {
		put_header(file, RECORD_TRACING_DATA, 0, sizeof(uint64_t));
		put_halves(file, PADDED(size), 0);
		put_padded(file, bytes, size);
	}
	free(bytes);
}

static void put_spe_info(struct perfdata *file)
{
	put_header(file, RECORD_AUXTRACE_INFO, 0, 3 * sizeof(uint64_t));
	put_halves(file, AUXTRACE_ARM_SPE, 0);
	put_word(file, file->plan->sources[0].attr.type);
	put_word(file, file->plan->options.target != PMUUSER_TARGET_THREAD);
}

/* Stacks and addresses are private, so a new file is too. */
int perfdata_open(struct perfdata **result, const char *path, const struct plan *plan)
{
	struct perfdata *file = calloc(1, sizeof(*file));

	*result = file;
	if (!file)
		return no_memory();
	file->plan = plan;
	file->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (file->fd < 0)
		return pmuuser__fail(errno, "cannot write to '%s': %s", path, strerror(errno));

	put(file, "PERFILE2", sizeof(uint64_t));
	put_word(file, 2 * sizeof(uint64_t));
	put_arch(file);
	for (unsigned int i = 0; i < plan->nr_sources; i++)
		put_source(file, &plan->sources[i]);
	if (plan->nr_points)
		put_tracepoints(file);
	if (plan->spe)
		put_spe_info(file);
	if (!plan->sources[0].attr.exclude_kernel)
		put_kernel(file);
	return perfdata_flush(file);
}

void perfdata_close(struct perfdata *file)
{
	if (file && file->fd >= 0)
		close(file->fd);
	free(file);
}

void perfdata_record(struct perfdata *file, const struct perf_event_header *record,
		     const struct source *source)
{
	size_t at = record->size - sizeof(uint64_t), after;

	/* The id of a loss is in its body too. */
	if (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_LOST)
		at = sizeof(*record);
	after = at + sizeof(uint64_t);
	put(file, record, at);
	put_word(file, id_of(file, source));
	if (record->type == PERF_RECORD_LOST) {
		put(file, (const char *)record + after, record->size - after - sizeof(uint64_t));
		put_word(file, id_of(file, source));
	} else {
		put(file, (const char *)record + after, record->size - after);
	}
	file->in_round = true;
}

void perfdata_aux(struct perfdata *file, const struct aux_record *record, const void *bytes,
		  unsigned int ring)
{
	const struct record_end *end = record_end(&record->header);
	bool per_thread = file->plan->options.target == PMUUSER_TARGET_THREAD;

	put_header(file, RECORD_AUXTRACE, 0, 5 * sizeof(uint64_t));
	put_word(file, PADDED(record->size));
	put_word(file, record->offset);
	put_word(file, end->time);
	put_halves(file, ring, end->tid);
	put_halves(file, per_thread ? UINT32_MAX : end->cpu, 0);
	put_padded(file, bytes, record->size);
}

int perfdata_flush(struct perfdata *file)
{
	if (file->in_round)
		put_header(file, RECORD_FINISHED_ROUND, 0, 0);
	file->in_round = false;
	drain(file);
	if (file->error)
		return pmuuser__fail(file->error, "cannot write the perf.data: %s",
				     strerror(file->error));
	return 0;
}
