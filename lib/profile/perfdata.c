// SPDX-License-Identifier: MIT
/*
 * Writing a perf.data. In the seekable form the features are written again after
 * each round, so that a profiler that is killed leaves a file that can be read.
 *
 * It has a buffer of its own, since a forked child's exit() would write out
 * stdio's a second time.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/perfdata.h"
#include "profile/saved.h"

#define AUXTRACE_ARM_SPE 4
#define SPE_CONTEXT_EL1 0x64
#define TIME_SHIFT 22

/* Bytes that are gathered in memory. They are final once @stream is closed. */
struct blob {
	FILE *stream;
	char *bytes;
	size_t size;
};

/**
 * struct perfdata - a file that is being written
 * @plan: its events
 * @fd: its descriptor
 * @error: the first errno
 * @piped: it has the pipe form
 * @in_round: there are records since the last flush
 * @finished: it goes on beyond the features
 * @header: of the seekable form
 * @features: those that @header lists, but for the index
 * @index: where each record of SPE's packets lies
 * @nr_indexed: entries in @index
 * @index_room: for so many
 * @saving: what goes behind the features
 * @offset: of @buffer in the file
 * @used: bytes in @buffer
 * @buffer: what has yet to be written
 */
struct perfdata {
	const struct plan *plan;
	int fd;
	int error;
	bool piped;
	bool in_round;
	bool finished;
	struct file_header header;
	struct blob features[NR_FEATURES];
	struct file_section *index;
	size_t nr_indexed;
	size_t index_room;
	struct saving saving;
	uint64_t offset;
	size_t used;
	char buffer[1 << 16];
};

static bool blob_open(struct perfdata *file, struct blob *blob)
{
	*blob = (struct blob){ 0 };
	blob->stream = open_memstream(&blob->bytes, &blob->size);
	if (!blob->stream)
		file->error = ENOMEM;
	return blob->stream;
}

static void blob_close(struct perfdata *file, struct blob *blob)
{
	if (ferror(blob->stream) | fclose(blob->stream)) {
		file->error = ENOMEM;
		blob->size = 0;
	}
}

static void drain(struct perfdata *file)
{
	for (size_t done = 0; !file->error && done < file->used;) {
		const char *from = file->buffer + done;
		size_t size = file->used - done;
		ssize_t length = TEMP_FAILURE_RETRY(
			file->piped ? write(file->fd, from, size) :
				      pwrite(file->fd, from, size, (off_t)(file->offset + done)));

		if (length < 0)
			file->error = errno;
		done += length;
	}
	file->offset += file->used;
	file->used = 0;
}

static uint64_t position(const struct perfdata *file)
{
	return file->offset + file->used;
}

static void move_to(struct perfdata *file, uint64_t offset)
{
	drain(file);
	file->offset = offset;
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

static bool has_feature(const struct file_header *header, enum feature feature)
{
	return header->features[0] >> feature & 1;
}

static void gather_features(struct perfdata *file)
{
	for (enum feature feature = 0; feature < NR_FEATURES; feature++) {
		struct blob *blob = &file->features[feature];

		if (!blob_open(file, blob))
			return;
		if (feature_write(blob->stream, feature, file->plan))
			file->header.features[0] |= 1ULL << feature;
		blob_close(file, blob);
	}
}

static void put_source(struct perfdata *file, const struct source *source)
{
	struct perf_event_attr attr = attr_in_file(file->plan, source, true);
	size_t size = strlen(source->name) + 1;

	put_header(file, RECORD_ATTR, 0, attr.size + sizeof(uint64_t));
	put(file, &attr, attr.size);
	put_word(file, id_in_file(file->plan, source));

	put_header(file, RECORD_EVENT_UPDATE, 0, 2 * sizeof(uint64_t) + size);
	put_word(file, UPDATE_NAME);
	put_word(file, id_in_file(file->plan, source));
	put_padded(file, source->name, size);
}

/* The events and tracepoints have records of their own. A vast topology fits in none. */
static void start_piped(struct perfdata *file)
{
	const struct blob *tracing = &file->features[FEATURE_TRACING_DATA];

	put(file, PERF_MAGIC, sizeof(uint64_t));
	put_word(file, PIPE_HEADER_SIZE);
	for (enum feature feature = FEATURE_HOSTNAME; feature < NR_FEATURES; feature++) {
		const struct blob *blob = &file->features[feature];

		if (!has_feature(&file->header, feature) || feature == FEATURE_EVENT_DESC ||
		    blob->size > MAX_RECORD - 4 * sizeof(uint64_t))
			continue;
		put_header(file, RECORD_FEATURE, 0, sizeof(uint64_t) + blob->size);
		put_word(file, feature);
		put_padded(file, blob->bytes, blob->size);
	}
	for (unsigned int i = 0; i < file->plan->nr_sources; i++)
		put_source(file, &file->plan->sources[i]);
	if (!tracing->size)
		return;
	put_header(file, RECORD_TRACING_DATA, 0, sizeof(uint64_t));
	put_halves(file, PADDED(tracing->size), 0);
	put_padded(file, tracing->bytes, tracing->size);
}

static void start_seekable(struct perfdata *file)
{
	const struct plan *plan = file->plan;
	struct file_header *header = &file->header;

	memcpy(header->magic, PERF_MAGIC, sizeof(header->magic));
	header->size = sizeof(*header);
	header->attr_size = plan->sources[0].attr.size + sizeof(struct file_section);
	put(file, header, sizeof(*header));
	for (unsigned int i = 0; i < plan->nr_sources; i++)
		put_word(file, id_in_file(plan, &plan->sources[i]));
	header->attrs =
		(struct file_section){ position(file), plan->nr_sources * header->attr_size };
	for (unsigned int i = 0; i < plan->nr_sources; i++) {
		struct perf_event_attr attr = attr_in_file(plan, &plan->sources[i], false);

		put(file, &attr, attr.size);
		put_word(file, sizeof(*header) + i * sizeof(uint64_t));
		put_word(file, sizeof(uint64_t));
	}
	header->data.offset = position(file);
}

/* perf finds the kernel's symbols by where one of them lay. */
static void put_kernel(struct perfdata *file)
{
	static const char name[] = "[kernel.kallsyms]_stext";
	struct record_end end = { .id = file->plan->nr_sources };
	uint64_t start = kernel_address_of("_stext");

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

/* SPE stamps its records by the generic timer, and perf must place them among the others. */
static void put_time_conversion(struct perfdata *file)
{
	uint64_t count = 0, hertz = 1, scale;

#ifdef __aarch64__
	__asm__ volatile("isb; mrs %0, cntvct_el0; mrs %1, cntfrq_el0" : "=r"(count), "=r"(hertz));
#endif
	scale = (1000000000ULL << TIME_SHIFT) / (hertz ?: 1);
	put_header(file, RECORD_TIME_CONV, 0, 3 * sizeof(uint64_t));
	put_word(file, TIME_SHIFT);
	put_word(file, scale);
	put_word(file,
		 clock_now(CLOCK_MONOTONIC) - (uint64_t)((__uint128_t)count * scale >> TIME_SHIFT));
}

/* This is the first version, which every perf reads. */
static void put_spe_info(struct perfdata *file)
{
	put_time_conversion(file);
	put_header(file, RECORD_AUXTRACE_INFO, 0, 3 * sizeof(uint64_t));
	put_halves(file, AUXTRACE_ARM_SPE, 0);
	put_word(file, file->plan->sources[0].attr.type);
	put_word(file, true);
}

/* Stacks and addresses are private, so a new file is too. */
int perfdata_open(struct perfdata **result, const char *path, const struct plan *plan)
{
	struct perfdata *file = calloc(1, sizeof(*file));
	struct stat status;

	if (!file)
		return no_memory();
	file->plan = plan;
	file->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (file->fd < 0 || fstat(file->fd, &status)) {
		int ret = pmuuser__fail(errno, "cannot write to '%s': %s", path, strerror(errno));

		perfdata_close(file);
		return ret;
	}
	*result = file;
	/* What went to stdout is read from stdin, where perf takes the pipe form alone. */
	file->piped = !S_ISREG(status.st_mode) || !strcmp(path, "/dev/stdout");
	gather_features(file);
	if (file->piped)
		start_piped(file);
	else
		start_seekable(file);
	if (plan->spe)
		put_spe_info(file);
	if (plan_samples_kernel(plan))
		put_kernel(file);
	file->in_round = true;
	return perfdata_flush(file);
}

void perfdata_close(struct perfdata *file)
{
	if (!file)
		return;
	if (file->fd >= 0)
		close(file->fd);
	for (size_t i = 0; i < ARRAY_SIZE(file->features); i++)
		free(file->features[i].bytes);
	saving_free(&file->saving);
	free(file->index);
	free(file);
}

void perfdata_record(struct perfdata *file, const struct perf_event_header *record,
		     const struct source *source)
{
	uint64_t id = id_in_file(file->plan, source);
	size_t done = 0;

	/* The id of a loss is in its body too. */
	if (record->type == PERF_RECORD_LOST) {
		put(file, record, sizeof(*record));
		put_word(file, id);
		done = offsetof(struct lost_record, lost);
	}
	put(file, (const char *)record + done, record->size - done - sizeof(id));
	put_word(file, id);
	file->in_round = true;
}

void perfdata_sample(struct perfdata *file, const struct source *source,
		     const struct raw_sample *raw, const struct pmuuser_sample *sample)
{
	uint64_t type = source->attr.sample_type;
	const uint64_t *rest = (const uint64_t *)(raw->start + 1) + !!(type & PERF_SAMPLE_ADDR) + 1;
	struct sample_start start = *raw->start;
	uint32_t number = 0;

	/* The registers come last, after the word that says whether there are any. */
	if (type & PERF_SAMPLE_BRANCH_STACK &&
	    attr_in_file(file->plan, source, false).sample_type != type)
		start.header.size -= (1 + __builtin_popcountll(raw->regs_mask)) * sizeof(uint64_t);
	if (!file->piped && source->role != ROLE_END && !(type & PERF_SAMPLE_BRANCH_STACK))
		number = saving_add_stack(&file->saving, sample);
	start.id = id_in_file(file->plan, source);
	put(file, &start, sizeof(start));
	if (type & PERF_SAMPLE_ADDR)
		put_word(file, raw->address);
	put_halves(file, raw->cpu, number);
	put(file, rest, (const char *)raw->start + start.header.size - (const char *)rest);
	file->in_round = true;
}

/* perf knows a record's thread by a packet, which many kernels do not have SPE write. */
static void add_packets(FILE *data, const uint8_t *at, const uint8_t *end, int32_t tid)
{
	struct spe_record record;

	for (const uint8_t *start = at; spe_next(&at, end, &record); start = at) {
		if (record.context < 0 && tid > 0) {
			(void)fputc(SPE_CONTEXT_EL1, data);
			add_half(data, tid);
		}
		(void)fwrite(start, 1, at - start, data);
	}
}

static void add_to_index(struct perfdata *file, uint64_t size)
{
	struct file_section *index =
		with_room(file->index, &file->index_room, file->nr_indexed, sizeof(*index));

	if (!index) {
		file->error = ENOMEM;
		return;
	}
	file->index = index;
	index[file->nr_indexed++] = (struct file_section){ position(file), size };
}

void perfdata_aux(struct perfdata *file, const struct aux_record *record, const void *bytes)
{
	const struct record_end *end = record_end(&record->header);
	bool of_task = file->plan->options.target != PMUUSER_TARGET_CPUS;
	const size_t body = 5 * sizeof(uint64_t);
	struct blob packets;

	if (!blob_open(file, &packets))
		return;
	add_packets(packets.stream, bytes, (const uint8_t *)bytes + record->size,
		    of_task ? end->tid : -1);
	blob_close(file, &packets);
	if (packets.size) {
		if (!file->piped)
			add_to_index(file, sizeof(struct perf_event_header) + body);
		put_header(file, RECORD_AUXTRACE, 0, body);
		put_word(file, PADDED(packets.size));
		put_word(file, record->offset);
		put_word(file, end->time);
		put_halves(file, end->cpu, of_task ? end->tid : -1);
		put_halves(file, end->cpu, 0);
		put_padded(file, packets.bytes, packets.size);
	}
	free(packets.bytes);
}

void perfdata_forget(struct perfdata *file)
{
	saving_forget(&file->saving);
}

void perfdata_stop(struct perfdata *file, uint64_t time)
{
	if (!file->piped && file->plan->options.kind != PMUUSER_PROFILE_EVENT)
		saving_add_stop(&file->saving, time);
}

static size_t feature_size(const struct perfdata *file, enum feature feature)
{
	if (feature == FEATURE_AUXTRACE)
		return sizeof(uint64_t) + file->nr_indexed * sizeof(*file->index);
	return file->features[feature].size;
}

/* A table of their sections, and then each of them. */
static void put_features(struct perfdata *file, const struct file_header *header)
{
	uint64_t offset = position(file) +
			  __builtin_popcountll(header->features[0]) * sizeof(struct file_section);

	for (enum feature feature = 0; feature < NR_FEATURES; feature++) {
		if (!has_feature(header, feature))
			continue;
		put_word(file, offset);
		put_word(file, feature_size(file, feature));
		offset += feature_size(file, feature);
	}
	for (enum feature feature = 0; feature < NR_FEATURES; feature++) {
		if (feature == FEATURE_AUXTRACE && has_feature(header, feature)) {
			put_word(file, file->nr_indexed);
			put(file, file->index, file->nr_indexed * sizeof(*file->index));
		} else {
			put(file, file->features[feature].bytes, file->features[feature].size);
		}
	}
}

static void put_saved(struct perfdata *file, const struct pmuuser_profile_status *status)
{
	struct blob saved;

	if (!blob_open(file, &saved))
		return;
	saving_write(&file->saving, saved.stream, file->plan, status);
	blob_close(file, &saved);
	put(file, saved.bytes, saved.size);
	free(saved.bytes);
	if (file->saving.failed)
		file->error = ENOMEM;
}

/* Make the file whole, and return to the end of the records. What grows waits for a @status. */
static void put_ending(struct perfdata *file, const struct pmuuser_profile_status *status)
{
	struct file_header header = file->header;
	uint64_t end = position(file);

	header.data.size = end - header.data.offset;
	if (status && file->nr_indexed)
		header.features[0] |= 1ULL << FEATURE_AUXTRACE;
	put_features(file, &header);
	if (status)
		put_saved(file, status);
	drain(file);
	if (file->finished && !file->error && ftruncate(file->fd, (off_t)position(file)))
		file->error = errno;
	file->finished = status;
	move_to(file, 0);
	put(file, &header, sizeof(header));
	move_to(file, end);
}

int perfdata_finish(struct perfdata *file, const struct pmuuser_profile_status *status)
{
	if (file->in_round)
		put_header(file, RECORD_FINISHED_ROUND, 0, 0);
	if (!file->piped && (file->in_round || status))
		put_ending(file, status);
	file->in_round = false;
	drain(file);
	if (file->error)
		return pmuuser__fail(file->error, "cannot write the perf.data: %s",
				     strerror(file->error));
	return 0;
}

int perfdata_flush(struct perfdata *file)
{
	return perfdata_finish(file, NULL);
}
