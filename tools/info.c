// SPDX-License-Identifier: MIT
/* pmuuser info: the core types, their counters, and how a set would be read. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "common/facts.h"
#include "common/options.h"
#include "doctor/virtual.h"

static const char usage[] =
	"Usage: pmuuser info [--json]\n\n"
	"Show the types of core, their counters, and whether this user can read\n"
	"them with no syscall.\n\n"
	"  -j, --json  print JSON\n";

static void count_cell(struct pmuuser__table *table, unsigned int value, bool known)
{
	if (known)
		pmuuser__cells(table, "%u", value);
	else
		pmuuser__cells(table, "?");
}

static void fill_types(struct pmuuser__table *table, const void *arg)
{
	const struct facts *facts = arg;

	pmuuser__cells(table, "Core type|CPUs|Counters|Bits|Cycle counter bits\n");
	for (unsigned int i = 0; i < facts->machine->nr_types; i++) {
		const struct core_type *type = &facts->machine->types[i];
		const struct pmuuser_pmu_info *pmu = &facts->pmus[i];
		char list[CPU_LIST_SIZE];

		pmuuser__cells(table, "%s|%s", type->name, type->cpu_list);
		count_cell(table, pmu->counters, pmu->counters_known);
		count_cell(table, pmu->width, pmu->width);
		count_cell(table, pmu->cycle_width, pmu->cycle_width);
		pmuuser__format_cpus(&type->offline, list, sizeof(list));
		pmuuser__cells(table, "%s%s\n", list[0] ? "offline: " : "", list);
	}
}

static void print_text(const struct facts *facts)
{
	static const char *const paths[] = {
		[0] = "no hardware events",
		[PMUUSER_PATH_MODULE] = "through the module",
		[PMUUSER_PATH_PERF] = "through stock perf",
	};
	const struct machine *machine = facts->machine;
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
	putchar('\n');
	pmuuser__table(&(struct pmuuser__table){ .file = stdout, .left = BIT(0) | BIT(1) | BIT(5) },
		       fill_types, facts);
	pmuuser__format_cpus(&machine->driverless, list, sizeof(list));
	if (list[0])
		printf("CPUs with no PMU driver: %s\n", list);
}

static void json_text(struct pmuuser__json *json, const char *key, const char *text)
{
	if (*text)
		pmuuser__json(json, "%s: %s", key, text);
	else
		pmuuser__json(json, "%s: null", key);
}

static void json_number(struct pmuuser__json *json, const char *key, unsigned int value, bool known)
{
	pmuuser__json(json, "%s: %.0f", key, known ? (double)value : NAN);
}

static void json_type(struct pmuuser__json *json, const struct core_type *type,
		      const struct pmuuser_pmu_info *pmu)
{
	pmuuser__json(json, "{name: %s, perf_type: %u", type->name, pmu->perf_type);
	json_cpus(json, "cpus", &type->cpus);
	json_cpus(json, "offline_cpus", &type->offline);
	json_number(json, "counters", pmu->counters, pmu->counters_known);
	json_number(json, "width", pmu->width, pmu->width);
	json_number(json, "cycle_width", pmu->cycle_width, pmu->cycle_width);
	pmuuser__json(json, "}");
}

static void json_slots(struct pmuuser__json *json, const struct facts *facts, uint32_t slots)
{
	const struct pmuuser__family *family = facts->machine->family;

	pmuuser__json(json, "cycle_counter: %d, counters: %u", !!(slots & BIT(family->cycle_slot)),
		      __builtin_popcount(slots & ~family->fixed_slots));
}

static void json_borrowed(struct pmuuser__json *json, const struct facts *facts)
{
	struct pmuuser_ioc_holder *holders;
	int count = list_holders(&holders);

	pmuuser__json(json, "borrowed: {");
	json_slots(json, facts, facts->module.borrowed);
	pmuuser__json(json, count < 0 ? "processes: null" : "processes: [");
	for (int i = 0; i < count; i++) {
		pmuuser__json(json, "{");
		json_number(json, "pid", holders[i].pid, holders[i].pid);
		json_text(json, "name", process_name((pid_t)holders[i].pid, SCRATCH, SCRATCH_SIZE));
		json_slots(json, facts, holders[i].slots);
		pmuuser__json(json, "}");
	}
	pmuuser__json(json, count < 0 ? "}" : "]}");
	free(holders);
}

static void json_module(struct pmuuser__json *json, const struct facts *facts)
{
	bool answers = !facts->device_error;

	pmuuser__json(json, "module: {loaded: %d", facts->loaded);
	json_text(json, "version",
		  answers ? facts->module.version : FILE_TEXT(MODULE_DIR "/version"));
	json_number(json, "usable_counters", usable_counters(facts), answers);
	json_number(json, "max_sets", facts->module.max_sets, answers);
	json_text(json, "error", facts->why_not_module);
	pmuuser__json(json, "}");
}

static void print_json(const struct facts *facts)
{
	static const char *const paths[] = {
		[PMUUSER_PATH_MODULE] = "module",
		[PMUUSER_PATH_PERF] = "perf",
	};
	const struct machine *machine = facts->machine;
	struct pmuuser__json json = { .file = stdout };

	pmuuser__json(&json, "{\nversion: %s", pmuuser_version());
	json_module(&json, facts);
	if (facts->device_error)
		pmuuser__json(&json, "borrowed: null");
	else
		json_borrowed(&json, facts);
	pmuuser__json(&json, "family: %s, path: %s, direct_reads: %d", machine->family->name,
		      paths[facts->path], facts->direct);
	json_text(&json, "why_not_direct", facts->why_not_direct);
	pmuuser__json(&json, "exception: %s, virtual_machine: %d", facts->exception,
		      in_virtual_machine());
	json_cpus(&json, "driverless_cpus", &machine->driverless);
	pmuuser__json(&json, "core_types: [\n");
	for (unsigned int i = 0; i < machine->nr_types; i++)
		json_type(&json, &machine->types[i], &facts->pmus[i]);
	pmuuser__json(&json, "]}");
}

int cmd_info(int argc, char **argv)
{
	bool json = false;
	const struct opt options[] = { OPT_FLAG('j', "json", &json), {} };
	struct facts facts;
	int status;

	parse_options(argc, argv, usage, options, NO_OPERANDS);
	status = gather_facts(&facts);
	if (status)
		return check_library(status);
	if (json)
		print_json(&facts);
	else
		print_text(&facts);
	return STATUS_OK;
}
