/* SPDX-License-Identifier: MIT */
/* The threads of a process, and opening events on all of them while it runs. */
#ifndef PMUUSER_LIB_TARGET_THREADS_H
#define PMUUSER_LIB_TARGET_THREADS_H

#include "private.h"

struct pids {
	pid_t *all;
	size_t count;
};

/* The threads of @pid, or every process if it is 0, in order. Free @pids->all even on failure. */
int pmuuser__list_pids(pid_t pid, struct pids *pids);

#endif /* PMUUSER_LIB_TARGET_THREADS_H */
