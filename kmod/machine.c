// SPDX-License-Identifier: GPL-2.0-only
/* The core PMUs, and the family that they belong to: finding them, and looking them up. */
#include <linux/device.h>
#include <linux/moduleparam.h>
#include <linux/sort.h>

#include <asm/cputype.h>

#include "compat.h"
#include "machine.h"

struct pmuuser_machine pmuuser_machine __ro_after_init;

static unsigned int reserve;
module_param(reserve, uint, 0444);
MODULE_PARM_DESC(reserve, "General counters always kept for perf's CPU-wide events (default 0)");

const struct pmuuser_type *pmuuser_type_of_cpu(unsigned int cpu)
{
	const struct pmuuser_type *type;

	for_each_core_type(type) {
		if (cpumask_test_cpu(cpu, &type->pmu->supported_cpus))
			return type;
	}
	return NULL;
}

/* NULL for any PMU but a core's. */
const struct pmuuser_type *pmuuser_type_numbered(u64 perf_type)
{
	const struct pmuuser_type *type;

	for_each_core_type(type) {
		if (perf_type == type->pmu->pmu.type)
			return type;
	}
	return NULL;
}

/* The slots that are usable on every one of @types. */
u64 pmuuser_usable_on(u32 types)
{
	const struct pmuuser_type *type;
	u64 slots = U64_MAX;

	for_each_core_type(type) {
		if (types & BIT(type->index))
			slots &= type->usable;
	}
	return slots;
}

/* A reader cannot know which core it is on, so the narrowest decides for all. */
struct pmuuser_format pmuuser_slot_format(unsigned int slot)
{
	bool cycles = slot == pmuuser_machine.family->cycle_slot;
	const struct pmuuser_type *type;
	u8 width = 64;

	for_each_core_type(type)
		width = min_t(u8, width, cycles ? type->cycle_width : type->width);
	return pmuuser_machine.family->format(width);
}

/* The slots of this CPU, which is of @type, whose stock events have asked for direct reads. */
u64 pmuuser_reader_slots(const struct pmuuser_type *type)
{
	const struct pmu_hw_events *hw_events = this_cpu_ptr(type->pmu->hw_events);
	unsigned long used = hw_events->used_mask[0], readers = 0;
	const struct perf_event *event;
	unsigned int idx;

	for_each_slot(idx, used) {
		event = hw_events->events[idx];
		if (event && event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT)
			readers |= BIT(idx);
	}
	return pmuuser_driver_slots(readers);
}

/* Say why the CPU that calls this has no PMU driver, and return -ENODEV. */
int pmuuser_explain_missing_pmu(void)
{
	u32 midr = read_cpuid_id();

	if (!__is_defined(HAVE_APPLE_PMU) || !pmuuser_apple_explain_missing(midr))
		pr_err("no PMU: Linux has none for CPU %u (MIDR %#x); give the VM one, or add it to the device tree\n",
		       raw_smp_processor_id(), midr);
	return -ENODEV;
}

static const struct pmuuser_family *__init family_named(const char *name)
{
	if (__is_defined(HAVE_APPLE_PMU) && strstarts(name, "apple_"))
		return &pmuuser_apple;
	return strstarts(name, "armv") ? &pmuuser_pmuv3 : NULL;
}

static int __init add_type(struct device *dev, void *known_pmu)
{
	const struct pmuuser_family *family = family_named(dev_name(dev));
	struct pmuuser_machine *machine = &pmuuser_machine;
	struct pmu *known = known_pmu, *pmu = dev_get_drvdata(dev);

	/* Test the name first: other PMUs may be on their way out. */
	if (!family || pmu->event_init != known->event_init)
		return 0;
	if (cpumask_empty(&to_arm_pmu(pmu)->supported_cpus))
		return 0;

	if (machine->family && machine->family != family) {
		pr_err("%s is not of the same family as the other core PMUs\n", pmu->name);
		return -EPROTO;
	}
	if (machine->nr_types == ARRAY_SIZE(machine->types)) {
		pr_err("there are more than %u types of core\n", machine->nr_types);
		return -EPROTO;
	}
	machine->family = family;
	machine->types[machine->nr_types++].pmu = to_arm_pmu(pmu);
	return 0;
}

/* Whichever PMU takes a plain request for cycles. Such drivers are never unbound. */
static struct pmu *__init find_one_pmu(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
		.exclude_guest = 1, /* or Apple's driver refuses it */
	};
	struct perf_event *event;
	unsigned int cpu;
	struct pmu *pmu;

	for_each_online_cpu(cpu) {
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
		if (event == ERR_PTR(-ENOENT) || event == ERR_PTR(-ENODEV))
			continue;
		if (IS_ERR(event)) {
			pr_err("perf refuses a cycle counter on CPU %u: %pe\n", cpu, event);
			return ERR_CAST(event);
		}
		pmu = event->pmu;
		perf_event_release_kernel(event);
		return pmu;
	}
	return ERR_PTR(pmuuser_explain_missing_pmu());
}

static int __init by_first_cpu(const void *a, const void *b)
{
	const struct pmuuser_type *x = a, *y = b;

	return cpumask_first(&x->pmu->supported_cpus) - cpumask_first(&y->pmu->supported_cpus);
}

/* Such drivers use the same counters unknown to each other, and just one gets the interrupt. */
static bool __init overlaps(const struct pmuuser_type *type)
{
	const struct pmuuser_type *first;
	unsigned int cpu;

	for_each_cpu(cpu, &type->pmu->supported_cpus) {
		first = pmuuser_type_of_cpu(cpu);
		if (first == type)
			continue;
		pr_err("%s and %s both claim CPU %u; give each PMU's device tree node its own CPUs\n",
		       first->pmu->name, type->pmu->name, cpu);
		return true;
	}
	return false;
}

/* @slots without the first @nr general ones in the family's order. */
static u64 __init without_first(u64 slots, unsigned int nr)
{
	const struct pmuuser_family *family = pmuuser_machine.family;

	while (nr-- && slots & ~family->fixed_slots)
		slots &= ~BIT(family->prefer(slots & ~family->fixed_slots));
	return slots;
}

/* The reserve is taken from that end, since programs for an enable-EL0 module count from 0. */
static void __init share_out(struct pmuuser_machine *machine)
{
	struct pmuuser_type *type;
	u64 general;

	for_each_core_type(type) {
		type->usable = without_first(type->slots, reserve);
		if (compat_avoids_pmccntr(type->pmu))
			machine->shunned = BIT(machine->family->cycle_slot);
	}
	machine->usable = pmuuser_usable_on(pmuuser_all_types());
	general = machine->usable & ~machine->family->fixed_slots;
	if (!reserve && general)
		machine->last = without_first(general, hweight64(general) - 1);
}

int __init pmuuser_discover(void)
{
	struct pmuuser_machine *machine = &pmuuser_machine;
	struct pmu *known = find_one_pmu();
	struct pmuuser_type *type;
	int err;

	if (IS_ERR(known))
		return PTR_ERR(known);

	/* The bus has the clusters that are offline too. */
	err = known->dev ? bus_for_each_dev(known->dev->bus, NULL, known, add_type) : 0;
	if (err)
		return err;
	if (!machine->nr_types) {
		pr_err("the core PMU %s is neither Arm's PMUv3 nor Apple's\n", known->name);
		return -EPROTO;
	}
	sort(machine->types, machine->nr_types, sizeof(*type), by_first_cpu, NULL);

	for_each_core_type(type) {
		type->index = type - machine->types;
		type->map_event = type->pmu->map_event;
		type->driver_counters = compat_driver_counters(type->pmu);
		if (overlaps(type))
			return -ENODEV;
		err = machine->family->describe(type);
		if (err)
			return err;
	}
	share_out(machine);
	return 0;
}
