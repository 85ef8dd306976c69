// SPDX-License-Identifier: MIT
/* Dividing a list that does not fit into passes that do. */
#include <pmuuser.h>

#include "base/util.h"

int pmuuser__choose_pass(const char *const *names, uint32_t pending,
			 int (*try)(const void *arg, uint32_t chosen), const void *arg,
			 uint32_t *chosen)
{
	while (pending) {
		unsigned int first = __builtin_ctz(pending);
		uint32_t group = BIT(first);
		int ret;

		for (unsigned int i = first + 1;
		     i < PMUUSER_MAX_EVENTS && pending & BIT(i) && !names[i]; i++)
			group |= BIT(i);
		ret = try(arg, *chosen | group);
		pending &= ~group;
		if (!ret)
			*chosen |= group;
		else if (!LACKS_ROOM(ret) || (!*chosen && group == BIT(first)))
			return ret;
		else if (!*chosen)
			return pmuuser__fail(-ret,
					     "the group {%s,...} must be counted at once, but %s",
					     names[first], pmuuser_error());
	}
	return 0;
}
