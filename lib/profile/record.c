// SPDX-License-Identifier: MIT
/* Taking perf's records apart. */
#include "profile/record.h"

/* PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8. */
#define BRANCH_COUNTERS (1U << 19)

static bool has_text_at(const struct perf_event_header *record, size_t offset)
{
	size_t others = offset + sizeof(struct record_end);

	return record->size > others &&
	       memchr((const char *)record + offset, 0, record->size - others);
}

bool record_is_whole(const struct perf_event_header *record)
{
	size_t end = sizeof(struct record_end);

	if (record->size % sizeof(uint64_t))
		return false;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return record->size >= sizeof(struct sample_start);
	case PERF_RECORD_MMAP2:
		return has_text_at(record, sizeof(struct mmap_record));
	case PERF_RECORD_COMM:
		return has_text_at(record, sizeof(struct comm_record));
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return record->size >= sizeof(struct task_record) + end;
	case PERF_RECORD_LOST:
		return record->size >= sizeof(struct lost_record) + end;
	case PERF_RECORD_AUX:
		return record->size >= sizeof(struct aux_record) + end;
	default:
		return record->size >= sizeof(*record) + end;
	}
}

/* Its size is a 32-bit word, and the two are padded to 64 bits together. */
static void take_data(struct cursor *cursor, struct raw_sample *raw)
{
	const uint32_t *size = take(cursor, 1, sizeof(*size));

	if (!size || (*size + sizeof(*size)) % sizeof(uint64_t)) {
		*cursor = (struct cursor){ cursor->at, 0, true };
		return;
	}
	raw->data_size = *size;
	raw->data = take(cursor, *size, 1);
}

static void take_branches(struct cursor *cursor, uint64_t type, struct raw_sample *raw)
{
	raw->nr_branches = take_word(cursor);
	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		take_word(cursor);
	raw->branches = take(cursor, raw->nr_branches, sizeof(*raw->branches));
	if (type & BRANCH_COUNTERS)
		take(cursor, raw->nr_branches, sizeof(uint64_t));
}

/* The room that was asked for, and then how much of it was filled. */
static void take_stack(struct cursor *cursor, struct raw_sample *raw)
{
	uint64_t room = take_word(cursor);

	if (!room)
		return;
	raw->stack = take(cursor, room / sizeof(uint64_t), sizeof(uint64_t));
	raw->stack_size = take_word(cursor);
	cursor->overrun |= raw->stack_size > room || room % sizeof(uint64_t);
}

bool record_parse_rest(struct cursor *cursor, const struct perf_event_attr *attr,
		       struct raw_sample *raw)
{
	uint64_t type = attr->sample_type, abi;

	if (type & PERF_SAMPLE_CALLCHAIN) {
		raw->chain_length = take_word(cursor);
		raw->chain = take(cursor, raw->chain_length, sizeof(*raw->chain));
	}
	if (type & PERF_SAMPLE_RAW)
		take_data(cursor, raw);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(cursor, attr->branch_sample_type, raw);
	abi = type & PERF_SAMPLE_REGS_USER ? take_word(cursor) : PERF_SAMPLE_REGS_ABI_NONE;
	if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
		raw->compat = abi == PERF_SAMPLE_REGS_ABI_32;
		raw->regs_mask = attr->sample_regs_user;
		raw->regs = take(cursor, __builtin_popcountll(raw->regs_mask), sizeof(*raw->regs));
	}
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(cursor, raw);
	return !cursor->overrun;
}

bool record_parse_sample(const struct perf_event_header *record, const struct perf_event_attr *attr,
			 struct raw_sample *raw)
{
	struct cursor cursor = { (const uint8_t *)record, record->size, false };
	uint64_t type = attr->sample_type;

	*raw = (struct raw_sample){ .start = take(&cursor, 1, sizeof(*raw->start)) };
	if (type & PERF_SAMPLE_ADDR)
		raw->address = take_word(&cursor);
	raw->cpu = (uint32_t)take_word(&cursor);
	raw->period = type & PERF_SAMPLE_PERIOD ? take_word(&cursor) : attr->sample_period;
	return record_parse_rest(&cursor, attr, raw);
}
