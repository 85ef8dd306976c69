// SPDX-License-Identifier: GPL-2.0-only
/* libFuzzer on event lists: an input's length picks one of several made-up machines. */
#include "fuzz.h"

static struct pmuuser__machine *machines[5];

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	big_little_tree();
	machines[0] = read_tree();
	a53_a76_tree();
	machines[1] = read_tree();
	m1_tree();
	machines[2] = read_tree();
	hybrid_x86_tree();
	machines[3] = read_tree();
	new_tree("0\n");
	machines[4] = read_tree();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *list = strndup((const char *)data, size);
	struct pmuuser__events *events;

	/* With tracepoints and uncore events, which are those of the real machine. */
	pmuuser__events_parse(machines[size % ARRAY_SIZE(machines)], list, FOR_A_PROGRAM, &events);
	pmuuser__events_free(events);
	if (!pmuuser__events_parse(machines[size % ARRAY_SIZE(machines)], list, FOR_SAMPLING,
				   &events))
		assert(events->event[0].modes <= (MODE_USER | MODE_KERNEL));
	pmuuser__events_free(events);
	check_list(machines[size % ARRAY_SIZE(machines)], list);
	free(list);
	return 0;
}
