/* SPDX-License-Identifier: MIT */
/* The metrics that have names, and the groups that they are in. */
#ifndef PMUUSER_LIB_EVENTS_CATALOG_H
#define PMUUSER_LIB_EVENTS_CATALOG_H

#include <stdbool.h>
#include <stdint.h>

/* A letter for each set of cores to which one of Arm's telemetry specifications applies. */
#define SPEC_N2 "2" /* and the V1 */
#define SPEC_V2 "v"
#define SPEC_N3 "N" /* and the Cortex-A725 */
#define SPEC_V3 "V" /* and the Cortex-X925 */
#define SPEC_NANO "n"
#define SPEC_PRO "p"
#define SPEC_ULTRA "u" /* and the C1-Premium */

/* The cycles in which a C1 core, though asleep in WFI or WFE, answers snoops. They count as stalls. */
#define WFX "imp_wfx_clock_cycles"

/**
 * struct named_metric - one of them. Its strings last as long as the process does.
 * @name: its name
 * @group: the group that it is listed under, or empty
 * @other_groups: any more that it is in, with spaces between them
 * @unit: "%" or empty
 * @description: a short phrase
 * @formulas: with '|' between them, or empty for a share of top-down. One that starts with
 *	SPEC_* letters in square brackets is for those cores alone.
 * @next: where the next is in the catalog
 *
 * A formula is "DIVIDEND, DIVISOR". Over several core types each is added up by
 * itself, which weighs a type by what it did.
 */
struct named_metric {
	const char *name;
	const char *group;
	const char *other_groups;
	const char *unit;
	const char *description;
	const char *formulas;
	uint16_t next;
};

/* Step to the one at its @next, which is 0 for the first. False after the last. */
bool pmuuser__next_metric(struct named_metric *metric);

/* Fill in the metric called @name. False if there is none. */
bool pmuuser__find_metric(const char *name, struct named_metric *metric);

bool pmuuser__in_group(const struct named_metric *metric, const char *group);

/* Our name for one of Arm's or perf's groups, or else @name. */
const char *pmuuser__metric_synonym(const char *name);

#endif /* PMUUSER_LIB_EVENTS_CATALOG_H */
