// SPDX-License-Identifier: MIT
/*
 * Reading the core PMUs from sysfs.
 *
 * A core PMU that cannot be understood is an error, since counts without it
 * would be short. One of its events that cannot be is only left out.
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
#define MIDR "devices/system/cpu/cpu%d/regs/identification/midr_el1"
#define MAX_NATIVES 1024
#define TEXT_SIZE 4096

struct reader {
	struct pmuuser__machine *machine;
	const char *sys;
	int dir; /* @sys, open */
	unsigned int type; /* whose fields and events are being read */
	struct common_events shown; /* among those events */
	uint32_t midrs[CPU_SETSIZE]; /* of the CPUs that were asked */
	char path[PATH_MAX]; /* under @sys, of the last file tried */
	char text[TEXT_SIZE]; /* what it held */
};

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

#define name_file(reader, ...) (void)snprintf((reader)->path, sizeof((reader)->path), __VA_ARGS__)

static int read_path(struct reader *reader)
{
	return pmuuser__read_text(reader->dir, reader->path, reader->text, sizeof(reader->text));
}

static int read_attribute(struct reader *reader, const char *pmu, const char *file)
{
	name_file(reader, PMUS "/%s/%s", pmu, file);
	return read_path(reader);
}

static int read_cpus(struct reader *reader, const char *which, cpu_set_t *cpus)
{
	int ret;

	name_file(reader, "devices/system/cpu/%s", which);
	ret = read_path(reader);
	if (!ret && !pmuuser__parse_cpus(reader->text, cpus))
		return -EBADMSG;
	return ret;
}

static bool is_name(const char *name)
{
	size_t length = name_length(name);

	return name[0] != '.' && !name[length] && length < NAME_BYTES;
}

/* Call @visit with each name in the directory at reader::path, which then is that file's. */
static int visit_files(struct reader *reader, int (*visit)(struct reader *, const char *))
{
	DIR *dir = pmuuser__open_dir(reader->dir, reader->path);
	char parent[sizeof(PMUS) + 2 * (size_t)NAME_BYTES];
	struct dirent *entry;
	int ret = 0;

	if (!dir)
		return -errno;
	(void)snprintf(parent, sizeof(parent), "%.*s", (int)sizeof(parent) - 1, reader->path);
	while (!ret) {
		errno = 0;
		entry = readdir(dir);
		if (!entry) {
			ret = -errno;
			break;
		}
		if (!is_name(entry->d_name))
			continue;
		name_file(reader, "%s/%s", parent, entry->d_name);
		ret = visit(reader, entry->d_name);
	}
	closedir(dir);
	return ret;
}

/* Only a want of resources is worth failing for: it would be remembered as a want of events. */
static int skip_unless_transient(int ret)
{
	return ret == -EMFILE || ret == -ENFILE || ret == -ENOMEM ? ret : 0;
}

static void add_field(struct pmuuser__core_type *type, const char *name, uint64_t bits)
{
	if (type->nr_fields == MAX_FIELDS || pmuuser__find_field(type, name))
		return;
	type->fields[type->nr_fields].bits = bits;
	(void)snprintf(type->fields[type->nr_fields++].name, NAME_BYTES, "%s", name);
}

static int read_field(struct reader *reader, const char *name)
{
	int ret = read_path(reader);
	const char *list;
	uint64_t bits;

	if (ret)
		return skip_unless_transient(ret);
	list = pmuuser__after(reader->text, "config:");
	if (list && pmuuser__parse_bits(list, &bits))
		add_field(&reader->machine->types[reader->type], name, bits);
	return 0;
}

/* The first native whose name is not before @name. Most names come in order. */
static struct pmuuser__native *place_of(const struct pmuuser__machine *machine, const char *name)
{
	unsigned int low = 0, high = machine->nr_natives;

	for (unsigned int probe = high - 1; low < high; probe = (low + high) / 2) {
		int order = pmuuser__compare_names(machine->natives[probe].name, name);

		if (order <= 0)
			low = probe + !!order;
		if (order >= 0)
			high = probe;
	}
	return &machine->natives[low];
}

/* The first number that a name gets on a core type stands: its list's, as in perf. */
static void add_native(struct reader *reader, const char *name, uint64_t config)
{
	struct pmuuser__machine *machine = reader->machine;
	struct pmuuser__native *native = place_of(machine, name);
	struct pmuuser__native *end = machine->natives + machine->nr_natives;

	if (native == end || pmuuser__compare_names(native->name, name)) {
		if (machine->nr_natives == MAX_NATIVES)
			return;
		memmove(native + 1, native, (end - native) * sizeof(*native));
		memset(native, 0, sizeof(*native));
		memcpy(native->name, name, strlen(name) + 1);
		machine->nr_natives++;
	}
	if (!(native->types & BIT(reader->type)))
		native->config[reader->type] = config;
	native->types |= BIT(reader->type);
}

/* An event's file holds terms such as "event=0x2e,umask=0x41,inv". */
static int read_native(struct reader *reader, const char *name)
{
	const struct pmuuser__core_type *type = &reader->machine->types[reader->type];
	char *terms = reader->text;
	uint64_t config = 0;
	int ret;

	/* NAME.scale and NAME.unit are not events. */
	if (strchr(name, '.'))
		return 0;
	ret = read_path(reader);
	if (ret)
		return skip_unless_transient(ret);
	while (terms) {
		char *number = strsep(&terms, ",");
		const struct pmuuser__field *field =
			pmuuser__find_field(type, strsep(&number, "="));
		uint64_t value = 1;

		if (!field || (number && !pmuuser__parse_u64(number, 10, &value)) ||
		    !pmuuser__set_field(field, value, &config))
			return 0;
	}
	add_common(&reader->shown, config);
	add_native(reader, name, config);
	return 0;
}

static int read_folder(struct reader *reader, const char *folder,
		       int (*visit)(struct reader *, const char *))
{
	int ret;

	name_file(reader, PMUS "/%s/%s", reader->machine->types[reader->type].name, folder);
	ret = visit_files(reader, visit);
	return is_absent(ret) ? 0 : ret;
}

static int read_events(struct reader *reader)
{
	struct pmuuser__core_type *type = &reader->machine->types[reader->type];
	const struct pmuuser__family *family = reader->machine->family;
	int ret = read_folder(reader, "format", read_field);

	if (ret)
		return ret;
	add_field(type, "event", family->event_bits);
	if (family->raw_configs)
		add_field(type, "config", UINT64_MAX);
	else
		add_field(type, "config", pmuuser__find_field(type, "event")->bits & 0xffff);

	if (type->model->unlisted)
		for (const struct native_entry *entry = type->model->events; entry->name; entry++)
			add_native(reader, entry->name, entry->code);
	reader->shown = (struct common_events){ 0 };
	ret = read_folder(reader, "events", read_native);
	if (type->model->numbering == NUMBERS_OF_PMUV3)
		pmuuser__find_lacking(type, &reader->shown);
	return ret;
}

static int read_hex(struct reader *reader, uint64_t *value)
{
	int ret = read_path(reader);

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
	uint64_t value;

	if (type->model->numbering != NUMBERS_OF_PMUV3)
		return 0;
	for (int cpu = 0; !ret && left && !(alike && type->nr_midrs); cpu++) {
		if (!CPU_ISSET(cpu, &type->cpus))
			continue;
		left--;
		name_file(reader, MIDR, cpu);
		ret = read_hex(reader, &value);
		reader->midrs[cpu] = value;
		if (value)
			add_midr(type, value);
	}
	if (ret)
		return ret;
	pmuuser__choose_lists(type);
	name_file(reader, PMUS "/%s/caps/slots", type->name);
	ret = read_hex(reader, &value);
	type->slots = value & 0xff;
	return ret;
}

static void add_listed(struct reader *reader)
{
	const struct pmuuser__machine *machine = reader->machine;
	const struct listed_event *event = pmuuser__listed_events;
	uint32_t lists = 0;

	for (unsigned int i = 0; i < machine->nr_types; i++)
		lists |= machine->types[i].lists;
	for (; lists && event < pmuuser__listed_events + pmuuser__nr_listed_events; event++) {
		if (!(event->lists & lists))
			continue;
		for (reader->type = 0; reader->type < machine->nr_types; reader->type++)
			if (has_listed(&machine->types[reader->type], event))
				add_native(reader, event->name, event->code);
	}
}

/* A list has all that a design may count. A core that was built from it can have less. */
static void drop_lacking(struct pmuuser__machine *machine)
{
	for (unsigned int i = 0; i < machine->nr_natives; i++) {
		struct pmuuser__native *native = &machine->natives[i];

		for (unsigned int type = 0; type < machine->nr_types; type++)
			if (has_common(&machine->types[type].lacking, native->config[type]))
				native->types &= ~BIT(type);
	}
}

/*
 * A core PMU has a "cpus" file, or is the only one and is called "cpu". An
 * uncore PMU has "cpumask", the CPU through which to reach it.
 */
static int read_pmu(struct reader *reader, const char *name)
{
	struct pmuuser__machine *machine = reader->machine;
	struct pmuuser__core_type *type;
	uint64_t perf_type;
	cpu_set_t cpus;
	int ret;

	ret = read_attribute(reader, name, "cpumask");
	if (!is_absent(ret))
		return skip_unless_transient(ret);
	ret = read_attribute(reader, name, "cpus");
	if (!ret && !pmuuser__parse_cpus(reader->text, &cpus))
		return -EBADMSG;
	if (is_absent(ret)) {
		if (strcmp(name, "cpu") != 0)
			return 0;
		ret = read_cpus(reader, "present", &cpus);
	}
	if (!ret)
		ret = read_attribute(reader, name, "type");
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
	(void)snprintf(type->name, sizeof(type->name), "%s", name);
	type->perf_type = perf_type;
	type->model = pmuuser__model_of(name);
	type->cpus = cpus;
	pmuuser__format_cpus(&cpus, type->cpu_list, sizeof(type->cpu_list));
	return 0;
}

static int first_cpu(const struct pmuuser__core_type *type)
{
	int cpu = 0;

	while (cpu < CPU_SETSIZE && !CPU_ISSET(cpu, &type->cpus))
		cpu++;
	return cpu;
}

static int by_first_cpu(const void *left, const void *right)
{
	const struct pmuuser__core_type *a = left, *b = right;
	int order = first_cpu(a) - first_cpu(b);

	return order ? order : strcmp(a->name, b->name);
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

static int read_machine(struct reader *reader)
{
	struct pmuuser__machine *machine = reader->machine;
	int ret;

	name_file(reader, PMUS);
	reader->dir = open(reader->sys, O_PATH | O_DIRECTORY | O_CLOEXEC);
	ret = reader->dir < 0 ? -errno : visit_files(reader, read_pmu);
	if (is_absent(ret) && !strcmp(reader->path, PMUS))
		return pmuuser__fail(
			ENOENT,
			"there is no %s/" PMUS
			"; mount sysfs, call pmuuser_prepare() before chroot, or use a kernel with CONFIG_PERF_EVENTS",
			reader->sys);
	if (ret == -E2BIG)
		return pmuuser__fail(E2BIG, "this machine has more than %d types of core",
				     PMUUSER_MAX_CORE_TYPES);

	qsort(machine->types, machine->nr_types, sizeof(machine->types[0]), by_first_cpu);
	if (!ret && refuse_overlap(reader))
		return -ENODEV;
	for (unsigned int i = 0; !ret && i < machine->nr_types; i++)
		ret = identify_cores(reader, &machine->types[i]);
	add_listed(reader);
	for (reader->type = 0; !ret && reader->type < machine->nr_types; reader->type++)
		ret = read_events(reader);
	drop_lacking(machine);
	pmuuser__split_unlike(machine, reader->midrs);
	if (!ret)
		ret = find_driverless(reader);
	return ret ? cannot_read(reader, ret) : 0;
}

int pmuuser__machine_read(const char *sys, struct pmuuser__machine **result)
{
	struct pmuuser__native *natives = reallocarray(NULL, MAX_NATIVES, sizeof(*natives));
	struct pmuuser__machine *machine = calloc(1, sizeof(*machine));
	struct reader *reader = calloc(1, sizeof(*reader));
	int ret;

	*result = NULL;
	if (!natives || !machine || !reader) {
		free(natives);
		free(machine);
		free(reader);
		return no_memory();
	}
	machine->family = pmuuser__family_of(NULL);
	machine->natives = natives;
	reader->machine = machine;
	reader->sys = sys;
	ret = read_machine(reader);
	if (reader->dir >= 0)
		close(reader->dir);
	free(reader);
	if (ret) {
		pmuuser__machine_free(machine);
		return ret;
	}
	natives = reallocarray(natives, machine->nr_natives + 1, sizeof(*natives));
	if (natives)
		machine->natives = natives;
	*result = machine;
	return 0;
}

void pmuuser__machine_free(struct pmuuser__machine *machine)
{
	if (machine)
		free(machine->natives);
	free(machine);
}

uint64_t pmuuser_cpu_midr(unsigned int cpu)
{
	char path[96], text[32];

	(void)snprintf(path, sizeof(path), "/sys/" MIDR, cpu);
	pmuuser__read_text(AT_FDCWD, path, text, sizeof(text));
	return strtoull(text, NULL, 16);
}
