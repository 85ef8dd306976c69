// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer on what comes out of perf's rings: records, call chains, copies of
 * stacks, SPE's packets and a tracepoint's data. The first byte picks the kind
 * of profile. Each record is then a byte for its type, two for its flags, one
 * for its length in words, and its body.
 */
#include <assert.h>

#include "profile/arch.h"
#include "profile/reader.h"

/* No process has such a number, so nothing is read of one. */
#define NO_PID(pid) (0x40000000 | ((pid)&3))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_sample(const struct pmuuser_sample *sample)
{
	assert(sample->stack->depth && sample->comm && sample->name);
	for (uint32_t i = 0; i < sample->stack->depth; i++)
		assert(strlen(sample->stack->frames[i]->object) < MAX_RECORD);
	for (uint32_t i = 0; i < sample->nr_branches; i++)
		assert(sample->branches[i].from->object && sample->branches[i].to->object);
}

static void check_maps(const struct process *process)
{
	for (size_t i = 0; process && i < process->nr_maps; i++) {
		assert(process->maps[i].start < process->maps[i].end);
		assert(!i || process->maps[i - 1].end <= process->maps[i].start);
	}
}

/* Keep it to a few tasks, and away from this machine's files. */
static void confine(struct perf_event_header *record)
{
	int32_t *ids = (int32_t *)(record + 1), *end = (int32_t *)record_end(record);
	char *path = ((struct mmap_record *)record)->path;
	size_t count = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT ? 4 : 2;

	if (record->type == PERF_RECORD_SAMPLE)
		ids = &((struct sample_start *)record)->pid;
	else
		end[1] = NO_PID(end[1]);
	for (size_t i = 0; record->type != PERF_RECORD_AUX && i < count; i++)
		ids[i] = NO_PID(ids[i]);
	if (record->type == PERF_RECORD_MMAP2 && *path == '/')
		strcpy(path, path[1] & 1 ? "//anon" : "[vdso]");
}

static void feed(struct reader *reader, struct perf_event_header *record, struct source *source)
{
	if (!record_is_whole(record))
		return;
	confine(record);
	if (record->type == PERF_RECORD_AUX) {
		struct aux_record *aux = (void *)record;

		aux->size = record->size - sizeof(*aux);
		memcpy(reader_aux_room(reader, aux, source), aux + 1, aux->size);
	}
	if (reader_take(reader, record, source) > 0)
		check_sample(&reader->sample);
	while (reader_take_queued(reader) > 0)
		check_sample(&reader->sample);
	for (int pid = 0; pid < 4; pid++)
		check_maps(tasks_process(&reader->tasks, NO_PID(pid)));
}

static uint64_t sample_type(uint8_t choice)
{
	static const uint64_t parts[] = { PERF_SAMPLE_ADDR,	    PERF_SAMPLE_PERIOD,
					  PERF_SAMPLE_CALLCHAIN,    PERF_SAMPLE_RAW,
					  PERF_SAMPLE_BRANCH_STACK, PERF_SAMPLE_REGS_USER,
					  PERF_SAMPLE_STACK_USER };
	uint64_t type = SAMPLE_BASE;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		type |= choice >> i & 1 ? parts[i] : 0;
	return type;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct pmuuser__machine machine;
	static struct plan plan = { .machine = &machine, .nr_sources = 1 };
	const uint8_t *end = data + size;
	struct source *source = plan.sources;
	struct reader reader = { 0 };

	if (!size)
		return 0;
	plan.options.kind = *data % 4;
	plan.options.target = *data++ / 4 % 3;
	plan.options.pid = NO_PID(0);
	source->attr.sample_regs_user = SAMPLED_FRAME | 1ULL << SAMPLED_PC;
	reader_init(&reader, &plan);
	reader.tasks.objects.has_kallsyms = true;
	sharing_reset(&reader.sharing, 64);

	while (end - data >= 4 && end - data - 4 >= data[3] * 8) {
		struct perf_event_header *record = malloc(sizeof(*record) + data[3] * 8);

		*record = (struct perf_event_header){ data[0] % 16, data[1] << 8,
						      sizeof(*record) + data[3] * 8 };
		memcpy(record + 1, data + 4, data[3] * 8);
		source->role = plan.options.kind ? ROLE_BEGIN + (data[1] & 1) : ROLE_SAMPLE;
		source->attr.sample_type = sample_type(data[2]);
		feed(&reader, record, source);
		reader.stacks.round++;
		stacks_tidy(&reader.stacks);
		if (data[1] & 2)
			stacks_name(&reader.stacks);
		if (data[1] & 4)
			reader_forget(&reader);
		data += 4 + data[3] * 8;
		free(record);
	}
	spans_cut_short(&reader.spans, &reader.tasks, UINT64_MAX);
	while (reader_take_queued(&reader) > 0)
		check_sample(&reader.sample);
	sharing_list(&reader.sharing);
	reader_free(&reader);
	return 0;
}
