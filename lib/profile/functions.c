// SPDX-License-Identifier: MIT
/* Which function of an ELF file has an address. */
#include "profile/binary.h"

/* Of several names for one function, the one that a programmer would have written. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name)
{
	size_t underscores = strnlen(name, 3) < 3 ? 0 : strspn(name, "_");
	bool label = GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE;
	bool local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
	bool weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK;

	return UINT32_MAX - (label << 26) - (local << 25) - ((underscores & 0xff) << 17) -
	       (weak << 16) - strnlen(name, 0xffff);
}

/* Assembly may give a function no type. A local symbol with none is only a label in one. */
static bool may_be_function(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return symbol->st_shndx != SHN_UNDEF &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC ||
		(type == STT_NOTYPE && GELF_ST_BIND(symbol->st_info) != STB_LOCAL));
}

/* 0 unless it holds code. */
static uint64_t end_of_section(Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr header;

	if (symbol->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header) ||
	    !(header.sh_flags & SHF_EXECINSTR) || symbol->st_value < header.sh_addr)
		return 0;
	return header.sh_addr + header.sh_size;
}

static int add_table(struct image *image, Elf *elf, Elf_Scn *section, size_t strings)
{
	Elf_Data *data = elf_getdata(section, NULL);
	uint64_t thumb = image->machine == EM_ARM;
	GElf_Sym entry;
	int ret = 0;

	for (int i = 0; !ret && data && gelf_getsym(data, i, &entry); i++) {
		struct symbol symbol = { .start = entry.st_value & ~thumb };
		int type = GELF_ST_TYPE(entry.st_info);

		if (!may_be_function(&entry))
			continue;
		symbol.name = elf_strptr(elf, strings, entry.st_name);
		if (!symbol.name || !*symbol.name)
			continue;
		symbol.rank = rank_of(&entry, symbol.name);
		symbol.indirect = type == STT_GNU_IFUNC;
		image->has_locals |= GELF_ST_BIND(entry.st_info) == STB_LOCAL;
		if (!entry.st_size || type == STT_NOTYPE)
			symbol.end = end_of_section(elf, &entry);
		if (entry.st_size && (symbol.end || type != STT_NOTYPE))
			symbol.end = symbol.start + entry.st_size;
		if (symbol.end > symbol.start)
			ret = symbols_add(entry.st_size ? &image->symbols : &image->sizeless,
					  &symbol);
	}
	return ret;
}

static int add_tables(struct image *image, const struct image *from)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	int ret = 0;

	while (!ret && from && (section = elf_nextscn(from->elf, section)) &&
	       gelf_getshdr(section, &header))
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			ret = add_table(image, from->elf, section, header.sh_link);
	return ret;
}

static int add_go(struct image *image)
{
	GElf_Shdr header, text;
	Elf_Data *data =
		elf_getdata(image_section(image, ".gopclntab", &header) ?:
				    image_section(image, ".data.rel.ro.gopclntab", &header),
			    NULL);

	if (!data || !image_section(image, ".text", &text) ||
	    !go_open(&image->go, data->d_buf, data->d_size, text.sh_addr, text.sh_size))
		return 0;
	return image->has_locals ? 0 : go_add_functions(&image->go, &image->symbols);
}

void functions_free(struct image *image)
{
	symbols_free(&image->symbols);
	symbols_free(&image->sizeless);
	symbols_free(&image->stubs);
	symbols_free(&image->unnamed);
	image->completed = false;
}

int functions_read(struct image *image)
{
	GElf_Shdr header;
	int ret;

	functions_free(image);
	ret = add_tables(image, image)		      ?:
		      add_tables(image, image->debug) ?:
		      add_tables(image, image->mini)  ?:
							add_go(image);
	symbols_sort(&image->symbols);
	symbols_sort(&image->sizeless);
	if (image_section(image, ".plt", &header))
		image->plt = (struct symbol){ .start = header.sh_addr,
					      .end = header.sh_addr + header.sh_size,
					      .name = "[plt]" };
	return ret;
}

/* End @symbol where the next in @others begins. Those have been sorted only once. */
static void stop_at_next(struct symbol *symbol, const struct symbols *others)
{
	size_t low = 0, high = others->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (others->all[middle].start <= symbol->start)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < others->count && others->all[low].start < symbol->end)
		symbol->end = others->all[low].start;
}

/*
 * It goes on to the next function. Where symbols have been stripped that one
 * may be unknown, so only the unwind tables can say how far.
 */
static bool find_end(const struct image *image, struct symbol *symbol)
{
	const struct symbol *extent = symbols_find(&image->unnamed, symbol->start);

	if (symbols_find(&image->symbols, symbol->start) ||
	    (!image->has_locals && (!extent || extent->start != symbol->start)))
		return false;
	if (extent && extent->end < symbol->end)
		symbol->end = extent->end;
	stop_at_next(symbol, &image->symbols);
	stop_at_next(symbol, &image->sizeless);
	stop_at_next(symbol, &image->unnamed);
	return true;
}

/* Most profiles never need this part. With no memory for it, addresses are shown. */
static void complete(struct image *image)
{
	struct symbols *sizeless = &image->sizeless;

	if (image->completed)
		return;
	image->completed = true;
	if (!image_is_unchanged(image) || cfi_read_functions(image))
		return;
	for (size_t i = 0; i < sizeless->count; i++)
		if (!find_end(image, &sizeless->all[i]))
			sizeless->all[i].end = 0;
	for (size_t i = 0; i < sizeless->count; i++)
		if (sizeless->all[i].end && symbols_add(&image->symbols, &sizeless->all[i]))
			break;
	symbols_free(sizeless);
	symbols_sort(&image->symbols);
	plt_read(image);
}

struct symbols *image_symbols(struct image *image)
{
	complete(image);
	return &image->symbols;
}

const struct symbol *image_function_at(struct image *image, uint64_t address)
{
	const struct symbol *named = symbols_find(image_symbols(image), address);

	if (named || symbols_find(&image->stubs, address) ||
	    (address >= image->plt.start && address < image->plt.end))
		return named;
	return symbols_find(&image->unnamed, address);
}

bool image_is_go(struct image *image, uint64_t address)
{
	struct unwind_rule rule;
	GElf_Shdr header;

	if (image->go.count)
		return go_unwind_rule(&image->go, address, &rule);
	return image_section(image, ".note.go.buildid", &header) ||
	       image_section(image, ".gopclntab", &header);
}

struct symbol *image_find(struct image *image, uint64_t address)
{
	struct symbol *symbol = symbols_find(&image->symbols, address);

	symbol = symbol ?: symbols_find(image_symbols(image), address);
	symbol = symbol ?: symbols_find(&image->stubs, address);
	if (!symbol && address >= image->plt.start && address < image->plt.end)
		return &image->plt;
	return symbol ?: symbols_find(&image->unnamed, address);
}
