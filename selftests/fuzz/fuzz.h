/* SPDX-License-Identifier: GPL-2.0-only */
/* What must hold of any event list on any machine. */
#ifndef SELFTESTS_FUZZ_H
#define SELFTESTS_FUZZ_H

#include <assert.h>

#include "events/events.h"
#include "events/names.h"
#include "fake_sysfs.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void check_event(const struct pmuuser__machine *machine,
			       const struct pmuuser__event *event)
{
	struct pmuuser__events *again;
	const struct pmuuser__event *twin;
	int ret = pmuuser__events_parse(machine, event->name, FOR_A_SET, &again);

	assert(event->user || event->kernel);
	assert(event->software == !event->types);
	assert(!(event->types & ~all_types(machine)));

	/* Its name means the same event, unless it is the user's. */
	if (event->labelled) {
		pmuuser__events_free(again);
		return;
	}
	assert(!ret && again->count == 1);
	twin = &again->event[0];
	assert(!strcmp(twin->name, event->name));
	assert(twin->software == event->software && twin->cycles == event->cycles);
	assert(twin->user == event->user && twin->kernel == event->kernel);
	assert(twin->types == event->types);
	assert(!memcmp(twin->perf_type, event->perf_type, sizeof(twin->perf_type)));
	assert(!memcmp(twin->config, event->config, sizeof(twin->config)));
	pmuuser__events_free(again);
}

static inline void check_list(const struct pmuuser__machine *machine, const char *list)
{
	struct pmuuser__events *events;
	int ret;

	pmuuser__fail_safely(0, "\n");
	ret = pmuuser__events_parse(machine, list, FOR_A_SET, &events);
	assert(ret <= 0 && !ret == !!events);
	if (ret) {
		/* There is a new message, and it is safe to show on a terminal. */
		for (const char *c = pmuuser_error(); *c; c++)
			assert(*c >= ' ' && *c <= '~');
		return;
	}
	assert(events->count && events->count <= PMUUSER_MAX_EVENTS);
	for (unsigned int i = 0; i < events->count; i++)
		check_event(machine, &events->event[i]);
	pmuuser__events_free(events);
}

#endif /* SELFTESTS_FUZZ_H */
