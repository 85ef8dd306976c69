// SPDX-License-Identifier: MIT
/* What the probes add to a call's time, found by timing a function that does next to nothing. */
#include <dlfcn.h>

#include "job.h"

#define IDLE_FUNCTION "toascii"
#define CALLS 16

typedef int idle_fn(int c);

uint64_t measure_probes(const struct profile_job *job)
{
	idle_fn *idle = dlsym(RTLD_DEFAULT, IDLE_FUNCTION);
	struct pmuuser_profile_options options = {
		.size = sizeof(options),
		.flags = PMUUSER_PROFILE_REPLACE_RETURN,
		.kind = PMUUSER_PROFILE_CALLS,
		.target = PMUUSER_TARGET_THREAD,
		.stacks = job->options.stacks,
		.stack_bytes = job->options.stack_bytes,
		.function = IDLE_FUNCTION,
	};
	const struct pmuuser_sample *sample;
	struct pmuuser_profile *profile;
	uint64_t least = 0;
	Dl_info library;

	if (!idle || !dladdr(idle, &library))
		return 0;
	options.object = library.dli_fname;
	if (pmuuser_profile_open(&profile, &options))
		return 0;
	for (int i = 0; i < CALLS; i++)
		idle(i);
	while (pmuuser_profile_next(profile, &sample) > 0)
		if (!least || sample->weight < least)
			least = sample->weight;
	pmuuser_profile_close(profile);
	return least;
}
