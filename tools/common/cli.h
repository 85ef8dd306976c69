/* SPDX-License-Identifier: MIT */
/* Messages, options and exit statuses for every subcommand. */
#ifndef PMUUSER_TOOLS_COMMON_CLI_H
#define PMUUSER_TOOLS_COMMON_CLI_H

#include <getopt.h>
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
};

/* Print "pmuuser: " and a line on stderr. These return STATUS_FAILED. */
__printf(1, 2) int complain(const char *format, ...);
/* The same with pmuuser_error(). */
int complain_of_library(void);

/* The same, pointing to the help of @command, or NULL. Returns STATUS_USAGE. */
__printf(2, 3) int usage_error(const char *command, const char *format, ...);

/*
 * getopt_long() with our own messages: '?' means that one has been printed.
 * @letters must start with ':', or with "+:" to stop at the first operand.
 */
int next_option(int argc, char **argv, const char *letters, const struct option *options);

/*
 * Parse the options of a subcommand that has only --help, and --json unless
 * @json is NULL. Returns its exit status, or STATUS_GO_ON.
 */
int simple_options(int argc, char **argv, const char *usage, bool *json);

/* Parse the decimal argument of @option. Complains and returns false if it is bad. */
bool parse_number(const char *option, const char *text, unsigned long min, unsigned long max,
		  unsigned long *value);

/* Add the argument of an option that may be repeated to a list of PMUUSER_MAX_LIST bytes. Likewise. */
bool add_to_list(char *list, const char *option, const char *text);

/* Add @cpus to a document, as an array. */
void json_cpus(struct pmuuser__json *json, const char *key, const cpu_set_t *cpus);

/* Complain that we cannot do @what, because of errno. Returns STATUS_OWN_FAILURE. */
int own_failure(const char *what);

/* The exit status that passes on a waitpid() status, or an errno from exec. */
int status_of_wait(int wait_status);
int status_of_exec(int err);

#endif /* PMUUSER_TOOLS_COMMON_CLI_H */
