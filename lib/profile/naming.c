// SPDX-License-Identifier: MIT
/* A demangled name is "RETURNED scope::name[abi:TAG]<ARGUMENTS>(PARAMETERS) QUALIFIERS". */
#include <stdbool.h>
#include <string.h>

#include "profile/image.h"

#define ANONYMOUS "(anonymous namespace)::"

static bool begins(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* What follows a pair of @brackets, if @text begins with one. */
static const char *past(const char *text, const char *brackets)
{
	int depth = 0;

	for (; *text && (depth || *text == brackets[0]); text++) {
		depth += (*text == brackets[0]) - (*text == brackets[1]);
		if (!depth)
			return text + 1;
	}
	return text;
}

/* What follows @typed in @text, or NULL. Blanks, tags and anonymous scopes may be left out. */
static const char *after(const char *text, const char *typed)
{
	for (;;) {
		if (*typed && *typed == *text)
			typed++, text++;
		else if (*typed == ' ')
			typed++;
		else if (begins(text, "[abi:"))
			text = past(text, "[]");
		else if (!*typed)
			return text;
		else if (*text == ' ')
			text++;
		else if (begins(text, ANONYMOUS))
			text += strlen(ANONYMOUS);
		else
			return NULL;
	}
}

/* A function's lambdas and clones have names that go on from its own. */
static bool is_short_for(const char *typed, const char *text)
{
	const char *rest = after(text, typed);

	if (!rest || rest == text)
		return false;
	rest = past(past(rest, "<>"), "()");
	return rest[-1] == ')' && (!*rest || *rest == ' ') && !strpbrk(rest, "([");
}

enum naming naming_of(const char *typed, const char *symbol, const char *shown)
{
	const char *rest = after(shown, typed);

	if (!strcmp(typed, symbol) || (rest && !*rest))
		return NAMES_IN_FULL;
	/* Thunks, guards and the like have words before the name that are no return type. */
	if (begins(symbol, "_ZT") || begins(symbol, "_ZG"))
		return NAMES_NOT;
	for (const char *at = shown; *at; at += !!*at) {
		if (is_short_for(typed, at))
			return NAMES_IN_SHORT;
		while (*at && *at != ' ')
			at = *at == '<' ? past(at, "<>") : *at == '(' ? past(at, "()") : at + 1;
	}
	return NAMES_NOT;
}
