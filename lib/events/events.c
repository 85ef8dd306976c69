// SPDX-License-Identifier: MIT
/* Building and freeing lists of events. */
#include <errno.h>
#include <linux/perf_event.h>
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
	name = pmuuser__strdup(event->name);
	longer = name ? pmuuser__realloc(*events, sizeof(*longer) + (count + 1) * sizeof(*event)) :
			NULL;
	if (!longer) {
		pmuuser__free(name);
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
		pmuuser__free(events->event[i].name);
	pmuuser__free(events);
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
		return a->config[0] == b->config[0] && a->by_type == b->by_type &&
		       is_faults_of(a, MODE_USER) == is_faults_of(b, MODE_USER);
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

const char *pmuuser__user_only_name(const struct pmuuser__event *event)
{
	if (!event->software || event->modes || event->labelled)
		return NULL;
	switch (event->config[0]) {
	case PERF_COUNT_SW_PAGE_FAULTS:
		return "page-faults:u";
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return "minor-faults:u";
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return "major-faults:u";
	default:
		return NULL;
	}
}

static bool lists_number(const struct pmuuser__machine *machine, unsigned int type, uint64_t config)
{
	const struct pmuuser__natives *natives = pmuuser__natives(machine);

	for (unsigned int i = 0; i < natives->count; i++)
		if (natives->all[i].types & BIT(type) && natives->all[i].config[type] == config)
			return true;
	return false;
}

uint32_t pmuuser__unlisted_types(const struct pmuuser__machine *machine,
				 const struct pmuuser__event *event)
{
	uint32_t types = 0;

	if (event->cycles || event->instructions)
		return 0;
	for (unsigned int type = 0; type < machine->nr_types; type++)
		if (event->types & BIT(type) &&
		    event->perf_type[type] == machine->types[type].perf_type &&
		    !lists_number(machine, type, event->config[type]))
			types |= BIT(type);
	return types;
}
