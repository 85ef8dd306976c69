// SPDX-License-Identifier: MIT
/* Guessing which event a mistyped name stands for. */
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "events/nearest.h"
#include "events/portable.h"

struct guess {
	const char *name;
	unsigned int cost;
};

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

static void consider(struct guess *best, const char *word, const char *name)
{
	unsigned int cost = 2 * edits(word, name);

	/* An abbreviation is a better guess than two slips, and a worse than one. */
	if (strlen(word) >= 3 && pmuuser__after(name, word))
		cost = MIN(cost, 3);
	if (cost < best->cost)
		*best = (struct guess){ name, cost };
}

const char *pmuuser__nearest_name(const struct pmuuser__machine *machine, const char *word)
{
	struct guess best = { .cost = UINT_MAX };

	for (const struct portable_entry *entry = pmuuser__portable_events; entry->name; entry++) {
		consider(&best, word, entry->name);
		/* "cs" is near to any short word. */
		if (entry->alias && strlen(entry->alias) > 2)
			consider(&best, word, entry->alias);
	}
	for (unsigned int i = 0; i < machine->nr_natives; i++)
		if (machine->natives[i].types)
			consider(&best, word, machine->natives[i].name);
	return best.name;
}
