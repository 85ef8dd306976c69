// SPDX-License-Identifier: MIT
/* Count a region of code, with the cost of counting taken off. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <pmuuser.h>

static void work(void)
{
	volatile unsigned int sum = 0;

	for (unsigned int i = 0; i < 100000; i++)
		sum += i;
}

int main(int argc, char **argv)
{
	struct pmuuser_region *region;
	struct pmuuser *set;
	int disturbed;

	if (pmuuser_open(&set, argc > 1 ? argv[1] : "cycles,instructions", 0) < 0 ||
	    pmuuser_region_open(&region, set) < 0)
		errx(1, "%s", pmuuser_error());

	pmuuser_begin(region);
	work();
	disturbed = pmuuser_end(region);
	if (disturbed < 0)
		errx(1, "%s", pmuuser_error());

	for (unsigned int i = 0; i < pmuuser_size(set); i++)
		printf("%12" PRIu64 "  %s\n", region->counts[i], pmuuser_name(set, i));
	printf("ended on CPU %u, of core type %u, %s\n", region->cpu, region->core_type,
	       disturbed ? "after a context switch" : "undisturbed");

	pmuuser_region_close(region);
	pmuuser_close(set);
	return 0;
}
