// SPDX-License-Identifier: MIT
/* The pmuuser command: find the subcommand and run it. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include <pmuuser_release.h>

#include "commands.h"
#include "common/cli.h"
#include "common/outfile.h"

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	enum status failure;
	const char *summary;
};

static int cmd_help(int argc, char **argv);

static const struct command commands[] = {
	{ "info", cmd_info, STATUS_FAILED, "show the types of core, and whether reads are direct" },
	{ "list", cmd_list, STATUS_FAILED, "show the events, and which types of core count each" },
	{ "stat", cmd_stat, STATUS_OWN_FAILURE,
	  "count a command or a process, on every type of core" },
	{ "profile", cmd_profile, STATUS_OWN_FAILURE,
	  "sample a command, and show its hot functions" },
	{ "zones", cmd_zones, STATUS_OWN_FAILURE,
	  "count the zones that a program has in its code" },
	{ "compare", cmd_compare, STATUS_USAGE,
	  "show the change between commands, or between saved results" },
	{ "asm", cmd_asm, STATUS_FAILED, "count each repetition of a few instructions" },
	{ "run", cmd_run, STATUS_OWN_FAILURE,
	  "give an unchanged program whole counts, by perf or by mrs" },
	{ "rr", cmd_rr, STATUS_OWN_FAILURE,
	  "record and replay with rr, unbound from any one core" },
	{ "load", cmd_load, STATUS_FAILED, "load the module" },
	{ "unload", cmd_unload, STATUS_FAILED, "unload it" },
	{ "doctor", cmd_doctor, STATUS_FAILED,
	  "check everything, and name the cure for what is broken" },
	{ "help", cmd_help, STATUS_FAILED, "show this, or the options of one command" },
};

static void usage(FILE *file)
{
	fputs("Usage: pmuuser COMMAND [ARG]...\n"
	      "       pmuuser --version\n\n"
	      "Performance counters that belong to a thread, on every type of core.\n\n",
	      file);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(file, "  %-9s%s\n", commands[i].name, commands[i].summary);
}

static int dispatch(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcasecmp(argv[0], commands[i].name)) {
			begin_command(commands[i].name, commands[i].failure);
			return commands[i].run(argc, argv);
		}
	}
	begin_command("", STATUS_FAILED);
	return usage_error("unknown %s '%s'", argv[0][0] == '-' ? "option" : "command", argv[0]);
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h");
}

static int cmd_help(int argc, char **argv)
{
	if (argc > 1 && !asks_for_help(argv[1]))
		return dispatch(2, (char *[]){ argv[1], "--help", NULL });
	usage(stdout);
	return STATUS_OK;
}

static int run(int argc, char **argv)
{
	if (argc < 1) {
		usage(stderr);
		return STATUS_USAGE;
	}
	if (asks_for_help(argv[0]))
		return cmd_help(argc, argv);
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V") ||
	    !strcasecmp(argv[0], "version")) {
		puts("pmuuser " PMUUSER_RELEASE);
		return STATUS_OK;
	}
	return dispatch(argc, argv);
}

int main(int argc, char **argv)
{
	prepare_outputs();
	return end_command(run(argc - 1, argv + 1));
}
