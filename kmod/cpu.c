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
#include <asm/sysreg.h>

#include "compat.h"
#include "cpu.h"
#include "machine.h"
#include "set.h"

DEFINE_PER_CPU(struct pmuuser_cpu, pmuuser_cpu);

/* With pseudo-NMIs, the PMU's interrupt gets past local_irq_disable(). */
static unsigned long mask_nmi(void)
{
	unsigned long daif = read_sysreg(daif);

	asm volatile("msr daifset, #3" : : : "memory");
	return daif;
}

static void restore_nmi(unsigned long daif)
{
	asm volatile("msr daif, %0" : : "r"(daif) : "memory");
}

static void unload(struct pmuuser_cpu *cpu)
{
	struct pmuuser_set *set;

	pmuuser_machine.family->unload(&cpu->bank);
	cpu->loaded = false;
	cpu->parked = true;
	list_for_each_entry(set, &cpu->sets, on_cpu)
		pmuuser_set_save(set, &cpu->bank, cpu->type->index);
}

/* The counters of this CPU that neither a set nor a stock event is on. */
u32 pmuuser_cpu_free_slots(void)
{
	const struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);
	unsigned long stock = this_cpu_ptr(cpu->type->pmu->hw_events)->used_mask[0];

	return cpu->type->slots & ~cpu->occupied & ~pmuuser_machine.family->driver_slots(stock);
}

/* As the driver does for a reader of its own. */
static noinline void zero_free_slots(struct pmuuser_bank *bank)
{
	u32 slots = pmuuser_cpu_free_slots();
	unsigned int slot;

	bank->slots |= slots;
	for_each_slot(slot, slots) {
		bank->reg[slot].value = 0;
		bank->reg[slot].config = 0;
	}
}

static void load(struct pmuuser_cpu *cpu)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	struct pmuuser_bank *bank = &cpu->bank;
	struct pmuuser_set *set;

	bank->slots = cpu->occupied;
	bank->running = 0;
	bank->grant = false;
	bank->virtual = false;
	bank->divided = false;
	bank->selects = false;
	list_for_each_entry(set, &cpu->sets, on_cpu) {
		pmuuser_set_restore(set, bank, cpu->type->index);
		if (set->scrub)
			zero_free_slots(bank);
	}

	if (cpu->granted && !bank->grant && family->revoked)
		family->revoked();
	cpu->granted = bank->grant;
	cpu->loaded = bank->slots;
	if (cpu->loaded)
		family->load(bank);
}

/*
 * Pauses nest. Call these with interrupts off, or from an NMI. An NMI leaves
 * the fields tested here as it found them, so only the work needs a mask.
 */
void pmuuser_cpu_pause(void)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);
	unsigned long daif;

	if (!cpu->loaded) {
		WRITE_ONCE(cpu->pauses, cpu->pauses + 1);
		barrier();
		return;
	}
	daif = mask_nmi();
	cpu->pauses++;
	unload(cpu);
	restore_nmi(daif);
}

/* Pause, and leave the PMU as its driver last saw it. */
void pmuuser_cpu_vacate(void)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);
	unsigned long daif;

	pmuuser_cpu_pause();
	if (!cpu->parked || !pmuuser_machine.family->release)
		return;
	daif = mask_nmi();
	if (cpu->parked)
		pmuuser_machine.family->release();
	cpu->parked = false;
	restore_nmi(daif);
}

void pmuuser_cpu_resume(void)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);
	unsigned long daif;

	if (cpu->pauses > 1 || !(cpu->occupied || cpu->granted)) {
		barrier();
		WRITE_ONCE(cpu->pauses, cpu->pauses - 1);
		return;
	}
	daif = mask_nmi();
	cpu->pauses--;
	load(cpu);
	restore_nmi(daif);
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
		if (set->sampler.owed && !pmuuser_sample_deliver(&set->sampler, get_irq_regs()))
			set->running = false;
	}
	return true;
}

void pmuuser_cpu_irq_exit(bool ours)
{
	if (ours)
		pmuuser_sample_irq_exit();
	pmuuser_cpu_resume();
}

/* The CPU is paused for these three. */
int pmuuser_cpu_add(struct pmuuser_set *set)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);

	/* A CPU has no type yet only while its own kernel threads bring it up. */
	if (!set->slots || !cpu->type || !(set->types & BIT(cpu->type->index)))
		return 0;
	if (cpu->occupied & set->slots)
		return -EAGAIN;
	cpu->occupied |= set->slots;
	list_add(&set->on_cpu, &cpu->sets);
	return 0;
}

/* A set that shares another's register is restored after that one. */
void pmuuser_cpu_add_sharer(struct pmuuser_set *set)
{
	list_add_tail(&set->on_cpu, &this_cpu_ptr(&pmuuser_cpu)->sets);
}

void pmuuser_cpu_del(struct pmuuser_set *set)
{
	if (list_empty(&set->on_cpu))
		return;
	list_del_init(&set->on_cpu);
	this_cpu_ptr(&pmuuser_cpu)->occupied &= ~set->slots;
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
	return pmuuser_machine.family->release && data_race(per_cpu(pmuuser_cpu.parked, cpu));
}

/* False if the CPU has no PMU. */
bool pmuuser_cpu_online(unsigned int cpu)
{
	per_cpu(pmuuser_cpu.type, cpu) = pmuuser_type_of_cpu(cpu);
	return per_cpu(pmuuser_cpu.type, cpu);
}

void __init pmuuser_cpu_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		INIT_LIST_HEAD(&per_cpu(pmuuser_cpu.sets, cpu));
		per_cpu(pmuuser_cpu.type, cpu) = pmuuser_type_of_cpu(cpu);
	}
}
