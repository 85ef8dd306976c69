/* SPDX-License-Identifier: MIT */
/* A subcommand's options, as a table. */
#ifndef PMUUSER_TOOLS_COMMON_OPTIONS_H
#define PMUUSER_TOOLS_COMMON_OPTIONS_H

#include "common/cli.h"

#define MAX_PIDS 256
#define MAX_MS (24 * 60 * 60 * 1000UL)

/* One option, made by a macro below. Its letter may be 0, or its name NULL. */
struct opt {
	const char *name;
	char letter;
	bool clears;
	bool *flag;
	int (*action)(void);
	const char **text;
	const char *once;
	char *list;
	unsigned long *number;
	unsigned long min, max;
	int (*take)(char *value);
};

/* clang-format off */
#define OPT_FLAG(letter, name, to)	  { name, letter, .flag = (to) }
#define OPT_CLEAR(letter, name, to)	  { name, letter, .flag = (to), .clears = true }
#define OPT_ACTION(letter, name, call)	  { name, letter, .action = (call) }
#define OPT_MAYBE(letter, name, to, value) { name, letter, .flag = (to), .text = (value) }
/* These take a value. The last text wins, unless a second is refused with a @hint. */
#define OPT_TEXT(letter, name, to)	  { name, letter, .text = (to) }
#define OPT_ONCE(letter, name, to, hint)  { name, letter, .text = (to), .once = (hint) }
#define OPT_LIST(letter, name, to)	  { name, letter, .list = (to) }
#define OPT_VALUE(letter, name, call)	  { name, letter, .take = (call) }
#define OPT_NUMBER(letter, name, to, least, most) \
	{ name, letter, .number = (to), .min = (least), .max = (most) }
/* clang-format on */

/* What the operands are. The options end where a command starts. */
enum operands { NO_OPERANDS, SOME_OPERANDS, A_COMMAND };

/*
 * Take the @options, which end with zeros, and return the operands, which end with
 * NULL. The program ends here after --help, or after a bad option.
 */
char **parse_options(int argc, char **argv, const char *help, const struct opt *options,
		     enum operands operands);

/* Parse the decimal argument of @option. */
int parse_number(const char *option, const char *text, unsigned long min, unsigned long max,
		 unsigned long *value);

/* Add the argument of an option that may be repeated to a list of PMUUSER_MAX_LIST bytes. */
int add_to_list(char *list, const char *option, const char *text);

/* Likewise for numbers of processes or threads, to a list of MAX_PIDS that has each once. */
int add_pids(pid_t *pids, unsigned int *count, const char *option, char *text);

#endif /* PMUUSER_TOOLS_COMMON_OPTIONS_H */
