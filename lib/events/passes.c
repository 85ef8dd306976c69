// SPDX-License-Identifier: MIT
/* Dividing a list that does not fit into passes that do. */
#include "base/util.h"
#include "events/passes.h"

/* The event at @first, and the rest of its group. */
static uint32_t group_from(const struct pmuuser__events *events, unsigned int first)
{
	uint32_t group = BIT(first);

	while (++first < events->count && events->event[first].joined)
		group |= BIT(first);
	return group;
}

int pmuuser__choose_pass(const struct pmuuser__events *events, uint32_t pending,
			 int (*try)(const void *arg, uint32_t chosen), const void *arg,
			 uint32_t *chosen)
{
	while (pending) {
		unsigned int first = __builtin_ctz(pending);
		uint32_t group = group_from(events, first) & pending;
		int ret = try(arg, *chosen | group);

		pending &= ~group;
		if (!ret)
			*chosen |= group;
		else if (!lacks_room(ret) || (!*chosen && group == BIT(first)))
			return ret;
		else if (!*chosen)
			return pmuuser__fail(-ret,
					     "the group {%s,...} must be counted at once, but %s",
					     events->event[first].name, pmuuser_error());
	}
	return 0;
}
