// SPDX-License-Identifier: MIT
/* A subcommand's options, as a table. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/options.h"
#include "common/outfile.h"

#define MAX_OPTIONS 64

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
	return usage_error("%s takes a whole number from %lu to %lu, not '%s'", option, min, max,
			   text);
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

int add_pids(pid_t *pids, unsigned int *count, const char *option, char *text)
{
	static const char separators[] = ", \t\r\n";
	unsigned long pid;
	char *rest;

	if (!text[strspn(text, separators)])
		return parse_number(option, text, 1, INT_MAX, &pid);
	for (char *word = strtok_r(text, separators, &rest); word;
	     word = strtok_r(NULL, separators, &rest)) {
		int ret = parse_number(option, word, 1, INT_MAX, &pid);
		unsigned int i = 0;

		if (ret)
			return ret;
		while (i < *count && pids[i] != (pid_t)pid)
			i++;
		if (i == MAX_PIDS)
			return complain("%s takes at most %d numbers", option, MAX_PIDS);
		pids[i] = (pid_t)pid;
		*count += i == *count;
	}
	return 0;
}

static int take(const struct opt *opt, char *value)
{
	char spelling[32] = "";

	if (opt->letter)
		pmuuser__append(spelling, sizeof(spelling), "-%c", opt->letter);
	else
		pmuuser__append(spelling, sizeof(spelling), "--%s", opt->name);
	if (opt->text && opt->once && *opt->text)
		return usage_error("give %s once, %s", spelling, opt->once);
	if (opt->list)
		return add_to_list(opt->list, spelling, value);
	if (opt->number)
		return parse_number(spelling, value, opt->min, opt->max, opt->number);
	if (opt->flag)
		*opt->flag = !opt->clears;
	if (opt->text)
		*opt->text = value;
	return opt->action ? opt->action() : opt->take ? opt->take(value) : 0;
}

/* @word is the long option that getopt_long() has refused with @code, or NULL for a letter. */
static int refuse(int code, const char *word)
{
	char letter[] = { '-', (char)optopt, '\0' };

	if (code == ':')
		return usage_error("option '%s' needs a value", word ?: letter);
	if (word && optopt)
		return usage_error("option '%.*s' takes no value", (int)strcspn(word, "="), word);
	return usage_error("unknown option '%s'", word ?: letter);
}

static int code_of(const struct opt *options, const struct opt *opt)
{
	return opt->letter ?: UCHAR_MAX + 1 + (int)(opt - options);
}

char **parse_options(int argc, char **argv, const char *help, const struct opt *options,
		     enum operands operands)
{
	struct option names[MAX_OPTIONS] = { { "help", no_argument, NULL, 'h' } }, *name = names;
	char letters[2 * MAX_OPTIONS] = "+:h";
	const struct opt *opt;
	int code, ret = 0;

	for (opt = options; opt->letter || opt->name; opt++) {
		int has_arg = !opt->flag && !opt->action ? required_argument :
			      opt->text			 ? optional_argument :
							   no_argument;

		if (opt->name)
			*++name =
				(struct option){ opt->name, has_arg, NULL, code_of(options, opt) };
		if (opt->letter)
			pmuuser__append(letters, sizeof(letters), has_arg ? "%c:" : "%c",
					opt->letter);
	}
	for (int before = optind; !ret; before = optind) {
		code = getopt_long(argc, argv, letters + (operands != A_COMMAND), names, NULL);
		if (code == -1)
			break;
		if (code == 'h') {
			fputs(help, stdout);
			exit(end_command(STATUS_OK));
		}
		/* Within a run of letters, optind has not moved on yet. */
		if (code == '?' || code == ':')
			exit(refuse(code, optind > before && !strncmp(argv[optind - 1], "--", 2) ?
						  argv[optind - 1] :
						  NULL));
		for (opt = options; code_of(options, opt) != code;)
			opt++;
		ret = take(opt, optarg);
	}
	if (!ret && operands == NO_OPERANDS && optind < argc)
		ret = usage_error("unexpected argument '%s'", argv[optind]);
	if (ret)
		exit(ret);
	return argv + optind;
}
