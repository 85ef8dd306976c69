/* SPDX-License-Identifier: MIT */
/* Finding a program, starting a child, passing signals on to it, and seeing that it has ended. */
#ifndef PMUUSER_TOOLS_COMMON_CHILD_H
#define PMUUSER_TOOLS_COMMON_CHILD_H

#include <elf.h>
#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL
#define NEVER UINT64_MAX

/* Refuse a program that would lose its counters at exec. */
#define CHILD_COUNTED (1U << 0)
/* Give it no input, an output that is dropped, fixed addresses, and a process group. */
#define CHILD_APART (1U << 1)
/* Give it our stderr for its stdout. */
#define CHILD_TO_STDERR (1U << 2)

/**
 * struct child - a command that we run; all zeros is none
 * @command: its words
 * @program: its file
 * @flags: CHILD_*
 * @pid: or 0 once it is reaped
 * @held: it has not been released
 * @gate: meanwhile, a socket on which it waits to exec, and answers with an errno if it cannot
 * @wait_status: once it is reaped
 * @usage: likewise
 */
struct child {
	char **command;
	char program[PATH_MAX];
	unsigned int flags;
	pid_t pid;
	bool held;
	int gate;
	int wait_status;
	struct rusage usage;
};

/* The monotonic clock, in nanoseconds, which deadlines are on. */
uint64_t now(void);

/*
 * Take over the signals that would end us, and raise the limit on open files. Children
 * get both as they were. Such a signal goes on to the child, and makes interrupted() true.
 */
int catch_signals(void);
bool interrupted(void);

/* Fork, and hold the child before its exec, so that it can be counted from there. */
int child_start(struct child *child, char **command, unsigned int flags);
/* The same, with @input for its stdin unless that is -1. */
int child_start_reading(struct child *child, char **command, unsigned int flags, int input);
int child_release(struct child *child);
/* Wait for a signal, the child's end, @deadline, or one of @watch, whose first is set here. */
void child_poll(struct child *child, struct pollfd *watch, nfds_t count, uint64_t deadline);
/* Let it run until @deadline, and then stop it; that is no failure of its own. */
void child_finish(struct child *child, uint64_t deadline);
/* The exit status that passes its own on. */
int child_status(const struct child *child);

/*
 * Call @function in a child, which exits with its result, and is killed if we end or
 * at @deadline. Returns its wait status, or a negative errno such as -ETIMEDOUT.
 */
int child_call(int (*function)(const void *arg), const void *arg, uint64_t deadline);

/* Find the file that execvp() would run, into PATH_MAX bytes. Returns 0 or -errno. */
int find_program(const char *name, char *path);

/* Find one of our own, such as the profiler, in the build tree or where it is installed. */
int find_own_file(const char *name, const char *cure, char *path);

/* Complain that exec fails with @err, and return the status that a shell would. */
int cannot_run(const char *name, int err);

/* Such as "is set-user-ID", if the program that is open as @fd would gain any at exec; or NULL. */
const char *privilege_gained(int fd);

/* Refuse the ELF file @path if it will not do. */
typedef int elf_check_t(const char *path, const Elf64_Ehdr *header);

/*
 * Refuse the program at @path unless it, or its interpreter, would keep its perf
 * events through exec, and passes any @check.
 */
int check_program(const char *path, elf_check_t *check);

#endif /* PMUUSER_TOOLS_COMMON_CHILD_H */
