/* SPDX-License-Identifier: MIT */
/*
 * Messages and exit statuses for every subcommand.
 *
 * A function of tools/ that can fail returns 0, or says why and returns an exit
 * status, as in "return complain(...)". One that leaves the saying to its caller
 * returns a negative errno, as the library does. A bool only answers a question.
 */
#ifndef PMUUSER_TOOLS_COMMON_CLI_H
#define PMUUSER_TOOLS_COMMON_CLI_H

#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <pmuuser.h>

#include "private.h"

#define BLANKS " \t\r\n"

enum status {
	STATUS_OK = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	/* A subcommand that passes on a program's status keeps to these, as env(1) does. */
	STATUS_OWN_FAILURE = 125,
	STATUS_CANNOT_EXECUTE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALLED = 128, /* plus the signal */
	STATUS_CLOSED_PIPE = STATUS_SIGNALLED + SIGPIPE,
};

/* musl's basename() is POSIX's, which may write to its argument. */
static inline const char *file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Name the subcommand that runs, and the status of its failures. */
void begin_command(const char *name, enum status failure);

/* Print "pmuuser: " and a line on stderr. These return the subcommand's status for failure. */
__printf(1, 2) int complain(const char *format, ...);
/* The same with pmuuser_error(), unless @ret, from the library, is no failure. */
int check_library(int ret);
/* The same, pointing to the help. The status is at least STATUS_USAGE. */
__printf(1, 2) int usage_error(const char *format, ...);

/* Returns @memory, or ends the program if that is NULL. */
void *must(void *memory);
/* vasprintf(), likewise. */
__attribute__((format(printf, 1, 0))) char *must_format(const char *format, va_list args);

/* Cut the white space from both ends of @text. */
char *trim(char *text);
/* Letter case does not matter, and '_' is the same as '-'. */
bool is_same_name(const char *a, const char *b);

/* At most @most characters. One that XML forbids, or a byte that is not UTF-8, becomes '?'. */
void put_xml(FILE *file, const char *text, size_t most);

#endif /* PMUUSER_TOOLS_COMMON_CLI_H */
