// SPDX-License-Identifier: MIT
/* Telling from a program's file whether a preloaded library can replace its calls. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/child.h"
#include "rr/interpose.h"

struct image {
	const char *start;
	size_t size;
};

/* NULL unless @count items of @size are within the file, and aligned as ELF has them. */
static const void *items_at(const struct image *image, uint64_t offset, uint64_t count, size_t size)
{
	if (offset > image->size || count > (image->size - offset) / size ||
	    (size > 1 && offset % sizeof(uint64_t)))
		return NULL;
	return image->start + offset;
}

static bool is_undefined(const Elf64_Sym *symbols, size_t count, const struct image *names,
			 const char *name)
{
	size_t size = strlen(name) + 1;

	for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
		const char *own = symbol->st_shndx ? NULL :
						     items_at(names, symbol->st_name, size, 1);

		if (own && !memcmp(own, name, size))
			return true;
	}
	return false;
}

static bool imports(const struct image *image, const char *const *functions)
{
	const Elf64_Ehdr *header = items_at(image, 0, 1, sizeof(*header));
	const Elf64_Shdr *sections, *table, *strings;
	const Elf64_Sym *symbols;
	struct image names;
	size_t count;

	if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	sections = items_at(image, header->e_shoff, header->e_shnum, sizeof(*sections));
	if (!sections)
		return false;
	table = sections;
	while (table < sections + header->e_shnum && table->sh_type != SHT_DYNSYM)
		table++;
	if (table == sections + header->e_shnum || table->sh_link >= header->e_shnum)
		return false;

	strings = &sections[table->sh_link];
	names = (struct image){ items_at(image, strings->sh_offset, strings->sh_size, 1),
				strings->sh_size };
	count = table->sh_size / sizeof(*symbols);
	symbols = items_at(image, table->sh_offset, count, sizeof(*symbols));
	while (symbols && names.start && *functions &&
	       is_undefined(symbols, count, &names, *functions))
		functions++;
	return !*functions;
}

bool can_interpose(const char *path, const char *const *functions)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *start = MAP_FAILED;
	struct stat file;
	bool can;

	if (fd < 0)
		return false;
	if (!fstat(fd, &file) && !privilege_gained(fd))
		start = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (start == MAP_FAILED)
		return false;
	can = imports(&(struct image){ start, file.st_size }, functions);
	munmap(start, file.st_size);
	return can;
}
