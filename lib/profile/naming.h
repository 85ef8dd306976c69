/* SPDX-License-Identifier: MIT */
/* Whether what a user typed names a function. */
#ifndef PMUUSER_LIB_PROFILE_NAMING_H
#define PMUUSER_LIB_PROFILE_NAMING_H

/* The later, the better. */
enum naming {
	NAMES_NOT,
	NAMES_IN_SHORT, /* with no return type, template arguments, parameters or qualifiers */
	NAMES_IN_FULL,
};

/* @symbol is the function's name in its file, and @shown the same, demangled. */
enum naming naming_of(const char *typed, const char *symbol, const char *shown);

#endif /* PMUUSER_LIB_PROFILE_NAMING_H */
