/* SPDX-License-Identifier: MIT */
/* pmuuser stat: finding those of a command's processes whose work is not counted. */
#ifndef PMUUSER_TOOLS_STAT_DESCENDANTS_H
#define PMUUSER_TOOLS_STAT_DESCENDANTS_H

#include "common/child.h"

struct pids {
	pid_t *pids;
	size_t count;
};

/**
 * struct descendants - those of one run; all zeros is none that we watch
 * @roots: the processes that are counted
 * @child: the command, if that is the one, and its orphans become our children
 * @strangers: the children that we or the @roots had before
 * @orphans: the time of those that we have reaped
 * @inherit: their children are counted too
 * @next_look: when descendants_find_privileged() has more to do, or 0
 * @pause: how long it waited before that
 */
struct descendants {
	struct pids roots;
	const struct child *child;
	struct pids strangers;
	struct rusage orphans;
	bool inherit;
	uint64_t next_look;
	uint64_t pause;
};

/* Watch @child, which is still held, if /proc lets us. Its orphans become our children. */
void descendants_watch(struct descendants *descendants, const struct child *child, bool inherit);
/* Watch processes that are running instead. */
void descendants_attach(struct descendants *descendants, const pid_t *pids, size_t count,
			bool inherit);
/* Reap the orphans that have ended. Returns one that has not, or 0. */
pid_t descendants_reap(struct descendants *descendants);
/* If it is time to look, a process that lost its counters as it gained privileges; or 0. */
pid_t descendants_find_privileged(struct descendants *descendants);
void descendants_free(struct descendants *descendants);

#endif /* PMUUSER_TOOLS_STAT_DESCENDANTS_H */
