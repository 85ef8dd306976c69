/* SPDX-License-Identifier: MIT */
/* Which functions the names that people type stand for. */
#ifndef PMUUSER_LIB_PROFILE_NAMING_H
#define PMUUSER_LIB_PROFILE_NAMING_H

#include <stdbool.h>

/* Whether it looks like C++'s or Rust's. */
static inline bool is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* The later, the better. */
enum naming {
	NAMES_NOT,
	NAMES_IN_SHORT, /* with no return type, template arguments, parameters or qualifiers */
	NAMES_IN_FULL,
};

/* @symbol is the function's name in its file, and @shown the same, demangled. */
enum naming naming_of(const char *typed, const char *symbol, const char *shown);
/* The same for a @pattern with wildcards, which need not cover a return type or parameters. */
bool name_matches(const char *pattern, const char *symbol, const char *shown);
/* As strsep() at a comma, but for those that are part of a C++ name. */
char *take_name(char **list);

#endif /* PMUUSER_LIB_PROFILE_NAMING_H */
