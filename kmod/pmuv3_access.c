// SPDX-License-Identifier: GPL-2.0-only
/*
 * Giving EL0 access to a PMUv3, whose PMUSERENR_EL0 has other writers: the driver,
 * KVM under VHE, and enable-EL0 modules. The last two set EN, which we leave alone.
 *
 * From PMUv3p9, UEN shows EL0 only the counters that PMUACR_EL1 lists. Any other
 * reads as zero, with no trap for the backstop to see. So each load writes that list,
 * whatever PMUSERENR_EL0 holds just then: KVM may be about to put UEN back.
 */
#include <linux/module.h>

#include <asm/virt.h>

#include "compat.h"
#include "cpu.h"
#include "driver.h"
#include "hook.h"
#include "machine.h"
#include "pmuv3.h"

static_assert(PMUUSER_GRANT_GENERAL == USERENR_ER && PMUUSER_GRANT_CYCLES == USERENR_CR);

/* With UEN, the other three make what is listed read-only. Nobody else sets IR. */
#define USERENR_LISTED (USERENR_UEN | USERENR_ER | USERENR_CR | USERENR_IR)

DEFINE_STATIC_KEY_FALSE(pmuuser_pmuv3_other_writers);

/* The thread's own counters. A perf event of ours on it may be another user's. */
static u64 readable_slots(void)
{
	u64 slots = pmuuser_reader_slots(pmuuser_cpu_type());
	const struct pmuuser_set *set;

	list_for_each_entry(set, &this_cpu_ptr(&pmuuser_cpu)->sets, on_cpu) {
		if (set->kind == PMUUSER_SET_RUN || pmuuser_opened_with(set, PMUUSER_OPEN_DIRECT))
			slots |= set->slots;
	}
	return slots;
}

notrace void pmuuser_pmuv3_grant(const struct pmuv3_access *access, const struct pmuuser_bank *bank)
{
	u64 grant = bank->grant;

	if (access->has_list) {
		write_sysreg_s(readable_slots(), REG_PMUACR);
		/* Under UEN a write is dropped, and those of a thread's own PMU have to trap. */
		if (!bank->virtual && !pmuuser_driver_watches_access())
			grant = USERENR_LISTED;
	}
	if (!(access->found & USERENR_EN))
		write_sysreg(grant, pmuserenr_el0);
}

/* Returns whether the counters were out of the thread's power to write. */
notrace bool pmuuser_pmuv3_revoke(const struct pmuv3_access *access,
				  const struct pmuuser_bank *bank)
{
	u64 now = read_sysreg(pmuserenr_el0);

	if (access->has_list && access->found)
		write_sysreg_s(pmuuser_reader_slots(pmuuser_cpu_type()), REG_PMUACR);
	/* If the driver or KVM has written the register since, theirs is the value to keep. */
	if (now != bank->grant && now != USERENR_LISTED)
		return !access->has_list;
	/* If KVM had it when we loaded, only the driver knows whose grant this is. */
	if (unlikely(access->found & USERENR_EN))
		pmuuser_kvm_reset_access();
	else
		write_sysreg(access->found, pmuserenr_el0);
	return true;
}

/*
 * The driver forgets to revoke its last reader's access, and our counts are to stay
 * in the PMU. False if access is on, and may be meant for an event that is counting.
 */
bool pmuuser_pmuv3_revoke_forgotten(void)
{
	u64 access = read_sysreg(pmuserenr_el0);

	if (!access)
		return true;
	if (access & USERENR_EN || this_cpu_ptr(pmuuser_cpu_type()->pmu->hw_events)->used_mask[0])
		return false;
	write_sysreg(0, pmuserenr_el0);
	return true;
}

/* Have the driver work out afresh whether a reader still needs its access. */
void pmuuser_pmuv3_review_access(void *unused)
{
	u64 access = pmuuser_cpu_type() ? read_sysreg(pmuserenr_el0) : 0;

	if (access && !(access & USERENR_EN))
		pmuuser_kvm_vacate_and_reset(NULL);
}

/* Nothing but UEN shows the instruction counter. */
bool pmuuser_pmuv3_has_access(u64 slots)
{
	u64 access = read_sysreg(pmuserenr_el0);

	return access & USERENR_UEN || ((access & PMUUSER_GRANT_ALL) == PMUUSER_GRANT_ALL &&
					!(slots & BIT(PMUUSER_SLOT_PMUV3_INSTRUCTIONS)));
}

/*
 * KVM may have put the driver's UEN back over a list of ours. That lets EL0 write the
 * instruction counter, and drops the writes that ought to trap.
 */
static void after_guest(void *data, u32 reason, int err)
{
	unsigned long flags;

	local_irq_save(flags);
	if (__this_cpu_read(pmuuser_cpu.loaded) &&
	    (read_sysreg(pmuserenr_el0) & (USERENR_UEN | USERENR_IR)) == USERENR_UEN) {
		pmuuser_cpu_pause();
		pmuuser_cpu_resume();
	}
	local_irq_restore(flags);
}

static struct pmuuser_hook guest_hook = { "kvm_userspace_exit", after_guest };

/* Any module from outside the kernel's tree may be an enable-EL0 module. */
static bool may_grant(const struct module *module)
{
	return module && module != THIS_MODULE && test_bit(TAINT_OOT_MODULE, &module->taints);
}

static bool __init any_module_may_grant(void)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	const struct module_kobject *entry;
	bool any = false;

	if (!modules)
		return true;
	spin_lock(&modules->list_lock);
	list_for_each_entry(entry, &modules->list, kobj.entry)
		any |= may_grant(entry->mod);
	spin_unlock(&modules->list_lock);
	return any;
}

static int module_notify(struct notifier_block *block, unsigned long state, void *module)
{
	if (state != MODULE_STATE_GOING && may_grant(module))
		static_branch_enable(&pmuuser_pmuv3_other_writers);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = module_notify };

void __init pmuuser_pmuv3_access_init(void)
{
	const struct pmuuser_type *type;
	bool any_uen = false;

	register_module_notifier(&module_notifier);
	if (has_vhe() || any_module_may_grant())
		static_branch_enable(&pmuuser_pmuv3_other_writers);
	for_each_core_type(type)
		any_uen |= type->common.version >= PMUVER_V3P9;
	if (COMPAT_DRIVER_USES_UEN && any_uen && has_vhe())
		pmuuser_hook(&guest_hook);
}

void pmuuser_pmuv3_access_exit(void)
{
	pmuuser_unhook(&guest_hook);
	unregister_module_notifier(&module_notifier);
}
