// SPDX-License-Identifier: MIT
/*
 * ELF files, through libelf and libdw.
 *
 * Files are read and never mapped, so that one that is truncated under us
 * cannot raise SIGBUS. That rules out libdwfl.
 */
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "profile/arch.h"
#include "profile/image.h"

#define DEBUG_ROOT "/usr/lib/debug"

/**
 * struct image - one ELF file
 * @fd: the file, or -1
 * @path: its name, or NULL
 * @opened: its status then
 * @memory: the bytes of one that has no file
 * @elf: libelf's handle
 * @debug: the separate file with its debugging information, or NULL
 * @symbols: its functions
 * @plt: the stubs for calls to other objects, which have no symbols or tables
 * @eh_frame: its unwind tables, or NULL
 * @dwarf: its debugging information, or NULL
 * @tried_dwarf: that has been looked for
 */
struct image {
	int fd;
	char *path;
	struct stat opened;
	void *memory;
	Elf *elf;
	struct image *debug;
	struct symbols symbols;
	struct symbol plt;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf;
	bool tried_dwarf;
};

static void close_one(struct image *image)
{
	if (!image)
		return;
	symbols_free(&image->symbols);
	dwarf_end(image->dwarf);
	if (image->eh_frame)
		dwarf_cfi_end(image->eh_frame);
	elf_end(image->elf);
	if (image->fd >= 0)
		close(image->fd);
	free(image->memory);
	free(image->path);
	free(image);
}

void image_close(struct image *image)
{
	if (image)
		close_one(image->debug);
	close_one(image);
}

static struct image *if_elf(struct image *image)
{
	if (elf_kind(image->elf) == ELF_K_ELF)
		return image;
	close_one(image);
	return NULL;
}

struct image *image_open(int fd, const char *path)
{
	struct image *image = fd < 0 ? NULL : calloc(1, sizeof(*image));

	if (!image) {
		if (fd >= 0)
			close(fd);
		return NULL;
	}
	image->fd = fd;
	image->path = strdup(path);
	elf_version(EV_CURRENT);
	if (image->path && !fstat(fd, &image->opened) && S_ISREG(image->opened.st_mode))
		image->elf = elf_begin(fd, ELF_C_READ, NULL);
	return if_elf(image);
}

/* Every 64-bit process has the same one. Its section headers come last. */
struct image *image_open_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	struct image *image = header ? calloc(1, sizeof(*image)) : NULL;
	size_t size;

	if (!image)
		return NULL;
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	image->fd = -1;
	image->memory = malloc(size);
	elf_version(EV_CURRENT);
	if (image->memory)
		image->elf = elf_memory(memcpy(image->memory, header, size), size);
	return if_elf(image);
}

bool image_has_build_id(struct image *image, const void *id, size_t size)
{
	const void *own;

	return dwelf_elf_gnu_build_id(image->elf, &own) == (ssize_t)size && !memcmp(own, id, size);
}

static __printf(2, 3) bool try_debug_file(struct image *image, const char *format, ...)
{
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(image->elf, &id);
	char path[PATH_MAX];
	struct image *debug;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	debug = image_open(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path);
	if (debug && image_has_build_id(debug, id, size))
		image->debug = debug;
	else
		close_one(debug);
	return image->debug;
}

/* Where gdb looks. Only the build-id can vouch for what is found. */
static void find_debug_file(struct image *image)
{
	const char *slash = image->path ? strrchr(image->path, '/') : NULL, *link;
	int dir = slash ? (int)(slash + 1 - image->path) : 0;
	char hex[128] = "";
	const uint8_t *id;
	ssize_t size = dwelf_elf_gnu_build_id(image->elf, (const void **)&id);
	GElf_Word crc;

	if (size <= 0)
		return;
	for (ssize_t i = 0; i < size; i++)
		pmuuser__append(hex, sizeof(hex), "%02x", id[i]);
	if (try_debug_file(image, DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex, hex + 2))
		return;
	link = dwelf_elf_gnu_debuglink(image->elf, &crc);
	if (link && slash && !try_debug_file(image, "%.*s%s", dir, image->path, link) &&
	    !try_debug_file(image, "%.*s.debug/%s", dir, image->path, link))
		try_debug_file(image, DEBUG_ROOT "%.*s%s", dir, image->path, link);
}

/* Of several names for one function, the one that a programmer would have written. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name)
{
	size_t underscores = strnlen(name, 3) < 3 ? 0 : strspn(name, "_");
	bool local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;

	return UINT32_MAX - (local << 24) - ((underscores & 0xff) << 16) - strnlen(name, 0xffff);
}

/* A symbol with no size might take the blame for a stripped neighbour, so it is left out. */
static int add_table(struct image *image, Elf *elf, Elf_Scn *section, size_t strings)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Ehdr header;
	bool thumb = gelf_getehdr(elf, &header) && header.e_machine == EM_ARM;
	GElf_Sym entry;
	int ret = 0;

	for (int i = 0; !ret && data && gelf_getsym(data, i, &entry); i++) {
		int type = GELF_ST_TYPE(entry.st_info);
		struct symbol symbol = { .start = entry.st_value & ~(uint64_t)thumb };

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !entry.st_size ||
		    entry.st_shndx == SHN_UNDEF)
			continue;
		symbol.name = elf_strptr(elf, strings, entry.st_name);
		if (!symbol.name || !*symbol.name)
			continue;
		symbol.end = symbol.start + entry.st_size;
		symbol.rank = rank_of(&entry, symbol.name);
		symbol.indirect = type == STT_GNU_IFUNC;
		ret = symbols_add(&image->symbols, &symbol);
	}
	return ret;
}

static int add_sections(struct image *image, Elf *elf)
{
	Elf_Scn *section = NULL;
	size_t names = 0;
	GElf_Shdr header;
	int ret = 0;

	elf_getshdrstrndx(elf, &names);
	while (!ret && (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name);

		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			ret = add_table(image, elf, section, header.sh_link);
		else if (name && !strcmp(name, ".plt"))
			image->plt = (struct symbol){ .start = header.sh_addr,
						      .end = header.sh_addr + header.sh_size,
						      .name = "[plt]" };
	}
	return ret;
}

int image_load(struct image *image)
{
	int ret = add_sections(image, image->elf);

	find_debug_file(image);
	if (!ret && image->debug)
		ret = add_sections(image, image->debug->elf);
	if (!ret && image->plt.name)
		ret = symbols_add(&image->symbols, &image->plt);
	symbols_sort(&image->symbols);
	image->eh_frame = dwarf_getcfi_elf(image->elf);
	return ret;
}

struct symbols *image_symbols(struct image *image)
{
	return &image->symbols;
}

static bool translate(struct image *image, uint64_t from, bool is_offset, uint64_t *to)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		uint64_t within = from - (is_offset ? segment.p_offset : segment.p_vaddr);

		if (segment.p_type == PT_LOAD && within < segment.p_filesz) {
			*to = within + (is_offset ? segment.p_vaddr : segment.p_offset);
			return true;
		}
	}
	return false;
}

bool image_address_of(struct image *image, uint64_t offset, uint64_t *address)
{
	return translate(image, offset, true, address);
}

bool image_offset_of(struct image *image, uint64_t address, uint64_t *offset)
{
	return translate(image, address, false, offset);
}

const uint32_t *image_a64_code(struct image *image, const struct symbol *function)
{
	GElf_Ehdr header;
	uint64_t offset;
	Elf_Data *data;

	if (!gelf_getehdr(image->elf, &header) || header.e_machine != EM_AARCH64 ||
	    !image_offset_of(image, function->start, &offset))
		return NULL;
	data = elf_getdata_rawchunk(image->elf, (int64_t)offset, function->end - function->start,
				    ELF_T_WORD);
	return data ? data->d_buf : NULL;
}

/* This is read late, by when the file may have been written over. */
static Dwarf *dwarf_of(struct image *image)
{
	struct stat now;

	image = image->debug ?: image;
	if (!image->tried_dwarf && !fstat(image->fd, &now) &&
	    now.st_size == image->opened.st_size &&
	    nanoseconds(now.st_mtim) == nanoseconds(image->opened.st_mtim))
		image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	image->tried_dwarf = true;
	return image->dwarf;
}

/* clang writes no index of addresses. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *die)
{
	Dwarf_CU *unit = NULL;

	if (dwarf_addrdie(dwarf, address, die))
		return true;
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, die, NULL))
		if (dwarf_haspc(die, address) > 0)
			return true;
	return false;
}

int image_source(struct image *image, uint64_t address, const char **file)
{
	Dwarf *dwarf = dwarf_of(image);
	Dwarf_Line *line;
	Dwarf_Die unit;
	int number;

	line = dwarf && find_unit(dwarf, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
	if (!line || dwarf_lineno(line, &number) || number <= 0)
		return 0;
	*file = dwarf_linesrc(line, NULL, NULL);
	return *file ? number : 0;
}

/* libdw puts each rule as an expression. These are the ones that compilers' rules become. */
static enum saved where_saved(Dwarf_Frame *frame, int reg, int32_t *offset)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, reg, room, &ops, &count))
		return SAVED_NOWHERE;
	if (!count)
		return ops ? SAVED_NOWHERE : SAVED_IN_PLACE;
	if (ops[0].atom != DW_OP_call_frame_cfa || count > 2 ||
	    (count == 2 && ops[1].atom != DW_OP_plus_uconst))
		return SAVED_NOWHERE;
	*offset = count == 2 ? (int32_t)ops[1].number : 0;
	return SAVED_ON_STACK;
}

static Dwarf_Frame *find_frame(struct image *image, uint64_t address)
{
	Dwarf_Frame *frame;
	Dwarf_CFI *debug_frame;

	if (image->eh_frame && !dwarf_cfi_addrframe(image->eh_frame, address, &frame))
		return frame;
	/* A separate file is large, and goes with a program that has .eh_frame. */
	if (image->eh_frame && image->debug)
		return NULL;
	debug_frame = dwarf_getcfi(dwarf_of(image));
	return debug_frame && !dwarf_cfi_addrframe(debug_frame, address, &frame) ? frame : NULL;
}

struct unwind_rule image_unwind_rule(struct image *image, uint64_t address)
{
	struct unwind_rule rule = { 0 };
	Dwarf_Frame *frame;
	Dwarf_Op *cfa;
	size_t count;

	if (ON_ARM64 && address >= image->plt.start && address < image->plt.end)
		return (struct unwind_rule){ .known = true,
					     .return_address = SAVED_IN_PLACE,
					     .fp = SAVED_IN_PLACE };
	frame = find_frame(image, address);
	if (frame && !dwarf_frame_cfa(frame, &cfa, &count) && count == 1 &&
	    cfa->atom == DW_OP_bregx && (cfa->number == DWARF_SP || cfa->number == DWARF_FP)) {
		rule.known = true;
		rule.cfa_from_fp = cfa->number == DWARF_FP;
		rule.cfa_offset = (int32_t)cfa->number2;
		rule.return_address = where_saved(frame, dwarf_frame_info(frame, NULL, NULL, NULL),
						  &rule.return_offset);
		rule.fp = where_saved(frame, DWARF_FP, &rule.fp_offset);
	}
	free(frame);
	return rule;
}
