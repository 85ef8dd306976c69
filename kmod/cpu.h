/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_CPU_H
#define PMUUSER_CPU_H

#include <linux/percpu.h>

#include "family.h"

struct pmuuser_set;

/**
 * struct pmuuser_cpu - what one CPU counts for its current thread
 * @type: its core type
 * @sets: the thread's sets that hold counters here
 * @occupied: their slots
 * @pauses: how many callers need the counters out of the PMU
 * @loaded: they are in it
 * @parked: they, or the last thread's, may have left it set up
 * @granted: the thread had EL0 access when the CPU last resumed
 * @bank: what is loaded
 *
 * Only that CPU touches it, with interrupts off. An NMI looks no further than
 * @pauses unless that is zero.
 */
struct pmuuser_cpu {
	const struct pmuuser_type *type;
	struct list_head sets;
	u32 occupied;
	unsigned int pauses;
	bool loaded;
	bool parked;
	bool granted;
	struct pmuuser_bank bank;
};

DECLARE_PER_CPU(struct pmuuser_cpu, pmuuser_cpu);

static inline const struct pmuuser_type *pmuuser_cpu_type(void)
{
	return __this_cpu_read(pmuuser_cpu.type);
}

void pmuuser_cpu_init(void);
bool pmuuser_cpu_online(unsigned int cpu);
void pmuuser_cpu_tidy(void *unused);
bool pmuuser_cpu_is_untidy(int cpu, void *unused);

void pmuuser_cpu_pause(void);
void pmuuser_cpu_vacate(void);
void pmuuser_cpu_resume(void);
bool pmuuser_cpu_irq_enter(void);
void pmuuser_cpu_irq_exit(bool ours);

u32 pmuuser_cpu_free_slots(void);
int pmuuser_cpu_add(struct pmuuser_set *set);
void pmuuser_cpu_add_sharer(struct pmuuser_set *set);
void pmuuser_cpu_del(struct pmuuser_set *set);

#endif /* PMUUSER_CPU_H */
