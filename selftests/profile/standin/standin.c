// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two PMUs that QEMU lacks, for Linux 6.12: "arm_spe_0" writes SPE records, and
 * "branchy" takes samples with branch stacks. A timer drives both. Only the
 * addresses of the code are true; the rest is made up, and known to the tests.
 *
 * With the parameter "follow", SPE records the instruction that the timer interrupts,
 * if that is a plain load or store or an atomic addition. Its address is then true too,
 * and its source comes from a model in which each CPU has a cache of its own.
 */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#define TICK_NS (100 * NSEC_PER_USEC)
#define RECORD_SIZE 64
#define PA_ENABLE BIT_ULL(1)
#define JITTER BIT_ULL(16)
#define LOAD_FILTER BIT_ULL(33)
#define STORE_FILTER BIT_ULL(34)
#define NON_SECURE BIT_ULL(63)
#define ATOMIC_LOAD 0x06
#define LINE_BITS 12

enum { FROM_L1 = 0, FROM_PEER = 9, FROM_MEMORY = 14 };

struct operation {
	u8 class, subclass;
	u16 latency, source;
	u32 events;
	u64 address, physical;
};

static const struct operation operations[] = {
	{ 1, 0, 4, 0, 0x16, 0x1000, 0x80001000 },
	{ 1, 0, 300, 14, 0x31e, 0x2000, 0x80002000 },
	{ 1, 1, 20, 8, 0x1e, 0x3008, 0x80003008 },
	{ 2, 0, 9, 0, 0x82, 0 },
};

struct area {
	int nr_pages;
	u8 *pages[];
};

/* For each cache line, the CPUs that have it. */
static struct line {
	u64 number;
	u64 holders;
} lines[1 << LINE_BITS];

static bool follow;
module_param(follow, bool, 0644);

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
	at = packet(at, 0x48 | operation->class, operation->subclass);
	at = packet(at, 0x62, operation->events);
	at = packet(at, 0x99, operation->latency / 2);
	at = packet(at, 0x98, operation->latency);
	if (operation->address) {
		at = packet(at, 0xb2, operation->address);
		at = packet(at, 0x9a, 1);
		if (operation->physical)
			at = packet(at, 0xb3, operation->physical | NON_SECURE);
		at = packet(at, 0x53, operation->source);
	} else {
		at = packet(at, 0xb1, (pc + 8) | NON_SECURE);
	}
	packet(at, 0x71, read_sysreg(cntvct_el0));
}

static bool is_wanted(const struct perf_event *event, const struct operation *operation)
{
	u64 filters = event->attr.config & (LOAD_FILTER | STORE_FILTER);

	if (filters && (!operation->address ||
			!(filters & (operation->subclass & 1 ? STORE_FILTER : LOAD_FILTER))))
		return false;
	return operation->latency >= event->attr.config2;
}

static bool decode(struct pt_regs *regs, struct operation *operation)
{
	unsigned int base;
	u32 word;

	if (copy_from_user_nofault(&word, (void __user *)regs->pc, sizeof(word)))
		return false;
	base = word >> 5 & 31;
	operation->address = base == 31 ? regs->sp : regs->regs[base];
	if ((word & 0x3f20fc00) == 0x38200000) { /* ldadd */
		operation->subclass = ATOMIC_LOAD;
		return true;
	}
	operation->subclass = !(word >> 22 & 3);
	operation->address += (word >> 10 & 0xfff) << (word >> 30);
	return (word & 0x3f000000) == 0x39000000; /* ldr or str, with an offset */
}

/* As on a Neoverse, a store has no source. */
static void pass_through_caches(struct operation *operation)
{
	u64 number = operation->physical / 64, self = BIT_ULL(smp_processor_id());
	struct line *line = &lines[hash_64(number, LINE_BITS)];

	if (line->number != number)
		*line = (struct line){ number, 0 };
	if (!(line->holders & self) && !(operation->subclass & 1)) {
		operation->source = line->holders ? FROM_PEER : FROM_MEMORY;
		operation->latency = line->holders ? 120 : 300;
		operation->events = 0x1e;
	}
	line->holders = operation->subclass ? self : line->holders | self;
}

static bool follow_instruction(struct perf_event *event, struct pt_regs *regs,
			       struct operation *operation)
{
	struct page *page;

	*operation = (struct operation){ 1, 0, 4, FROM_L1, 0x16 };
	if (!decode(regs, operation) ||
	    !get_user_page_fast_only(operation->address & PAGE_MASK, 0, &page))
		return false;
	operation->physical = page_to_phys(page) + offset_in_page(operation->address);
	put_page(page);
	pass_through_caches(operation);
	if (!(event->attr.config & PA_ENABLE))
		operation->physical = 0;
	return true;
}

/* Several records at once, as the hardware would leave them. */
static void write_records(struct perf_event *event, struct pt_regs *regs,
			  const struct operation *all, int count)
{
	struct perf_output_handle handle;
	struct area *area = perf_aux_output_begin(&handle, event);
	unsigned long size = 0;

	if (!area)
		return;
	for (int i = 0; i < count && size + RECORD_SIZE <= handle.size; i++) {
		unsigned long at = handle.head + size;

		if (!is_wanted(event, &all[i]))
			continue;
		fill_record(area->pages[at / PAGE_SIZE % area->nr_pages] + at % PAGE_SIZE, &all[i],
			    regs->pc);
		size += RECORD_SIZE;
	}
	if (handle.size - size < RECORD_SIZE)
		perf_aux_output_flag(&handle, PERF_AUX_FLAG_TRUNCATED);
	perf_aux_output_end(&handle, size);
}

static void write_spe(struct perf_event *event, struct pt_regs *regs)
{
	struct operation operation;

	if (!follow)
		write_records(event, regs, operations, ARRAY_SIZE(operations));
	else if (follow_instruction(event, regs, &operation))
		write_records(event, regs, &operation, 1);
}

/* A loop in a leaf, and the call of that leaf. */
static void write_sample(struct perf_event *event, struct pt_regs *regs)
{
	u64 room[8] = {}, kinds = event->attr.branch_sample_type;
	struct perf_branch_stack *stack = (void *)room;
	struct perf_sample_data data;

	if (kinds & (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_COND))
		stack->entries[stack->nr++] = (struct perf_branch_entry){
			.from = regs->pc, .to = regs->pc, .predicted = 1, .cycles = 7
		};
	if (kinds & (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL))
		stack->entries[stack->nr++] = (struct perf_branch_entry){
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
		(event->pmu == &spe_pmu ? write_spe : write_sample)(event, regs);
	hrtimer_forward_now(timer, TICK_NS + (event->attr.config & JITTER ? get_random_u8() : 0));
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
PMU_FORMAT_ATTR(jitter, "config:16");
PMU_FORMAT_ATTR(load_filter, "config:33");
PMU_FORMAT_ATTR(store_filter, "config:34");
PMU_FORMAT_ATTR(min_latency, "config2:0-11");

static struct attribute *format_attrs[] = {
	&format_attr_ts_enable.attr,
	&format_attr_pa_enable.attr,
	&format_attr_jitter.attr,
	&format_attr_load_filter.attr,
	&format_attr_store_filter.attr,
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
