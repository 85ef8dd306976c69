// SPDX-License-Identifier: GPL-2.0-only
/* Tracepoints that the kernel does not export, and so must be found by name. */
#include <linux/string.h>

#include "hook.h"

static void __init try_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct pmuuser_hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name) &&
	    !tracepoint_probe_register(tracepoint, hook->probe, NULL))
		hook->tracepoint = tracepoint;
}

/* Returns whether it is in place. */
bool __init pmuuser_hook(struct pmuuser_hook *hook)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		for_each_kernel_tracepoint(try_tracepoint, hook);
	return hook->tracepoint;
}

/* No CPU is in the function on return. */
void pmuuser_unhook(struct pmuuser_hook *hook)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS) && hook->tracepoint) {
		tracepoint_probe_unregister(hook->tracepoint, hook->probe, NULL);
		tracepoint_synchronize_unregister();
	}
}
