/* SPDX-License-Identifier: MIT */
/* The table of functions that Go's runtime needs, and that stripping therefore leaves. */
#ifndef PMUUSER_LIB_PROFILE_GOLANG_H
#define PMUUSER_LIB_PROFILE_GOLANG_H

#include "profile/image.h"

/**
 * struct go_table - a .gopclntab of Go 1.18 or later; zero is an empty one
 * @bytes: all of it
 * @size: of @bytes
 * @count: its functions
 * @text: the address that their starts are counted from
 * @names: the offset of their names
 * @values: of what changes from one instruction to the next
 * @functions: of their list, and of their descriptions
 * @flags_at: of the flags in a description
 * @quantum: the unit of an instruction's length
 */
struct go_table {
	const uint8_t *bytes;
	size_t size;
	uint64_t count;
	uint64_t text;
	uint64_t names;
	uint64_t values;
	uint64_t functions;
	unsigned int flags_at;
	unsigned int quantum;
};

/* False unless it is such a table, for code that lies in the given .text. */
bool go_open(struct go_table *table, const void *bytes, size_t size, uint64_t text,
	     uint64_t text_size);
/* Their names point into the table. */
int go_add_functions(const struct go_table *table, struct symbols *symbols);
/* False if the table has no rule for @address. */
bool go_unwind_rule(const struct go_table *table, uint64_t address, struct unwind_rule *rule);

#endif /* PMUUSER_LIB_PROFILE_GOLANG_H */
