// SPDX-License-Identifier: GPL-2.0-only
/* Print the instructions in regions and functions of 0 and 100, as built for this file. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <pmuuser.h>

#define HUNDRED() asm volatile(".rept 100\n nop\n .endr")

static void empty(void *arg)
{
	(void)arg;
}

static void hundred(void *arg)
{
	(void)arg;
	HUNDRED();
}

static void print_regions(void)
{
	struct pmuuser_region *region;
	struct pmuuser *set;

	if (pmuuser_open(&set, "instructions", 0) < 0 || pmuuser_region_open(&region, set) < 0)
		errx(1, "%s", pmuuser_error());
	do
		pmuuser_begin(region);
	while (pmuuser_end(region) > 0);
	printf("%" PRIu64 " ", region->counts[0]);
	do {
		pmuuser_begin(region);
		HUNDRED();
	} while (pmuuser_end(region) > 0);
	printf("%" PRIu64 " ", region->counts[0]);
	pmuuser_region_close(region);
	pmuuser_close(set);
}

int main(void)
{
	struct pmuuser_harness_options options = {
		.size = sizeof(options),
		.samples = 5,
		.core_types = 1,
	};
	struct pmuuser_harness *harness;

	print_regions();
	if (pmuuser_harness_open(&harness, "instructions", &options) < 0 ||
	    pmuuser_harness_run(harness, "empty", empty, NULL) < 0 ||
	    pmuuser_harness_run(harness, "hundred", hundred, NULL) < 0)
		errx(1, "%s", pmuuser_error());
	printf("%" PRIu64 " %" PRIu64 "\n", pmuuser_harness_result(harness, 0)->median,
	       pmuuser_harness_result(harness, 1)->median);
	pmuuser_harness_close(harness);
	return 0;
}
