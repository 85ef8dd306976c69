// SPDX-License-Identifier: MIT
/*
 * Switches and migrations for a set of perf events. perf shows them only to
 * those who may count the kernel, so they come from the scheduler's own totals.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "set/perf/state.h"

/* Under a debugger's single steps, the thread is switched out in every try. */
#define MAX_TRIES 3
#define COMM_MAX 15
#define STAT_FIELD_NAME 2
#define STAT_FIELD_CPU 39

static bool read_text(int dir, const char *name, char *text, size_t size)
{
	return pmuuser__read_file(dir, name, text, size) > COMM_MAX;
}

/* The first number at or after @text, which may be NULL. strtoull() is not for signal handlers. */
static bool next_number(const char *text, uint64_t *value)
{
	text = text ? strpbrk(text, "0123456789") : NULL;
	if (!text)
		return false;
	for (*value = 0; *text >= '0' && *text <= '9'; text++)
		*value = *value * 10 + (*text - '0');
	return true;
}

static ino_t inode_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : status.st_ino;
}

static bool holds_dir(const struct perf_sched *state)
{
	return pmuuser__holds_file(state->dir) && inode_of(state->dir.fd) == state->inode;
}

static bool read_totals(int dir, struct pmuuser_sched *totals)
{
	const char *field;
	char text[4096];
	uint64_t cpu;

	/* Both files start with the thread's name, which can be anything. */
	if (!read_text(dir, "sched", text, sizeof(text)) ||
	    !next_number(strstr(text + COMM_MAX, "\nnr_switches"), &totals->switches) ||
	    !next_number(strstr(text + COMM_MAX, "\nse.nr_migrations"), &totals->migrations) ||
	    !read_text(dir, "stat", text, sizeof(text)))
		return false;

	field = strrchr(text, ')');
	for (int i = STAT_FIELD_NAME; field && i < STAT_FIELD_CPU; i++)
		field = strchr(field + 1, ' ');
	if (!next_number(field, &cpu))
		return false;
	totals->cpu = cpu;
	return true;
}

static uint64_t own_switches(void)
{
	struct rusage usage = { 0 };

	(void)getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* A thread that has not been switched out has not moved, so most calls are one syscall. */
static void refresh_own(struct perf_sched *state)
{
	for (unsigned int tries = 0; tries < MAX_TRIES; tries++) {
		uint64_t now = own_switches();
		struct pmuuser_sched totals;

		if (now == state->last.switches)
			return;
		totals = state->last;
		/* With no /proc, count the migrations that can be seen from here. */
		if (!holds_dir(state) || !read_totals(state->dir.fd, &totals)) {
			totals.cpu = sched_getcpu();
			totals.migrations += totals.cpu != state->last.cpu;
		}
		totals.switches = now;
		state->last = totals;
	}
}

void pmuuser__perf_sched_open(struct set *set, pid_t tid)
{
	struct perf_sched *state = &perf_of(set)->sched;
	char path[64] = "/proc/thread-self";
	int dir = -1;

	if (tid)
		(void)snprintf(path, sizeof(path), "/proc/%d/task/%d", tid, tid);
	/* thread-self is right in any /proc that has it. */
	if (!tid || pmuuser__proc_is_ours())
		dir = pmuuser__open_file(AT_FDCWD, path, O_DIRECTORY);
	state->dir = pmuuser__hold_file(dir);
	state->inode = inode_of(state->dir.fd);
	if (tid) {
		(void)read_totals(state->dir.fd, &state->last);
	} else {
		state->last.switches = UINT64_MAX;
		refresh_own(state);
	}
	state->first = state->last;
}

void pmuuser__perf_sched_close(struct set *set)
{
	const struct perf_sched *state = &perf_of(set)->sched;

	if (holds_dir(state))
		pmuuser__close_file(state->dir.fd);
	pmuuser__forget_file(state->dir);
}

int pmuuser__perf_sched_read(const struct set *set, struct pmuuser_sched *sched)
{
	struct perf_set *perf = perf_of(set);

	if (set->owner == pmuuser__thread_token() && perf->opener == getpid()) {
		refresh_own(&perf->sched);
		*sched = perf->sched.last;
	} else if (perf->sched.dir.fd >= 0 && !holds_dir(&perf->sched)) {
		return pmuuser__fail_safely(EBADF, "the program has closed the set's descriptor of "
						   "/proc; leave that to pmuuser_close()");
	} else if (!read_totals(perf->sched.dir.fd, sched)) {
		return pmuuser__fail_safely(ESRCH,
					    "the thread has ended, or there is no 'sched' file "
					    "for it in a /proc of this PID namespace");
	}
	sched->switches -= perf->sched.first.switches;
	sched->migrations -= perf->sched.first.migrations;
	sched->core_type = pmuuser__type_of_cpu(set->machine, (int)sched->cpu);
	return 0;
}
