// SPDX-License-Identifier: MIT
/*
 * pmuuser stat: what Arm's top-down method would measure next. The method is a tree of shares.
 * Follow the largest down as far as they were measured, and name the groups that come after it.
 */
#include <string.h>

#include "stat/advice.h"

#define NAME_SIZE 64
#define LIST_SIZE 256
#define IN_ALL PMUUSER_MAX_CORE_TYPES /* in place of a core type */

enum step {
	NO_STEP,
	SLOTS,
	FRONTEND,
	BACKEND,
	FRONTEND_MEMORY,
	FRONTEND_CACHE,
	BACKEND_MEMORY,
	BACKEND_CACHE,
};

#define BRANCHES "Branch_Effectiveness"
#define ITLB "ITLB_Effectiveness"
#define DTLB "DTLB_Effectiveness"
#define L1I "L1I_Cache_Effectiveness"
#define L1D "L1D_Cache_Effectiveness"
#define L2 "L2_Cache_Effectiveness"
#define LL "LL_Cache_Effectiveness"

/**
 * struct share - a node of the tree
 * @name: its metric
 * @step: those of one step are shares of the same whole, and so can be compared
 * @next: the step that divides it, if any does
 * @groups: what to measure if it is the largest, less any that the machine lacks
 * @otherwise: the same, for a machine that lacks the first of @groups; or NULL
 */
struct share {
	const char *name;
	enum step step;
	enum step next;
	const char *groups;
	const char *otherwise;
};

static const struct share shares[] = {
	{ "frontend_bound", SLOTS, FRONTEND, "Topdown_Frontend",
	  .otherwise = BRANCHES "," ITLB "," L1I "," L2 "," LL },
	{ "backend_bound", SLOTS, BACKEND, "Topdown_Backend",
	  .otherwise = DTLB "," L1D "," L2 "," LL ",Operation_Mix" },
	{ "retiring", SLOTS, .groups = "Operation_Mix,Port_Utilization,IQ_Effectiveness" },
	{ "bad_speculation", SLOTS, .groups = BRANCHES },

	{ "frontend_core_bound", FRONTEND, .groups = BRANCHES },
	{ "frontend_mem_bound", FRONTEND, FRONTEND_MEMORY, .groups = "Topdown_Frontend" },
	{ "frontend_mem_cache_bound", FRONTEND_MEMORY, FRONTEND_CACHE,
	  .groups = "Topdown_Frontend" },
	{ "frontend_mem_tlb_bound", FRONTEND_MEMORY, .groups = ITLB },
	{ "frontend_cache_l1i_bound", FRONTEND_CACHE, .groups = L1I },
	{ "frontend_cache_l2i_bound", FRONTEND_CACHE, .groups = "L2I_Cache_Effectiveness," LL,
	  .otherwise = L2 "," LL },

	/* The parts of this one are shares of different wholes, so name what follows them all. */
	{ "backend_core_bound", BACKEND,
	  .groups = "Rename_Effectiveness,IQ_Effectiveness,Port_Utilization,MCQ_Effectiveness,"
		    "Topdown_CME" },
	{ "backend_mem_bound", BACKEND, BACKEND_MEMORY, .groups = "Topdown_Backend" },
	{ "backend_mem_cache_bound", BACKEND_MEMORY, BACKEND_CACHE, .groups = "Topdown_Backend" },
	{ "backend_mem_tlb_bound", BACKEND_MEMORY, .groups = DTLB },
	{ "backend_mem_store_bound", BACKEND_MEMORY, .groups = "" },
	{ "backend_mem_cme_bound", BACKEND_MEMORY, .groups = "" },
	{ "backend_cache_l1d_bound", BACKEND_CACHE, .groups = L1D },
	{ "backend_cache_l2d_bound", BACKEND_CACHE, .groups = "L2D_Cache_Effectiveness," LL,
	  .otherwise = L2 "," LL },
};

/* The figures of one core type, or IN_ALL, whose names end in @modifiers. */
struct column {
	const struct stat_job *job;
	const struct derived *derived;
	const char *modifiers;
	unsigned int type;
};

static bool opens(const char *list)
{
	struct pmuuser_metrics *metrics;
	int ret = pmuuser_metrics_open(&metrics, list, NULL);

	pmuuser_metrics_close(metrics);
	return !ret;
}

static int place_of(const struct column *column, const struct share *share)
{
	char name[NAME_SIZE];

	(void)snprintf(name, sizeof(name), "%s%s", share->name, column->modifiers);
	return stat_find_metric(column->job, name);
}

/* Whether the job has every share of @step that the machine does, and there is one. */
static bool is_measured(const struct column *column, enum step step)
{
	bool any = false;

	for (const struct share *share = shares; share < shares + ARRAY_SIZE(shares); share++) {
		if (share->step != step)
			continue;
		if (place_of(column, share) >= 0)
			any = true;
		else if (opens(share->name))
			return false;
	}
	return any;
}

/* NULL unless the step is measured, and has a share above zero. */
static const struct share *largest(const struct column *column, enum step step)
{
	const struct share *best = NULL;
	double most = 0;

	for (const struct share *share = shares; share < shares + ARRAY_SIZE(shares); share++) {
		int index = share->step == step ? place_of(column, share) : -1;
		const struct pmuuser_metric_value *value;
		double figure;

		if (index < 0)
			continue;
		value = &column->derived->metrics[index];
		figure = column->type == IN_ALL ? value->all : value->core_types[column->type];
		if (figure > most) {
			most = figure;
			best = share;
		}
	}
	return best && is_measured(column, step) ? best : NULL;
}

/*
 * Add to @list those of @groups that the machine has, while their events fit in one list.
 * Returns whether it has the first.
 */
static bool add_groups(char list[LIST_SIZE], const char *groups, const char *modifiers)
{
	bool has_first = false;

	for (const char *group = groups; *group; group += *group == ',') {
		int length = (int)strcspn(group, ",");
		size_t used = strlen(list);

		pmuuser__append(list, LIST_SIZE, "%s%.*s%s", used ? "," : "", length, group,
				modifiers);
		if (opens(list))
			has_first |= group == groups;
		else
			list[used] = '\0';
		group += length;
	}
	return has_first;
}

/* Most groups have more events than a core has counters. */
static const char *way_to_fit(const struct stat_job *job)
{
	if (job->nr_pids)
		return "";
	return counts_command(job) ? "--passes " : "--scale ";
}

/* Returns whether there was anything to say. */
static bool advise_on(const struct column *column, enum step first)
{
	const struct share *share = largest(column, first), *part;
	const struct stat_job *job = column->job;
	char list[LIST_SIZE] = "";
	FILE *out = job->out.file;

	if (!share)
		return false;
	fputs(" The largest share", out);
	if (column->type != IN_ALL)
		fprintf(out, " on %s", job->machine->types[column->type].name);
	fprintf(out, " is %s", share->name);
	for (; (part = largest(column, share->next)); share = part)
		fprintf(out, ",\n   and of that, %s", part->name);
	if (is_measured(column, share->next)) {
		fputs(".\n Its parts have no values to go on from.\n\n", out);
		return true;
	}

	if (!add_groups(list, share->groups, column->modifiers) && share->otherwise) {
		list[0] = '\0';
		add_groups(list, share->otherwise, column->modifiers);
	}
	if (list[0])
		fprintf(out, ".\n Run next: %s-M %s\n\n", way_to_fit(job), list);
	else
		fputs(".\n No group follows it on this machine.\n\n", out);
	return true;
}

/* Start from @step if the job has it, for the total, or else for each type that has figures. */
static bool advise_from(const struct stat_job *job, const struct derived *derived, enum step step)
{
	struct column column = { job, derived, .type = IN_ALL };
	const struct share *first = shares;
	bool advised = false;

	while (first->step != step)
		first++;
	for (unsigned int i = 0; !column.modifiers && i < derived->nr_metrics; i++) {
		const char *rest =
			pmuuser__after(pmuuser_metrics_name(job->metrics, i), first->name);

		if (rest && (!*rest || *rest == ':'))
			column.modifiers = rest;
	}
	if (!column.modifiers)
		return false;
	if (advise_on(&column, step))
		return true;
	for (column.type = 0; column.type < job->machine->nr_types; column.type++)
		advised |= advise_on(&column, step);
	return advised;
}

void stat_advise(const struct stat_job *job, const struct derived *derived)
{
	if (advise_from(job, derived, SLOTS))
		return;
	advise_from(job, derived, FRONTEND);
	advise_from(job, derived, BACKEND);
}
