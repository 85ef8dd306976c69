// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests: show each CPU's PMU registers and its driver in debugfs, as
 * pmu_probe, and on request make the driver differ from what pmuuser expects.
 * It shares no code with pmuuser.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/perf/arm_pmu.h>
#include <linux/seq_file.h>

#include <asm/apple_m1_pmu.h>
#include <asm/cputype.h>

static char *tamper = "";
module_param(tamper, charp, 0444);
MODULE_PARM_DESC(tamper,
		 "What to change in the last driver: operation, layout, percpu or counters");

static DEFINE_PER_CPU(struct arm_pmu *, drivers);
static struct dentry *file;

static struct arm_pmu *victim;
static irqreturn_t (*real_handle_irq)(struct arm_pmu *pmu);

#define SHOW(name) seq_printf(out, #name " %llx\n", read_sysreg(name))
#define SHOW_APPLE(name) seq_printf(out, #name " %llx\n", read_sysreg_s(SYS_IMP_APL_##name##_EL1))

static void show_pmuv3(struct seq_file *out)
{
	unsigned int counters = read_sysreg(pmcr_el0) >> 11 & 31, i;
	u64 selected = read_sysreg(pmselr_el0);

	SHOW(pmcr_el0);
	SHOW(pmcntenset_el0);
	SHOW(pmintenset_el1);
	SHOW(pmovsset_el0);
	SHOW(pmuserenr_el0);
	SHOW(pmselr_el0);
	SHOW(pmccntr_el0);
	SHOW(pmccfiltr_el0);
	for (i = 0; i < counters; i++) {
		write_sysreg(i, pmselr_el0);
		isb();
		SHOW(pmxevcntr_el0);
		SHOW(pmxevtyper_el0);
	}
	write_sysreg(selected, pmselr_el0);
}

static void show_apple(struct seq_file *out)
{
	SHOW_APPLE(PMCR0);
	SHOW_APPLE(PMCR1);
	SHOW_APPLE(PMCR2);
	SHOW_APPLE(PMCR3);
	SHOW_APPLE(PMCR4);
	SHOW_APPLE(PMESR0);
	SHOW_APPLE(PMESR1);
	SHOW_APPLE(PMSR);
	SHOW_APPLE(PMC0);
	SHOW_APPLE(PMC1);
	SHOW_APPLE(PMC2);
	SHOW_APPLE(PMC3);
	SHOW_APPLE(PMC4);
	SHOW_APPLE(PMC5);
	SHOW_APPLE(PMC6);
	SHOW_APPLE(PMC7);
	SHOW_APPLE(PMC8);
	SHOW_APPLE(PMC9);
}

/* Every word of the driver's structure, so that no operation can be overlooked. */
static void show_cpu(void *out)
{
	const struct arm_pmu *pmu = __this_cpu_read(drivers);
	void *const *words = (void *const *)pmu;
	unsigned int i;

	seq_printf(out, "CPU %u\n", smp_processor_id());
	if (read_cpuid_implementor() == ARM_CPU_IMP_APPLE)
		show_apple(out);
	else
		show_pmuv3(out);
	seq_printf(out, "used_mask %lx\n", this_cpu_ptr(pmu->hw_events)->used_mask[0]);
	for (i = 0; i < sizeof(*pmu) / sizeof(*words); i++)
		seq_printf(out, "arm_pmu[%u] %lx\n", i, (unsigned long)words[i]);
}

static int state_show(struct seq_file *out, void *unused)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		smp_call_function_single(cpu, show_cpu, out, true);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(state);

static irqreturn_t foreign_handle_irq(struct arm_pmu *pmu)
{
	return real_handle_irq(pmu);
}

/* The driver's sixth general counter. */
static void withhold_counter(bool withheld)
{
#if ARMPMU_MAX_HWEVENTS > 32
	assign_bit(5, victim->cntr_mask, !withheld);
#else
	victim->num_events += withheld ? -1 : 1;
#endif
}

/* None of these upsets a driver that has no events. */
static void set_tampered(bool tampered)
{
	unsigned int cpu = cpumask_first(&victim->supported_cpus);

	if (!strcmp(tamper, "operation"))
		victim->handle_irq = tampered ? foreign_handle_irq : real_handle_irq;
	else if (!strcmp(tamper, "layout"))
		victim->pmu.attr_groups = victim->attr_groups + tampered;
	else if (!strcmp(tamper, "percpu"))
		per_cpu_ptr(victim->hw_events, cpu)->percpu_pmu = tampered ? NULL : victim;
	else if (!strcmp(tamper, "counters"))
		withhold_counter(tampered);
}

static int __init probe_init(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		struct perf_event_attr attr = {
			.size = sizeof(attr),
			.disabled = 1,
			.exclude_guest = 1,
		};
		struct perf_event *event;

		event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
		if (IS_ERR(event))
			return PTR_ERR(event);
		victim = to_arm_pmu(event->pmu);
		per_cpu(drivers, cpu) = victim;
		perf_event_release_kernel(event);
	}
	real_handle_irq = victim->handle_irq;
	set_tampered(true);
	file = debugfs_create_file(KBUILD_MODNAME, 0400, NULL, NULL, &state_fops);
	return 0;
}

static void __exit probe_exit(void)
{
	debugfs_remove(file);
	set_tampered(false);
}

module_init(probe_init);
module_exit(probe_exit);

MODULE_DESCRIPTION("Shows the PMU and its driver to pmuuser's tests");
MODULE_LICENSE("GPL");
