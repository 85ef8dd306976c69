// SPDX-License-Identifier: MIT
/* What perf leaves out of a set's software events. */
#include <string.h>

#include "base/file.h"
#include "base/util.h"
#include "set/set.h"

static bool may_count_the_kernel(void)
{
	int fd = pmuuser__perf_try(&(struct perf_event_attr){ DUMMY_EVENT, .disabled = 1 },
				   on_thread(0), -1);

	if (fd >= 0)
		pmuuser__close_file(fd);
	return fd != -EACCES;
}

int pmuuser__settle_software(struct set *set)
{
	for (unsigned int i = 0; i < set->events->count; i++) {
		struct pmuuser__event *event = &set->events->event[i];
		const char *narrower = pmuuser__user_only_name(event);
		char *name;

		if (!narrower)
			continue;
		if (may_count_the_kernel())
			break;
		name = pmuuser__strdup(narrower);
		if (!name)
			return no_memory();
		pmuuser__free(event->name);
		event->name = name;
	}
	return 0;
}
