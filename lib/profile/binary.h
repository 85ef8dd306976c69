/* SPDX-License-Identifier: MIT */
/* The inside of an image, for the files that each read one part of it. */
#ifndef PMUUSER_LIB_PROFILE_BINARY_H
#define PMUUSER_LIB_PROFILE_BINARY_H

#include <gelf.h>
#include <sys/stat.h>

#include "profile/golang.h"
#include "profile/image.h"

/**
 * struct image - one ELF file
 * @fd: the file, or -1
 * @path: its name, or NULL
 * @opened: its status then
 * @memory: the bytes of one that has no file
 * @elf: libelf's handle
 * @machine: an EM_* number
 * @debug: the separate file with its debugging information, or NULL
 * @mini: the file of symbols that it carries compressed, or NULL
 * @symbols: its functions
 * @sizeless: those whose ends have yet to be worked out
 * @has_locals: its tables name local functions too, so that none should be missing
 * @completed: @sizeless have joined @symbols, and the next two are filled in
 * @stubs: those for calls to other objects
 * @unnamed: the functions that only the unwind tables know of
 * @plt: the whole section of stubs, which has no unwind tables on arm64
 * @go: a Go program's table of functions, or zero
 * @eh_frame: its unwind tables, or NULL
 * @dwarf: its debugging information, or NULL
 * @tried_dwarf: that has been looked for
 * @variables: its static ones
 * @has_variables: those have been read
 * @scopes: the functions of @units, as the debugging information has them
 * @units: a tree of the compilation units that have been searched
 */
struct image {
	int fd;
	char *path;
	struct stat opened;
	void *memory;
	Elf *elf;
	unsigned int machine;
	struct image *debug;
	struct image *mini;
	struct symbols symbols;
	struct symbols sizeless;
	bool has_locals;
	bool completed;
	struct symbols stubs;
	struct symbols unnamed;
	struct symbol plt;
	struct go_table go;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf;
	bool tried_dwarf;
	struct symbols variables;
	bool has_variables;
	struct symbols scopes;
	void *units;
};

/* Takes @bytes, which came from malloc(). */
struct image *image_open_memory(void *bytes, size_t size);
/* Much is read late, by when the file may have been written over. */
bool image_is_unchanged(const struct image *image);
/* Find a section, and fill in @header. NULL if the file lacks its contents. */
Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header);
Dwarf *image_dwarf(struct image *image);

/* Look under @root, unless it is -1, and then under our own. These return NULL for none. */
struct image *debugfile_find(struct image *image, int root);
struct image *debugfile_unpack(struct image *image);

/* Fill in @symbols and @sizeless, afresh. */
int functions_read(struct image *image);
void functions_free(struct image *image);

/* Fill in @stubs. */
int plt_read(struct image *image);

/* Add a symbol with no name for each function in .eh_frame that @symbols lacks to @unnamed. */
int cfi_read_functions(struct image *image);

#endif /* PMUUSER_LIB_PROFILE_BINARY_H */
