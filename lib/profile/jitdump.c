// SPDX-License-Identifier: MIT
/* Linux's tools/perf/Documentation/jitdump-specification.txt describes the file. */
#include "profile/jit.h"

#define MAGIC 0x4a695444
#define FLAG_OWN_CLOCK 1
#define CODE_LOAD 0
#define CODE_MOVE 1

#define MAX_NAME 4096
#define MAX_BYTES (128 << 20)

struct file_header {
	uint32_t magic, version, size, machine, unused, pid;
	uint64_t time, flags;
};

struct record_header {
	uint32_t type, size;
	uint64_t time;
};

/* Its name and its code follow. */
struct load {
	uint32_t pid, tid;
	uint64_t mapped_at, start, size, number;
};

struct move {
	uint32_t pid, tid;
	uint64_t mapped_at, from, to, size, number;
};

/* Later records win, so when there are too many the earlier ones can all go. */
static int add(struct jitdump *dump, uint64_t start, uint64_t size, const char *name)
{
	struct symbol symbol = { .start = start, .end = start + size };

	if (symbol.end <= start || !*name)
		return 0;
	symbol.name = strdup(name);
	dump->bytes += sizeof(symbol) + strlen(name);
	if (dump->bytes > MAX_BYTES) {
		symbols_free(&dump->symbols);
		dump->bytes = 0;
	}
	symbol.rank = dump->symbols.count;
	return symbols_add_owned(&dump->symbols, &symbol);
}

static int take_load(struct jitdump *dump, size_t size)
{
	char name[MAX_NAME];
	struct load load;
	size_t length = 0;
	int byte;

	if (size < sizeof(load) || fread(&load, sizeof(load), 1, dump->file) != 1)
		return 0;
	while (length < size - sizeof(load) && length < sizeof(name) - 1 &&
	       (byte = getc(dump->file)) > 0)
		name[length++] = (char)byte;
	name[length] = '\0';
	return add(dump, load.start, load.size, name);
}

static int take_move(struct jitdump *dump, size_t size)
{
	const struct symbol *old;
	struct move move;

	if (size < sizeof(move) || fread(&move, sizeof(move), 1, dump->file) != 1)
		return 0;
	symbols_sort(&dump->symbols);
	old = symbols_find(&dump->symbols, move.from);
	return old && old->start == move.from ? add(dump, move.to, move.size, old->name) : 0;
}

/* Read the @length bytes at @taken, if the file has them yet. */
static bool peek(struct jitdump *dump, off_t size, void *to, size_t length)
{
	return size - dump->taken >= (off_t)length && !fseeko(dump->file, dump->taken, SEEK_SET) &&
	       fread(to, length, 1, dump->file) == 1;
}

static bool take_header(struct jitdump *dump, off_t size)
{
	struct file_header header;

	if (!peek(dump, size, &header, sizeof(header)) || header.magic != MAGIC ||
	    header.size < sizeof(header))
		return false;
	dump->taken = header.size;
	dump->timed = !(header.flags & FLAG_OWN_CLOCK);
	return true;
}

int jitdump_read(struct jitdump *dump, off_t size, uint64_t time)
{
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	struct record_header record;
	int ret = 0;

	dump->due = UINT64_MAX;
	if (!dump->taken && !take_header(dump, size))
		return 0;
	while (!ret && peek(dump, size, &record, sizeof(record)) && record.size >= sizeof(record) &&
	       record.size <= size - dump->taken) {
		/* A time that has yet to come is by some other clock. */
		if (dump->timed && record.time > time && record.time <= now) {
			dump->due = record.time;
			break;
		}
		if (record.type == CODE_LOAD)
			ret = take_load(dump, record.size - sizeof(record));
		else if (record.type == CODE_MOVE)
			ret = take_move(dump, record.size - sizeof(record));
		dump->taken += record.size;
	}
	symbols_sort(&dump->symbols);
	return ret;
}
