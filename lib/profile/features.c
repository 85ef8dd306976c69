// SPDX-License-Identifier: MIT
/* The features of a perf.data: what it says of its events, and of the machine that they ran on. */
#include <fcntl.h>
#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "profile/perfdata.h"

#define CPUS "/sys/devices/system/cpu"
#define NODES "/sys/devices/system/node"
/* perf works a string's room out from its text, when it looks for what follows. */
#define STRING_ALIGN 64
#define LIST_SIZE 4096

static void add_string(FILE *data, const char *text)
{
	static const char zeros[STRING_ALIGN];
	size_t length = strlen(text), padding = STRING_ALIGN - length % STRING_ALIGN;

	add_half(data, length + padding);
	(void)fputs(text, data);
	(void)fwrite(zeros, 1, padding, data);
}

struct perf_event_attr attr_in_file(const struct plan *plan, const struct source *source,
				    bool piped)
{
	struct perf_event_attr attr = source->attr;

	/* perf pairs the events of two files by type, and the module's changes with each load. */
	if (plan->with_module && attr.type == (uint32_t)plan->module_type) {
		attr.type = attr.config1 ?: PERF_TYPE_RAW;
		attr.config1 = 0;
	}
	/* From this form, perf script prints no addresses for an event with a PMU's own type. */
	if (piped && attr.type >= PERF_TYPE_MAX && !plan->spe)
		attr.type = PERF_TYPE_RAW;
	/* Branch records are for AutoFDO, which refuses a file that has registers. */
	if (attr.sample_type & PERF_SAMPLE_BRANCH_STACK && !attr.sample_stack_user) {
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
		attr.sample_regs_user = 0;
	}
	return attr;
}

uint64_t kernel_address_of(const char *symbol)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[512], ending[NAME_BYTES];
	uint64_t address = 0;

	if (!symbols)
		return 0;
	(void)snprintf(ending, sizeof(ending), " %s\n", symbol);
	while (fgets(line, sizeof(line), symbols)) {
		if (strstr(line, ending)) {
			address = strtoull(line, NULL, 16);
			break;
		}
	}
	(void)fclose(symbols);
	return address;
}

static void add_sized(FILE *data, const char *text)
{
	add_word(data, text ? strlen(text) : 0);
	(void)fputs(text ?: "", data);
}

/* As trace-cmd lays it out, with none of ftrace's own events, symbols or printk formats. */
static void add_tracing_data(FILE *data, const struct plan *plan)
{
	static const char *const headers[] = { "header_page", "header_event" };

	(void)fprintf(data, "\027\010Dtracing0.5%c%c%c", 0, 0, (int)sizeof(long));
	add_half(data, getpagesize());
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		char *text = tracefs_read(plan->tracefs, headers[i]);

		(void)fprintf(data, "%s%c", headers[i], 0);
		add_sized(data, text);
		free(text);
	}
	add_half(data, 0);
	add_half(data, plan->nr_points);
	for (unsigned int i = 0; i < plan->nr_points; i++) {
		(void)fprintf(data, "%s%c", plan->points[i].system, 0);
		add_half(data, 1);
		add_sized(data, plan->points[i].format);
	}
	add_half(data, 0);
	add_half(data, 0);
}

static void add_events(FILE *data, const struct plan *plan)
{
	add_half(data, plan->nr_sources);
	add_half(data, plan->sources[0].attr.size);
	for (unsigned int i = 0; i < plan->nr_sources; i++) {
		const struct source *source = &plan->sources[i];
		struct perf_event_attr attr = attr_in_file(plan, source, false);

		(void)fwrite(&attr, attr.size, 1, data);
		add_half(data, 1);
		add_string(data, source->name);
		add_word(data, id_in_file(plan, source));
	}
}

/* The start of the file @name of the CPU or node @number, or "". */
static char *read_about(char text[LIST_SIZE], const char *kind, int number, const char *name)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s%d/%s", kind, number, name);
	pmuuser__read_file(AT_FDCWD, path, text, LIST_SIZE);
	return trimmed(text);
}

/* One more than the highest number in the list at @path, or 0. */
static int count_in(const char *path)
{
	char text[LIST_SIZE];
	const char *last = text;

	if (pmuuser__read_file(AT_FDCWD, path, text, sizeof(text)) <= 0)
		return 0;
	for (const char *c = text; *c; c++)
		if (*c == ',' || *c == '-')
			last = c + 1;
	return (int)strtol(last, NULL, 10) + 1;
}

static int nr_cpus(void)
{
	return count_in(CPUS "/present") ?: (int)sysconf(_SC_NPROCESSORS_CONF);
}

static void add_all_cpus(FILE *data)
{
	char text[32];

	(void)snprintf(text, sizeof(text), "0-%d", nr_cpus() - 1);
	add_string(data, text);
}

/* Each distinct list is taken from its first CPU. Returns how many, and writes to any @data. */
static uint32_t add_lists(FILE *data, const char *name)
{
	char text[LIST_SIZE];
	uint32_t count = 0;

	for (int cpu = 0, end = nr_cpus(); cpu < end; cpu++) {
		const char *list = read_about(text, CPUS "/cpu", cpu, name);

		if (!*list || strtol(list, NULL, 10) != cpu)
			continue;
		count++;
		if (data)
			add_string(data, list);
	}
	return count;
}

/* Packages and cores; the core and package of each CPU; and then the same for one die. */
static void add_cpu_topology(FILE *data)
{
	static const char *const lists[] = { "topology/core_siblings_list",
					     "topology/thread_siblings_list" };
	static const char *const ids[] = { "topology/core_id", "topology/physical_package_id" };
	int end = nr_cpus();
	char text[LIST_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		add_half(data, add_lists(NULL, lists[i]));
		add_lists(data, lists[i]);
	}
	for (int cpu = 0; cpu < end; cpu++) {
		for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
			const char *id = read_about(text, CPUS "/cpu", cpu, ids[i]);

			add_half(data, *id ? strtol(id, NULL, 10) : -1);
		}
	}
	add_half(data, 1);
	add_all_cpus(data);
	for (int cpu = 0; cpu < end; cpu++)
		add_half(data, 0);
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

/* A kernel without NUMA has one node. */
static void add_numa_topology(FILE *data)
{
	int count = count_in(NODES "/online");
	char text[LIST_SIZE];

	add_half(data, count ?: 1);
	for (int node = 0; node < (count ?: 1); node++) {
		const char *memory = read_about(text, NODES "/node", node, "meminfo");

		add_half(data, node);
		add_word(data, number_after(memory, "MemTotal:"));
		add_word(data, number_after(memory, "MemFree:"));
		if (count)
			add_string(data, read_about(text, NODES "/node", node, "cpulist"));
		else
			add_all_cpus(data);
	}
}

static void add_core_types(FILE *data, const struct pmuuser__machine *machine)
{
	char list[LIST_SIZE];

	add_half(data, machine->nr_types);
	for (unsigned int type = 0; type < machine->nr_types; type++) {
		pmuuser__format_cpus(&machine->types[type].cpus, list, sizeof(list));
		add_string(data, machine->types[type].name);
		add_string(data, list);
	}
}

/* A file names one core, by which SPE's data sources are named. So all must agree with it. */
static bool add_cpuid(FILE *data, const struct plan *plan)
{
	uint32_t midr = plan->sources[0].midr;
	char text[32];

	for (const struct source *source = plan->sources; source->role != ROLE_TRACK; source++)
		if (!source->midr || spe_sources_of(source->midr) != spe_sources_of(midr))
			return false;
	(void)snprintf(text, sizeof(text), "0x%016x", midr);
	add_string(data, text);
	return true;
}

bool feature_write(FILE *data, enum feature feature, const struct plan *plan)
{
	struct utsname system;

	uname(&system);
	switch (feature) {
	case FEATURE_TRACING_DATA:
		if (plan->nr_points)
			add_tracing_data(data, plan);
		return plan->nr_points;
	case FEATURE_HOSTNAME:
		add_string(data, system.nodename);
		return true;
	case FEATURE_OSRELEASE:
		add_string(data, system.release);
		return true;
	case FEATURE_ARCH:
		add_string(data, system.machine);
		return true;
	case FEATURE_NRCPUS:
		add_half(data, nr_cpus());
		add_half(data, sysconf(_SC_NPROCESSORS_ONLN));
		return true;
	case FEATURE_CPUID:
		return plan->spe && add_cpuid(data, plan);
	case FEATURE_EVENT_DESC:
		add_events(data, plan);
		return true;
	case FEATURE_CPU_TOPOLOGY:
		add_cpu_topology(data);
		return true;
	case FEATURE_NUMA_TOPOLOGY:
		add_numa_topology(data);
		return true;
	case FEATURE_BRANCH_STACK:
		return plan->options.flags & PMUUSER_PROFILE_BRANCHES;
	case FEATURE_HYBRID_TOPOLOGY:
		if (plan->machine->nr_types)
			add_core_types(data, plan->machine);
		return plan->machine->nr_types;
	default:
		return false;
	}
}
