/* SPDX-License-Identifier: MIT */
/* perf's -D -1 and --control, by which a program says when it is to be measured. */
#ifndef PMUUSER_TOOLS_COMMON_CONTROL_H
#define PMUUSER_TOOLS_COMMON_CONTROL_H

#include <poll.h>
#include <stdbool.h>

/**
 * struct control - a channel of commands; all zeros is none
 * @how: the value of --control, or NULL
 * @starts_off: measure nothing until a command says so
 * @is_open: commands may still come
 * @stopped: one has asked for the end of the run
 * @fd: where they come from
 * @ack: where each is answered once it has taken effect, or -1
 * @line: the start of the next
 */
struct control {
	const char *how;
	bool starts_off;
	bool is_open;
	bool stopped;
	int fd;
	int ack;
	char line[64];
};

/* Take the value of -D, which is milliseconds or -1. */
int control_parse_delay(struct control *control, char *text, unsigned long *delay_ms);

/* Call this before opening anything else, whose number could be taken for one of "fd:". */
int control_open(struct control *control);

/* What to poll for. */
struct pollfd control_watch(const struct control *control);

/* Obey the commands that the poll has found. @turn starts or stops the measuring. */
int control_serve(struct control *control, short revents, int (*turn)(void *arg, bool on),
		  void *arg);

#endif /* PMUUSER_TOOLS_COMMON_CONTROL_H */
