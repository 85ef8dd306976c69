/* SPDX-License-Identifier: MIT */
/* pmuuser stat: the cgroups that -G and --for-each-cgroup name. */
#ifndef PMUUSER_TOOLS_STAT_CGROUPS_H
#define PMUUSER_TOOLS_STAT_CGROUPS_H

#include "common/cli.h"

/**
 * struct cgroup - one that is counted
 * @name: as it was typed, or from the mount if a pattern found it
 * @path: its directory
 * @id: that directory's inode, which no later cgroup gets
 * @above: the nearest of the others that it is under, or NULL
 */
struct cgroup {
	char *name;
	char *path;
	uint64_t id;
	const struct cgroup *above;
};

/* All zeros is none. With @listed, reports say whose they are even if there is only one. */
struct cgroups {
	struct cgroup *all;
	size_t count;
	bool listed;
};

/* Add a @list of names and wildcards, or with @as_perf of names and regular expressions. */
int cgroups_add(struct cgroups *cgroups, char *list, bool as_perf);
/* Once all have been added, find those that are under others. Returns whether any is. */
bool cgroups_nest(struct cgroups *cgroups);
/* Complain if one has been removed and made again. */
int cgroups_check(const struct cgroups *cgroups);
void cgroups_free(struct cgroups *cgroups);

#endif /* PMUUSER_TOOLS_STAT_CGROUPS_H */
