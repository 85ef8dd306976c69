/* SPDX-License-Identifier: MIT */
/* A table of named ranges of code, and the text files that fill one. */
#ifndef PMUUSER_LIB_PROFILE_SYMBOLS_H
#define PMUUSER_LIB_PROFILE_SYMBOLS_H

#include <stdio.h>

#include "profile/common.h"

/**
 * struct symbol - a range of code
 * @start: its first address
 * @end: past its last
 * @reach: the highest @end up to this entry, which bounds a search
 * @rank: where symbols overlap, the highest wins
 * @indirect: it only chooses which function its name stands for
 * @name: as its table has it
 * @module: the kernel module that it is in, in brackets, or NULL
 * @demangled: made when it is first asked for
 */
struct symbol {
	uint64_t start;
	uint64_t end;
	uint64_t reach;
	uint32_t rank;
	bool indirect;
	const char *name;
	const char *module;
	char *demangled;
};

/* Zero is an empty table. Names keep their addresses as it grows, and symbols do not. */
struct symbols {
	struct symbol *all;
	size_t count;
	size_t room;
	bool owns_names;
};

/* Add, and then sort before a search. */
int symbols_add(struct symbols *symbols, const struct symbol *symbol);
void symbols_sort(struct symbols *symbols);
struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
void symbols_free(struct symbols *symbols);

/* The name for people. */
const char *symbol_name(struct symbol *symbol);

/* These add and sort, and pass over lines that make no sense. */
int symbols_read_kallsyms(struct symbols *symbols, FILE *file);
/* It stops before an unfinished line, and adds the bytes that it took to *@taken. */
int symbols_read_perf_map(struct symbols *symbols, FILE *file, off_t *taken);

#endif /* PMUUSER_LIB_PROFILE_SYMBOLS_H */
