/* SPDX-License-Identifier: MIT */
/* The CPUs and the cgroup that a user names. */
#ifndef PMUUSER_LIB_TARGET_SCOPE_H
#define PMUUSER_LIB_TARGET_SCOPE_H

#include <sched.h>
#include <stdbool.h>

/* Those of @list, such as "0-3, 6", or all if it is NULL. */
int pmuuser__choose_cpus(const char *list, bool offline_too, cpu_set_t *cpus);

/* @name is under the mount that perf uses, or is a whole path. */
int pmuuser__open_cgroup(const char *name, int *fd);

#endif /* PMUUSER_LIB_TARGET_SCOPE_H */
