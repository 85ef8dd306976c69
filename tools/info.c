// SPDX-License-Identifier: MIT
/* pmuuser info: the core types, their counters, and how a set would be read. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "info.h"
#include "quote.h"
#include "machine-text.h"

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
	static const char *const families[] = {
		[FAMILY_NONE] = "none; 'pmuuser doctor' says why",
		[FAMILY_PMUV3] = "Arm PMUv3",
		[FAMILY_APPLE] = "Apple",
		[FAMILY_OTHER] = "not arm64",
	};
	static const char *const paths[] = {
		[0] = "no hardware events",
		[PMUUSER_PATH_MODULE] = "through the module",
		[PMUUSER_PATH_PERF] = "through stock perf",
	};
	const struct pmuuser__machine *machine = facts->machine;
	char list[CPU_LIST_SIZE];

	printf("Library:       %s\n", pmuuser_version());
	if (facts->device_error)
		printf("Module:        %s\n", facts->why_not_module);
	else
		printf("Module:        %s; a thread may hold %u general counters, a user %u sets\n",
		       facts->module.version, usable_counters(&facts->module),
		       facts->module.max_sets);
	printf("PMU:           %s\n", families[machine->family]);
	printf("Counting:      %s\n", paths[facts->path]);
	printf("Direct reads:  %s%s\n", facts->direct ? "yes" : "no: ", facts->why_not_direct);
	if (facts->exception)
		printf("Exception:     %s\n", facts->exception);
	if (!machine->nr_types)
		return;
	print_types(facts);
	pmuuser__format_cpus(&machine->driverless, list, sizeof(list));
	if (list[0])
		printf("CPUs with no PMU driver: %s\n", list);
}

static void json_text(const char *before, const char *text)
{
	fputs(before, stdout);
	pmuuser__json_string(stdout, text && *text ? text : NULL);
}

static void json_number(const char *before, unsigned int value, bool known)
{
	fputs(before, stdout);
	if (known)
		printf("%u", value);
	else
		fputs("null", stdout);
}

static void json_cpus(const char *before, const cpu_set_t *cpus)
{
	const char *comma = "";

	printf("%s[", before);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, cpus)) {
			printf("%s%d", comma, cpu);
			comma = ", ";
		}
	}
	putchar(']');
}

static void json_type(const struct pmuuser__core_type *type, const struct counters *counters)
{
	cpu_set_t offline;

	offline_cpus(type, &offline);
	json_text("\n    {\"name\": ", type->name);
	json_number(", \"perf_type\": ", type->perf_type, true);
	json_cpus(", \"cpus\": ", &type->cpus);
	json_cpus(", \"offline_cpus\": ", &offline);
	json_number(", \"counters\": ", counters->general, counters->general);
	json_number(", \"width\": ", counters->width, counters->width);
	json_number(", \"cycle_width\": ", counters->cycle_width, counters->cycle_width);
	putchar('}');
}

static void print_json(const struct facts *facts)
{
	static const char *const paths[] = {
		[PMUUSER_PATH_MODULE] = "module",
		[PMUUSER_PATH_PERF] = "perf",
	};
	const struct pmuuser__machine *machine = facts->machine;
	bool answers = !facts->device_error;

	json_text("{\n  \"version\": ", pmuuser_version());
	printf(",\n  \"module\": {\"loaded\": %s", facts->loaded ? "true" : "false");
	json_text(", \"version\": ",
		  answers ? facts->module.version : FILE_TEXT(MODULE_DIR "/version"));
	json_number(", \"usable_counters\": ", usable_counters(&facts->module), answers);
	json_number(", \"max_sets\": ", facts->module.max_sets, answers);
	json_text(", \"error\": ", facts->why_not_module);
	json_text("},\n  \"family\": ", family_name(machine->family));
	json_text(",\n  \"path\": ", paths[facts->path]);
	printf(",\n  \"direct_reads\": %s", facts->direct ? "true" : "false");
	json_text(",\n  \"why_not_direct\": ", facts->why_not_direct);
	json_text(",\n  \"exception\": ", facts->exception);
	json_cpus(",\n  \"driverless_cpus\": ", &machine->driverless);
	fputs(",\n  \"core_types\": [", stdout);
	for (unsigned int i = 0; i < machine->nr_types; i++) {
		fputs(i ? "," : "", stdout);
		json_type(&machine->types[i], &facts->counters[i]);
	}
	puts(machine->nr_types ? "\n  ]\n}" : "]\n}");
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
