// SPDX-License-Identifier: GPL-2.0-only
/*
 * profile_dump_prog [EVENT [FLAGS]]: run work(), and print the SPE records or
 * the branches that a profile of it has.
 */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

#include <pmuuser/profile.h>

#include "jit.h"

KEPT void work(void)
{
	stride(5000000 / STRIDE);
}

static void print(const struct pmuuser_sample *sample)
{
	static const char *const operations[] = { "OTHER", "LD", "ST", "B" };
	const struct pmuuser_spe *spe = sample->spe;

	if (spe)
		printf("%s va=%#" PRIx64 " pa=%#" PRIx64
		       " total=%u issue=%u xlat=%u source=%d%s%s\n",
		       operations[spe->operation], sample->data_address, spe->physical_address,
		       spe->latency, spe->issue_latency, spe->translation_latency, spe->source,
		       spe->events & 1 << 3 ? " refill" : "",
		       spe->branch_target == sample->ip + 8 ? " target" : "");
	for (uint32_t i = 0; i < sample->nr_branches; i++) {
		const struct pmuuser_branch *branch = &sample->branches[i];

		printf("%s/%s/%c/%u%c", branch->from->function, branch->to->function,
		       branch->flags & PMUUSER_BRANCH_MISPREDICTED ? 'M' : 'P', branch->cycles,
		       i + 1 < sample->nr_branches ? ' ' : '\n');
	}
}

int main(int argc, char **argv)
{
	struct pmuuser_profile_options options = { .size = sizeof(options), .period = 100000 };
	struct pmuuser_profile *profile = NULL;
	const struct pmuuser_sample *sample;

	options.event = argv[1];
	options.flags = argc > 2 ? strtoul(argv[2], NULL, 0) : 0;
	if (argc > 1 && pmuuser_profile_open(&profile, &options) < 0)
		errx(1, "%s", pmuuser_profile_error());
	work();
	while (profile && pmuuser_profile_next(profile, &sample) > 0)
		if (sample->tid == gettid() &&
		    !strcmp(sample->stack->frames[0]->function ?: "", "work"))
			print(sample);
	return 0;
}
