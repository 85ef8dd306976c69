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
		return no_memory();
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

bool pmuuser__same_on(const struct pmuuser__event *a, const struct pmuuser__event *b,
		      unsigned int type)
{
	if (a->outside || b->outside)
		return a->outside == b->outside && !strcmp(a->name, b->name);
	if (a->software != b->software || a->tool != b->tool || a->user != b->user ||
	    a->kernel != b->kernel)
		return false;
	if (a->software)
		return a->config[0] == b->config[0];
	return a->types & b->types & BIT(type) &&
	       ((a->cycles && b->cycles) || (a->instructions && b->instructions) ||
		(a->perf_type[type] == b->perf_type[type] && a->config[type] == b->config[type]));
}

bool pmuuser__same_event(const struct pmuuser__event *a, const struct pmuuser__event *b)
{
	for (uint32_t types = a->software ? 1 : a->types; types; types &= types - 1)
		if (!pmuuser__same_on(a, b, __builtin_ctz(types)))
			return false;
	return true;
}
