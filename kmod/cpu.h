/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_CPU_H
#define PMUUSER_CPU_H

#include <asm/sysreg.h>

#include "set.h"

/**
 * struct pmuuser_host - one CPU's guests: see guest.c
 * @guests: how many have counters
 * @disables: how many foreign PMUs perf has disabled
 * @halted: the local PMU is disabled on their behalf
 * @had_reader: a guest that reads its counter directly has left it meanwhile
 * @surveyed: the next is known, until perf next disables a PMU
 * @crowded: before Linux 6.2, guests would hold up their thread's other events
 * @refused: the group that perf is backing out of, if it is to be excused
 * @excused: the group that was excused last, until perf has moved on
 */
struct pmuuser_host {
	unsigned int guests;
	unsigned int disables;
	bool halted;
	bool had_reader;
	bool surveyed;
	bool crowded;
	struct perf_event *refused;
	struct perf_event *excused;
};

/**
 * struct pmuuser_cpu - what one CPU counts for its current thread
 * @pmu: its driver's PMU
 * @hw_events: that driver's counters here
 * @lacking: those that it lacks or never uses, which another driver might pick
 * @host: its guests
 * @type: its core type
 * @sets: the thread's sets that are wanted here
 * @occupied: their slots
 * @pauses: how many callers need the counters out of the PMU
 * @loaded: they are in it
 * @parked: they, or the last thread's, may have left it set up
 * @granted: the EL0 access that the thread had when the CPU last resumed
 * @bank: what is loaded
 *
 * Only that CPU touches it, with interrupts off. An NMI looks no further than
 * @pauses unless that is zero.
 */
struct pmuuser_cpu {
	struct pmu *pmu;
	struct pmu_hw_events *hw_events;
	unsigned long lacking;
	struct pmuuser_host host;
	const struct pmuuser_type *type;
	struct list_head sets;
	u64 occupied;
	unsigned int pauses;
	bool loaded;
	bool parked;
	u8 granted;
	struct pmuuser_bank bank;
};

DECLARE_PER_CPU(struct pmuuser_cpu, pmuuser_cpu);

static inline const struct pmuuser_type *pmuuser_cpu_type(void)
{
	return __this_cpu_read(pmuuser_cpu.type);
}

void pmuuser_cpu_init(void);
int pmuuser_cpu_starting(unsigned int cpu);
void pmuuser_cpu_tidy(void *unused);
bool pmuuser_cpu_is_untidy(int cpu, void *unused);

void __pmuuser_cpu_pause(struct pmuuser_cpu *cpu);
void __pmuuser_cpu_resume(struct pmuuser_cpu *cpu);
void __pmuuser_cpu_revoked(struct pmuuser_cpu *cpu);
void pmuuser_cpu_vacate(void);
bool pmuuser_cpu_irq_enter(void);
void pmuuser_cpu_irq_exit(bool ours);

/* With pseudo-NMIs, the PMU's interrupt gets past local_irq_disable(). */
static __always_inline unsigned long pmuuser_mask_nmi(void)
{
	unsigned long daif = read_sysreg(daif);

	asm volatile("msr daifset, #3" : : : "memory");
	return daif;
}

static __always_inline void pmuuser_restore_nmi(unsigned long daif)
{
	asm volatile("msr daif, %0" : : "r"(daif) : "memory");
}

#define pmuuser_assert_paused() \
	WARN_ON_ONCE(IS_ENABLED(CONFIG_PROVE_LOCKING) && !this_cpu_ptr(&pmuuser_cpu)->pauses)

/*
 * Pauses nest. Call these with interrupts off, or from an NMI. An NMI leaves
 * the fields tested here as it found them, so only the work needs a mask.
 */
static __always_inline void pmuuser_cpu_pause(void)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);

	lockdep_assert_irqs_disabled();
	if (cpu->loaded) {
		__pmuuser_cpu_pause(cpu);
		return;
	}
	WRITE_ONCE(cpu->pauses, cpu->pauses + 1);
	barrier();
}

static __always_inline void pmuuser_cpu_resume(void)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);

	pmuuser_assert_paused();
	barrier();
	if (cpu->pauses == 1 && !list_empty(&cpu->sets))
		__pmuuser_cpu_resume(cpu);
	else if (cpu->pauses == 1 && cpu->granted)
		__pmuuser_cpu_revoked(cpu);
	else
		WRITE_ONCE(cpu->pauses, cpu->pauses - 1);
}

static __always_inline int pmuuser_cpu_add(struct pmuuser_set *set)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);

	pmuuser_assert_paused();
	/* A run's set may have access to give before it has counters. */
	if (!set->slots && set->kind != PMUUSER_SET_RUN)
		return 0;
	/* A CPU has no type yet only while its own kernel threads bring it up. */
	if (!cpu->type || !(set->types & BIT(cpu->type->index)))
		return 0;
	if (cpu->occupied & set->slots)
		return -EAGAIN;
	cpu->occupied |= set->slots;
	list_add(&set->on_cpu, &cpu->sets);
	return 0;
}

static __always_inline void pmuuser_cpu_del(struct pmuuser_set *set)
{
	pmuuser_assert_paused();
	if (list_empty(&set->on_cpu))
		return;
	/* A hardened kernel's list_del() makes a call, which every switch would pay for. */
	__list_del(set->on_cpu.prev, set->on_cpu.next);
	INIT_LIST_HEAD(&set->on_cpu);
	this_cpu_ptr(&pmuuser_cpu)->occupied &= ~set->slots;
}

#endif /* PMUUSER_CPU_H */
