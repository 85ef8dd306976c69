// SPDX-License-Identifier: MIT
/* Everything about a set's counts, from one read. */
#include <string.h>

#include "set/set.h"

static int add_up_split(const struct set *set, uint64_t *counts,
			uint64_t split[][PMUUSER_MAX_CORE_TYPES], double *coverage)
{
	int ret = set->backend->read_split(set, split);

	for (unsigned int i = 0; i < set->events->count; i++) {
		counts[i] = ret ? UINT64_MAX : 0;
		for (unsigned int type = 0; !ret && type < set->machine->nr_types; type++)
			counts[i] += split[i][type];
		coverage[i] = !ret;
	}
	return ret;
}

int pmuuser_read_details(const struct pmuuser *head, uint64_t *counts,
			 uint64_t split[][PMUUSER_MAX_CORE_TYPES], double *coverage)
{
	const struct set *set = to_set(head);
	int ret;

	memset(split, 0, set->events->count * sizeof(split[0]));
	ret = (set->backend->read_details ?: add_up_split)(set, counts, split, coverage);
	mark_unsplit(set, split);
	return ret;
}
