/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_ADOPT_H
#define PMUUSER_ADOPT_H

#include <linux/perf_event.h>

#include "family.h"

/**
 * struct pmuuser_visa - how an adopted event differs away from home
 * @recode: for each core type, the XOR of its number for the event and the home's
 * @types: the core types that it may visit
 * @resize: those whose general counters are not as wide as the home's driver thinks
 */
struct pmuuser_visa {
	u16 recode[PMUUSER_ABI_TYPES];
	u8 types;
	u8 resize;
};

/* What a stock event has in pmu_private, which its driver does not use. */
enum pmuuser_mark {
	PMUUSER_AT_HOME, /* it names no PMU, or leads a group that does, and stays at home */
	PMUUSER_ADOPTED, /* it names none, and has a visa */
	PMUUSER_NONE_OLDER, /* no event of its context, from this one back, is adopted */
};

extern unsigned long pmuuser_first_mark;

static inline void *pmuuser_mark(enum pmuuser_mark mark)
{
	return (void *)(pmuuser_first_mark + 2 * mark);
}

static inline bool pmuuser_is_adopted(const struct perf_event *event)
{
	return event->pmu_private == pmuuser_mark(PMUUSER_ADOPTED);
}

/* An event may outlive the module, so its visa is kept in a field that only x86 uses. */
static inline struct pmuuser_visa *pmuuser_visa(struct perf_event *event)
{
	BUILD_BUG_ON(sizeof(struct pmuuser_visa) > sizeof(event->hw.extra_reg));
	return (struct pmuuser_visa *)&event->hw.extra_reg;
}

/* The driver's number for a stock event. Apple's has 8 bits, and then its filter. */
#define pmuuser_code(event) \
	((event)->hw.config_base & (pmuuser_machine.family->el0_can_write ? U8_MAX : U16_MAX))

int pmuuser_adopt_map(struct perf_event *event);
int pmuuser_adopt_init(void);
void pmuuser_adopt_exit(void);

void pmuuser_guest_install(struct pmu *pmu, bool wrap);
int pmuuser_reader_index(struct perf_event *event, int stock_index);
bool pmuuser_reader_restart(bool cycles);

#endif /* PMUUSER_ADOPT_H */
