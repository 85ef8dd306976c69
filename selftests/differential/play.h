/* SPDX-License-Identifier: GPL-2.0-only */
/* The plays of a script, and what perf said in each. */
#ifndef SELFTESTS_PLAY_H
#define SELFTESTS_PLAY_H

#include "script.h"

/* The module is loaded for the last alone. */
enum play {
	AT_HOME, /* on the CPUs of the cluster that counts a plain event */
	WITNESSED, /* there too, with dummies for all events but the witnesses */
	STOCK, /* on every cluster */
	ADOPTED, /* likewise */
	NR_PLAYS,
};

enum topic { COUNT, DIRECT_COUNT, SAMPLES, LAST_IP, SIGNALS, HANGUPS };

/**
 * struct reading - one thing that perf said of an event
 * @call: the call that asked, or the number of calls if it was gathered at the end
 * @event: the event's index
 * @topic: what @value is
 * @value: for DIRECT_COUNT, NOT_DIRECT if the page named no counter
 * @enabled: with a COUNT, its time enabled
 * @running: and its time running
 */
struct reading {
	int call;
	int event;
	enum topic topic;
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
};

#define NOT_DIRECT UINT64_MAX

/**
 * struct outcome - what came of one play
 * @exit: as from reap()
 * @traps: how often SIGTRAP came
 * @status: what each call returned
 * @nr_readings: in @reading
 * @reading: from malloc()
 */
struct outcome {
	int exit;
	unsigned int traps;
	int status[MAX_CALLS];
	int nr_readings;
	struct reading *reading;
};

/* Call before there are other threads. */
void prepare_plays(void);
/* Fill in @outcomes[@play]. AT_HOME comes first. */
void perform(const struct script *script, enum play play, struct outcome *outcomes);

#endif /* SELFTESTS_PLAY_H */
