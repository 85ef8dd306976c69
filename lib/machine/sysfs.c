// SPDX-License-Identifier: MIT
/*
 * Reading the core PMUs from sysfs.
 *
 * A core PMU that cannot be understood is an error, since counts without it
 * would be short. One of its events that cannot be is only left out.
 *
 * Every process pays for this at its first open, and each file costs as much as
 * a perf_event_open(). So a file is not read if its name tells what it holds.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/util.h"
#include "machine/cores.h"
#include "machine/machine.h"

#define PMUS "bus/event_source/devices"
#define CPUS "devices/system/cpu"
#define MIDR "cpu%d/regs/identification/midr_el1"
#define PATH_SIZE (sizeof(PMUS) + 3 * (size_t)NAME_BYTES)
#define TEXT_SIZE 4096

/* A directory that is open, and the length of its part of reader::path. */
struct place {
	int fd;
	size_t length;
};

struct reader {
	struct pmuuser__machine *machine;
	const char *sys;
	struct place here; /* which names are under */
	struct pmuuser__core_type *type; /* whose fields and events are being read */
	size_t room; /* in machine::described */
	char path[PATH_SIZE]; /* under @sys, of the last file tried */
	char text[TEXT_SIZE]; /* what it held */
	uint32_t midrs[CPU_SETSIZE]; /* of the CPUs that were asked */
};

typedef int visitor_t(struct reader *reader, const char *name);

static int cannot_read(const struct reader *reader, int ret)
{
	if (ret == -EBADMSG)
		return pmuuser__fail(EBADMSG, "cannot make sense of %s/%s", reader->sys,
				     reader->path);
	return pmuuser__fail(-ret, "cannot read %s/%s: %s", reader->sys, reader->path,
			     strerror(-ret));
}

static bool is_absent(int ret)
{
	return ret == -ENOENT || ret == -ENOTDIR;
}

/* Returns the length of the path. */
static size_t name_file(struct reader *reader, const char *name)
{
	char *end = reader->path + reader->here.length;

	return stpcpy(stpcpy(end, reader->here.length ? "/" : ""), name) - reader->path;
}

static int read_text(struct reader *reader, const char *name)
{
	name_file(reader, name);
	return pmuuser__read_text(reader->here.fd, name, reader->text, sizeof(reader->text));
}

/*
 * Call @work from within the directory @name, since each part of a path is slow to follow in
 * sysfs. If there is no such directory, return @absent.
 */
static int within(struct reader *reader, const char *name, visitor_t *work, int absent)
{
	struct place outer = reader->here;
	struct place inner = { pmuuser__open_file(outer.fd, name, O_DIRECTORY),
			       name_file(reader, name) };
	int ret;

	if (inner.fd < 0)
		return is_absent(inner.fd) ? absent : inner.fd;
	reader->here = inner;
	ret = work(reader, name);
	reader->here = outer;
	pmuuser__close_file(inner.fd);
	return ret;
}

static int read_cpus(struct reader *reader, const char *name, cpu_set_t *cpus)
{
	int ret = read_text(reader, name);

	return ret || pmuuser__parse_cpus(reader->text, cpus) ? ret : -EBADMSG;
}

static bool is_name(const char *name)
{
	size_t length = name_length(name);

	return name[0] != '.' && !name[length] && length < NAME_BYTES;
}

/* Only a want of resources is worth failing for: it would be remembered as a want of events. */
static int skip_unless_transient(int ret)
{
	return ret == -EMFILE || ret == -ENFILE || ret == -ENOMEM ? ret : 0;
}

static bool is_pmuv3(const struct reader *reader)
{
	return reader->type->model->numbering == NUMBERS_OF_PMUV3;
}

static void add_field(struct pmuuser__core_type *type, const char *name, uint64_t bits)
{
	if (type->nr_fields == MAX_FIELDS || pmuuser__find_field(type, name))
		return;
	type->fields[type->nr_fields].bits = bits;
	(void)snprintf(type->fields[type->nr_fields++].name, NAME_BYTES, "%s", name);
}

static int read_field(void *arg, const char *name)
{
	struct reader *reader = arg;
	const char *list;
	uint64_t bits;
	int ret;

	if (!is_name(name))
		return 0;
	ret = read_text(reader, name);
	if (ret)
		return skip_unless_transient(ret);
	list = pmuuser__after(reader->text, "config:");
	if (list && pmuuser__parse_bits(list, &bits))
		add_field(reader->type, name, bits);
	return 0;
}

static int add_described(struct reader *reader, const char *name, uint64_t config)
{
	struct pmuuser__machine *machine = reader->machine;
	struct described_event *all =
		with_room(machine->described, &reader->room, machine->nr_described, sizeof(*all));

	if (!all)
		return -ENOMEM;
	machine->described = all;
	all += machine->nr_described++;
	stpcpy(all->name, name);
	all->perf_type = reader->type->perf_type;
	all->config = config;
	return 0;
}

/* An event's file holds terms such as "event=0x2e,umask=0x41,inv". */
static int read_event(void *arg, const char *name)
{
	struct reader *reader = arg;
	const struct native_entry *common = is_pmuv3(reader) ? pmuuser__find_pmuv3(name) : NULL;
	char *terms = reader->text;
	uint64_t config = 0;
	int ret;

	/* The architecture fixes the numbers of these. */
	if (common) {
		add_common(&reader->type->shown, common->code);
		return 0;
	}
	/* NAME.scale and NAME.unit are not events. */
	if (!is_name(name) || strchr(name, '.'))
		return 0;
	ret = read_text(reader, name);
	if (ret)
		return skip_unless_transient(ret);
	while (terms) {
		char *number = strsep(&terms, ",");
		const struct pmuuser__field *field =
			pmuuser__find_field(reader->type, strsep(&number, "="));
		uint64_t value = 1;

		if (!field || (number && !pmuuser__parse_u64(number, 10, &value)) ||
		    !pmuuser__set_field(field, value, &config))
			return 0;
	}
	if (is_pmuv3(reader))
		add_common(&reader->type->shown, config);
	return add_described(reader, name, config);
}

static int read_folder(struct reader *reader, const char *name)
{
	return pmuuser__visit_dir(reader->here.fd, strcmp(name, "format") ? read_event : read_field,
				  reader);
}

static int read_events(struct reader *reader)
{
	const struct pmuuser__family *family = reader->machine->family;
	struct pmuuser__core_type *type = reader->type;
	/* PMUv3's other fields are all in config1. */
	int ret = is_pmuv3(reader) ? 0 : within(reader, "format", read_folder, 0);

	if (ret)
		return ret;
	add_field(type, "event", family->event_bits);
	if (family->raw_configs)
		add_field(type, "config", UINT64_MAX);
	else
		add_field(type, "config", pmuuser__find_field(type, "event")->bits & 0xffff);
	return within(reader, "events", read_folder, 0);
}

static int read_hex(struct reader *reader, const char *name, uint64_t *value)
{
	int ret = read_text(reader, name);

	if (ret || !pmuuser__parse_u64(reader->text, 16, value))
		*value = 0;
	return skip_unless_transient(ret);
}

static void add_midr(struct pmuuser__core_type *type, uint32_t midr)
{
	for (unsigned int i = 0; i < type->nr_midrs; i++)
		if (type->midrs[i] == midr)
			return;
	if (type->nr_midrs < MAX_MIDRS)
		type->midrs[type->nr_midrs++] = midr;
	else
		type->has_unlisted = true;
}

static int identify_cores(struct reader *reader, struct pmuuser__core_type *type)
{
	/* ACPI makes a PMU for each MIDR, so one CPU can speak for a server's hundreds. */
	bool alike = pmuuser__after(type->name, "armv8_pmuv3_");
	int left = CPU_COUNT(&type->cpus), ret = 0;
	char name[sizeof(MIDR) + 8];
	uint64_t value;

	if (type->model->numbering != NUMBERS_OF_PMUV3)
		return 0;
	for (int cpu = 0; !ret && left && !(alike && type->nr_midrs); cpu++) {
		if (!CPU_ISSET(cpu, &type->cpus))
			continue;
		left--;
		(void)snprintf(name, sizeof(name), MIDR, cpu);
		ret = read_hex(reader, name, &value);
		reader->midrs[cpu] = value;
		if (value)
			add_midr(type, value);
	}
	return ret;
}

/* The only core PMU, if it is called "cpu", may have no list of its own. */
static bool has_all_cpus(const struct pmuuser__core_type *type)
{
	return !strcmp(type->name, "cpu") && !type->cpu_list[0];
}

/* A core PMU has a "cpus" file. An uncore PMU has "cpumask", the CPU through which to reach it. */
static int read_pmu(struct reader *reader, const char *name)
{
	bool is_arm_core = pmuuser__after(name, "armv8_") || pmuuser__after(name, "armv9_");
	struct pmuuser__machine *machine = reader->machine;
	struct pmuuser__core_type *type;
	uint64_t perf_type, slots = 0;
	cpu_set_t cpus = { 0 };
	int ret;

	ret = is_arm_core ? -ENOENT : read_text(reader, "cpumask");
	if (!is_absent(ret))
		return skip_unless_transient(ret);
	ret = read_cpus(reader, "cpus", &cpus);
	if (is_absent(ret) && strcmp(name, "cpu") != 0)
		return 0;
	if (!ret || is_absent(ret))
		ret = read_text(reader, "type");
	if (ret)
		return ret;
	if (!pmuuser__parse_u64(reader->text, 10, &perf_type) || perf_type > INT32_MAX)
		return -EBADMSG;
	if (machine->nr_types == PMUUSER_MAX_CORE_TYPES)
		return -E2BIG;
	if (machine->nr_types && machine->family != pmuuser__family_of(name))
		return -EBADMSG;

	machine->family = pmuuser__family_of(name);
	type = &machine->types[machine->nr_types++];
	reader->type = type;
	stpcpy(type->name, name);
	type->perf_type = perf_type;
	type->model = pmuuser__model_of(name);
	type->cpus = cpus;
	pmuuser__format_cpus(&cpus, type->cpu_list, sizeof(type->cpu_list));
	ret = is_pmuv3(reader) ? read_hex(reader, "caps/slots", &slots) : 0;
	type->slots = slots & 0xff;
	return ret ?: read_events(reader);
}

static int visit_pmu(void *reader, const char *name)
{
	static const char *const no_hardware[] = { "breakpoint",     "kprobe",	 "pmuuser",
						   "pmuuser_screen", "software", "tracepoint",
						   "uprobe" };

	for (size_t i = 0; i < ARRAY_SIZE(no_hardware); i++)
		if (!strcmp(name, no_hardware[i]))
			return 0;
	return is_name(name) ? within(reader, name, read_pmu, 0) : 0;
}

static int read_pmus(struct reader *reader, const char *name)
{
	(void)name;
	return pmuuser__visit_dir(reader->here.fd, visit_pmu, reader);
}

static int first_cpu(const struct pmuuser__core_type *type)
{
	int cpu = 0;

	while (cpu < CPU_SETSIZE && !CPU_ISSET(cpu, &type->cpus))
		cpu++;
	return cpu;
}

static bool comes_before(const struct pmuuser__core_type *a, const struct pmuuser__core_type *b)
{
	return (first_cpu(a) - first_cpu(b) ?: strcmp(a->name, b->name)) < 0;
}

/* qsort() would ask the kernel how much memory there is. */
static void sort_types(struct pmuuser__machine *machine)
{
	struct pmuuser__core_type *types = machine->types;

	for (unsigned int i = 1; i < machine->nr_types; i++) {
		for (unsigned int j = i; j && comes_before(&types[j], &types[j - 1]); j--) {
			struct pmuuser__core_type later = types[j - 1];

			types[j - 1] = types[j];
			types[j] = later;
		}
	}
}

static int find_driverless(struct reader *reader)
{
	struct pmuuser__machine *machine = reader->machine;
	int ret = read_cpus(reader, "online", &machine->driverless);

	for (unsigned int i = 0; i < machine->nr_types; i++) {
		cpu_set_t driven;

		CPU_AND(&driven, &machine->driverless, &machine->types[i].cpus);
		CPU_XOR(&machine->driverless, &machine->driverless, &driven);
	}
	return is_absent(ret) ? 0 : ret;
}

/* Such drivers use the same counters unknown to each other, so no count could be trusted. */
static int refuse_overlap(const struct reader *reader)
{
	const struct pmuuser__machine *machine = reader->machine;
	char list[CPU_LIST_SIZE];
	cpu_set_t both;

	for (unsigned int i = 1; i < machine->nr_types; i++) {
		for (unsigned int j = 0; j < i; j++) {
			CPU_AND(&both, &machine->types[j].cpus, &machine->types[i].cpus);
			if (!CPU_COUNT(&both))
				continue;
			pmuuser__format_cpus(&both, list, sizeof(list));
			return pmuuser__fail(
				ENODEV,
				"in %s, %s and %s both claim CPUs %s, so counts would be wrong; boot with a device tree that gives each PMU its own CPUs",
				reader->sys, machine->types[j].name, machine->types[i].name, list);
		}
	}
	return 0;
}

static int read_cores(struct reader *reader, const char *name)
{
	struct pmuuser__machine *machine = reader->machine;
	int ret = 0;

	(void)name;
	for (unsigned int i = 0; !ret && i < machine->nr_types; i++) {
		struct pmuuser__core_type *type = &machine->types[i];

		if (has_all_cpus(type)) {
			ret = read_cpus(reader, "present", &type->cpus);
			pmuuser__format_cpus(&type->cpus, type->cpu_list, sizeof(type->cpu_list));
		}
		ret = ret ?: identify_cores(reader, type);
	}
	return ret ?: find_driverless(reader);
}

static int read_machine(struct reader *reader)
{
	struct pmuuser__machine *machine = reader->machine;
	int ret = reader->here.fd;

	name_file(reader, PMUS);
	if (ret >= 0)
		ret = within(reader, PMUS, read_pmus, -ENOENT);
	if (is_absent(ret) && !strcmp(reader->path, PMUS))
		return pmuuser__fail(
			ENOENT,
			"there is no %s/" PMUS
			"; mount sysfs, call pmuuser_prepare() before chroot, or use a kernel with CONFIG_PERF_EVENTS",
			reader->sys);
	if (ret == -E2BIG)
		return pmuuser__fail(E2BIG, "this machine has more than %d types of core",
				     PMUUSER_MAX_CORE_TYPES);
	/* A sandbox may hide the CPUs. Then they are not identified, which Arm's PMUs can bear. */
	if (!ret)
		ret = within(reader, CPUS, read_cores, has_all_cpus(machine->types) ? -ENOENT : 0);
	if (ret)
		return cannot_read(reader, ret);
	for (unsigned int i = 0; i < machine->nr_types; i++) {
		pmuuser__choose_lists(&machine->types[i]);
		if (machine->types[i].model->numbering == NUMBERS_OF_PMUV3)
			pmuuser__find_lacking(&machine->types[i]);
	}
	sort_types(machine);
	ret = refuse_overlap(reader);
	if (!ret)
		pmuuser__split_unlike(machine, reader->midrs);
	return ret;
}

int pmuuser__machine_read(const char *sys, struct pmuuser__machine **result)
{
	struct pmuuser__machine *machine = calloc(1, sizeof(*machine));
	struct reader *reader = calloc(1, sizeof(*reader));
	int ret;

	*result = NULL;
	if (!machine || !reader) {
		free(machine);
		free(reader);
		return no_memory();
	}
	machine->family = pmuuser__family_of(NULL);
	reader->machine = machine;
	reader->sys = sys;
	reader->here.fd = pmuuser__open_file(AT_FDCWD, sys, O_PATH | O_DIRECTORY);
	ret = read_machine(reader);
	if (reader->here.fd >= 0)
		pmuuser__close_file(reader->here.fd);
	free(reader);
	if (ret)
		pmuuser__machine_free(machine);
	else
		*result = machine;
	return ret;
}

void pmuuser__machine_free(struct pmuuser__machine *machine)
{
	if (machine) {
		pmuuser__natives_free(machine->natives);
		free(machine->described);
	}
	free(machine);
}

uint64_t pmuuser_cpu_midr(unsigned int cpu)
{
	char path[96], text[32];

	(void)snprintf(path, sizeof(path), "/sys/" CPUS "/" MIDR, cpu);
	pmuuser__read_text(AT_FDCWD, path, text, sizeof(text));
	return strtoull(text, NULL, 16);
}
