/* SPDX-License-Identifier: MIT */
/* The small texts of sysfs and of event lists. None of this heeds the locale. */
#ifndef PMUUSER_LIB_BASE_TEXT_H
#define PMUUSER_LIB_BASE_TEXT_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/util.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

/* In names, letter case does not matter, and '_' is the same as '-'. */
static inline char fold(char c)
{
	if (c >= 'A' && c <= 'Z')
		return (char)(c - 'A' + 'a');
	return (char)(c == '_' ? '-' : c);
}

/* strspn() of NAME_CHARACTERS, which would take longer to set up than this does to run. */
static inline size_t name_length(const char *text)
{
	const char *c = text;

	while ((unsigned char)((*c | 0x20) - 'a') < 26 || (unsigned char)(*c - '0') < 10 ||
	       *c == '-' || *c == '_' || *c == '.')
		c++;
	return c - text;
}

int pmuuser__compare_names(const char *a, const char *b);

/* All of @text, in hexadecimal if it starts with "0x" and otherwise in @base. */
bool pmuuser__parse_u64(const char *text, unsigned int base, uint64_t *value);

/* Lists such as "0-3,6". CPUs that a cpu_set_t cannot hold are left out. */
bool pmuuser__parse_cpus(const char *text, cpu_set_t *cpus);
bool pmuuser__parse_bits(const char *text, uint64_t *bits);

#define BLANKS " \t\r\n"

/* Cut the white space from both ends of @text. */
static inline char *trimmed(char *text)
{
	size_t length;

	text += strspn(text, BLANKS);
	for (length = strlen(text); length && strchr(BLANKS, text[length - 1]); length--)
		text[length - 1] = '\0';
	return text;
}

#endif /* PMUUSER_LIB_BASE_TEXT_H */
