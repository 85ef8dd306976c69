// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the architecture allows a PMU at and between context synchronisation
 * events: counts that gain a little, and reads that are behind.
 */
#include "qemu/osdep.h"
#include "model/model.h"
#include "exec/helper-head.h.inc"
#include "tcg/tcg-op.h"

/* All the cores share translated code, so an ISB calls us on each or on none. */
static bool reads_are_stale;

/* A number from 0 to @most. The sequence is fixed, so that a run repeats. */
static uint64_t up_to(uint32_t most)
{
	static GRand *source;

	if (!source)
		source = g_rand_new_with_seed(1);
	return g_rand_int(source) % (most + 1ULL);
}

/* How far a read of counter @n is behind. The next read is not behind this one. */
uint64_t model_staleness(struct model_core *core, unsigned int n)
{
	uint64_t most;

	/* The translator tells only of A64's ISB. */
	if (!core->flaws.stale || !is_a64(&core->cpu->env))
		return 0;
	most = up_to(core->flaws.stale);
	core->unsettled[n] = MIN(core->unsettled[n], most);
	return core->unsettled[n];
}

/* No later read misses what has been counted so far. */
static void settle(struct model_core *core)
{
	model_count(core);
	memset(core->unsettled, 0, sizeof(core->unsettled));
}

static void at_isb(CPUARMState *env)
{
	settle(env_core(env));
}

void model_translate_isb(void)
{
	static TCGHelperInfo info = {
		.func = at_isb,
		.name = "model_isb",
		.typemask = dh_typemask(void, 0) | dh_typemask(env, 1),
	};

	if (reads_are_stale)
		tcg_gen_call1(info.func, &info, NULL, tcgv_ptr_temp(tcg_env));
}

/* For an exception, or a return from one. */
void model_synchronise(struct model_core *core)
{
	core->exceptions++;
	if (core->flaws.stale)
		settle(core);
}

/* Each counter that counts at the new level gains its own amount, and never loses. */
static void add_noise(struct model_core *core)
{
	model_plan(CPU(core->cpu));
	for (uint64_t left = core->counting; left; left &= left - 1) {
		unsigned int n = ctz64(left);
		uint32_t weight = MAX(core->event[n] / EVERY(1), 1);

		core->family->add(core, n, up_to(core->flaws.noise * weight));
	}
	model_plan(CPU(core->cpu));
}

static void at_change_of_level(ARMCPU *cpu, void *unused)
{
	if (cpu->model->flaws.noise)
		add_noise(cpu->model);
	model_synchronise(cpu->model);
}

void model_init_flaws(struct model_core *core)
{
	model_add_property(core, "pmu-skid", &core->flaws.skid);
	model_add_property(core, "pmu-linger", &core->flaws.linger);
	model_add_property(core, "pmu-noise", &core->flaws.noise);
	if (core->type->family != &pmuv3_family)
		return;
	model_add_property(core, "pmu-stale", &core->flaws.stale);
	model_add_property(core, "pmu-faster", &core->flaws.faster);
	model_add_property(core, "pmu-hidden", &core->flaws.hidden);
}

void model_realize_flaws(struct model_core *core)
{
	reads_are_stale |= core->flaws.stale;
	arm_register_el_change_hook(core->cpu, at_change_of_level, NULL);
}
