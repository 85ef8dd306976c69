// SPDX-License-Identifier: MIT
/*
 * A named metric's formula on each core. Those of top-down follow Arm's telemetry
 * specifications, and for other makers' cores perf's tables in Linux.
 */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "events/formulas.h"

enum share { NO_SHARE, FRONTEND, BACKEND, RETIRING, BAD_SPECULATION };

enum shape {
	ARM, /* from the stalled slots, and the corrections of struct pipeline */
	AMPERE, /* erratum AC03_CPU_29 spoils the front end's stalls, so it gets what is left */
	KUNPENG,
	OLYMPUS,
};

/**
 * struct pipeline - how top-down is worked out on a core
 * @first: the core's first MIDR that this is for
 * @last: and its last, or 0 for every later revision
 * @spec: which of Arm's specifications it has, as a SPEC_* or empty
 * @slots: in a cycle, or 0 to take what the PMU says
 * @front: the cycles of recovery from wrong paths that the front end's stalls count too, or empty
 * @back: the same for the back end's
 * @extra: how many slots too many the front end's stalls count in each cycle
 * @asleep: the share that the cycles of WFX fall in. They are left out of it and of the whole.
 * @shape: of the formulas
 */
struct pipeline {
	uint32_t first;
	uint32_t last;
	char spec[2];
	uint8_t slots;
	char front[24];
	char back[24];
	uint8_t extra;
	enum share asleep;
	enum shape shape;
};

#define MISS "br_mis_pred"
#define FLUSH "stall_frontend_flush"

/* The first that matches is a core's. */
static const struct pipeline pipelines[] = {
	{ 0x410fd400, 0, SPEC_N2, 8, .front = "4 * " MISS }, /* Neoverse V1 */
	{ 0x410fd490, 0x410fd492, SPEC_N2, 5, MISS, "3 * " MISS, .extra = 1 }, /* N2's erratum */
	{ 0x410fd490, 0, SPEC_N2, 5, MISS, .back = "3 * " MISS },
	{ 0x6d0fd490, 0x6d0fd492, SPEC_N2, 5, MISS, "3 * " MISS, .extra = 1 }, /* Cobalt 100 */
	{ 0x6d0fd490, 0, SPEC_N2, 5, MISS, .back = "3 * " MISS },
	{ 0x410fd4f0, 0, SPEC_V2, 8, MISS, .back = "3 * " MISS },
	{ 0x410fd8e0, 0, SPEC_N3, 5, .front = FLUSH },
	{ 0x410fd870, 0, SPEC_N3, 5, .front = FLUSH }, /* Cortex-A725 */
	{ 0x410fd840, 0, SPEC_V3, 10, .front = FLUSH },
	{ 0x410fd830, 0, SPEC_V3, 10, .front = FLUSH }, /* V3AE */
	{ 0x410fd850, 0, SPEC_V3, 10, .front = FLUSH }, /* Cortex-X925 */
	{ 0x410fd8a0, 0, SPEC_NANO, 3, .front = FLUSH },
	{ 0x410fd8b0, 0, SPEC_PRO, 5, FLUSH, .asleep = BACKEND },
	{ 0x410fd8c0, 0, SPEC_ULTRA, 10, FLUSH, .asleep = BAD_SPECULATION },
	{ 0x410fd900, 0, SPEC_ULTRA, 10, FLUSH, .asleep = BAD_SPECULATION }, /* C1-Premium */
	{ .first = 0xc00fac30, .shape = AMPERE }, /* AmpereOne */
	{ .first = 0xc00fac40, .shape = AMPERE }, /* AmpereOneX */
	{ .first = 0x480fd010, .shape = KUNPENG, .slots = 4 },
	{ .first = 0x4e0f0100, .shape = OLYMPUS },
	{ .shape = ARM }, /* any other */
};

static const struct pipeline *pipeline_of(uint32_t midr)
{
	const struct pipeline *pipeline = pipelines;

	while (pipeline->first && (MIDR_CORE(pipeline->first) != MIDR_CORE(midr) ||
				   (pipeline->last && midr > pipeline->last)))
		pipeline++;
	return pipeline;
}

/* NULL unless one formula is known to be right for all of its CPUs. */
static const struct pipeline *pipeline_for(const struct pmuuser__core_type *core)
{
	if (!core->nr_midrs || core->shares_pmu || has_unlike_cores(core))
		return NULL;
	for (unsigned int i = 1; i < core->nr_midrs; i++)
		if (pipeline_of(core->midrs[i]) != pipeline_of(core->midrs[0]))
			return NULL;
	return pipeline_of(core->midrs[0]);
}

unsigned int pmuuser__slots(const struct pmuuser__core_type *core)
{
	const struct pipeline *pipeline = pipeline_for(core);

	return pipeline ? pipeline->slots ?: core->slots : 0;
}

/* In slots. STALL_SLOT is written as its two parts, which saves a counter. */
static void arm_share(const struct pipeline *pipeline, enum share share, char *text, size_t size)
{
	const char *front = pipeline->front[0] ? pipeline->front : "0";
	const char *back = pipeline->back[0] ? pipeline->back : "0";

	if (share == FRONTEND)
		(void)snprintf(text, size, "stall_slot_frontend - %u * cycles - #slots * %s",
			       pipeline->extra, front);
	else if (share == BACKEND)
		(void)snprintf(text, size, "stall_slot_backend - #slots * %s", back);
	else
		(void)snprintf(
			text, size,
			"((#slots + %u) * cycles - stall_slot_frontend - stall_slot_backend) * ",
			pipeline->extra);
	if (share == RETIRING)
		pmuuser__append(text, size, "op_retired / op_spec");
	else if (share == BAD_SPECULATION)
		pmuuser__append(text, size, "(1 - op_retired / op_spec) + #slots * (%s + %s)",
				front, back);
	if (share == pipeline->asleep)
		pmuuser__append(text, size, " - #slots * " WFX);
}

static enum share share_of(const struct named_metric *metric)
{
	static const char names[][16] = { "", "frontend_bound", "backend_bound", "retiring" };
	enum share share = FRONTEND;

	while (share < BAD_SPECULATION && strcmp(metric->name, names[share]) != 0)
		share++;
	return share;
}

static bool topdown(const struct pmuuser__core_type *core, enum share share, char *formula)
{
	static const char *const shares[][4] = {
		[AMPERE] = { "#slots * cycles - op_spec - stall_slot_backend", "stall_slot_backend",
			     "op_retired", "op_spec - op_retired" },
		[KUNPENG] = { "fetch_bubble", "#slots * cycles - fetch_bubble - inst_spec",
			      "instructions", "inst_spec - instructions" },
		[OLYMPUS] = { "stall_slot_frontend_without_mispred", "stall_slot_backend",
			      "(cpu_slot - stall_slot) * op_retired / op_spec",
			      "cpu_slot - stall_slot_frontend_without_mispred - stall_slot_backend - (cpu_slot - stall_slot) * op_retired / op_spec" },
	};
	const struct pipeline *pipeline = pipeline_for(core);
	char slots[FORMULA_SIZE / 2];

	if (!pipeline)
		return false;
	if (pipeline->shape == ARM)
		arm_share(pipeline, share, slots, sizeof(slots));
	(void)snprintf(formula, FORMULA_SIZE, "100 * (%s), %s",
		       pipeline->shape == ARM ? slots : shares[pipeline->shape][share - FRONTEND],
		       pipeline->shape == OLYMPUS ? "cpu_slot" :
		       pipeline->asleep		  ? "#slots * (cycles - " WFX ")" :
						    "#slots * cycles");
	return true;
}

/* Whether @core's letter is in @specs, which a bracket ends. */
static bool is_among(const struct pmuuser__core_type *core, const char *specs)
{
	return core->nr_midrs && !has_unlike_cores(core) &&
	       memchr(specs, pipeline_of(core->midrs[0])->spec[0], strcspn(specs, "]"));
}

bool pmuuser__formula(const struct named_metric *metric, const struct pmuuser__core_type *core,
		      unsigned int tried, struct formula *formula)
{
	const char *text = metric->formulas, *end;

	formula->special = false;
	if (!*text)
		return !tried && topdown(core, share_of(metric), formula->text);
	for (; *text; text = end + !!*end) {
		end = strchrnul(text, '|');
		formula->special = *text == '[';
		if ((formula->special && !is_among(core, text + 1)) || tried--)
			continue;
		if (formula->special)
			text = strchr(text, ']') + 1;
		(void)snprintf(formula->text, FORMULA_SIZE, "%.*s", (int)(end - text), text);
		return true;
	}
	return false;
}
