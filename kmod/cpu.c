// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moving the current thread's counters into and out of a CPU's PMU.
 *
 * There is one way to do anything: pause, which takes them all out and brings
 * the counts up to date; change what you like in memory; resume, which loads
 * whatever is then wanted. Switches, overflows, reads and the perf driver's
 * own work are all made of that.
 */
#include <asm/irq_regs.h>

#include "compat.h"
#include "counts.h"
#include "cpu.h"
#include "machine.h"
#include "soft.h"

DEFINE_PER_CPU(struct pmuuser_cpu, pmuuser_cpu);

static __always_inline void unload(struct pmuuser_cpu *cpu)
{
	const struct pmuuser_bank *bank = &cpu->bank;
	struct pmuuser_set *set;

	pmuuser_machine.family->unload(&cpu->bank);
	cpu->loaded = false;
	cpu->parked = true;
	list_for_each_entry(set, &cpu->sets, on_cpu) {
		if (likely(set->kind == PMUUSER_SET_DEVICE)) {
			pmuuser_set_save(set, bank);
			if (unlikely(set->device.nr_soft))
				pmuuser_soft_update(set, true);
			pmuuser_set_publish(set);
		} else if (set->kind == PMUUSER_SET_EVENT) {
			pmuuser_event_save(set, bank, cpu->type->index);
		} else {
			pmuuser_run_save(set, bank);
		}
	}
}

static __always_inline void load(struct pmuuser_cpu *cpu)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	struct pmuuser_bank *bank = &cpu->bank;
	struct pmuuser_set *set;

	bank->slots = cpu->occupied;
	bank->running = 0;
	bank->grant = 0;
	bank->virtual = false;
	list_for_each_entry(set, &cpu->sets, on_cpu) {
		if (likely(set->kind == PMUUSER_SET_DEVICE)) {
			if (set->device.flags & PMUUSER_OPEN_DIRECT)
				bank->grant = PMUUSER_GRANT_ALL;
			pmuuser_set_restore(set, bank);
		} else if (set->kind == PMUUSER_SET_EVENT) {
			pmuuser_event_restore(set, bank, cpu->type->index);
		} else {
			pmuuser_run_restore(set, bank);
		}
	}

	if (unlikely(cpu->granted && !bank->grant) && family->revoked)
		family->revoked();
	cpu->granted = bank->grant;
	cpu->loaded = true;
	family->load(bank);
}

/* Pause a CPU whose counters are loaded. */
notrace void __pmuuser_cpu_pause(struct pmuuser_cpu *cpu)
{
	unsigned long daif = pmuuser_mask_nmi();

	cpu->pauses++;
	unload(cpu);
	pmuuser_restore_nmi(daif);
}

/* End the last pause of a CPU that has counters to load. */
notrace void __pmuuser_cpu_resume(struct pmuuser_cpu *cpu)
{
	unsigned long daif = pmuuser_mask_nmi();

	cpu->pauses--;
	load(cpu);
	pmuuser_restore_nmi(daif);
}

/* The same of one that has none, and had EL0 access. */
notrace void __pmuuser_cpu_revoked(struct pmuuser_cpu *cpu)
{
	unsigned long daif = pmuuser_mask_nmi();

	cpu->pauses--;
	cpu->granted = 0;
	if (pmuuser_machine.family->revoked)
		pmuuser_machine.family->revoked();
	pmuuser_restore_nmi(daif);
}

/* Pause, and leave the PMU as its driver last saw it. */
void pmuuser_cpu_vacate(void)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);
	unsigned long daif;

	pmuuser_cpu_pause();
	if (!cpu->parked || !pmuuser_machine.family->release)
		return;
	daif = pmuuser_mask_nmi();
	if (cpu->parked)
		pmuuser_machine.family->release();
	cpu->parked = false;
	pmuuser_restore_nmi(daif);
}

/*
 * Unloading and loading again is all that an overflow needs, but for samples.
 * Returns whether the interrupt can have been ours.
 */
bool pmuuser_cpu_irq_enter(void)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);
	bool ours = cpu->loaded;
	struct pmuuser_set *set;

	if (ours)
		pmuuser_sample_irq_enter();
	pmuuser_cpu_vacate();
	if (!ours)
		return false;
	list_for_each_entry(set, &cpu->sets, on_cpu) {
		if (set->kind == PMUUSER_SET_EVENT && set->sampler.owed &&
		    !pmuuser_sample_deliver(&set->sampler, get_irq_regs()))
			set->counting = 0;
	}
	return true;
}

void pmuuser_cpu_irq_exit(bool ours)
{
	if (ours)
		pmuuser_sample_irq_exit();
	pmuuser_cpu_resume();
}

/* Leave nothing of ours in this CPU's PMU but what its current thread has there. */
void pmuuser_cpu_tidy(void *unused)
{
	unsigned long flags;

	local_irq_save(flags);
	pmuuser_cpu_vacate();
	pmuuser_cpu_resume();
	local_irq_restore(flags);
}

bool pmuuser_cpu_is_untidy(int cpu, void *unused)
{
	/* With no set left, a CPU can only become tidy. */
	return pmuuser_machine.family->release && data_race(per_cpu(pmuuser_cpu.parked, cpu));
}

/* Under ACPI the driver goes on without one, and merely warns. */
static bool has_interrupt(const struct arm_pmu *pmu, unsigned int cpu)
{
	if (per_cpu_ptr(pmu->hw_events, cpu)->irq > 0)
		return true;
	pr_err("no PMU interrupt: %s would wrap unseen on CPU %u; add one to its device tree node or ACPI table\n",
	       pmu->name, cpu);
	return false;
}

/* Fails, and logs why, if the CPU has less than sets rely on. Guests then keep off it. */
int pmuuser_cpu_starting(unsigned int cpu)
{
	const struct pmuuser_type *type = pmuuser_type_of_cpu(cpu);
	struct pmuuser_cpu *state = per_cpu_ptr(&pmuuser_cpu, cpu);
	u64 slots = U64_MAX;

	if (!type)
		return pmuuser_explain_missing_pmu();
	state->type = type;
	if (pmuuser_machine.family->admit)
		slots = pmuuser_machine.family->admit(type);
	if (!slots || !has_interrupt(type->pmu, cpu))
		return -ENODEV;
	if (compat_avoids_pmccntr(type->pmu))
		slots &= ~pmuuser_machine.shunned;
	state->lacking = ~compat_driver_counters(type->pmu) | pmuuser_driver_mask(~slots);
	state->hw_events = per_cpu_ptr(type->pmu->hw_events, cpu);
	state->pmu = &type->pmu->pmu;
	return 0;
}

void __init pmuuser_cpu_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		INIT_LIST_HEAD(&per_cpu(pmuuser_cpu.sets, cpu));
		per_cpu(pmuuser_cpu.type, cpu) = pmuuser_type_of_cpu(cpu);
	}
}
