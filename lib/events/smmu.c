// SPDX-License-Identifier: MIT
/*
 * An SMMU may be in parts, each with a PMU. A device's access passes through one TBU, which is a
 * TLB. On a miss that asks the TCU, which walks the tables, and which calls the request a
 * transaction too. Linux does not say which part a PMU is in, but lists only the events that it has.
 */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "events/pmus.h"
#include "events/smmu.h"

/* An IIDR ends in its maker's number. All of Arm's own SMMUs are in parts. */
#define MADE_BY_ARM "0x*43b"

struct census {
	unsigned int tbus;
	unsigned int tcus; /* or whole SMMUs that cannot be told from one */
	unsigned int wholes;
	char walker[NAME_BYTES]; /* one of the last two kinds */
};

/* No access passes through a TCU. Many PMUs have no identifier, Arm's MMU-600 under ACPI for one. */
static bool is_whole(int pmu)
{
	char identifier[NAME_BYTES];

	pmuuser__read_text(pmu, "identifier", identifier, sizeof(identifier));
	return !faccessat(pmu, "events/pcie_ats_trans_passed", F_OK, 0) &&
	       fnmatch(MADE_BY_ARM, identifier, 0) != 0;
}

static int count_part(void *arg, const char *name, int pmu)
{
	struct census *census = arg;

	if (pmuuser__pmu_is_tbu(pmu)) {
		census->tbus++;
		return 1;
	}
	if (is_whole(pmu))
		census->wholes++;
	else
		census->tcus++;
	(void)snprintf(census->walker, sizeof(census->walker), "%s", name);
	return 1;
}

int pmuuser__smmu_choose(const char *devices, struct pmu_choice *choice)
{
	struct census census = { 0 };
	int ret = pmuuser__pmus_each(devices, choice->pmus, count_part, &census);

	if (ret < 0)
		return ret;
	/* Each TCU serves at least one TBU, so with fewer of those some accesses are out of sight. */
	if (census.tbus < census.tcus || (census.wholes && census.tbus))
		return pmuuser__fail(
			EOPNOTSUPP,
			"a total over the SMMUs' PMUs might miss accesses or count them twice; name one, as in smmu:%s",
			census.walker);
	if (census.tcus)
		stpcpy(choice->terms, TBU_TERM);
	return 0;
}
