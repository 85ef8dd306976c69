// SPDX-License-Identifier: MIT
/* One row for each family of PMU. */
#include <string.h>

#include <pmuuser.h>
#include <pmuuser_uapi.h>

#include "base/text.h"
#include "machine/family.h"

static const struct pmuuser__core_model apple_models[] = {
	{ "apple_icestorm_pmu", pmuuser__m1_events, NUMBERS_OF_M1, true, 47, 47 },
	{ "apple_firestorm_pmu", pmuuser__m1_events, NUMBERS_OF_M1, true, 47, 47 },
	{ "apple_blizzard_pmu", pmuuser__m1_events, NUMBERS_OF_M1, true, 63, 63 },
	{ "apple_avalanche_pmu", pmuuser__m1_events, NUMBERS_OF_M1, true, 63, 63 },
	{ .numbering = NUMBERS_IN_SYSFS },
};

static const struct pmuuser__core_model other_models[] = {
	{ .numbering = NUMBERS_OF_PERF },
};

static const struct pmuuser__core_model pmuv3_models[] = {
	{ .numbering = NUMBERS_OF_PMUV3, .events = pmuuser__pmuv3_events, .cycle_width = 64 },
};

/* The first whose prefix matches is a PMU's. */
static const struct pmuuser__family families[] = {
	{
		.name = "apple",
		.title = "Apple",
		.prefix = "apple_",
		.id = PMUUSER_FAMILY_APPLE,
		.models = apple_models,
		.event_bits = 0xff,
		.plain_event = "r4",
		.fixed_slots = BIT(0) | BIT(1),
		.cycle_slot = PMUUSER_SLOT_APPLE_CYCLES,
		.raw_cycles = PMUUSER_RAW_CYCLES_APPLE,
		.el0_can_write = true,
		.crowding = "most that count retired work share three counters",
		.no_pmccntr = "Apple cores have no pmccntr_el0; change the program to call "
			      "pmuuser_raw_cycles()",
	},
	{
		.name = "other",
		.title = "not arm64",
		.prefix = "cpu",
		.models = other_models,
		.event_bits = 0xff,
		.raw_configs = true,
		.plain_event = "branch-misses",
		.no_pmccntr = "pmccntr_el0 exists on arm64 alone, and this machine is not one",
	},
	{
		.name = "pmuv3",
		.title = "Arm PMUv3",
		.prefix = "",
		.id = PMUUSER_FAMILY_PMUV3,
		.models = pmuv3_models,
		.event_bits = 0xffff,
		.plain_event = "r0", /* software increment, which every core has */
		.fixed_slots = BIT(PMUUSER_SLOT_PMUV3_CYCLES),
		.cycle_slot = PMUUSER_SLOT_PMUV3_CYCLES,
		.raw_cycles = PMUUSER_RAW_CYCLES_PMUV3,
		.user_access = true,
	},
};

static const struct pmuuser__family no_family = {
	.name = "none",
	.models = other_models,
	.title = "none; 'pmuuser doctor' says why",
	.no_pmccntr = "this machine has no Arm PMU, and so no pmccntr_el0; run 'pmuuser doctor'",
};

const struct pmuuser__family *pmuuser__family_of(const char *pmu)
{
	const struct pmuuser__family *family = families;

	if (!pmu)
		return &no_family;
	while (!pmuuser__after(pmu, family->prefix))
		family++;
	return family;
}

const struct pmuuser__core_model *pmuuser__model_of(const char *pmu)
{
	const struct pmuuser__core_model *model = pmuuser__family_of(pmu)->models;

	while (model->pmu && strcmp(model->pmu, pmu) != 0)
		model++;
	return model;
}
