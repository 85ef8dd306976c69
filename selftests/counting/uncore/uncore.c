// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two memory controllers that QEMU lacks, "ddr_0" and "ddr_1", with two counters
 * each. An event on ddr_N counts (N + 1) * (event + port) for each unit by which
 * the parameter "traffic" grows.
 */
#include <linux/module.h>
#include <linux/perf_event.h>

#define NR_COUNTERS 2

struct controller {
	struct pmu pmu;
	int cpu;
	int used;
};

static struct controller controllers[2];
static unsigned long traffic;
module_param(traffic, ulong, 0644);

static struct controller *controller_of(struct pmu *pmu)
{
	return container_of(pmu, struct controller, pmu);
}

static int ddr_init_event(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	return event->cpu == controller_of(event->pmu)->cpu ? 0 : -EINVAL;
}

static void ddr_read(struct perf_event *event)
{
	u64 weight = (event->attr.config >> 8) + event->attr.config1;
	u64 now = READ_ONCE(traffic);

	weight *= controller_of(event->pmu) - controllers + 1;
	local64_add((now - local64_xchg(&event->hw.prev_count, now)) * weight, &event->count);
}

static void ddr_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, READ_ONCE(traffic));
}

static void ddr_stop(struct perf_event *event, int flags)
{
	ddr_read(event);
}

static int ddr_add(struct perf_event *event, int flags)
{
	if (controller_of(event->pmu)->used == NR_COUNTERS)
		return -EAGAIN;
	controller_of(event->pmu)->used++;
	ddr_start(event, flags);
	return 0;
}

static void ddr_del(struct perf_event *event, int flags)
{
	ddr_stop(event, flags);
	controller_of(event->pmu)->used--;
}

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", controller_of(dev_get_drvdata(dev))->cpu);
}
static DEVICE_ATTR_RO(cpumask);

PMU_FORMAT_ATTR(event, "config:8-15");
PMU_FORMAT_ATTR(port, "config1:0-3");
PMU_EVENT_ATTR_STRING(cycles, cycles, "event=1");
PMU_EVENT_ATTR_STRING(reads, reads, "event=2");
PMU_EVENT_ATTR_STRING(reads.scale, reads_scale, "6.103515625e-5");
PMU_EVENT_ATTR_STRING(reads.unit, reads_unit, "MiB");
PMU_EVENT_ATTR_STRING(by_port, by_port, "event=3,port=?");

static struct attribute *top_attrs[] = { &dev_attr_cpumask.attr, NULL };
static struct attribute *format_attrs[] = { &format_attr_event.attr, &format_attr_port.attr, NULL };
static struct attribute *event_attrs[] = {
	&cycles.attr.attr,     &reads.attr.attr,   &reads_scale.attr.attr,
	&reads_unit.attr.attr, &by_port.attr.attr, NULL,
};

static const struct attribute_group top = { .attrs = top_attrs };
static const struct attribute_group format = { .name = "format", .attrs = format_attrs };
static const struct attribute_group events = { .name = "events", .attrs = event_attrs };
static const struct attribute_group *groups[] = { &top, &format, &events, NULL };

static int __init add_controller(int index, const char *name)
{
	controllers[index].cpu = index;
	controllers[index].pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = perf_invalid_context,
		.capabilities = PERF_PMU_CAP_NO_EXCLUDE,
		.attr_groups = groups,
		.event_init = ddr_init_event,
		.add = ddr_add,
		.del = ddr_del,
		.start = ddr_start,
		.stop = ddr_stop,
		.read = ddr_read,
	};
	return perf_pmu_register(&controllers[index].pmu, name, -1);
}

static int __init uncore_init(void)
{
	int err = add_controller(0, "ddr_0");

	if (err)
		return err;
	err = add_controller(1, "ddr_1");
	if (err)
		perf_pmu_unregister(&controllers[0].pmu);
	return err;
}
module_init(uncore_init);

MODULE_DESCRIPTION("Stand-ins for uncore PMUs, for pmuuser's tests");
MODULE_LICENSE("GPL");
