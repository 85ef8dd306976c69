/* SPDX-License-Identifier: MIT */
/* What a benchmark's command line asks for. */
#ifndef PMUUSER_LIB_MEASURE_REQUEST_H
#define PMUUSER_LIB_MEASURE_REQUEST_H

#include <regex.h>

#include "measure/harness.h"

/* It chooses the cases that hold @text, or that @pattern matches. */
struct filter {
	struct filter *next;
	bool is_pattern;
	regex_t pattern;
	char text[];
};

/**
 * struct request - starts as zeros, but for @program, @options and @format
 * @program: its name, for messages
 * @options: the program's own, and then as the command line changes them
 * @events: the lists after -e, joined
 * @metrics: and those after -M
 * @core_types: those that were named
 * @has_budget: one was given, if only of zero for none
 * @filters: a case has to pass one, if there are any
 * @format: PMUUSER_FORMAT_*
 * @path: where the results go, or NULL for stdout
 * @file: that, opened
 * @help: do nothing but print the usage
 * @list: name the cases, and measure none
 * @cases: how many have passed the filters
 * @failed: the errno of the first failure, or 0
 * @failure: its message
 */
struct request {
	char program[NAME_BYTES];
	struct pmuuser_harness_options options;
	char events[PMUUSER_MAX_LIST + 1];
	char metrics[PMUUSER_MAX_LIST + 1];
	uint32_t core_types;
	bool has_budget;
	struct filter *filters;
	unsigned int format;
	char *path;
	FILE *file;
	bool help;
	bool list;
	size_t cases;
	int failed;
	char failure[512];
};

/* Returns 0 or a negative errno. */
int pmuuser__parse_request(struct request *request, int argc, char *const *argv);
void pmuuser__print_usage(const struct request *request);

#endif /* PMUUSER_LIB_MEASURE_REQUEST_H */
