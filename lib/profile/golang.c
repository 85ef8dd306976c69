// SPDX-License-Identifier: MIT
/* Go's runtime/symtab.go describes the table. */
#include "profile/arch.h"
#include "profile/golang.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MAX_PADDING 64

/* Offsets in a function's description. */
#define NAME_AT 4
#define FRAME_SIZES_AT 16

#define FLAG_OUTERMOST 1
#define FLAG_MOVES_STACK 2

struct header {
	uint32_t magic;
	uint8_t zero[2], quantum, pointer_size;
	uint64_t nr_functions, nr_files, text;
	uint64_t names, units, files, values, functions;
};

/* 0 if it lies outside the table. */
static uint32_t word_at(const struct go_table *table, uint64_t at)
{
	uint32_t word = 0;

	if (at < table->size && table->size - at >= sizeof(word))
		memcpy(&word, table->bytes + at, sizeof(word));
	return word;
}

/* The list has two words for each function, and one more for the end of the last. */
static uint64_t start_of(const struct go_table *table, uint64_t number)
{
	return table->text + word_at(table, table->functions + 8 * number);
}

static uint32_t field_of(const struct go_table *table, uint64_t number, unsigned int at)
{
	return word_at(table,
		       table->functions + word_at(table, table->functions + 8 * number + 4) + at);
}

bool go_open(struct go_table *table, const void *bytes, size_t size, uint64_t text,
	     uint64_t text_size)
{
	struct go_table found;
	struct header header;
	uint64_t length;

	if (size < sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));
	if ((header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) || !header.quantum ||
	    header.pointer_size != 8 || header.functions >= size ||
	    header.nr_functions > (size - header.functions) / 8)
		return false;
	found = (struct go_table){ .bytes = bytes,
				   .size = size,
				   .count = header.nr_functions,
				   .text = header.text ?: text,
				   .names = header.names,
				   .values = header.values,
				   .functions = header.functions,
				   .flags_at = header.magic == MAGIC_1_18 ? 37 : 41,
				   .quantum = header.quantum };
	length = start_of(&found, found.count) - found.text;
	if (found.text < text || length > text_size || found.text - text > text_size - length)
		return false;
	/* The start may be left to a relocation. It is then known only if there is no other code. */
	if (!header.text && text_size - length > MAX_PADDING)
		return false;
	*table = found;
	return true;
}

int go_add_functions(const struct go_table *table, struct symbols *symbols)
{
	int ret = 0;

	for (uint64_t i = 0; !ret && i < table->count; i++) {
		struct symbol symbol = { .start = start_of(table, i),
					 .end = start_of(table, i + 1) };
		uint64_t name = table->names + field_of(table, i, NAME_AT);

		if (symbol.end <= symbol.start || name >= table->size || !table->bytes[name] ||
		    !memchr(table->bytes + name, 0, table->size - name))
			continue;
		symbol.name = (const char *)table->bytes + name;
		ret = symbols_add(symbols, &symbol);
	}
	return ret;
}

/* Seven bits to a byte, the lowest first. */
static uint32_t take_number(const struct go_table *table, uint64_t *at)
{
	uint32_t number = 0;

	for (unsigned int shift = 0; shift < 32 && *at < table->size; shift += 7) {
		number |= (table->bytes[*at] & 0x7fU) << shift;
		if (!(table->bytes[(*at)++] & 0x80))
			break;
	}
	return number;
}

/* Pairs of a change in the size and the length of code that has it. Negative if unknown. */
static int32_t frame_size(const struct go_table *table, uint64_t number, uint64_t address)
{
	uint32_t offset = field_of(table, number, FRAME_SIZES_AT), size = -1, change;
	uint64_t at = table->values + offset, end = start_of(table, number);

	while (offset && (change = take_number(table, &at))) {
		size += change & 1 ? ~(change >> 1) : change >> 1;
		end += (uint64_t)take_number(table, &at) * table->quantum;
		if (address < end)
			return size < INT32_MAX / 2 ? (int32_t)size : -1;
	}
	return -1;
}

bool go_unwind_rule(const struct go_table *table, uint64_t address, struct unwind_rule *rule)
{
	uint64_t low = 0, high = table->count;
	uint32_t flags;
	int32_t size;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (start_of(table, middle + 1) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == table->count || address < start_of(table, low))
		return false;
	size = frame_size(table, low, address);
	if (size < 0)
		return false;
	flags = field_of(table, low, table->flags_at);
	*rule = (struct unwind_rule){ .known = true, .cfa_offset = size + RETURN_POPS };
	if (flags & (FLAG_OUTERMOST | FLAG_MOVES_STACK))
		return true;

	/* On arm64 the return address is at the bottom of the frame. FP lies just below it. */
	rule->return_address = size || !ON_ARM64 ? SAVED_ON_STACK : SAVED_IN_PLACE;
	rule->return_offset = ON_ARM64 ? -size : -RETURN_POPS;
	rule->fp = size ? SAVED_ON_STACK : SAVED_IN_PLACE;
	rule->fp_offset = rule->return_offset - 8;
	return true;
}
