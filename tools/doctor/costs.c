// SPDX-License-Identifier: MIT
/* pmuuser doctor --report: what the library costs on this machine. */
#include <inttypes.h>
#include <sys/param.h>

#include "doctor/report.h"

#define ROUNDS 20
#define TRIES 5

static bool read_once(struct pmuuser *set)
{
	return pmuuser_read(set, 0) != UINT64_MAX;
}

static bool read_split(struct pmuuser *set)
{
	uint64_t split[1][PMUUSER_MAX_CORE_TYPES];

	return !pmuuser_read_split(set, split);
}

static bool open_and_close(struct pmuuser *unused)
{
	struct pmuuser *set;
	int ret = pmuuser_open(&set, "instructions", 0);

	(void)unused;
	pmuuser_close(set);
	return !ret;
}

/* The least cycles of one @operation, its call included, or UINT64_MAX if it fails. */
static uint64_t cost_of(bool (*operation)(struct pmuuser *set), struct pmuuser *meter)
{
	uint64_t least = UINT64_MAX;

	for (int try = 0; try < TRIES; try++) {
		uint64_t before = pmuuser_read_fenced(meter, 0), spent;

		for (int round = 0; round < ROUNDS; round++)
			if (!operation(meter))
				return UINT64_MAX;
		spent = pmuuser_read_fenced(meter, 0) - before;
		least = MIN(least, spent / ROUNDS);
	}
	return least;
}

void measure_costs(const struct trial *trial)
{
	static const struct {
		const char *name;
		bool (*run)(struct pmuuser *set);
	} operations[] = {
		{ "a read", read_once },
		{ "a read of the split", read_split },
		{ "an open and close", open_and_close },
	};
	const char *scope = "";
	struct pmuuser *meter;

	if (pmuuser_open(&meter, "cycles:uk", 0)) {
		scope = ", in user mode alone";
		if (pmuuser_open(&meter, "cycles", 0)) {
			finding(trial, SKIP, "%s", pmuuser_error());
			return;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		uint64_t cycles = cost_of(operations[i].run, meter);

		if (cycles == UINT64_MAX)
			finding(trial, SKIP, "%s: %s", operations[i].name, pmuuser_error());
		else
			finding(trial, PASS, "%s takes %" PRIu64 " cycles%s", operations[i].name,
				cycles, scope);
	}
}
