/* SPDX-License-Identifier: MIT */
/* The threads of a process, and opening events on all of them while it runs. */
#ifndef PMUUSER_LIB_TARGET_THREADS_H
#define PMUUSER_LIB_TARGET_THREADS_H

#include <stdbool.h>
#include <sys/types.h>

struct pids {
	pid_t *all;
	size_t count;
};

/* The threads of @pid, or every process if it is 0, in order. Free @pids->all even on failure. */
int pmuuser__list_pids(pid_t pid, struct pids *pids);

/**
 * struct inheritance - events that a process's later threads and children are to inherit
 * @add: open them on one thread
 * @clear: close all that @add has opened, for a fresh start
 * @arg: for both
 * @from_exec: they wait for an exec, which leaves the process one thread
 * @one_thread: leave out the other threads that it has already
 */
struct inheritance {
	int (*add)(void *arg, pid_t tid);
	void (*clear)(void *arg);
	void *arg;
	bool from_exec;
	bool one_thread;
};

/* Succeeds only if each thread of @pid, and each child born meanwhile, has all of them or none. */
int pmuuser__attach_threads(pid_t pid, const struct inheritance *events);

#endif /* PMUUSER_LIB_TARGET_THREADS_H */
