/* SPDX-License-Identifier: MIT */
/* A plan's events, open on each thread and CPU of its target. */
#ifndef PMUUSER_LIB_PROFILE_TARGET_H
#define PMUUSER_LIB_PROFILE_TARGET_H

#include "profile/plan.h"
#include "profile/ring.h"
#include "set/hotplug.h"

/* @of is its thread, or if it has none its CPU. */
struct channel {
	uint64_t id;
	int fd;
	int of;
	const struct source *source;
};

/**
 * struct target - the open events
 * @channels: in the order of their ids
 * @nr_channels: entries in @channels
 * @room: for so many
 * @epoll: wakes for a ring, for the end of a tracker's tasks, and for @bell
 * @bell: an eventfd
 * @nr_watched: trackers whose tasks have not all ended
 * @watch: on the CPUs of a profile of CPUs, or NULL
 * @rings: one for each CPU, or one for a thread
 */
struct target {
	struct channel *channels;
	size_t nr_channels;
	size_t room;
	int epoll;
	int bell;
	size_t nr_watched;
	struct cpu_watch *watch;
	struct rings rings;
};

/* @target must be zeroed, and is to be closed even if this fails. Only the trackers start. */
int target_open(struct target *target, struct plan *plan);
void target_close(struct target *target);

/* Start or stop all but the trackers. Async-signal-safe. */
int target_enable(const struct target *target, bool on);
int target_wait(struct target *target, int timeout_ms);

/* The event that wrote the record with @id, or NULL. */
const struct source *target_source(const struct target *target, uint64_t id);
/* Add up what each event has lost, on a kernel that says. */
void target_read_lost(const struct target *target, uint64_t *samples, uint64_t *others);
/* How long the target has run with no counter for its samples, in nanoseconds. */
uint64_t target_read_missed(const struct target *target);

#endif /* PMUUSER_LIB_PROFILE_TARGET_H */
