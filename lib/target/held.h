/* SPDX-License-Identifier: MIT */
/*
 * Descriptors that the library keeps between calls. A program may close any of
 * them, as daemons do, and the number then goes to some other file. So each is
 * recognised before every use. All of this is async-signal-safe.
 */
#ifndef PMUUSER_LIB_TARGET_HELD_H
#define PMUUSER_LIB_TARGET_HELD_H

#include <stdbool.h>
#include <stdint.h>

/**
 * struct held_file - a file that has no identity of its own, and so is given a mark
 * @fd: its descriptor, or negative for none
 * @mark: what F_GETSIG says of it, or 0 if it could not be marked
 * @reserved: whether @mark is this file's alone, and has to be given back
 */
struct held_file {
	int fd;
	uint16_t mark;
	uint16_t reserved;
} __attribute__((__aligned__(8)));

#define NO_FILE          \
	{                \
		.fd = -1 \
	}

struct held_file pmuuser__hold_file(int fd);
bool pmuuser__holds_file(struct held_file file);
/* Give back the mark. Closing the descriptor is up to the caller. */
void pmuuser__forget_file(struct held_file file);

/**
 * struct held_event - a perf event
 * @fd: its descriptor
 * @id: perf's own number for it, or 0 if perf would not say
 */
struct held_event {
	int fd;
	uint64_t id;
};

struct held_event pmuuser__hold_event(int fd);
bool pmuuser__holds_event(struct held_event event);
/* Close it, unless the program has. */
void pmuuser__close_event(struct held_event event);

#endif /* PMUUSER_LIB_TARGET_HELD_H */
