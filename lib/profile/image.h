/* SPDX-License-Identifier: MIT */
/* What an ELF file says of its code: symbols, lines and unwind tables. */
#ifndef PMUUSER_LIB_PROFILE_IMAGE_H
#define PMUUSER_LIB_PROFILE_IMAGE_H

#include <elfutils/libdw.h>
#include <stdio.h>

#include "profile/common.h"
#include "profile/naming.h"

/**
 * struct symbol - a range of code
 * @start: its first address
 * @end: past its last
 * @reach: the highest @end in its run up to this entry, which bounds a search
 * @rank: where symbols overlap, the highest wins
 * @indirect: it only chooses which function its name stands for
 * @name: as its table has it, or NULL if only its extent is known
 * @module: the kernel module that it is in, in brackets, or NULL
 * @die: instead, its entry in the debugging information
 * @demangled: made when it is first asked for
 */
struct symbol {
	uint64_t start;
	uint64_t end;
	uint64_t reach;
	uint32_t rank;
	bool indirect;
	const char *name;
	union {
		const char *module;
		void *die;
	};
	char *demangled;
};

/*
 * Zero is an empty table. Names keep their addresses as it grows, and symbols do not.
 * It is sorted in runs, each over twice as long as the next, so that a few more
 * symbols seldom move many.
 */
struct symbols {
	struct symbol *all;
	size_t count;
	size_t room;
	size_t run_ends[64];
	unsigned int nr_runs;
	bool owns_names;
};

/* Add, and then sort before a search. */
int symbols_add(struct symbols *symbols, const struct symbol *symbol);
void symbols_sort(struct symbols *symbols);
struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
void symbols_free(struct symbols *symbols);

/* The name for people. */
const char *symbol_name(struct symbol *symbol);
/* The name for people, to be freed, or NULL if that is @name itself. */
char *demangle(const char *name);
/* Add @symbol, and take its name, which may be NULL for want of memory. */
int symbols_add_owned(struct symbols *symbols, const struct symbol *symbol);

/* These add and sort, and pass over lines that make no sense. The first takes an empty table. */
int symbols_read_kallsyms(struct symbols *symbols, FILE *file);
/* It stops at an unfinished line, a NUL or about @end, and adds the bytes that it took to *@taken. */
int symbols_read_perf_map(struct symbols *symbols, FILE *file, off_t *taken, off_t end);

enum saved {
	SAVED_NOWHERE, /* it is lost, or kept in a way that we do not follow */
	SAVED_IN_PLACE, /* the register still holds it */
	SAVED_ON_STACK,
};

/**
 * struct unwind_rule - how to get from one instruction to its function's caller
 * @known: the tables cover the instruction; if not, the rest is zero
 * @cfa_from_fp: the caller's SP, which is the CFA, is relative to FP and not to SP
 * @return_address: an enum saved
 * @fp: the same for the caller's FP
 * @cfa_offset: from that register
 * @return_offset: from the CFA
 * @fp_offset: from the CFA
 */
struct unwind_rule {
	bool known;
	bool cfa_from_fp;
	uint8_t return_address;
	uint8_t fp;
	int32_t cfa_offset;
	int32_t return_offset;
	int32_t fp_offset;
};

struct image;

/* Takes @fd, which is the file at @path. NULL if it is not ELF. Neither sets a message. */
struct image *image_open(int fd, const char *path);
struct image *image_open_vdso(void);
void image_close(struct image *image);

bool image_has_build_id(struct image *image, const void *id, size_t size);
bool image_is_deleted(const struct image *image);
/* Whether it could be opened again. */
bool image_is_at_its_path(const struct image *image);

/* Read the symbols and unwind tables, which the calls below need. */
int image_load(struct image *image);
/* The same for a file in a container, whose root directory is open as @root. */
int image_load_under(struct image *image, int root);
bool debuginfod_is_set(void);
/*
 * Ask the debuginfod servers for what it lacks, and read its symbols again if they have
 * it. Returns 0 or -ENOMEM. It sets *@give_up if there is no use in asking for another.
 */
int image_fetch_debug_file(struct image *image, bool *give_up);

/* The functions that have names. */
struct symbols *image_symbols(struct image *image);
/* One of those, or one that only the unwind tables know of, or NULL. It is never a stub. */
const struct symbol *image_function_at(struct image *image, uint64_t address);
/* One of those, a stub, a function with no name, or NULL. It lasts until the next call. */
struct symbol *image_find(struct image *image, uint64_t address);

/* Between an offset in the file and an address as it was linked. */
bool image_address_of(struct image *image, uint64_t offset, uint64_t *address);
bool image_offset_of(struct image *image, uint64_t address, uint64_t *offset);

/* Whether the code at @address runs on a goroutine. In Go before 1.18, all code seems to. */
bool image_is_go(struct image *image, uint64_t address);

/* The instructions of @function, which last as long as @image; NULL unless they are arm64's. */
const uint32_t *image_a64_code(struct image *image, const struct symbol *function);

/* The bytes that the calls below would have to read, roughly; 0 if there is nothing. */
uint64_t image_debug_size(const struct image *image);
int image_source(struct image *image, uint64_t address, const char **file);

#define MAX_INLINED 64

/* @function may be mangled. It was called from @file, or NULL, and @line. */
struct inlined_call {
	const char *function;
	const char *file;
	int line;
};

/* Those that lead to @address, the outermost first. Returns how many. */
size_t image_inlined_calls(struct image *image, uint64_t address,
			   struct inlined_call calls[MAX_INLINED]);

struct unwind_rule image_unwind_rule(struct image *image, uint64_t address);

#define MAX_RETURNS 256

/**
 * struct returns - how the calls of a function end
 * @loops: it can get back to its first instruction without a call
 * @hidden: one can end elsewhere than at @at, or that is not known
 * @authenticates: one ends in "retaa" or its like, and so is hidden
 * @count: entries in @at
 * @at: the address of each "ret" in it, and in the functions that it jumps to
 */
struct returns {
	bool loops;
	bool hidden;
	bool authenticates;
	unsigned int count;
	uint64_t at[MAX_RETURNS];
};

void returns_find(struct image *image, const struct symbol *function, struct returns *returns);

#endif /* PMUUSER_LIB_PROFILE_IMAGE_H */
