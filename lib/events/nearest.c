// SPDX-License-Identifier: MIT
/* Guessing which event a mistyped name stands for. */
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "events/names.h"

/* How many letters must be added, dropped, changed or swapped to turn @a into @b. */
static unsigned int edits(const char *a, const char *b)
{
	unsigned char table[NAME_BYTES][NAME_BYTES];
	size_t rows = strnlen(a, NAME_BYTES - 1), columns = strnlen(b, NAME_BYTES - 1);

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			int best;

			if (!i || !j) {
				table[i][j] = i + j;
				continue;
			}
			best = MIN(table[i - 1][j], table[i][j - 1]) + 1;
			best = MIN(best, table[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
			if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
			    fold(a[i - 2]) == fold(b[j - 1]))
				best = MIN(best, table[i - 2][j - 2] + 1);
			table[i][j] = best;
		}
	}
	return table[rows][columns];
}

static const char *next_digit(const char *text)
{
	return text + strcspn(text, "023456789");
}

/* L2 is no slip for L1, nor int8 for int16. A 1 is left out, as people type it for an l. */
static bool same_digits(const char *a, const char *b)
{
	for (a = next_digit(a), b = next_digit(b); *a && *a == *b;) {
		a = next_digit(a + 1);
		b = next_digit(b + 1);
	}
	return *a == *b;
}

void pmuuser__consider(struct guess *best, const char *word, const char *name)
{
	size_t length = strlen(word);
	unsigned int most = length < 4 ? 0 : length < 16 ? 2 : 4;
	unsigned int cost = same_digits(word, name) ? 2 * edits(word, name) : UINT_MAX;

	if (cost > most)
		cost = UINT_MAX;
	/* An abbreviation is a better guess than two slips, and a worse than one. */
	if (length >= 4 && pmuuser__after(name, word))
		cost = MIN(cost, 3);
	if (cost < (best->name ? best->cost : UINT_MAX))
		*best = (struct guess){ name, cost };
}

const char *pmuuser__nearest_name(const struct pmuuser__machine *machine, const char *word)
{
	const struct pmuuser__natives *natives = pmuuser__natives(machine);
	const struct portable_entry *entry;
	struct guess best = { 0 };

	for (entry = pmuuser__portable_events; entry->name; entry++) {
		pmuuser__consider(&best, word, entry->name);
		if (entry->alias)
			pmuuser__consider(&best, word, entry->alias);
	}
	for (entry = pmuuser__program_events; entry->name; entry++)
		pmuuser__consider(&best, word, entry->name);
	for (unsigned int i = 0; i < natives->count; i++)
		if (natives->all[i].types)
			pmuuser__consider(&best, word, natives->all[i].name);
	return best.name;
}
