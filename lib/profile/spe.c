// SPDX-License-Identifier: MIT
/* Decoding SPE. A packet is a header, whose bits 5:4 give the size of its payload. */
#include <endian.h>

#include "profile/record.h"

#define HEADER_END 0x01
#define HEADER_TIMESTAMP 0x71
#define IS_PREFIX(header) (((header)&0xfc) == 0x20)
#define IS_ADDRESS(header) (((header)&0xf8) == 0xb0)
#define IS_COUNTER(header) (((header)&0xf8) == 0x98)
#define IS_CONTEXT(header) (((header)&0xfc) == 0x64)
#define IS_OPERATION(header) (((header)&0xfc) == 0x48)
#define IS_EVENTS(header) (((header)&0xcf) == 0x42)
#define IS_SOURCE(header) (((header)&0xcf) == 0x43)
#define IS_EXTENDED(operation) (((operation)&0xe2) == 0x02)

#define ADDRESS_BITS ((1ULL << 56) - 1)

enum { ADDRESS_PC, ADDRESS_TARGET, ADDRESS_VIRTUAL, ADDRESS_PHYSICAL };
enum { COUNTER_TOTAL, COUNTER_ISSUE, COUNTER_TRANSLATION };
enum { CLASS_OTHER, CLASS_MEMORY, CLASS_BRANCH };

/* The top byte holds a tag or the exception level. Bit 55 tells the kernel's half. */
static uint64_t virtual_address(uint64_t payload)
{
	return payload >> 55 & 1 ? payload | ~ADDRESS_BITS : payload & ADDRESS_BITS;
}

static void take_address(struct spe_record *record, unsigned int index, uint64_t payload)
{
	if (index == ADDRESS_PC)
		record->pc = virtual_address(payload);
	else if (index == ADDRESS_TARGET)
		record->public.branch_target = virtual_address(payload);
	else if (index == ADDRESS_VIRTUAL)
		record->data_address = virtual_address(payload);
	else if (index == ADDRESS_PHYSICAL)
		record->public.physical_address = payload & ADDRESS_BITS;
}

static void take_counter(struct pmuuser_spe *spe, unsigned int index, uint32_t cycles)
{
	if (index == COUNTER_TOTAL)
		spe->latency = cycles;
	else if (index == COUNTER_ISSUE)
		spe->issue_latency = cycles;
	else if (index == COUNTER_TRANSLATION)
		spe->translation_latency = cycles;
}

/* Only one subclass of loads and stores says whether they are atomic and the like. */
static void take_operation(struct pmuuser_spe *spe, unsigned int class, uint64_t payload)
{
	if (class != CLASS_MEMORY) {
		spe->operation = class == CLASS_BRANCH ? PMUUSER_SPE_BRANCH : PMUUSER_SPE_OTHER;
		return;
	}
	spe->operation = payload & 1 ? PMUUSER_SPE_STORE : PMUUSER_SPE_LOAD;
	if (IS_EXTENDED(payload))
		spe->flags = (payload & BIT(2) ? PMUUSER_SPE_ATOMIC : 0) |
			     (payload & BIT(3) ? PMUUSER_SPE_EXCLUSIVE : 0) |
			     (payload & BIT(4) ? PMUUSER_SPE_ORDERED : 0);
}

static void take_packet(struct spe_record *record, uint8_t prefix, uint8_t header, uint64_t payload)
{
	unsigned int index = (prefix & 3) << 3 | (header & 7);

	if (IS_ADDRESS(header))
		take_address(record, index, payload);
	else if (IS_COUNTER(header))
		take_counter(&record->public, index, payload);
	else if (prefix)
		return;
	else if (header == HEADER_TIMESTAMP)
		record->public.timestamp = payload;
	else if (IS_CONTEXT(header))
		record->context = (int32_t)payload;
	else if (IS_OPERATION(header))
		take_operation(&record->public, header & 3, payload);
	else if (IS_EVENTS(header))
		record->public.events = payload;
	else if (IS_SOURCE(header))
		record->public.source = (uint16_t)payload;
}

bool spe_next(const uint8_t **at, const uint8_t *end, struct spe_record *record)
{
	static const struct spe_record empty = { .public.source = -1, .context = -1 };
	uint8_t prefix = 0;

	*record = empty;
	while (*at < end) {
		uint8_t header = *(*at)++;
		size_t size = header < 0x40 ? 0 : 1U << (header >> 4 & 3);
		uint64_t payload = 0;

		if (size > (size_t)(end - *at))
			break;
		memcpy(&payload, *at, size);
		*at += size;
		if (size)
			take_packet(record, prefix, header, le64toh(payload));
		if (!prefix && (header == HEADER_END || header == HEADER_TIMESTAMP)) {
			if (record->pc)
				return true;
			*record = empty;
		}
		prefix = IS_PREFIX(header) ? header : 0;
	}
	*at = end;
	return false;
}
