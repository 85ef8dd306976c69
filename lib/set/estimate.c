// SPDX-License-Identifier: MIT
/* Estimating the count of an event that had a counter for only a part of its time. */
#include <pmuuser.h>

static uint64_t stretch(uint64_t count, uint64_t whole, uint64_t part)
{
	return part && part < whole ? (uint64_t)((double)count * (double)whole / (double)part) :
				      count;
}

uint64_t pmuuser_estimate_add(struct pmuuser_estimate *sum, uint64_t count, uint64_t enabled,
			      uint64_t running)
{
	count = stretch(count, enabled, running);
	sum->count += count;
	sum->enabled += enabled;
	sum->running += running;
	sum->unseen += running ? 0 : enabled;
	return count;
}

double pmuuser_estimate_finish(const struct pmuuser_estimate *sum, uint64_t *count,
			       uint64_t split[PMUUSER_MAX_CORE_TYPES])
{
	uint64_t seen = sum->enabled - sum->unseen;

	*count = stretch(sum->count, sum->enabled, seen);
	for (unsigned int type = 0; split && sum->unseen && type < PMUUSER_MAX_CORE_TYPES; type++)
		split[type] = stretch(split[type], sum->enabled, seen);
	return sum->running < sum->enabled ? (double)sum->running / (double)sum->enabled : 1;
}
