// SPDX-License-Identifier: MIT
/* The pmuuser command: find the subcommand and run it. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include <pmuuser_release.h>

#include "commands.h"
#include "common/cli.h"

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

static int cmd_help(int argc, char **argv);

static const struct command commands[] = {
	{ "info", cmd_info, "show the types of core, and whether reads are direct" },
	{ "list", cmd_list, "show the events, and which types of core count each" },
	{ "stat", cmd_stat, "count a command or a process, on every type of core" },
	{ "profile", cmd_profile, "sample a command, and show its hot functions" },
	{ "compare", cmd_compare, "show the change between commands, or between saved results" },
	{ "asm", cmd_asm, "count each repetition of a few instructions" },
	{ "run", cmd_run, "give an unchanged program whole counts, by perf or by mrs" },
	{ "rr", cmd_rr, "record and replay with rr, unbound from any one core" },
	{ "load", cmd_load, "load the module" },
	{ "unload", cmd_unload, "unload it" },
	{ "doctor", cmd_doctor, "check everything, and name the cure for what is broken" },
	{ "help", cmd_help, "show this, or the options of one command" },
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
			argv[0] = (char *)commands[i].name;
			return commands[i].run(argc, argv);
		}
	}
	return usage_error(NULL, "unknown %s '%s'", argv[0][0] == '-' ? "option" : "command",
			   argv[0]);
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
	static char lines[16384];
	int status;

	/* Each line in one write, since the program that is counted shares stderr. */
	(void)setvbuf(stderr, lines, _IOLBF, sizeof(lines));
	status = run(argc - 1, argv + 1);
	errno = EIO;
	if ((fflush(stdout) || ferror(stdout)) && status == STATUS_OK)
		return complain("cannot write the output: %s", strerror(errno));
	return status;
}
