/* SPDX-License-Identifier: MIT */
/* Noticing that a CPU has been offline, which ends its perf events and says nothing. */
#ifndef PMUUSER_LIB_TARGET_HOTPLUG_H
#define PMUUSER_LIB_TARGET_HOTPLUG_H

#include <sched.h>

struct cpu_watch;

/* A refusal blames the event @name, for whose sake this is. Close *@watch either way. */
int pmuuser__watch_open(struct cpu_watch **watch, const cpu_set_t *cpus, const char *name);
/* Fails if one has come back, and so may have run uncounted. Async-signal-safe. */
int pmuuser__watch_check(const struct cpu_watch *watch);
void pmuuser__watch_close(struct cpu_watch *watch);

#endif /* PMUUSER_LIB_TARGET_HOTPLUG_H */
