/* SPDX-License-Identifier: MIT */
/*
 * Counting other threads and CPUs, and signals after so many events. Include <pmuuser.h>.
 *
 * All of this goes through perf_event_open(), and needs what perf would ask
 * for rather than access to the device.
 */
#ifndef PMUUSER_ATTACH_H
#define PMUUSER_ATTACH_H

#include <sys/types.h>

#include <pmuuser/set.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Count nothing until the target's next execve(). */
#define PMUUSER_FROM_EXEC (1U << 8)
/* Let perf multiplex a set of CPUs, and scale its counts. See pmuuser_coverage(). */
#define PMUUSER_ESTIMATE (1U << 9)
/* Count the threads and children that the thread starts from now on, too. */
#define PMUUSER_INHERIT (1U << 10)
/* With the module, hold no counter, so that other sets can have them all. See pmuuser_coverage(). */
#define PMUUSER_GIVE_WAY (1U << 11)

/**
 * pmuuser_attach() - count one thread, of any process, from now
 * @set: receives the set, or NULL on failure
 * @events: as for pmuuser_open(), and tracepoints such as "sched:sched_switch"
 * @tid: the thread, or 0 for the caller
 * @flags: zero, or PMUUSER_DISABLED, PMUUSER_NEED_MODULE, PMUUSER_FROM_EXEC,
 *	PMUUSER_INHERIT and PMUUSER_GIVE_WAY
 *
 * The set is used and closed like any other, but every read makes syscalls.
 * It goes on counting through execve(), and keeps its last counts once the
 * thread has ended. Without the module it falls back on stock perf.
 *
 * Return: 0 or a negative errno. -ESRCH means that there is no such thread,
 * -EACCES that perf forbids it, and -ENOSPC that the events do not fit.
 */
int pmuuser_attach(struct pmuuser **set, const char *events, pid_t tid, unsigned int flags);

/**
 * pmuuser_attach_process() - count a whole process from now
 * @set: receives the set, or NULL on failure
 * @events: as for pmuuser_attach()
 * @pid: the process, or 0 for the caller's
 * @flags: as for pmuuser_attach()
 *
 * Each count is the sum over the process's threads, and over every thread and
 * process that they start from now on, running or ended. Children that exist
 * already are left out. pmuuser_read_sched() describes the main thread.
 *
 * The threads are found in /proc. Where that is missing, or is another PID
 * namespace's, the call fails with -ENOENT unless it has PMUUSER_FROM_EXEC. It
 * then starts from the main thread, which is all that a forked child has.
 *
 * Return: as pmuuser_attach(), or -EAGAIN if the process keeps starting threads
 * or children in the middle of the attach.
 */
int pmuuser_attach_process(struct pmuuser **set, const char *events, pid_t pid, unsigned int flags);

/**
 * pmuuser_attach_cpus() - count whatever runs on some CPUs, from now
 * @set: receives the set, or NULL on failure
 * @events: as for pmuuser_attach(), and uncore events such as "arm_dsu/cycles/"
 * @cpus: a list such as "0-3,6", or NULL for all that are online
 * @cgroup: count only this cgroup and those under it; or NULL
 * @flags: zero, or PMUUSER_DISABLED and PMUUSER_ESTIMATE
 *
 * Each count is the sum over the CPUs. An uncore event is the sum over the PMUs
 * that it names, whatever @cpus is; pmuuser_read_instances() tells them apart.
 * Without @cgroup, "duration_time" counts the nanoseconds for which the other events
 * have been enabled.
 *
 * Once a CPU has been offline and come back, or
 * @cgroup has been removed and made again, reads fail with -ENODEV.
 * Once perf has had to multiplex an event, reads fail with -EBUSY until the next
 * reset, unless the set has PMUUSER_ESTIMATE. A reset must not overlap a read.
 *
 * Return: 0 or a negative errno. -EACCES means that perf forbids it, and -ENOSPC
 * that the events do not fit.
 */
int pmuuser_attach_cpus(struct pmuuser **set, const char *events, const char *cpus,
			const char *cgroup, unsigned int flags);

/**
 * pmuuser_cgroup_path() - find the directory of a cgroup that perf can watch
 * @cgroup: a name under the mount that perf uses, such as "system.slice" or "/"; or a whole path
 * @path: receives the directory, with no symbolic link, "." or ".." in it
 * @size: the room in @path
 *
 * Return: 0 or a negative errno. -ENOENT means that there is no such cgroup, and
 * -EOPNOTSUPP that perf cannot watch it.
 */
int pmuuser_cgroup_path(const char *cgroup, char *path, size_t size);

/**
 * pmuuser_cpu_fd() - the perf event that counts one of a set's events on one CPU
 * @set: from pmuuser_attach_cpus()
 * @index: the event's place in the list
 * @cpu: one of the set's CPUs
 *
 * This is for a BPF program, which can read it from a BPF_MAP_TYPE_PERF_EVENT_ARRAY.
 * The descriptor still belongs to @set, and its count is not changed by a reset.
 *
 * Return: the descriptor or a negative errno. -ENOENT means that the set does not
 * count that event on that CPU, or that it is an uncore event.
 */
int pmuuser_cpu_fd(const struct pmuuser *set, unsigned int index, unsigned int cpu);

/**
 * struct pmuuser_estimate - an event's readings from several CPUs, added up; start with zeros
 * @count: the sum of what pmuuser_estimate_add() has returned
 * @enabled: the nanoseconds for which the event was enabled
 * @running: those for which it had a counter
 * @unseen: those of the readings in which it never had one
 */
struct pmuuser_estimate {
	uint64_t count;
	uint64_t enabled;
	uint64_t running;
	uint64_t unseen;
};

/**
 * pmuuser_estimate_add() - add one reading of a perf event that may have been multiplexed
 * @sum: the readings so far
 * @count: what the event counted
 * @enabled: for how long it was enabled
 * @running: for how much of that time it had a counter
 *
 * This and pmuuser_estimate_finish() do for readings of pmuuser_cpu_fd() what
 * PMUUSER_ESTIMATE does for a set's. Both are async-signal-safe.
 *
 * Return: @count, scaled up to the whole of @enabled.
 */
uint64_t pmuuser_estimate_add(struct pmuuser_estimate *sum, uint64_t count, uint64_t enabled,
			      uint64_t running);

/**
 * pmuuser_estimate_finish() - work out the event's total
 * @sum: all of its readings
 * @count: receives the total
 * @split: NULL, or each core type's part of @sum's count, which is scaled as the total is
 *
 * Where the event never had a counter, it is taken to have gone at the rate of the rest.
 *
 * Return: the coverage. It is 1 for an exact count, less for an estimate, and 0 if there is
 * nothing to estimate from.
 */
double pmuuser_estimate_finish(const struct pmuuser_estimate *sum, uint64_t *count,
			       uint64_t split[PMUUSER_MAX_CORE_TYPES]);

/**
 * pmuuser_coverage() - the share of its time for which an event has had a counter
 * @set: any set
 * @index: the event's place in the list
 *
 * Return: 1 for an exact count, less for an estimate, or 0 on failure. It is 0 too
 * for the hardware events of a set that a read has found to have given way.
 */
double pmuuser_coverage(const struct pmuuser *set, unsigned int index);

/**
 * pmuuser_read_details() - read the counts, their split and their coverage at once
 * @set: any set
 * @counts: as for pmuuser_read_all()
 * @split: as for pmuuser_read_split()
 * @coverage: one for each event, as from pmuuser_coverage()
 *
 * All three are of the same read, so they agree although the target runs. That
 * read costs no more than one of the three calls, and disturbs the target no more.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_read_details(const struct pmuuser *set, uint64_t *counts,
			 uint64_t split[][PMUUSER_MAX_CORE_TYPES], double *coverage);

/**
 * pmuuser_scale() - what one count of an uncore event is worth
 * @set: any set
 * @index: the event's place in the list
 * @unit: unless NULL, receives a unit such as "MiB", or ""; it lasts as long as @set
 *
 * Return: the factor from a count to that unit, which is 1 if sysfs gives none.
 */
double pmuuser_scale(const struct pmuuser *set, unsigned int index, const char **unit);

struct pmuuser_alarm;

/**
 * pmuuser_alarm_open() - get ready to signal a thread after so many events
 * @alarm: receives the alarm, not yet armed, or NULL on failure
 * @event: one hardware event, spelled as for pmuuser_open()
 * @counted: the thread whose events count, or 0 for the caller
 * @signalled: the thread that gets the signal, or 0 for @counted
 * @signo: the signal
 * @flags: zero
 *
 * An alarm holds one of @counted's counters. It needs the module, since no
 * stock event can count down across core types.
 *
 * Return: 0 or a negative errno. -ENODEV means that the module is not loaded.
 */
int pmuuser_alarm_open(struct pmuuser_alarm **alarm, const char *event, pid_t counted,
		       pid_t signalled, int signo, unsigned int flags);

/**
 * pmuuser_alarm_arm() - send one signal after @events more events
 * @alarm: the alarm. If it is armed already, that countdown is dropped.
 * @events: from 1 to INT64_MAX
 *
 * The signal is never early, and late only by the hardware's interrupt skid.
 * This and the next three calls are async-signal-safe, so the handler can arm
 * the alarm again; but calls on one alarm must not overlap.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_alarm_arm(struct pmuuser_alarm *alarm, uint64_t events);

/** pmuuser_alarm_cancel() - stop the countdown; a signal already sent stays pending */
int pmuuser_alarm_cancel(struct pmuuser_alarm *alarm);

/**
 * pmuuser_alarm_read() - count the events since the alarm was last armed
 * @alarm: the alarm
 * @count: the result, which stops growing when the alarm goes off or is cancelled
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_alarm_read(const struct pmuuser_alarm *alarm, uint64_t *count);

/** pmuuser_alarm_fd() - the si_fd in this alarm's signals, which it owns; or -EBADF */
int pmuuser_alarm_fd(const struct pmuuser_alarm *alarm);

/** pmuuser_alarm_close() - cancel and free an alarm, or do nothing with NULL */
void pmuuser_alarm_close(struct pmuuser_alarm *alarm);

#ifdef __cplusplus
}
#endif

#endif /* PMUUSER_ATTACH_H */
