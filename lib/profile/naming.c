// SPDX-License-Identifier: MIT
/* A demangled name is "RETURNED scope::name[abi:TAG]<ARGUMENTS>(PARAMETERS) QUALIFIERS". */
#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

#include "profile/naming.h"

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

static const char *next_word(const char *at)
{
	while (*at && *at != ' ')
		at = *at == '<' ? past(at, "<>") : *at == '(' ? past(at, "()") : at + 1;
	return at + !!*at;
}

/* Thunks, guards and the like have words before the name that are no return type. */
static bool is_special(const char *symbol)
{
	return begins(symbol, "_ZT") || begins(symbol, "_ZG");
}

enum naming naming_of(const char *typed, const char *symbol, const char *shown)
{
	const char *rest = after(shown, typed);

	if (!strcmp(typed, symbol) || (rest && !*rest))
		return NAMES_IN_FULL;
	for (const char *at = shown; *at && !is_special(symbol); at = next_word(at))
		if (is_short_for(typed, at))
			return NAMES_IN_SHORT;
	return NAMES_NOT;
}

/* Copy the word that has the parameters to @bare, without any brackets. False if none has. */
static bool take_bare_name(const char *shown, char *bare, size_t size)
{
	for (const char *at = shown; *at; at = next_word(at)) {
		const char *last = memrchr(at, ')', next_word(at) - at);
		size_t length = 0;

		while (last && at < last && length < size - 1) {
			if (begins(at, ANONYMOUS))
				at += strlen(ANONYMOUS);
			else if (strchr("<([", *at))
				at = past(at, *at == '<' ? "<>" : *at == '(' ? "()" : "[]");
			else
				bare[length++] = *at++;
		}
		bare[length] = '\0';
		if (last)
			return true;
	}
	return false;
}

/* Only a pattern that has brackets itself looks at the types, or "*int*" would match too much. */
bool name_matches(const char *pattern, const char *symbol, const char *shown)
{
	char bare[1024];

	if (is_mangled(pattern))
		return !fnmatch(pattern, symbol, 0);
	if (!is_mangled(symbol) || strpbrk(pattern, "<(") ||
	    !take_bare_name(shown, bare, sizeof(bare)))
		return !fnmatch(pattern, shown, 0);
	return !is_special(symbol) && !fnmatch(pattern, bare, 0);
}

char *take_name(char **list)
{
	char *name = *list, *at = name;
	int depth = 0;

	for (; *at && (*at != ',' || depth > 0); at++) {
		if (*at == '@') {
			at = strchrnul(at, ',');
			break;
		}
		if (begins(at, "operator") && at[strlen("operator")] == ',' &&
		    at[strlen("operator,")] == '(')
			at += strlen("operator");
		else if (begins(at, "operator"))
			at += strlen("operator") + strspn(at + strlen("operator"), "<>=-") - 1;
		else
			depth += !!strchr("<([{", *at) - !!strchr(">)]}", *at);
	}
	*list = *at ? at + 1 : NULL;
	*at = '\0';
	return name;
}
