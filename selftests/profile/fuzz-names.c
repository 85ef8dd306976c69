// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer on what a profiled program gives us to read: its jitdump, its table
 * of Go functions, its stubs and its unwind tables. Each input is all of them.
 */
#include <assert.h>

#include "profile/binary.h"
#include "profile/jit.h"

#define TEXT 0x10000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_symbols(struct symbols *symbols)
{
	symbols_sort(symbols);
	for (size_t i = 0; i < symbols->count; i++) {
		assert(symbols->all[i].start < symbols->all[i].end && strlen(symbols->all[i].name));
		assert(symbols_find(symbols, symbols->all[i].start));
	}
	symbols_free(symbols);
}

/* It is read as it grows, and as time goes on. */
static void read_jitdump(const uint8_t *data, size_t size)
{
	struct jitdump dump = { .file = fmemopen((void *)data, size, "r") };

	jitdump_read(&dump, size / 2, 1);
	jitdump_read(&dump, size, 1);
	assert(dump.due > 1);
	jitdump_read(&dump, size, UINT64_MAX);
	assert(dump.due == UINT64_MAX);
	check_symbols(&dump.symbols);
	fclose(dump.file);
}

static void read_go(const uint8_t *data, size_t size)
{
	struct symbols symbols = { 0 };
	struct go_table table;
	struct unwind_rule rule;

	if (!go_open(&table, data, size, TEXT, 0x1000))
		return;
	go_add_functions(&table, &symbols);
	for (size_t i = 0; i < symbols.count; i++)
		if (go_unwind_rule(&table, symbols.all[i].end - 1, &rule))
			assert(rule.known && rule.cfa_offset >= 0);
	check_symbols(&symbols);
}

/* A file in which several sections have the input for their contents. */
static struct image *wrap(const uint8_t *data, size_t size, unsigned int machine)
{
	static const char names[] = "\0.eh_frame\0.plt\0.rela.plt\0.symtab";
	struct file {
		Elf64_Ehdr header;
		Elf64_Shdr sections[6];
		char names[(sizeof(names) + 7) & ~7];
		uint8_t data[];
	} *file = calloc(1, sizeof(*file) + size);
	const size_t at = offsetof(struct file, data), entries = size - size % sizeof(Elf64_Rela);
	const Elf64_Shdr sections[] = {
		{ 0 },
		{ 0, SHT_STRTAB, 0, 0, offsetof(struct file, names), sizeof(names) },
		{ 1, SHT_PROGBITS, SHF_ALLOC, TEXT, at, size },
		{ 11, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, TEXT, at, size },
		{ 16, SHT_RELA, SHF_ALLOC, 0, at, entries, 5 },
		{ 26, SHT_SYMTAB, 0, 0, at, entries, 1 },
	};

	file->header = (Elf64_Ehdr){ .e_ident = ELFMAG "\2\1\1",
				     .e_machine = machine,
				     .e_version = EV_CURRENT,
				     .e_shoff = offsetof(struct file, sections),
				     .e_shentsize = sizeof(Elf64_Shdr),
				     .e_shnum = ARRAY_SIZE(sections),
				     .e_shstrndx = 1 };
	memcpy(file->sections, sections, sizeof(sections));
	memcpy(file->names, names, sizeof(names));
	memcpy(file->data, data, size);
	return image_open_memory(file, at + size);
}

static void read_elf(const uint8_t *data, size_t size, unsigned int machine)
{
	struct image *image = wrap(data, size, machine);

	assert(image);
	functions_read(image);
	for (uint64_t address = TEXT; address < TEXT + size; address += 16) {
		const struct symbol *symbol = image_find(image, address);

		assert(symbol && symbol->start <= address && address < symbol->end);
	}
	image_close(image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	read_jitdump(data, size);
	read_go(data, size);
	read_elf(data, size, EM_AARCH64);
	read_elf(data, size, EM_X86_64);
	return 0;
}
