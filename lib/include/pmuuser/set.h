/* SPDX-License-Identifier: MIT */
/* Opening, describing and controlling a set. Include <pmuuser.h>. */
#ifndef PMUUSER_SET_H
#define PMUUSER_SET_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMUUSER_MAX_EVENTS 32 /* in one list */
#define PMUUSER_MAX_LIST 4096 /* bytes in one list */
#define PMUUSER_MAX_CORE_TYPES 8

struct pmuuser;

/* Count nothing until pmuuser_enable(). */
#define PMUUSER_DISABLED (1U << 0)
/* Fail rather than fall back on stock perf. */
#define PMUUSER_NEED_MODULE (1U << 1)
/*
 * Fail unless every hardware event can be read with no syscall. Without the module,
 * or without kprobes, such a read can trap, and only this flag asks for it.
 */
#define PMUUSER_NEED_DIRECT (1U << 2)
/* Read through the kernel, and leave EL0 access off. */
#define PMUUSER_SYSCALL_READS (1U << 3)
/* What PMUUSER_RAW_CYCLES stands for in each kind of build. */
#define PMUUSER_RAW_CYCLES_ANY (1U << 4)
#define PMUUSER_RAW_CYCLES_PMUV3 (1U << 5)
#define PMUUSER_RAW_CYCLES_APPLE (1U << 6)

/**
 * pmuuser_open() - count the calling thread from now
 * @set: receives the set, or NULL on failure
 * @events: a list in perf's spelling, such as "cycles,instructions". An event
 *	counts user code alone unless it ends in ":k" or ":uk".
 * @flags: zero, or PMUUSER_DISABLED and the others above
 *
 * Return: 0 or a negative errno. -ENOSPC means that the events do not fit.
 */
int pmuuser_open(struct pmuuser **set, const char *events, unsigned int flags);

/**
 * pmuuser_close() - give back a set's counters and free it
 * @set: the set, or NULL
 *
 * Any thread may close a set, but not while another uses it. In a forked
 * child it frees the child's copy and leaves the parent counting.
 */
void pmuuser_close(struct pmuuser *set);

/**
 * pmuuser_error() - describe the calling thread's last failure
 *
 * Return: one sentence, valid until the thread's next failure or its end.
 */
const char *pmuuser_error(void);

/**
 * pmuuser_prepare() - get ready to lose privileges
 *
 * Opens the device and keeps it open, so that the process and its forked
 * children can open sets and profiles after changing user or root directory.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_prepare(void);

/** pmuuser_version() - the library's release, such as "1.0.0" */
const char *pmuuser_version(void);

/** pmuuser_size() - the number of events in @set */
unsigned int pmuuser_size(const struct pmuuser *set);

/**
 * pmuuser_name() - name an event
 * @set: the set
 * @index: the event's place in the list
 *
 * Where perf lets the caller count only the faults of user code, "page-faults" and
 * the like end in ":u". pmuuser_index() finds them by either name.
 *
 * Return: the name, owned by @set, or NULL past the end.
 */
const char *pmuuser_name(const struct pmuuser *set, unsigned int index);

/** pmuuser_index() - the place in @set of the event @name, however it is spelled; or -ENOENT */
int pmuuser_index(const struct pmuuser *set, const char *name);

#define PMUUSER_PATH_MODULE 1
#define PMUUSER_PATH_PERF 2

/** pmuuser_path() - what counts for @set: PMUUSER_PATH_MODULE or _PERF */
int pmuuser_path(const struct pmuuser *set);

/** pmuuser_is_direct() - 1 if the owner reads the event with no syscall, or 0 */
int pmuuser_is_direct(const struct pmuuser *set, unsigned int index);

/** pmuuser_enable() - go on counting; from any thread */
int pmuuser_enable(struct pmuuser *set);

/** pmuuser_disable() - freeze the counts, which stay readable; from any thread */
int pmuuser_disable(struct pmuuser *set);

/** pmuuser_reset() - set the counts to zero; from any thread */
int pmuuser_reset(struct pmuuser *set);

/**
 * pmuuser_read_split() - read each event's total on each core type
 * @set: the set
 * @counts: one row for each event. Core types are numbered in the order of
 *	their first CPUs, and the columns past the last are zeroed.
 *
 * With the module, it makes a syscall only if pmuuser_read_all() would. An event that
 * cannot be split has UINT64_MAX for each core type: an uncore event, and a software
 * one that perf counts for a thread on them all.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_read_split(const struct pmuuser *set, uint64_t counts[][PMUUSER_MAX_CORE_TYPES]);

/**
 * struct pmuuser_sched - what the scheduler has done with a thread since open
 * @switches: times that it was switched out and came back
 * @migrations: times that it came back on another CPU
 * @cpu: where it runs, or last ran
 * @core_type: the type of @cpu
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_sched {
	uint64_t switches;
	uint64_t migrations;
	uint32_t cpu;
	uint32_t core_type;
	uint64_t reserved[5];
};

/**
 * pmuuser_read_sched() - learn whether and where the thread has moved
 * @set: the set
 * @sched: the result. An interval was undisturbed if @switches is the same at
 *	both its ends.
 *
 * With the module it takes no counter, and no syscall in the owner's process.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_read_sched(const struct pmuuser *set, struct pmuuser_sched *sched);

/**
 * pmuuser_publish() - leave the current counts for pmuuser_snapshot()
 * @set: the calling thread's set
 *
 * Costs little more than pmuuser_read_all(). Not for signal handlers.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_publish(struct pmuuser *set);

/**
 * pmuuser_snapshot() - read another thread's counts without interrupting it
 * @set: a set of this process
 * @counts: one for each event
 *
 * One core cannot read another's registers, so these are the counts as of the
 * owner's last pmuuser_publish() or, with the module, its last context switch
 * if that is later. It makes no syscall and never waits for the owner to run.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_snapshot(const struct pmuuser *set, uint64_t *counts);

#ifdef __cplusplus
}
#endif

#endif /* PMUUSER_SET_H */
