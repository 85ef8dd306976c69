// SPDX-License-Identifier: GPL-2.0-only
/*
 * Under VHE, KVM keeps the host's PMUSERENR_EL0 aside from vcpu_load() to
 * vcpu_put(). When a vCPU thread is preempted, perf switches it out first and
 * KVM then restores its copy, which would hand our grant to the next task.
 * The cure is to have the driver work out the register's value afresh.
 */
#include <asm/virt.h>

#include "compat.h"
#include "cpu.h"
#include "machine.h"
#include "notifier.h"
#include "pmuv3.h"

/* KVM's notifier is the latest, since no set can be opened while a vCPU is loaded. */
static bool in_vcpu_thread(void)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	const struct hlist_node *latest = READ_ONCE(current->preempt_notifiers.first);

	return latest && !pmuuser_is_our_notifier(latest);
#else
	return false;
#endif
}

/*
 * The driver sets PMUSERENR_EL0 whenever it starts the PMU, and may zero the counters
 * that are parked. None is loaded. Unless NMIs are masked, the caller has vacated.
 */
void pmuuser_kvm_reset_access(void)
{
	struct arm_pmu *pmu = pmuuser_cpu_type()->pmu;
	bool was_on;

	if (!COMPAT_DRIVER_GRANTS) {
		write_sysreg(0, pmuserenr_el0);
		return;
	}
	pmuuser_machine.family->release();
	was_on = read_sysreg(pmcr_el0) & PMCR_E;
	pmu->start(pmu);
	if (!was_on)
		pmu->stop(pmu);
}

void pmuuser_kvm_vacate_and_reset(struct work_struct *unused)
{
	unsigned long flags;

	local_irq_save(flags);
	if (pmuuser_cpu_type()) {
		pmuuser_cpu_vacate();
		pmuuser_kvm_reset_access();
		pmuuser_cpu_resume();
	}
	local_irq_restore(flags);
}

static DEFINE_PER_CPU(struct work_struct, reset_work);

/* The next task has begun. If it has loaded a vCPU, only preempting it gets at the register. */
static void after_switch(struct irq_work *irq_work)
{
	struct work_struct *work = this_cpu_ptr(&reset_work);

	if (!(read_sysreg(pmuserenr_el0) & USERENR_EN))
		pmuuser_kvm_vacate_and_reset(work);
	if (in_vcpu_thread())
		queue_work_on(smp_processor_id(), system_highpri_wq, work);
}

static DEFINE_PER_CPU(struct irq_work, switch_work);

notrace void pmuuser_kvm_revoked(void)
{
	if (!has_vhe() || !in_vcpu_thread())
		return;
	if (COMPAT_DRIVER_KNOWS_KVM)
		pmuuser_kvm_reset_access();
	else
		irq_work_queue(this_cpu_ptr(&switch_work));
}

void pmuuser_kvm_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(switch_work, cpu) = IRQ_WORK_INIT_HARD(after_switch);
		INIT_WORK(per_cpu_ptr(&reset_work, cpu), pmuuser_kvm_vacate_and_reset);
	}
}

void pmuuser_kvm_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		irq_work_sync(per_cpu_ptr(&switch_work, cpu));
		flush_work(per_cpu_ptr(&reset_work, cpu));
	}
}
