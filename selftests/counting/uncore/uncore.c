// SPDX-License-Identifier: GPL-2.0-only
/*
 * PMUs that QEMU lacks. Each write to the parameter "add" registers one, from these lines:
 *
 *	NAME CPU COUNTERS		first; with a CPU of -1 it is the cores' own PMU
 *	PATH TEXT			a file in its sysfs, such as "events/reads event=2"
 *	= CONFIG CONFIG1 CONFIG2 N	that event counts N in each microsecond, and others nothing
 *	+ CONFIG CONFIG1 CONFIG2 N	the same, but only as one of a group
 *	by-traffic			in place of microseconds, the parameter "traffic" counts
 *	no-groups			it refuses any group, and not just one that is too large
 *
 * The cores' PMU follows threads, and counts N for user code and N more for the kernel.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#define MAX_FILES 32
#define MAX_RULES 48
#define OF_CORES (-1)

enum { TOP, FORMAT, EVENTS, NR_FOLDERS };

struct rule {
	u64 config[3];
	u64 weight;
	bool in_group;
};

struct stand_in {
	struct pmu pmu;
	struct list_head list;
	int cpu;
	int counters;
	int used[NR_CPUS];
	bool by_traffic;
	bool no_groups;
	int nr_rules;
	struct rule rules[MAX_RULES];
	int nr_files;
	struct perf_pmu_events_attr files[MAX_FILES];
	struct attribute *attrs[NR_FOLDERS][MAX_FILES + 1];
	struct attribute_group folders[NR_FOLDERS];
	const struct attribute_group *groups[NR_FOLDERS + 1];
	char cpumask[12];
	char text[];
};

static LIST_HEAD(stand_ins);
static unsigned long traffic;
module_param(traffic, ulong, 0644);

static struct stand_in *stand_in_of(const struct perf_event *event)
{
	return container_of(event->pmu, struct stand_in, pmu);
}

static int stand_in_init_event(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	struct stand_in *pmu = stand_in_of(event);
	int size = 1;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (pmu->cpu != OF_CORES && event->cpu != pmu->cpu)
		return -EINVAL;
	if (leader == event)
		return 0;
	if (leader->pmu != event->pmu && !is_software_event(leader))
		return -EINVAL;
	size += !is_software_event(leader);
	for_each_sibling_event(sibling, leader)
		size += !is_software_event(sibling);
	return size > (pmu->no_groups ? 1 : pmu->counters) ? -EINVAL : 0;
}

static u64 weight_of(const struct perf_event *event)
{
	const u64 config[] = { event->attr.config, event->attr.config1, event->attr.config2 };
	const struct stand_in *pmu = stand_in_of(event);

	for (const struct rule *rule = pmu->rules; rule < pmu->rules + pmu->nr_rules; rule++)
		if (!memcmp(rule->config, config, sizeof(config)))
			return !rule->in_group || event->group_leader->nr_siblings ? rule->weight :
										     0;
	return 0;
}

static u64 ticks(const struct perf_event *event)
{
	return stand_in_of(event)->by_traffic ? READ_ONCE(traffic) :
						ktime_get_mono_fast_ns() / NSEC_PER_USEC;
}

static void stand_in_read(struct perf_event *event)
{
	u64 now = ticks(event), weight = weight_of(event);

	if (stand_in_of(event)->cpu == OF_CORES)
		weight *= !event->attr.exclude_user + !event->attr.exclude_kernel;
	local64_add((now - local64_xchg(&event->hw.prev_count, now)) * weight, &event->count);
}

static void stand_in_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, ticks(event));
}

static void stand_in_stop(struct perf_event *event, int flags)
{
	stand_in_read(event);
}

static int stand_in_add(struct perf_event *event, int flags)
{
	struct stand_in *pmu = stand_in_of(event);

	if (pmu->used[smp_processor_id()] == pmu->counters)
		return -EAGAIN;
	pmu->used[smp_processor_id()]++;
	stand_in_start(event, flags);
	return 0;
}

static void stand_in_del(struct perf_event *event, int flags)
{
	stand_in_stop(event, flags);
	stand_in_of(event)->used[smp_processor_id()]--;
}

static int add_file(struct stand_in *pmu, int folder, const char *name, const char *text)
{
	struct perf_pmu_events_attr *file = &pmu->files[pmu->nr_files];
	struct attribute **place = pmu->attrs[folder];

	if (pmu->nr_files == MAX_FILES || !text)
		return -EINVAL;
	pmu->nr_files++;
	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = name;
	file->attr.attr.mode = 0444;
	file->attr.show = perf_event_sysfs_show;
	file->event_str = text;
	while (*place)
		place++;
	*place = &file->attr.attr;
	return 0;
}

static int add_rule(struct stand_in *pmu, const char *text, bool in_group)
{
	struct rule *rule = &pmu->rules[pmu->nr_rules];

	if (pmu->nr_rules == MAX_RULES || !text ||
	    sscanf(text, "%lli %lli %lli %lli", &rule->config[0], &rule->config[1],
		   &rule->config[2], &rule->weight) != 4)
		return -EINVAL;
	rule->in_group = in_group;
	pmu->nr_rules++;
	return 0;
}

static int take_line(struct stand_in *pmu, char *line)
{
	const char *word = strsep(&line, " ");

	if (*word == '=' || *word == '+')
		return add_rule(pmu, line, *word == '+');
	if (strstarts(word, "format/"))
		return add_file(pmu, FORMAT, kbasename(word), line);
	if (strstarts(word, "events/"))
		return add_file(pmu, EVENTS, kbasename(word), line);
	if (!strcmp(word, "by-traffic"))
		pmu->by_traffic = true;
	else if (!strcmp(word, "no-groups"))
		pmu->no_groups = true;
	else if (*word)
		return add_file(pmu, TOP, word, line);
	return 0;
}

static int describe_and_register(struct stand_in *pmu)
{
	static const char *const folders[] = { [FORMAT] = "format", [EVENTS] = "events" };
	char *rest = pmu->text, *first = strsep(&rest, "\n");
	const char *name = strsep(&first, " ");
	int err;

	if (!first || sscanf(first, "%d %d", &pmu->cpu, &pmu->counters) != 2)
		return -EINVAL;
	snprintf(pmu->cpumask, sizeof(pmu->cpumask), "%d", pmu->cpu);
	err = pmu->cpu == OF_CORES ? 0 : add_file(pmu, TOP, "cpumask", pmu->cpumask);
	while (!err && rest)
		err = take_line(pmu, strim(strsep(&rest, "\n")));
	for (int i = 0; i < NR_FOLDERS; i++) {
		pmu->folders[i].name = folders[i];
		pmu->folders[i].attrs = pmu->attrs[i];
		pmu->groups[i] = &pmu->folders[i];
	}
	pmu->pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = pmu->cpu == OF_CORES ? perf_hw_context : perf_invalid_context,
		.capabilities = pmu->cpu == OF_CORES ? 0 : PERF_PMU_CAP_NO_EXCLUDE,
		.attr_groups = pmu->groups,
		.event_init = stand_in_init_event,
		.add = stand_in_add,
		.del = stand_in_del,
		.start = stand_in_start,
		.stop = stand_in_stop,
		.read = stand_in_read,
	};
	return err ?: perf_pmu_register(&pmu->pmu, name, -1);
}

static int add_stand_in(const char *text, const struct kernel_param *param)
{
	size_t size = strlen(text) + 1;
	struct stand_in *pmu = kzalloc(struct_size(pmu, text, size), GFP_KERNEL);
	int err;

	if (!pmu)
		return -ENOMEM;
	memcpy(pmu->text, text, size);
	err = describe_and_register(pmu);
	if (err)
		kfree(pmu);
	else
		list_add(&pmu->list, &stand_ins);
	return err;
}

static const struct kernel_param_ops add_ops = { .set = add_stand_in };
module_param_cb(add, &add_ops, NULL, 0200);

static void __exit uncore_exit(void)
{
	struct stand_in *pmu, *next;

	list_for_each_entry_safe(pmu, next, &stand_ins, list) {
		perf_pmu_unregister(&pmu->pmu);
		kfree(pmu);
	}
}
module_exit(uncore_exit);

MODULE_DESCRIPTION("Stand-ins for uncore PMUs, for pmuuser's tests");
MODULE_LICENSE("GPL");
