// SPDX-License-Identifier: MIT
/*
 * Naming the stubs for calls to other objects. Their sizes and their order vary
 * with the linker and its options, so each is decoded: it jumps through a slot,
 * and that slot's relocation says to what.
 */
#include "profile/binary.h"

#define A64_BTI_C 0xd503245f
#define A64_BR_X17 0xd61f0220
#define X86_STUB 16

struct stub {
	uint64_t slot;
	uint64_t start;
	uint64_t end;
};

struct stubs {
	struct stub *all;
	size_t count;
	size_t room;
};

static int add_stub(struct stubs *stubs, struct stub stub)
{
	struct stub *all = with_room(stubs->all, &stubs->room, stubs->count, sizeof(*all));

	if (!all)
		return no_memory();
	stubs->all = all;
	all[stubs->count++] = stub;
	return 0;
}

/* The 32 bits at @at, or 0 if they lie outside. */
static uint32_t word_at(const Elf_Data *code, size_t at)
{
	uint32_t word = 0;

	if (at < code->d_size && code->d_size - at >= sizeof(word))
		memcpy(&word, (const char *)code->d_buf + at, sizeof(word));
	return word;
}

/* "[bti c]; adrp x16, PAGE; ldr x17, [x16, OFFSET]; add; [autia1716]; br x17" */
static int find_a64_stubs(struct stubs *stubs, const Elf_Data *code, uint64_t base)
{
	int ret = 0;

	for (size_t at = 0; !ret && at < code->d_size; at += 4) {
		uint32_t adrp = word_at(code, at), load = word_at(code, at + 4);
		int64_t pages = (int32_t)((adrp >> 5 << 13) | (adrp >> 29 & 3) << 11) >> 11;
		struct stub stub;

		if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
			continue;
		stub.slot = ((base + at) & ~0xfffULL) + pages * 4096 + (load >> 10 & 0xfff) * 8ULL;
		stub.start = base + at - (word_at(code, at - 4) == A64_BTI_C ? 4 : 0);
		stub.end = base + at + (word_at(code, at + 12) == A64_BR_X17 ? 16 : 20);
		ret = add_stub(stubs, stub);
	}
	return ret;
}

/* "[endbr64]; [bnd] jmp *OFFSET(%rip)" */
static int find_x86_stubs(struct stubs *stubs, const Elf_Data *code, uint64_t base)
{
	int ret = 0;

	for (size_t at = 0; !ret && at < code->d_size; at += X86_STUB) {
		size_t jump = at + (word_at(code, at) == 0xfa1e0ff3 ? 4 : 0);
		uint64_t slot;

		jump += (word_at(code, jump) & 0xff) == 0xf2;
		slot = base + jump + 6 + (int32_t)word_at(code, jump + 2);
		if ((word_at(code, jump) & 0xffff) == 0x25ff)
			ret = add_stub(stubs,
				       (struct stub){ slot, base + at, base + at + X86_STUB });
	}
	return ret;
}

static int find_stubs(struct image *image, const char *section, struct stubs *stubs)
{
	GElf_Shdr header;
	Elf_Data *code = elf_getdata(image_section(image, section, &header), NULL);

	if (code && image->machine == EM_AARCH64)
		return find_a64_stubs(stubs, code, header.sh_addr);
	if (code && image->machine == EM_X86_64)
		return find_x86_stubs(stubs, code, header.sh_addr);
	return 0;
}

static int by_slot(const void *a, const void *b)
{
	return THREE_WAY(((const struct stub *)a)->slot, ((const struct stub *)b)->slot);
}

/* One that has no symbol gives the address of a function that chooses among versions. */
static const char *target_of(struct image *image, Elf_Scn *table, const GElf_Rela *relocation)
{
	const struct symbol *chooser;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!GELF_R_SYM(relocation->r_info)) {
		chooser = symbols_find(&image->symbols, relocation->r_addend);
		return chooser && chooser->indirect ? chooser->name : NULL;
	}
	if (!gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(image->elf, header.sh_link, symbol.st_name);
}

static int name_stub(struct image *image, const struct stub *stub, const char *target)
{
	char *plain = demangle(target), *name;

	if (asprintf(&name, "%s@plt", plain ?: target) < 0)
		name = NULL;
	free(plain);
	return symbols_add_owned(&image->stubs, &(struct symbol){ .start = stub->start,
								  .end = stub->end,
								  .name = name });
}

static int name_stubs(struct image *image, struct stubs *stubs)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(image_section(image, ".rela.plt", &header), NULL);
	GElf_Rela relocation;
	int ret = 0;

	qsort(stubs->all, stubs->count, sizeof(*stubs->all), by_slot);
	for (int i = 0; !ret && data && gelf_getrela(data, i, &relocation); i++) {
		const char *target =
			target_of(image, elf_getscn(image->elf, header.sh_link), &relocation);
		const struct stub *stub = bsearch(&(struct stub){ .slot = relocation.r_offset },
						  stubs->all, stubs->count, sizeof(*stub), by_slot);

		if (stub && target && *target)
			ret = name_stub(image, stub, target);
	}
	symbols_sort(&image->stubs);
	return ret;
}

int plt_read(struct image *image)
{
	struct stubs stubs = { 0 };
	int ret = find_stubs(image, ".plt", &stubs) ?: find_stubs(image, ".plt.sec", &stubs);

	if (!ret && stubs.count)
		ret = name_stubs(image, &stubs);
	free(stubs.all);
	return ret;
}
