// SPDX-License-Identifier: MIT
/* Messages, options and exit statuses for every subcommand. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pmuuser.h>

#include "common/cli.h"

static const char *command = "";
static enum status failure_status = STATUS_FAILED;

void begin_command(const char *name, enum status failure)
{
	command = name;
	failure_status = failure;
}

static __printf(1, 0) void begin_message(const char *format, va_list args)
{
	int err = errno;

	fflush(stdout);
	fputs("pmuuser: ", stderr);
	errno = err;
	vfprintf(stderr, format, args);
}

int complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	begin_message(format, args);
	va_end(args);
	fputc('\n', stderr);
	return failure_status;
}

int check_library(int ret)
{
	return ret < 0 ? complain("%s", pmuuser_error()) : 0;
}

void *must(void *memory)
{
	if (!memory)
		exit(complain("out of memory"));
	return memory;
}

int bad_option(void)
{
	return failure_status > STATUS_USAGE ? failure_status : STATUS_USAGE;
}

int usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	begin_message(format, args);
	va_end(args);
	fprintf(stderr, "; see 'pmuuser %s%s--help'\n", command, *command ? " " : "");
	return bad_option();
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
		usage_error("option '%s' needs a value", word);
	else if (word != letter && optopt)
		usage_error("option '%.*s' takes no value", (int)strcspn(word, "="), word);
	else
		usage_error("unknown option '%s'", word);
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

int parse_number(const char *option, const char *text, unsigned long min, unsigned long max,
		 unsigned long *value)
{
	const char *start = text + strspn(text, " \t");
	char *end;

	errno = 0;
	*value = strtoul(start, &end, 10);
	if (isdigit((unsigned char)*start) && !errno && !end[strspn(end, " \t\r\n")] &&
	    *value >= min && *value <= max)
		return 0;
	complain("%s takes a whole number from %lu to %lu, not '%s'", option, min, max, text);
	return bad_option();
}

int add_to_list(char *list, const char *option, const char *text)
{
	size_t used = strlen(list), room;

	if (!text[strspn(text, " \t\r\n")])
		return usage_error("the list after %s is empty", option);
	while (used && strchr(", \t\r\n", list[used - 1]))
		used--;
	room = PMUUSER_MAX_LIST + 1 - used;
	if ((size_t)snprintf(list + used, room, "%s%s", used ? "," : "", text) < room)
		return 0;
	return usage_error("the list of %s is longer than %d bytes", option, PMUUSER_MAX_LIST);
}
