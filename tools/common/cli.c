// SPDX-License-Identifier: MIT
/* Messages and exit statuses for every subcommand. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"

static const char *command = "";
static enum status failure_status = STATUS_FAILED;

void begin_command(const char *name, enum status failure)
{
	command = name;
	failure_status = failure;
}

/* A message may quote a file or a process, whose control characters must not reach a terminal. */
static __printf(1, 0) void begin_message(const char *format, va_list args)
{
	char text[8192];

	(void)vsnprintf(text, sizeof(text), format, args);
	fflush(stdout);
	fputs("pmuuser: ", stderr);
	pmuuser__print_text(stderr, text);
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

char *must_format(const char *format, va_list args)
{
	char *text;

	return must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

int usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	begin_message(format, args);
	va_end(args);
	fprintf(stderr, "; see 'pmuuser %s%s--help'\n", command, *command ? " " : "");
	return failure_status > STATUS_USAGE ? failure_status : STATUS_USAGE;
}

char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(BLANKS, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, BLANKS);
}

bool is_same_name(const char *a, const char *b)
{
	const char *rest = pmuuser__after(a, b);

	return rest && !*rest;
}
