// SPDX-License-Identifier: MIT
/* Where some results came from, so that they can be compared later. */
#include <sys/utsname.h>

#include "measure/origin.h"

static void json_core_type(struct json *json, const struct pmuuser__core_type *type)
{
	char midr[16];

	pmuuser__json_open(json, NULL, JSON_OBJECT);
	pmuuser__json_text(json, "name", type->name);
	pmuuser__json_text(json, "cpus", type->cpu_list);
	pmuuser__json_open(json, "midrs", JSON_ARRAY);
	for (unsigned int i = 0; i < type->nr_midrs; i++) {
		(void)snprintf(midr, sizeof(midr), "0x%08x", type->midrs[i]);
		pmuuser__json_text(json, NULL, midr);
	}
	pmuuser__json_close(json);
	pmuuser__json_close(json);
}

void pmuuser__json_origin(struct json *json, const struct pmuuser__machine *machine)
{
	struct utsname system = { 0 };

	uname(&system);
	pmuuser__json_count(json, "version", RESULTS_VERSION);
	pmuuser__json_text(json, "release", pmuuser_version());
	pmuuser__json_text(json, "kernel", system.release);
	pmuuser__json_open(json, "machine", JSON_OBJECT);
	pmuuser__json_text(json, "architecture", system.machine);
	pmuuser__json_open(json, "core_types", JSON_ARRAY);
	for (unsigned int type = 0; type < machine->nr_types; type++)
		json_core_type(json, &machine->types[type]);
	pmuuser__json_close(json);
	pmuuser__json_close(json);
}
