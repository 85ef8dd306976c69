// SPDX-License-Identifier: MIT
/* The threads of a process, and opening events on all of them while it runs. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "target/event.h"

#define MAX_TRIES 100
/* For so many of those, has_gap() is believed. It would never let a busy process be attached to. */
#define WARY_TRIES 10

static int by_pid(const void *a, const void *b)
{
	return THREE_WAY(*(const pid_t *)a, *(const pid_t *)b);
}

static int cannot_list(pid_t pid, const char *path, int err)
{
	/* /proc cannot say, since it may hide other users' processes. */
	if (pid && kill(pid, 0) && errno == ESRCH)
		return pmuuser__fail(ESRCH, "there is no process %d", pid);
	return pmuuser__fail(err, "cannot list the threads in %s: %s", path, strerror(err));
}

int pmuuser__list_pids(pid_t pid, struct pids *pids)
{
	char path[32] = "/proc";
	struct dirent *entry;
	size_t room = 0;
	DIR *dir;

	*pids = (struct pids){ 0 };
	if (!pmuuser__proc_is_ours())
		return pmuuser__fail(
			ENOENT,
			"cannot list the threads of process %d, since /proc is missing "
			"or is another PID namespace's; mount one for this namespace",
			pid);
	if (pid)
		(void)snprintf(path, sizeof(path), "/proc/%d/task", pid);
	dir = opendir(path);
	if (!dir)
		return cannot_list(pid, path, errno);
	while ((entry = readdir(dir))) {
		pid_t *all = with_room(pids->all, &room, pids->count, sizeof(*all));

		if (!all)
			break;
		pids->all = all;
		all[pids->count] = (pid_t)strtol(entry->d_name, NULL, 10);
		pids->count += all[pids->count] > 0;
	}
	closedir(dir);
	if (pids->count)
		qsort(pids->all, pids->count, sizeof(pid_t), by_pid);
	return entry ? no_memory() : 0;
}

/* Stable kernels do too once they have the fix for CVE-2023-5717, but nothing says which those are. */
bool pmuuser__perf_checks_groups(void)
{
	struct utsname system;

	return !uname(&system) && strverscmp(system.release, "6.6") >= 0;
}

/*
 * perf numbers all events in one sequence, and a child's copies too. So nothing was inherited
 * between @first and @last if the numbers went to our @opened events alone. But any other
 * program can take one, and so can the child of a thread that is attached already.
 */
static bool has_gap(int first, int last, unsigned int opened)
{
	return pmuuser__hold_event(last).id - pmuuser__hold_event(first).id != opened;
}

/*
 * A child born while a thread's events are being opened inherits only some.
 * Open the two halves of a group around them: perf then refuses to read that
 * group while any child has one half alone. -EAGAIN asks for a fresh start,
 * and -ESRCH means that the thread had ended before anything was opened.
 */
static int add_between_halves(const struct pmuuser__inheritance *events, pid_t tid, bool wary)
{
	bool in_doubt = wary && !pmuuser__perf_checks_groups() && tid != gettid();
	struct perf_event_attr half = {
		DUMMY_EVENT,
		/* Only the read of a whole group is refused. */
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_RUNNING,
		/* Its time then clears a thread that has not run. */
		.disabled = !in_doubt,
		.inherit = 1,
		.exclude_kernel = 1,
	};
	int first = pmuuser__perf_try(&half, on_thread(tid), -1), last, ret;
	unsigned int before = pmuuser__perf_opened();
	struct {
		uint64_t nr, ran, count[2];
	} values;

	/* If perf forbids this, the refusal of the real events has the better cure. */
	ret = first == -ESRCH ? 0 : events->add(events->arg, tid);
	if (first < 0)
		return ret ?: pmuuser__perf_explain(first, "dummy", &half, on_thread(tid));
	last = ret ?: pmuuser__perf_open_event("dummy", &half, on_thread(tid), first);
	if (last < 0) {
		ret = last == -ESRCH ? -EAGAIN : last;
	} else {
		if (syscall(SYS_read, first, &values, sizeof(values)) != sizeof(values) ||
		    (in_doubt && values.ran &&
		     has_gap(first, last, pmuuser__perf_opened() - before)))
			ret = -EAGAIN;
		pmuuser__close_file(last);
	}
	pmuuser__close_file(first);
	return ret;
}

static int add_thread(const struct pmuuser__inheritance *events, pid_t tid, bool wary)
{
	return events->none_inherit || events->checks_itself ?
		       events->add(events->arg, tid) :
		       add_between_halves(events, tid, wary);
}

/* Threads that have ended are no failure, unless all of them have. */
static int add_listed(const struct pmuuser__inheritance *events, const struct pids *threads,
		      pid_t pid, bool wary)
{
	size_t added = 0;

	for (size_t i = 0; i < threads->count; i++) {
		int ret = add_thread(events, threads->all[i], wary);

		if (ret && ret != -ESRCH)
			return ret;
		added += !ret;
	}
	return added ? 0 : pmuuser__fail(ESRCH, "process %d has ended", pid);
}

/*
 * A thread born meanwhile has inherited all of the events, some or none, and
 * there is no telling which. So -EAGAIN asks for a fresh start if one is seen.
 */
static int add_process(const struct pmuuser__inheritance *events, pid_t pid, bool wary)
{
	struct pids before, after = { 0 };
	int ret = pmuuser__list_pids(pid, &before);

	if (!ret)
		ret = add_listed(events, &before, pid, wary);
	if (!ret && !events->none_inherit)
		ret = pmuuser__list_pids(pid, &after);
	for (size_t i = 0; !ret && before.all && i < after.count; i++)
		if (!bsearch(&after.all[i], before.all, before.count, sizeof(pid_t), by_pid))
			ret = -EAGAIN;
	free(before.all);
	free(after.all);
	return ret;
}

int pmuuser__attach_threads(pid_t pid, const struct pmuuser__inheritance *events)
{
	/* A child that waits to exec has no other thread, so it can do without /proc. */
	bool alone = events->one_thread || (events->from_exec && !pmuuser__proc_is_ours());

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		bool wary = tries < WARY_TRIES;
		int ret = alone ? add_thread(events, pid, wary) : add_process(events, pid, wary);

		if (ret != -EAGAIN)
			return ret;
		events->clear(events->arg);
	}
	return pmuuser__fail(EAGAIN,
			     "process %d starts threads or children too often to attach to them "
			     "all; stop it with SIGSTOP while attaching",
			     pid);
}
