// SPDX-License-Identifier: MIT
/*
 * ELF files, through libelf and libdw.
 *
 * Files are read and never mapped, so that one that is truncated under us
 * cannot raise SIGBUS. That rules out libdwfl.
 */
#include <elfutils/libdwelf.h>
#include <search.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "profile/binary.h"

static void keep(void *unit)
{
	(void)unit;
}

static void close_one(struct image *image)
{
	if (!image)
		return;
	functions_free(image);
	symbols_free(&image->variables);
	symbols_free(&image->scopes);
	tdestroy(image->units, keep);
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
	if (!image)
		return;
	close_one(image->debug);
	close_one(image->mini);
	close_one(image);
}

static struct image *if_elf(struct image *image)
{
	GElf_Ehdr header;

	if (elf_kind(image->elf) == ELF_K_ELF && gelf_getehdr(image->elf, &header)) {
		image->machine = header.e_machine;
		return image;
	}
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

struct image *image_open_memory(void *bytes, size_t size)
{
	struct image *image = bytes ? calloc(1, sizeof(*image)) : NULL;

	if (!image) {
		free(bytes);
		return NULL;
	}
	image->fd = -1;
	image->memory = bytes;
	elf_version(EV_CURRENT);
	image->elf = elf_memory(bytes, size);
	return if_elf(image);
}

/* Every 64-bit process has the same one. Its section headers come last. */
struct image *image_open_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	size_t size;
	void *copy;

	if (!header)
		return NULL;
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	copy = malloc(size);
	return copy ? image_open_memory(memcpy(copy, header, size), size) : NULL;
}

bool image_has_build_id(struct image *image, const void *id, size_t size)
{
	const void *own;

	return dwelf_elf_gnu_build_id(image->elf, &own) == (ssize_t)size && !memcmp(own, id, size);
}

bool image_is_unchanged(const struct image *image)
{
	struct stat now;

	return image->fd < 0 || (!fstat(image->fd, &now) && now.st_size == image->opened.st_size &&
				 nanoseconds(now.st_mtim) == nanoseconds(image->opened.st_mtim));
}

bool image_is_deleted(const struct image *image)
{
	struct stat now;

	return !fstat(image->fd, &now) && !now.st_nlink;
}

bool image_is_at_its_path(const struct image *image)
{
	struct stat now;

	return !image->path || (!stat(image->path, &now) && now.st_dev == image->opened.st_dev &&
				now.st_ino == image->opened.st_ino);
}

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names = 0;

	elf_getshdrstrndx(image->elf, &names);
	while ((section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, header))
		if (!strcmp(elf_strptr(image->elf, names, header->sh_name) ?: "", name))
			return header->sh_type == SHT_NOBITS ? NULL : section;
	return NULL;
}

int image_load_under(struct image *image, int root)
{
	image->debug = debugfile_find(image, root);
	if (!image->debug)
		image->mini = debugfile_unpack(image);
	image->eh_frame = dwarf_getcfi_elf(image->elf);
	return functions_read(image);
}

int image_load(struct image *image)
{
	return image_load_under(image, -1);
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
	uint64_t offset;
	Elf_Data *data;

	if (image->machine != EM_AARCH64 || !image_offset_of(image, function->start, &offset))
		return NULL;
	data = elf_getdata_rawchunk(image->elf, (int64_t)offset, function->end - function->start,
				    ELF_T_WORD);
	return data ? data->d_buf : NULL;
}
