// SPDX-License-Identifier: MIT
/* pmuuser info: the core types, their counters, and how a set would be read. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "commands.h"
#include "common/borrowed.h"
#include "common/facts.h"
#include "doctor/virtual.h"

static const char usage[] =
	"Usage: pmuuser info [--json]\n\n"
	"Show the types of core, their counters, and whether this user can read\n"
	"them with no syscall.\n\n"
	"  -j, --json  print JSON\n";

static void print_cell(unsigned int value, int width)
{
	if (value)
		printf("  %*u", width, value);
	else
		printf("  %*s", width, "?");
}

static void print_types(const struct facts *facts)
{
	const struct pmuuser__machine *machine = facts->machine;
	int name_width = strlen("Core type"), cpus_width = strlen("CPUs");

	for (unsigned int i = 0; i < machine->nr_types; i++) {
		name_width = MAX(name_width, (int)strlen(machine->types[i].name));
		cpus_width = MAX(cpus_width, (int)strlen(machine->types[i].cpu_list));
	}
	printf("\n%-*s  %-*s  Counters  Bits  Cycle counter bits\n", name_width, "Core type",
	       cpus_width, "CPUs");
	for (unsigned int i = 0; i < machine->nr_types; i++) {
		const struct pmuuser__core_type *type = &machine->types[i];
		char list[CPU_LIST_SIZE];
		cpu_set_t offline;

		printf("%-*s  %-*s", name_width, type->name, cpus_width, type->cpu_list);
		print_cell(facts->counters[i].general, strlen("Counters"));
		print_cell(facts->counters[i].width, strlen("Bits"));
		print_cell(facts->counters[i].cycle_width, strlen("Cycle counter bits"));
		offline_cpus(type, &offline);
		pmuuser__format_cpus(&offline, list, sizeof(list));
		printf("%s%s\n", list[0] ? "  offline: " : "", list);
	}
}

static void print_text(const struct facts *facts)
{
	static const char *const paths[] = {
		[0] = "no hardware events",
		[PMUUSER_PATH_MODULE] = "through the module",
		[PMUUSER_PATH_PERF] = "through stock perf",
	};
	const struct pmuuser__machine *machine = facts->machine;
	char list[CPU_LIST_SIZE], borrowed[SENTENCE_SIZE];

	printf("Library:       %s\n", pmuuser_version());
	if (facts->device_error)
		printf("Module:        %s\n", facts->why_not_module);
	else
		printf("Module:        %s; a thread may hold %u general counters, a user %u sets\n",
		       facts->module.version, usable_counters(facts), facts->module.max_sets);
	if (!facts->device_error)
		printf("Borrowed:      %s\n", describe_borrowed(facts, true, borrowed));
	printf("PMU:           %s\n", machine->family->title);
	printf("Counting:      %s\n", paths[facts->path]);
	printf("Direct reads:  %s%s\n", facts->direct ? "yes" : "no: ", facts->why_not_direct);
	if (facts->exception)
		printf("Exception:     %s\n", facts->exception);
	describe_virtual_machine("Virtual:       ");
	if (!machine->nr_types)
		return;
	print_types(facts);
	pmuuser__format_cpus(&machine->driverless, list, sizeof(list));
	if (list[0])
		printf("CPUs with no PMU driver: %s\n", list);
}

static void json_text(struct json *json, const char *key, const char *text)
{
	pmuuser__json_text(json, key, text && *text ? text : NULL);
}

static void json_number(struct json *json, const char *key, unsigned int value, bool known)
{
	if (known)
		pmuuser__json_count(json, key, value);
	else
		pmuuser__json_text(json, key, NULL);
}

static void json_cpus(struct json *json, const char *key, const cpu_set_t *cpus)
{
	pmuuser__json_open(json, key, JSON_ARRAY);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			pmuuser__json_count(json, NULL, cpu);
	pmuuser__json_close(json);
}

static void json_type(struct json *json, const struct pmuuser__core_type *type,
		      const struct counters *counters)
{
	cpu_set_t offline;

	offline_cpus(type, &offline);
	pmuuser__json_open(json, NULL, JSON_OBJECT);
	json_text(json, "name", type->name);
	pmuuser__json_count(json, "perf_type", type->perf_type);
	json_cpus(json, "cpus", &type->cpus);
	json_cpus(json, "offline_cpus", &offline);
	json_number(json, "counters", counters->general, counters->general);
	json_number(json, "width", counters->width, counters->width);
	json_number(json, "cycle_width", counters->cycle_width, counters->cycle_width);
	pmuuser__json_close(json);
}

static void json_slots(struct json *json, const struct facts *facts, uint32_t slots)
{
	const struct pmuuser__family *family = facts->machine->family;

	pmuuser__json_bool(json, "cycle_counter", slots & BIT(family->cycle_slot));
	pmuuser__json_count(json, "counters", __builtin_popcount(slots & ~family->fixed_slots));
}

static void json_borrowed(struct json *json, const struct facts *facts)
{
	struct holder *holders;
	int count = list_holders(&holders);

	pmuuser__json_open(json, "borrowed", JSON_OBJECT);
	json_slots(json, facts, facts->module.borrowed);
	if (count < 0)
		json_text(json, "processes", NULL);
	else
		pmuuser__json_open(json, "processes", JSON_ARRAY);
	for (int i = 0; i < count; i++) {
		pmuuser__json_open(json, NULL, JSON_OBJECT);
		json_number(json, "pid", holders[i].pid, holders[i].pid);
		json_text(json, "name", process_name(holders[i].pid, SCRATCH, SCRATCH_SIZE));
		json_slots(json, facts, holders[i].slots);
		pmuuser__json_close(json);
	}
	if (count >= 0)
		pmuuser__json_close(json);
	pmuuser__json_close(json);
	free(holders);
}

static void json_module(struct json *json, const struct facts *facts)
{
	bool answers = !facts->device_error;

	pmuuser__json_open(json, "module", JSON_OBJECT);
	pmuuser__json_bool(json, "loaded", facts->loaded);
	json_text(json, "version",
		  answers ? facts->module.version : FILE_TEXT(MODULE_DIR "/version"));
	json_number(json, "usable_counters", usable_counters(facts), answers);
	json_number(json, "max_sets", facts->module.max_sets, answers);
	json_text(json, "error", facts->why_not_module);
	pmuuser__json_close(json);
}

static void print_json(const struct facts *facts)
{
	static const char *const paths[] = {
		[PMUUSER_PATH_MODULE] = "module",
		[PMUUSER_PATH_PERF] = "perf",
	};
	const struct pmuuser__machine *machine = facts->machine;
	struct json json = { .file = stdout };

	pmuuser__json_open(&json, NULL, JSON_OBJECT | JSON_LINES);
	json_text(&json, "version", pmuuser_version());
	json_module(&json, facts);
	if (facts->device_error)
		json_text(&json, "borrowed", NULL);
	else
		json_borrowed(&json, facts);
	json_text(&json, "family", machine->family->name);
	json_text(&json, "path", paths[facts->path]);
	pmuuser__json_bool(&json, "direct_reads", facts->direct);
	json_text(&json, "why_not_direct", facts->why_not_direct);
	json_text(&json, "exception", facts->exception);
	pmuuser__json_bool(&json, "virtual_machine", in_virtual_machine());
	json_cpus(&json, "driverless_cpus", &machine->driverless);
	pmuuser__json_open(&json, "core_types", JSON_ARRAY | JSON_LINES);
	for (unsigned int i = 0; i < machine->nr_types; i++)
		json_type(&json, &machine->types[i], &facts->counters[i]);
	pmuuser__json_close(&json);
	pmuuser__json_close(&json);
}

int cmd_info(int argc, char **argv)
{
	struct facts facts;
	bool json;
	int status = simple_options(argc, argv, usage, &json);

	if (status != STATUS_GO_ON)
		return status;
	if (optind < argc)
		return usage_error(argv[0], "unexpected argument '%s'", argv[optind]);
	if (gather_facts(&facts))
		return complain_of_library();
	if (json)
		print_json(&facts);
	else
		print_text(&facts);
	return STATUS_OK;
}
