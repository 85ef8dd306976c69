// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two PMUs that QEMU lacks, for Linux 6.12: "arm_spe_0" writes SPE records, and
 * "branchy" takes samples with branch stacks. A timer drives both. Only the
 * addresses of the code are true; the rest is made up, and known to the tests.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#define TICK_NS (100 * NSEC_PER_USEC)
#define RECORD_SIZE 64
#define LOAD_FILTER BIT_ULL(33)
#define NON_SECURE BIT_ULL(63)

struct operation {
	u8 class, store;
	u16 latency, source;
	u32 events;
	u64 address;
};

static const struct operation operations[] = {
	{ 1, 0, 4, 0, 0x16, 0x1000 },
	{ 1, 0, 300, 14, 0x31e, 0x2000 },
	{ 1, 1, 20, 8, 0x1e, 0x3008 },
	{ 2, 0, 9, 0, 0x82, 0 },
};

struct area {
	int nr_pages;
	u8 *pages[];
};

static struct pmu spe_pmu;

static u8 *packet(u8 *at, u8 header, u64 payload)
{
	size_t size = 1 << (header >> 4 & 3);

	*at = header;
	memcpy(at + 1, &payload, size);
	return at + 1 + size;
}

static void fill_record(u8 *at, const struct operation *operation, u64 pc)
{
	memset(at, 0, RECORD_SIZE);
	at = packet(at, 0xb0, pc | NON_SECURE);
	at = packet(at, 0x48 | operation->class, operation->store);
	at = packet(at, 0x62, operation->events);
	at = packet(at, 0x99, operation->latency / 2);
	at = packet(at, 0x98, operation->latency);
	if (operation->address) {
		at = packet(at, 0xb2, operation->address);
		at = packet(at, 0x9a, 1);
		at = packet(at, 0xb3, (operation->address + SZ_2G) | NON_SECURE);
		at = packet(at, 0x53, operation->source);
	} else {
		at = packet(at, 0xb1, (pc + 8) | NON_SECURE);
	}
	packet(at, 0x71, read_sysreg(cntvct_el0));
}

static bool is_wanted(const struct perf_event *event, const struct operation *operation)
{
	if (event->attr.config & LOAD_FILTER && (!operation->address || operation->store))
		return false;
	return operation->latency >= event->attr.config2;
}

/* Several records at once, as the hardware would leave them. */
static void write_records(struct perf_event *event, struct pt_regs *regs)
{
	struct perf_output_handle handle;
	struct area *area = perf_aux_output_begin(&handle, event);
	unsigned long size = 0;

	if (!area)
		return;
	for (int i = 0; i < ARRAY_SIZE(operations) && size + RECORD_SIZE <= handle.size; i++) {
		unsigned long at = handle.head + size;

		if (!is_wanted(event, &operations[i]))
			continue;
		fill_record(area->pages[at / PAGE_SIZE % area->nr_pages] + at % PAGE_SIZE,
			    &operations[i], regs->pc);
		size += RECORD_SIZE;
	}
	if (handle.size - size < RECORD_SIZE)
		perf_aux_output_flag(&handle, PERF_AUX_FLAG_TRUNCATED);
	perf_aux_output_end(&handle, size);
}

/* A loop in a leaf, and the call of that leaf. */
static void write_sample(struct perf_event *event, struct pt_regs *regs)
{
	u64 room[8] = {};
	struct perf_branch_stack *stack = (void *)room;
	struct perf_sample_data data;

	stack->nr = 2;
	stack->entries[0] = (struct perf_branch_entry){
		.from = regs->pc, .to = regs->pc, .predicted = 1, .cycles = 7
	};
	stack->entries[1] = (struct perf_branch_entry){
		.from = regs->regs[30] - 4, .to = regs->pc, .mispred = 1, .cycles = 40
	};
	perf_sample_data_init(&data, 0, TICK_NS);
	if (has_branch_stack(event))
		perf_sample_save_brstack(&data, event, stack, NULL);
	event->overflow_handler(event, &data, regs);
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct perf_event *event = container_of(timer, struct perf_event, hw.hrtimer);
	struct pt_regs *regs = get_irq_regs();

	if (regs && user_mode(regs))
		(event->pmu == &spe_pmu ? write_records : write_sample)(event, regs);
	hrtimer_forward_now(timer, TICK_NS);
	return HRTIMER_RESTART;
}

static int standin_init_event(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	hrtimer_init(&event->hw.hrtimer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	event->hw.hrtimer.function = tick;
	return 0;
}

static void standin_start(struct perf_event *event, int flags)
{
	hrtimer_start(&event->hw.hrtimer, TICK_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

static void standin_stop(struct perf_event *event, int flags)
{
	hrtimer_try_to_cancel(&event->hw.hrtimer);
}

static int standin_add(struct perf_event *event, int flags)
{
	if (flags & PERF_EF_START)
		standin_start(event, flags);
	return 0;
}

static void standin_read(struct perf_event *event)
{
}

static void *setup_aux(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	struct area *area = kmalloc(struct_size(area, pages, nr_pages), GFP_KERNEL);

	if (area) {
		area->nr_pages = nr_pages;
		memcpy(area->pages, pages, nr_pages * sizeof(*pages));
	}
	return area;
}

static void free_aux(void *area)
{
	kfree(area);
}

PMU_FORMAT_ATTR(ts_enable, "config:0");
PMU_FORMAT_ATTR(pa_enable, "config:1");
PMU_FORMAT_ATTR(load_filter, "config:33");
PMU_FORMAT_ATTR(min_latency, "config2:0-11");

static struct attribute *format_attrs[] = {
	&format_attr_ts_enable.attr,
	&format_attr_pa_enable.attr,
	&format_attr_load_filter.attr,
	&format_attr_min_latency.attr,
	NULL,
};

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return cpumap_print_to_pagebuf(true, page, cpu_online_mask);
}
static DEVICE_ATTR_RO(cpumask);
static DEVICE_STRING_ATTR_RO(min_interval, 0444, "1024");

static struct attribute *top_attrs[] = { &dev_attr_cpumask.attr, NULL };
static struct attribute *caps_attrs[] = { &dev_attr_min_interval.attr.attr, NULL };
static const struct attribute_group format = { .name = "format", .attrs = format_attrs };
static const struct attribute_group caps = { .name = "caps", .attrs = caps_attrs };
static const struct attribute_group top = { .attrs = top_attrs };
static const struct attribute_group *spe_groups[] = { &format, &caps, &top, NULL };
static const struct attribute_group *branch_groups[] = { &format, NULL };

static struct pmu branch_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.attr_groups = branch_groups,
	.event_init = standin_init_event,
	.add = standin_add,
	.del = standin_stop,
	.start = standin_start,
	.stop = standin_stop,
	.read = standin_read,
};

static int __init standin_init(void)
{
	int err;

	spe_pmu = branch_pmu;
	spe_pmu.attr_groups = spe_groups;
	spe_pmu.capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE;
	spe_pmu.setup_aux = setup_aux;
	spe_pmu.free_aux = free_aux;
	err = perf_pmu_register(&spe_pmu, "arm_spe_0", -1);
	if (err)
		return err;
	err = perf_pmu_register(&branch_pmu, "branchy", -1);
	if (err)
		perf_pmu_unregister(&spe_pmu);
	return err;
}
module_init(standin_init);

MODULE_DESCRIPTION("Stand-ins for SPE and branch records, for pmuuser's tests");
MODULE_LICENSE("GPL");
