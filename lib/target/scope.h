/* SPDX-License-Identifier: MIT */
/* The CPUs and the cgroup that a user names. */
#ifndef PMUUSER_LIB_TARGET_SCOPE_H
#define PMUUSER_LIB_TARGET_SCOPE_H

#include "target/event.h"

/*
 * Make @scope that of every thread, or of the cgroup @name unless that is NULL. The name is
 * under the mount that perf uses, or is a whole path. Close @scope even if this fails.
 */
int pmuuser__scope_open(struct perf_scope *scope, const char *name);
void pmuuser__scope_close(const struct perf_scope *scope);

#endif /* PMUUSER_LIB_TARGET_SCOPE_H */
