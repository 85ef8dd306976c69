/* SPDX-License-Identifier: MIT */
/*
 * Reading the small files of /sys and /proc. None of these sets a message, and
 * none is a cancellation point: a thread cancelled there would leak what it held.
 */
#ifndef PMUUSER_LIB_BASE_FILE_H
#define PMUUSER_LIB_BASE_FILE_H

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>

#include "private.h"

/* openat() for reading, and close-on-exec. Returns a descriptor or a negative errno. */
int pmuuser__open_file(int dir, const char *path, int flags);
void pmuuser__close_file(int fd);

/* opendir() of @path under @dir. */
DIR *pmuuser__open_dir(int dir, const char *path);

/* Call @visit with each name in the open directory @dir, until it returns other than 0. */
int pmuuser__visit_dir(int dir, int (*visit)(void *arg, const char *name), void *arg);

/* Find the entry @name of that directory, however its case and hyphens were typed. */
bool pmuuser__find_entry(int dir, const char *path, const char *name, char found[NAME_MAX + 1]);

/*
 * Read all of it, less the white space at its end. Returns 0 or a negative
 * errno: -EBADMSG is for a file that is too long or is not text.
 */
int pmuuser__read_text(int dir, const char *path, char *text, size_t size);

/* The decimal number that it starts with, or @otherwise. */
long pmuuser__read_number(const char *path, long otherwise);

/* Whether /proc is mounted, and numbers processes as the caller's PID namespace does. */
bool pmuuser__proc_is_ours(void);

#endif /* PMUUSER_LIB_BASE_FILE_H */
