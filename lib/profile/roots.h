/* SPDX-License-Identifier: MIT */
/* Opening files as another process sees them. None of these sets a message. */
#ifndef PMUUSER_LIB_PROFILE_ROOTS_H
#define PMUUSER_LIB_PROFILE_ROOTS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* The root directory of process @pid, or -1. */
int open_root(pid_t pid);
/* The directory at @path, or -1. @root is one that stands for "/", or -1 for our own. */
int open_directory(int root, const char *path);
/* The same for a regular file, to be read. It fills in @status. @flags may be O_NOFOLLOW. */
int open_regular(int root, const char *path, int flags, struct stat *status);

/**
 * struct identity - who a process is
 * @began: when, in ticks since boot; with its number, that tells it from any other
 * @own_pid: its number in its own namespace
 * @real: its user
 * @effective: likewise
 * @stopped: it is
 * @caught: a mask of the signals that it has handlers for
 */
struct identity {
	uint64_t began;
	pid_t own_pid;
	uid_t real;
	uid_t effective;
	bool stopped;
	uint64_t caught;
};

/* False if it has ended, or /proc is another PID namespace's. */
bool identify(pid_t pid, struct identity *identity);
/* The second half of that, from the texts of its "stat" and "status". */
bool parse_identity(const char *stat, const char *status, struct identity *identity);

#endif /* PMUUSER_LIB_PROFILE_ROOTS_H */
