/* SPDX-License-Identifier: MIT */
/* The files that a subcommand writes its results to. */
#ifndef PMUUSER_TOOLS_COMMON_OUTFILE_H
#define PMUUSER_TOOLS_COMMON_OUTFILE_H

#include <stdbool.h>
#include <stdio.h>

/* Set the first three, and zero the rest. */
struct outfile {
	const char *path; /* "-" for stdout, or NULL for @fd */
	int fd;
	bool append;
	FILE *file;
};

/*
 * From now on a closed pipe or a limit on a file's size fails a write, and does not
 * end the process, which may have other outputs to write and a child to wait for.
 * Programs that it starts are not affected.
 */
void prepare_outputs(void);

/* If @path is a FIFO, wait until it has a reader. A signal can end the process meanwhile. */
void wait_for_reader(const char *path);

/* The file keeps what it holds until outfile_begin(), when there is something to replace that. */
int outfile_open(struct outfile *out);
int outfile_begin(const struct outfile *out);
/* A closed pipe is STATUS_CLOSED_PIPE, with no message. */
int outfile_flush(const struct outfile *out);
int outfile_close(struct outfile *out);

/* Flush stdout, and return the exit status of a subcommand that has returned @status. */
int end_command(int status);

bool is_same_file(int fd, int other);
/* Whether it is a regular file that the counted command does not write to as well. */
bool is_own_file(int fd);

#endif /* PMUUSER_TOOLS_COMMON_OUTFILE_H */
