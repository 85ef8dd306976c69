// SPDX-License-Identifier: MIT
/* The names of functions, as a report gives them. */
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "rows.h"

#define ANONYMOUS "(anonymous namespace)"
#define OPERATOR "operator"
#define OMITTED "..."

const char *label_of(const struct pmuuser_frame *frame)
{
	char label[NAME_MAX + 32];

	if (frame->function)
		return frame->function;
	(void)snprintf(label, sizeof(label), "%.*s+%#" PRIx64, NAME_MAX, file_name(frame->object),
		       frame->address - frame->offset);
	return lasting_copy(label);
}

/* How much of the text @at, in @name, has brackets or blanks that are only part of a word. */
static size_t word_length(const char *name, const char *at)
{
	const char *end;

	if (!strncmp(at, ANONYMOUS, strlen(ANONYMOUS)))
		return strlen(ANONYMOUS);
	if (strncmp(at, OPERATOR, strlen(OPERATOR)) != 0 ||
	    (at > name && (isalnum((unsigned char)at[-1]) || at[-1] == '_')))
		return 0;
	end = at + strlen(OPERATOR);
	if (!strncmp(end, "()", 2))
		end += 2;
	else
		end += strspn(end, "<>=-*");
	return end + (*end == ' ') - at;
}

/* What follows the brackets that open @at, or NULL if they never close. */
static const char *past_brackets(const char *name, const char *at)
{
	int depth = 0;

	do {
		size_t word = word_length(name, at);

		if (!*at)
			return NULL;
		if (!word && (*at == '<' || *at == '('))
			depth++;
		else if (!word && (*at == ')' || (*at == '>' && at[-1] != '-')))
			depth--;
		at += word ?: 1;
	} while (depth);
	return at;
}

/* Write @name to @to, with "..." in its brackets if @marked, or else without them. */
static bool abridge(const char *name, bool marked, char *to)
{
	bool named = false;
	char *start = to;

	for (const char *at = name, *end; *at; at = end) {
		size_t word = word_length(name, at);
		bool opens = !word && (*at == '<' || *at == '(');

		end = opens ? past_brackets(name, at) : at + (word ?: 1);
		if (!end)
			return false;
		named |= opens ? *at == '(' : word && *at != '(';
		if (*at == ' ' && at > name && at[-1] == ')' && !marked)
			break;
		/* Rust's "<T as Trait>::method" has nothing else to go by. */
		if (opens && at > name && !marked)
			continue;
		if (opens && at > name && (size_t)(end - at) > strlen(OMITTED) + 2)
			to += sprintf(to, "%c" OMITTED "%c", *at, end[-1]);
		else if (*at == ' ' && !named && strchr(at, '('))
			to = start;
		else
			to = mempcpy(to, at, end - at);
	}
	*to = '\0';
	return *start;
}

static const char *abridged(const char *name, bool marked)
{
	char *text = must(malloc(strlen(name) + 1));

	if (abridge(name, marked, text))
		name = lasting_copy(text);
	free(text);
	return name;
}

const char *shortened(const char *name)
{
	return strlen(name) > MAX_NAME_WIDTH && strstr(name, "::") ? abridged(name, true) : name;
}

bool is_name_of(const char *typed, const char *name)
{
	return !strcmp(typed, name) ||
	       (strpbrk(name, "<(") &&
		(!strcmp(typed, shortened(name)) || !strcmp(typed, abridged(name, false))));
}
