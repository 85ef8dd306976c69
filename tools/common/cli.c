// SPDX-License-Identifier: MIT
/* Messages, options and exit statuses for every subcommand. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include <pmuuser.h>

#include "common/cli.h"

static __printf(1, 0) void begin_message(const char *format, va_list args)
{
	fflush(stdout);
	fputs("pmuuser: ", stderr);
	vfprintf(stderr, format, args);
}

int complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	begin_message(format, args);
	va_end(args);
	fputc('\n', stderr);
	return STATUS_FAILED;
}

int complain_of_library(void)
{
	return complain("%s", pmuuser_error());
}

int usage_error(const char *command, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	begin_message(format, args);
	va_end(args);
	fprintf(stderr, "; see 'pmuuser %s%s--help'\n", command ? command : "", command ? " " : "");
	return STATUS_USAGE;
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	int before = optind;
	int option = getopt_long(argc, argv, letters, options, NULL);
	char letter[] = { '-', (char)optopt, '\0' };
	const char *word = letter;

	if (option != '?' && option != ':')
		return option;
	/* Within a run of letters, optind has not moved on yet. */
	if (optind > before && !strncmp(argv[optind - 1], "--", 2))
		word = argv[optind - 1];
	if (option == ':')
		usage_error(argv[0], "option '%s' needs a value", word);
	else if (word != letter && optopt)
		usage_error(argv[0], "option '%.*s' takes no value", (int)strcspn(word, "="), word);
	else
		usage_error(argv[0], "unknown option '%s'", word);
	return '?';
}

int simple_options(int argc, char **argv, const char *usage, bool *json)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	bool seen = false;
	int option;

	while ((option = next_option(argc, argv, json ? ":jh" : ":h", options + !json)) == 'j')
		seen = true;
	if (json)
		*json = seen;
	if (option == -1)
		return STATUS_GO_ON;
	if (option != 'h')
		return STATUS_USAGE;
	fputs(usage, stdout);
	return STATUS_OK;
}

bool parse_number(const char *option, const char *text, unsigned long min, unsigned long max,
		  unsigned long *value)
{
	const char *start = text + strspn(text, " \t");
	char *end;

	errno = 0;
	*value = strtoul(start, &end, 10);
	if (isdigit((unsigned char)*start) && !errno && !end[strspn(end, " \t\r\n")] &&
	    *value >= min && *value <= max)
		return true;
	complain("%s takes a whole number from %lu to %lu, not '%s'", option, min, max, text);
	return false;
}

bool add_to_list(char *list, const char *option, const char *text)
{
	size_t used = strlen(list), room;

	if (!text[strspn(text, " \t\r\n")])
		return !complain("the list after %s is empty", option);
	while (used && strchr(", \t\r\n", list[used - 1]))
		used--;
	room = PMUUSER_MAX_LIST + 1 - used;
	if ((size_t)snprintf(list + used, room, "%s%s", used ? "," : "", text) < room)
		return true;
	return !complain("the list of %s is longer than %d bytes", option, PMUUSER_MAX_LIST);
}

void json_cpus(struct pmuuser__json *json, const char *key, const cpu_set_t *cpus)
{
	pmuuser__json(json, "%s: [", key);
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			pmuuser__json(json, "%u", cpu);
	pmuuser__json(json, "]");
}

int own_failure(const char *what)
{
	complain("cannot %s: %s", what, strerror(errno));
	return STATUS_OWN_FAILURE;
}

int status_of_wait(int wait_status)
{
	if (WIFSIGNALED(wait_status))
		return STATUS_SIGNALLED + WTERMSIG(wait_status);
	return WEXITSTATUS(wait_status);
}

int status_of_exec(int err)
{
	return err == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}
