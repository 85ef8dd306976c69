/* SPDX-License-Identifier: MIT */
/* The processes, threads or cgroups that a profile samples. */
#ifndef PMUUSER_LIB_PROFILE_TARGETS_H
#define PMUUSER_LIB_PROFILE_TARGETS_H

#include "profile/common.h"
#include "target/event.h"

struct cgroup {
	struct perf_scope scope;
	char *name;
};

/* A profile of everything has neither. No cgroup lies in another. */
struct targets {
	pid_t *pids;
	size_t nr_pids;
	struct cgroup *cgroups;
	size_t nr_cgroups;
	size_t room;
};

/* @targets must be zeroed, and is to be freed even if this fails. */
int targets_take(struct targets *targets, const struct pmuuser_profile_options *options);
void targets_free(struct targets *targets);

bool targets_have(const struct targets *targets, pid_t pid);

typedef int thread_fn(pid_t tid, void *data);

/* Call @visit for each thread that is in @cgroup now, until it fails. */
int cgroup_visit(const struct cgroup *cgroup, thread_fn *visit, void *data);

#endif /* PMUUSER_LIB_PROFILE_TARGETS_H */
