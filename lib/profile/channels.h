/* SPDX-License-Identifier: MIT */
/* A plan's events, open on each thread and CPU of its target. */
#ifndef PMUUSER_LIB_PROFILE_CHANNELS_H
#define PMUUSER_LIB_PROFILE_CHANNELS_H

#include "profile/plan.h"
#include "profile/ring.h"
#include "target/event.h"

/* @of is its thread, or if it has none its CPU. @cgroup is the name of one, or NULL. */
struct channel {
	uint64_t id;
	int fd;
	int of;
	const struct source *source;
	const char *cgroup;
};

/**
 * struct channels - the open events
 * @all: in the order of their ids
 * @count: entries in @all
 * @room: for so many
 * @epoll: wakes for a ring, for the end of a tracker's tasks, and for @bell
 * @bell: an eventfd
 * @nr_watched: trackers whose tasks have not all ended
 * @watch: on the CPUs of a profile of CPUs, or NULL
 * @rings: one for each CPU, or one for a thread
 */
struct channels {
	struct channel *all;
	size_t count;
	size_t room;
	int epoll;
	int bell;
	size_t nr_watched;
	struct cpu_watch *watch;
	struct rings rings;
};

/* @channels must be zeroed, and is to be closed even if this fails. Only the trackers start. */
int channels_open(struct channels *channels, struct plan *plan);
void channels_close(struct channels *channels);

/* Start or stop all but the trackers. Async-signal-safe. */
int channels_enable(const struct channels *channels, bool on);
int channels_wait(struct channels *channels, int timeout_ms);

/* The event that wrote the record with @id, or NULL. */
const struct channel *channels_find(const struct channels *channels, uint64_t id);
/* Add up what each event has lost, on a kernel that says. Returns whether the two are apart. */
bool channels_read_lost(const struct channels *channels, uint64_t *samples, uint64_t *others);
/* How long the target has run with no counter for its samples, in nanoseconds. */
uint64_t channels_read_missed(const struct channels *channels);

#endif /* PMUUSER_LIB_PROFILE_CHANNELS_H */
