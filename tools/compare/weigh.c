// SPDX-License-Identifier: MIT
/* pmuuser compare: telling from its text what a JSON document would take in memory. */
#include <string.h>

#include "compare/reader.h"

/* About what json-c allocates. Every object has a hash table of sixteen entries. */
#define OBJECT_BYTES 800
#define ARRAY_BYTES 350
#define VALUE_BYTES 80

/* A long table of the harness's takes up to 22 bytes for each of its own. */
#define MOST_FOR_EACH_BYTE 24
/* A report of stat's is denser, but short unless its command line is long. */
#define ALLOWANCE (16 << 20)
#define MOST_IN_ALL (1536 << 20)

/* The closing quote, or the last character. json-c takes either kind of quote. */
static char *end_of_string(char *at)
{
	char quote = *at;

	while (at[1] && *++at != quote)
		at += *at == '\\' && at[1];
	return at;
}

/* Those of the harness, and of pytest-benchmark. */
static void blank_samples(char *key)
{
	char *at = (char *)(pmuuser__after(key, "\"counts\"") ?: pmuuser__after(key, "\"data\""));
	size_t length;

	if (!at)
		return;
	at += strspn(at, BLANKS ":");
	if (*at++ != '[')
		return;
	length = strspn(at, BLANKS ",0123456789.eE+-");
	/* The lines stay, for the sake of messages. */
	for (size_t i = 0; i < length; i++)
		at[i] = at[i] == '\n' ? '\n' : ' ';
}

const char *why_not_parse(char *text)
{
	size_t bytes = 0, depth = 0;

	for (char *at = text; *at; at++) {
		switch (*at) {
		case '"':
		case '\'':
			blank_samples(at);
			at = end_of_string(at);
			break;
		case '{':
		case '[':
			bytes += *at == '{' ? OBJECT_BYTES : ARRAY_BYTES;
			depth++;
			break;
		case '}':
		case ']':
			if (!--depth)
				return NULL;
			break;
		case ',':
			bytes += VALUE_BYTES;
			break;
		case '/':
			/* A comment, which JSON lacks and json-c takes, could hide a bracket. */
			return "it has a comment, or a stray '/'";
		default:
			break;
		}
		if (bytes > ALLOWANCE + MOST_FOR_EACH_BYTE * (size_t)(at - text) ||
		    bytes > MOST_IN_ALL)
			return "it has far more brackets and commas than any results do";
	}
	return NULL;
}
