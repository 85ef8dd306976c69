// SPDX-License-Identifier: MIT
/* Where some results came from, so that they can be compared later. */
#include <sys/utsname.h>

#include "machine/machine.h"

void pmuuser__json_origin(struct pmuuser__json *json)
{
	const struct pmuuser__machine *machine;
	struct utsname system = { 0 };
	char midr[16];

	if (pmuuser__machine(&machine))
		return;
	uname(&system);
	pmuuser__json(json, "version: %u, release: %s, kernel: %s", RESULTS_VERSION,
		      pmuuser_version(), system.release);
	pmuuser__json(json, "machine: {architecture: %s, core_types: [", system.machine);
	for (unsigned int i = 0; i < machine->nr_types; i++) {
		const struct pmuuser__core_type *type = &machine->types[i];

		pmuuser__json(json, "{name: %s, cpus: %s, midrs: [", type->name, type->cpu_list);
		for (unsigned int n = 0; n < type->nr_midrs; n++) {
			(void)snprintf(midr, sizeof(midr), "0x%08x", type->midrs[n]);
			pmuuser__json(json, "%s", midr);
		}
		pmuuser__json(json, "]}");
	}
	pmuuser__json(json, "]}");
}
