/* SPDX-License-Identifier: GPL-2.0-only */
/* The memory that player_prog shares with the process that starts it. */
#ifndef SELFTESTS_STAGE_H
#define SELFTESTS_STAGE_H

#include <sys/types.h>

#include "script.h"

#define STAGE_FD 99
#define EVENT_FD(index) (100 + (index))
/* A real-time signal, so that each is queued. */
#define OVERFLOW_SIGNAL 40

/**
 * struct peek - what an event's mapping showed
 * @torn: it changed meanwhile
 * @index: the counter, if it can be read directly, or zero
 * @count: the count by that counter
 * @samples: how many have been written
 * @last_ip: the address in the last
 */
struct peek {
	uint64_t torn;
	uint64_t index;
	uint64_t count;
	uint64_t samples;
	uint64_t last_ip;
};

struct answer {
	long status; /* of the call, or -errno */
	union {
		uint64_t words[3 + 2 * MAX_EVENTS]; /* from read() */
		struct peek peek;
	};
};

/**
 * struct stage - one play of a script
 * @script: as it is to be played
 * @listener: the process that gets OVERFLOW_SIGNAL
 * @page_size: the kernel's
 * @first: the call with which a new program begins
 * @end: the call before which it exits
 * @traps: how often SIGTRAP has come
 * @id: perf's for each event
 * @answer: for each call
 */
struct stage {
	struct script script;
	pid_t listener;
	long page_size;
	int first;
	int end;
	unsigned int traps;
	uint64_t id[MAX_EVENTS];
	struct answer answer[MAX_CALLS];
};

#endif /* SELFTESTS_STAGE_H */
