/* SPDX-License-Identifier: MIT */
/*
 * Messages, options and exit statuses for every subcommand.
 *
 * A function of tools/ that can fail returns 0, or says why and returns an exit
 * status, as in "return complain(...)". One that leaves the saying to its caller
 * returns a negative errno, as the library does. A bool only answers a question.
 */
#ifndef PMUUSER_TOOLS_COMMON_CLI_H
#define PMUUSER_TOOLS_COMMON_CLI_H

#include <getopt.h>
#include <signal.h>
#include <stdbool.h>

#include "private.h"

enum status {
	STATUS_GO_ON = -1, /* not an exit status; see simple_options() */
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

/*
 * getopt_long() with our own messages: '?' means that one has been printed.
 * @letters must start with ':', or with "+:" to stop at the first operand.
 */
int next_option(int argc, char **argv, const char *letters, const struct option *options);
/* The status that goes with that, or with any other bad option. */
int bad_option(void);

/*
 * Parse the options of a subcommand that has only --help, and --json unless
 * @json is NULL. Returns its exit status, or STATUS_GO_ON.
 */
int simple_options(int argc, char **argv, const char *usage, bool *json);

/* Parse the decimal argument of @option. */
int parse_number(const char *option, const char *text, unsigned long min, unsigned long max,
		 unsigned long *value);

/* Add the argument of an option that may be repeated to a list of PMUUSER_MAX_LIST bytes. */
int add_to_list(char *list, const char *option, const char *text);

#endif /* PMUUSER_TOOLS_COMMON_CLI_H */
