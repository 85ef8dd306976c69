/* SPDX-License-Identifier: MIT */
/* pmuuser stat: giving each run of a command the same stdin. */
#ifndef PMUUSER_TOOLS_STAT_INPUT_H
#define PMUUSER_TOOLS_STAT_INPUT_H

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

enum input_kind { INPUT_AS_IT_IS, INPUT_FILE, INPUT_PIPE, INPUT_SOCKET };

/**
 * struct input - our stdin; all zeros leaves it as it is
 * @kind: a file is wound back, and a pipe or socket is copied as the command reads it
 * @start: the file's offset
 * @copy: a file with what has been taken from the stream, unless that is @lost
 * @taken: so many bytes
 * @lost: it was too much to keep
 * @ended: the stream has no more
 * @pipe: to this run's stdin, or -1
 * @given: how much of the stream has been put in @chunk for this run
 * @offered: so many bytes are in @pipe, and are still in the stream too
 * @chunk: the bytes from @next to @end are on their way to @pipe
 * @next: an index
 * @end: likewise
 */
struct input {
	enum input_kind kind;
	off_t start;
	int copy;
	off_t taken;
	bool lost;
	bool ended;
	int pipe;
	off_t given;
	ssize_t offered;
	char chunk[65536];
	ssize_t next;
	ssize_t end;
};

/* Get ready for several runs. Without @streams, only a file is for them to read. */
int input_keep(struct input *input, bool streams);
/* Begin a run. *@fd is for its stdin, and for the caller to close; or is -1. */
int input_begin(struct input *input, int *fd);
/* What to wait for during a run, and what to do once that has come. */
struct pollfd input_watch(const struct input *input);
void input_feed(struct input *input, short revents);
void input_end(struct input *input);

#endif /* PMUUSER_TOOLS_STAT_INPUT_H */
