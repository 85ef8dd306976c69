// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counting, for any family of PMU.
 *
 * Each core keeps running totals of its instructions, by kind. A counter
 * takes its share of them only when something looks at it or changes what it
 * counts. So that an overflow is not noticed late, the core is stopped at the
 * first instruction at which one could happen.
 */
#include "qemu/osdep.h"
#include "hw/irq.h"
#include "model/model.h"

/*
 * Nobody knows when the next instruction of a kind comes, so a counter of them
 * that is about to overflow is polled, after this many instructions.
 */
#define POLL 16

QEMU_BUILD_BUG_ON(sizeof_field(ARMCPU, model_branches) < NR_KINDS * sizeof(uint64_t));

/* What QEMU will let the core run before it next stops. */
static int64_t allowance(CPUState *cs)
{
	return cs->neg.icount_decr.u16.low + cs->icount_extra;
}

void model_retire(CPUState *cs, int64_t instructions)
{
	cpu_core(cs)->retired += instructions;
}

/* QEMU charges for a block as it starts, so this holds only at a block's end. */
uint64_t model_instructions(struct model_core *core)
{
	CPUState *cs = CPU(core->cpu);

	return core->retired + cs->icount_budget - allowance(cs);
}

static uint64_t total(struct model_core *core, uint32_t event)
{
	uint64_t weight = event / EVERY(1), sum = 0;
	bool complement = event & OTHER_KIND;

	/* The other instructions have no tally, so take away the kinds that are left out. */
	for (uint32_t left = (complement ? ~event : event) & ALL_KINDS; left; left &= left - 1)
		sum += model_tally(core, ctz32(left));
	return model_instructions(core) * (weight + complement) + (complement ? -sum : sum);
}

/* How many instructions may run before a look for @count occurrences of @event. */
static uint64_t instructions_for(uint32_t event, uint64_t count)
{
	uint64_t weight = event / EVERY(1);

	count = MIN(count, INT64_MAX / 2);
	if (event == EVENT_INSTRUCTIONS)
		return count;
	if (!(event & ALL_KINDS))
		return DIV_ROUND_UP(count, weight);
	return MAX(count / (weight + 1), POLL);
}

static void set_irq(struct model_core *core, bool level)
{
	core->irq_due = NEVER;
	if (core->irq != level) {
		core->irq = level;
		qemu_set_irq(core->cpu->pmu_interrupt, level);
	}
}

static void update_irq(struct model_core *core)
{
	bool level = core->family->interrupt(core);

	if (level != core->irq) {
		uint64_t delay = level ? core->flaws.skid : core->flaws.linger;
		uint64_t now = model_instructions(core);

		core->irq_due = MIN(core->irq_due, now + delay);
		if (now < core->irq_due)
			return;
	}
	set_irq(core, level);
}

/* A core that has gone to sleep runs no instructions for the line to wait out. */
void model_settle_irq(struct model_core *core)
{
	if (core->irq_due != NEVER)
		set_irq(core, !core->irq);
}

void model_stop_at_deadline(struct model_core *core)
{
	CPUState *cs = CPU(core->cpu);
	uint64_t now = model_instructions(core);
	uint64_t wanted = core->deadline > now ? core->deadline - now : 0;

	if (wanted >= allowance(cs))
		return;
	cs->icount_budget -= allowance(cs) - wanted;
	cs->neg.icount_decr.u16.low = MIN(wanted, UINT16_MAX);
	cs->icount_extra = wanted - cs->neg.icount_decr.u16.low;
}

/* Bring the counters up to date. */
void model_count(struct model_core *core)
{
	for (uint64_t left = core->counting; left; left &= left - 1) {
		unsigned int n = ctz64(left);
		uint64_t now = total(core, core->event[n]);

		core->family->add(core, n, now - core->seen[n]);
		core->seen[n] = now;
	}
}

/* Bring the counters, and the interrupt, up to date. */
void model_sync(CPUState *cs)
{
	struct model_core *core = cpu_core(cs);

	if (!core->family)
		return;
	model_meter_barriers(core);
	model_count(core);
	update_irq(core);
}

/* Work out what counts from here on, and when that next needs attention. */
void model_plan(CPUState *cs)
{
	struct model_core *core = cpu_core(cs);
	const struct pmu_family *family = core->family;
	uint64_t now = model_instructions(core);

	if (!family)
		return;
	update_irq(core);
	core->deadline = core->irq_due;
	core->counting = 0;
	for (uint64_t left = family->enabled(core); left; left &= left - 1) {
		unsigned int n = ctz64(left);
		uint32_t event = family->event(core, n);
		uint64_t steps;

		if (!event)
			continue;
		core->counting |= BIT_ULL(n);
		core->event[n] = event;
		core->seen[n] = total(core, event);
		steps = instructions_for(event, family->headroom(core, n));
		core->deadline = MIN(core->deadline, now + steps);
	}
	model_stop_at_deadline(core);
}
