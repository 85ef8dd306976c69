// SPDX-License-Identifier: GPL-2.0-only
/* spelled_prog open|harness EVENT: count EVENT that way, and print the library's name for it. */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include <pmuuser.h>

static const char *name_in_set(const char *event)
{
	struct pmuuser *set;

	return pmuuser_open(&set, event, 0) ? NULL : pmuuser_name(set, 0);
}

static const char *name_in_harness(const char *event)
{
	struct pmuuser_harness_options options = { .size = sizeof(options), .samples = 1 };
	struct pmuuser_harness *harness;

	if (pmuuser_harness_open(&harness, event, &options) ||
	    pmuuser_harness_run(harness, "nothing", pmuuser_nothing, NULL))
		return NULL;
	return pmuuser_harness_result(harness, 0)->event;
}

int main(int argc, char **argv)
{
	const char *name;

	if (argc != 3)
		errx(2, "give 'open' or 'harness', and an event");
	name = strcmp(argv[1], "open") ? name_in_harness(argv[2]) : name_in_set(argv[2]);
	if (!name)
		errx(125, "%s", pmuuser_error());
	printf("\"%s\"\n", name);
	return 0;
}
