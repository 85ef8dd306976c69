// SPDX-License-Identifier: MIT
/* Building and freeing lists of events. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "events/events.h"

int pmuuser__events_add(struct pmuuser__events **events, const struct pmuuser__event *event)
{
	unsigned int count = *events ? (*events)->count : 0;
	struct pmuuser__events *longer;
	char *name;

	if (count == PMUUSER_MAX_EVENTS)
		return pmuuser__fail(E2BIG, "too many events: a list holds at most %d",
				     PMUUSER_MAX_EVENTS);
	name = strdup(event->name);
	longer = name ? realloc(*events, sizeof(*longer) + (count + 1) * sizeof(*event)) : NULL;
	if (!longer) {
		free(name);
		return pmuuser__fail(ENOMEM, "out of memory");
	}
	longer->event[count] = *event;
	longer->event[count].name = name;
	longer->count = count + 1;
	*events = longer;
	return 0;
}

int pmuuser__events_copy(const struct pmuuser__events *from, uint32_t chosen,
			 struct pmuuser__events **events)
{
	int ret = 0;

	*events = NULL;
	for (unsigned int i = 0; !ret && i < from->count; i++)
		if (chosen & BIT(i))
			ret = pmuuser__events_add(events, &from->event[i]);
	if (ret) {
		pmuuser__events_free(*events);
		*events = NULL;
	}
	return ret;
}

void pmuuser__events_free(struct pmuuser__events *events)
{
	for (unsigned int i = 0; events && i < events->count; i++)
		free(events->event[i].name);
	free(events);
}
