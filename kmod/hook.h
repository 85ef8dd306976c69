/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_HOOK_H
#define PMUUSER_HOOK_H

#include <linux/tracepoint.h>

/**
 * struct pmuuser_hook - a function on one of the kernel's tracepoints
 * @name: the tracepoint's
 * @probe: the function, which may not sleep
 * @tracepoint: where it is, or NULL while it is not
 */
struct pmuuser_hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
};

bool pmuuser_hook(struct pmuuser_hook *hook);
void pmuuser_unhook(struct pmuuser_hook *hook);

#endif /* PMUUSER_HOOK_H */
