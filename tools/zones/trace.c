// SPDX-License-Identifier: MIT
/* pmuuser zones: the timeline, the folded stacks and the flame graph. */
#include <stdlib.h>

#include "common/cli.h"
#include "common/flame.h"
#include "zones/trace.h"

#define NS_PER_US 1000.0

void write_trace(FILE *file, const struct pmuuser_zone_report *report)
{
	struct pmuuser__json json = { .file = file, .compact = true };

	pmuuser__json(&json, "{displayTimeUnit: %s, otherData: {lost_calls: %ju}, traceEvents: [\n",
		      "ns", report->lost_calls);
	for (size_t i = 0; i < report->nr_calls; i++) {
		const struct pmuuser_zone_call *call = report->calls[i];

		if (*call->thread && (!i || call->tid != report->calls[i - 1]->tid))
			pmuuser__json(&json,
				      "{name: %s, ph: %s, pid: %u, tid: %u, args: {name: %s}}",
				      "thread_name", "M", call->pid, call->tid, call->thread);
		pmuuser__json(&json, "{name: %s, ph: %s, pid: %u, tid: %u, ts: %.3f, dur: %.3f",
			      call->zone->name, "X", call->pid, call->tid,
			      (double)call->begin / NS_PER_US,
			      (double)(call->end - call->begin) / NS_PER_US);
		pmuuser__json(&json, "args: {core_type: %s", call->core_type);
		for (size_t event = 0; event < report->nr_events; event++)
			pmuuser__json(&json, "%s: %ju", report->events[event], call->counts[event]);
		pmuuser__json(&json, "}}");
	}
	pmuuser__json(&json, "]}");
}

static struct stack stack_of(const struct pmuuser_zone *zone)
{
	size_t depth = zone->depth + 1 + !!zone->thread;
	const char **names = must(calloc(depth, sizeof(*names)));
	struct stack stack = { .depth = depth, .names = names, .weight = zone->all->self[0] };

	names[0] = zone->thread;
	for (; zone; zone = zone->parent)
		names[--depth] = zone->name;
	return stack;
}

/* If the report has each thread's paths, those are drawn, with the thread outermost. */
void write_stacks(FILE *file, const struct pmuuser_zone_report *report, const char *title)
{
	struct stack *stacks = must(calloc(report->nr_zones + 1, sizeof(*stacks)));
	bool by_thread = report->nr_zones && report->zones[report->nr_zones - 1]->thread;
	size_t count = 0;

	for (size_t i = 0; i < report->nr_zones; i++)
		if (!!report->zones[i]->thread == by_thread && report->zones[i]->all->calls)
			stacks[count++] = stack_of(report->zones[i]);
	if (title)
		write_flame_graph(file, stacks, count, title, report->events[0]);
	else
		write_folded(file, stacks, count);
	while (count--)
		free((void *)stacks[count].names);
	free(stacks);
}
