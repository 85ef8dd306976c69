/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers of Arm's PMUv3, and what its family's files share. */
#ifndef PMUUSER_PMUV3_H
#define PMUUSER_PMUV3_H

#include <linux/jump_label.h>
#include <linux/perf/arm_pmu.h>
#include <linux/workqueue.h>

#include <asm/sysreg.h>

#include "family.h"

#define PMCR_E BIT(0)
#define PMCR_P BIT(1)
#define PMCR_C BIT(2)
#define PMCR_D BIT(3)
#define PMCR_X BIT(4)
#define PMCR_DP BIT(5)
#define PMCR_LC BIT(6)
#define PMCR_LP BIT(7)
#define PMCR_N GENMASK(15, 11)
#define PMCR_ID GENMASK(31, 16)

#define USERENR_EN BIT(0)
#define USERENR_CR BIT(2)
#define USERENR_ER BIT(3)
#define USERENR_UEN BIT(4)
#define USERENR_IR BIT(5)
#define USERENR_UNKNOWN BIT(63) /* ours: the register has no such bit */

#define TYPE_P BIT(31) /* not at EL1 */
#define TYPE_U BIT(30) /* not at EL0 */
#define TYPE_NSK BIT(29) /* inverts P outside the secure state */
#define TYPE_NSU BIT(28) /* likewise U */
#define TYPE_NSH BIT(27) /* at EL2 */
#define TYPE_M BIT(26)
#define TYPE_EVENT GENMASK(15, 0)
#define TYPE_EVENT_V3 GENMASK(9, 0)

#define EVENT_SW_INCR 0x00
#define EVENT_INSTRUCTIONS 0x08
#define EVENT_CYCLES 0x11
#define EVENT_CHAIN 0x1e

#define PMUVER_V3P1 4 /* 16-bit event numbers */
#define PMUVER_V3P5 6 /* 64-bit counters */
#define PMUVER_V3P9 9 /* access by counter */

#define REG_PMCR sys_reg(3, 3, 9, 12, 0)
#define REG_PMCNTENSET sys_reg(3, 3, 9, 12, 1)
#define REG_PMCNTENCLR sys_reg(3, 3, 9, 12, 2)
#define REG_PMOVSCLR sys_reg(3, 3, 9, 12, 3)
#define REG_PMSWINC sys_reg(3, 3, 9, 12, 4)
#define REG_PMSELR sys_reg(3, 3, 9, 12, 5)
#define REG_PMCEID0 sys_reg(3, 3, 9, 12, 6)
#define REG_PMCEID1 sys_reg(3, 3, 9, 12, 7)
#define REG_PMCCNTR sys_reg(3, 3, 9, 13, 0)
#define REG_PMXEVTYPER sys_reg(3, 3, 9, 13, 1)
#define REG_PMXEVCNTR sys_reg(3, 3, 9, 13, 2)
#define REG_PMUSERENR sys_reg(3, 3, 9, 14, 0)
#define REG_PMOVSSET sys_reg(3, 3, 9, 14, 3)
#define REG_PMEVCNTR(n) sys_reg(3, 3, 14, 8 + (n) / 8, (n) % 8)
#define REG_PMEVTYPER(n) sys_reg(3, 3, 14, 12 + (n) / 8, (n) % 8) /* 31 is PMCCFILTR */
#define REG_COUNTER(reg) ((reg) >> Op2_shift & 31) /* the n of either */
#define REG_PMZR sys_reg(3, 3, 9, 13, 4)
#define REG_PMICNTR sys_reg(3, 3, 9, 4, 0)
#define REG_PMICFILTR sys_reg(3, 3, 9, 6, 0)
#define REG_PMUACR sys_reg(3, 0, 9, 14, 4)

#define PMSELR_SEL GENMASK(4, 0)

/* The counters of one event each. A driver that knows only 32 never has the second. */
#define PMUV3_FIXED_SLOTS GENMASK_ULL(ARMPMU_MAX_HWEVENTS - 1, PMUUSER_SLOT_PMUV3_CYCLES)

/**
 * struct pmuv3_access - EL0 access on one CPU
 * @found: PMUSERENR as loading found it, or USERENR_UNKNOWN once the driver may have written it
 * @has_list: PMUACR can say which counters EL0 may see
 */
struct pmuv3_access {
	u64 found;
	bool has_list;
};

/*
 * KVM or another module may write PMUSERENR at any time. If not, what was zero stays so
 * until the driver next runs, and a virtual machine is spared the exit of reading it.
 */
DECLARE_STATIC_KEY_FALSE(pmuuser_pmuv3_other_writers);

void pmuuser_pmuv3_access_init(void);
void pmuuser_pmuv3_access_exit(void);
void pmuuser_pmuv3_grant(const struct pmuv3_access *access, const struct pmuuser_bank *bank);
bool pmuuser_pmuv3_revoke(const struct pmuv3_access *access, const struct pmuuser_bank *bank);
bool pmuuser_pmuv3_revoke_forgotten(void);
void pmuuser_pmuv3_review_access(void *unused);
bool pmuuser_pmuv3_has_access(u64 slots);

void pmuuser_pmuv3_ask_core(struct pmuuser_core *core);
void pmuuser_pmuv3_survey(struct pmuuser_type *type);
bool pmuuser_pmuv3_measures_up(const struct pmuuser_core *core, const struct pmuuser_type *type);

void pmuuser_kvm_init(void);
void pmuuser_kvm_reset_access(void);
void pmuuser_kvm_vacate_and_reset(struct work_struct *unused);
void pmuuser_kvm_revoked(void);
void pmuuser_kvm_exit(void);

#endif /* PMUUSER_PMUV3_H */
