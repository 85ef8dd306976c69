// SPDX-License-Identifier: MIT
/* Opening one perf event, to count or to sample, and saying why it would not open. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "target/event.h"

#define MAX_TRACEPOINT_TRIES 1000

struct perf_event_attr pmuuser__perf_attr(const struct pmuuser__event *event, unsigned int type)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = event->config[0],
		.read_format = GROUP_FORMAT,
		.disabled = 1,
		.pinned = 1,
	};

	if (event->outside == OUTSIDE_TRACEPOINT) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = event->config[1];
	} else if (!event->software) {
		attr.type = event->perf_type[type];
		attr.config = event->config[type];
		attr.exclude_user = !event->user;
		attr.exclude_kernel = !event->kernel;
		attr.exclude_hv = 1;
		attr.exclude_guest = 1; /* Apple's driver insists */
	} else {
		attr.exclude_user = is_faults_of(event, MODE_KERNEL);
		attr.exclude_kernel = is_faults_of(event, MODE_USER);
	}
	return attr;
}

static __thread unsigned int opened __attribute__((__tls_model__("initial-exec")));

unsigned int pmuuser__perf_opened(void)
{
	return opened;
}

int pmuuser__perf_try(const struct perf_event_attr *attr, struct perf_scope scope, int leader)
{
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (scope.in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
	int fd, tries = 0;

	/*
	 * A signal interrupts the wait for a target that is in execve(). But EINTR
	 * is also the answer, each time, for a uprobe that ftrace is using.
	 */
	do
		fd = (int)syscall(SYS_perf_event_open, attr, scope.tid, scope.cpu, leader, flags);
	while (fd < 0 && errno == EINTR &&
	       (attr->type != PERF_TYPE_TRACEPOINT || ++tries < MAX_TRACEPOINT_TRIES));
	opened += fd >= 0;
	if (fd >= 0)
		return fd;
	/* The thread has traded contexts with a new child, which may since have ended. */
	if (leader >= 0 && attr->inherit && (errno == EINVAL || errno == ENODEV))
		return -EAGAIN;
	return leader >= 0 && errno == ENODEV ? -ESRCH : -errno;
}

int pmuuser__perf_probe(uint32_t size)
{
	struct perf_event_attr attr = { DUMMY_EVENT, .disabled = 1, .exclude_kernel = 1 };
	int fd;

	attr.size = size;
	fd = pmuuser__perf_try(&attr, on_thread(0), -1);
	return fd < 0 ? fd : close(fd);
}

/* The highest kernel.perf_event_paranoid at which a user may open @attr. */
static int most_paranoia(const char *name, const struct perf_event_attr *attr, bool whole_cpu)
{
	/* A tracepoint's data is secret, but for that of a task's own syscalls. */
	if (attr->sample_type & PERF_SAMPLE_RAW && (whole_cpu || !strstr(name, "syscalls")))
		return -1;
	if (whole_cpu)
		return 0;
	return attr->exclude_kernel ? 2 : 1;
}

static int explain_denial(int err, const char *name, const struct perf_event_attr *attr,
			  struct perf_scope scope)
{
	long level = pmuuser__read_number("/proc/sys/kernel/perf_event_paranoid", LONG_MIN);
	bool whole_cpu = scope.in_cgroup || scope.tid == EVERY_THREAD;
	int enough = most_paranoia(name, attr, whole_cpu);

	if (level > enough && (err == EACCES || enough < 0))
		return pmuuser__fail(EACCES,
				     "perf refuses '%s'%s while kernel.perf_event_paranoid is %ld; "
				     "set it to %d, or run with CAP_PERFMON",
				     name, whole_cpu ? " on whole CPUs" : "", level, enough);
	if (err == EACCES && scope.tid && !whole_cpu)
		return pmuuser__fail(err,
				     "perf refuses to count thread %d, which this user may not "
				     "trace; run as its user, or with CAP_PERFMON",
				     scope.tid);
	return pmuuser__fail(err,
			     "a seccomp filter or security policy forbids perf_event_open(); in a "
			     "container, add CAP_PERFMON");
}

static int explain_lack(const char *name, const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return pmuuser__fail(EOPNOTSUPP,
				     "'%s' comes with no branch records here; on arm64 they take a "
				     "core with BRBE, and CONFIG_ARM64_BRBE from Linux 6.17",
				     name);
	if (attr->sample_type)
		return pmuuser__fail(EOPNOTSUPP,
				     "this machine cannot sample '%s'; 'task-clock' needs no PMU",
				     name);
	return pmuuser__fail(EOPNOTSUPP,
			     "this machine cannot count '%s'; 'pmuuser list' shows what it can",
			     name);
}

int pmuuser__perf_explain(int ret, const char *name, const struct perf_event_attr *attr,
			  struct perf_scope scope)
{
	switch (-ret) {
	case EACCES:
	case EPERM:
		return explain_denial(-ret, name, attr, scope);
	case ESRCH:
		return pmuuser__fail(ESRCH, "there is no thread or process %d", scope.tid);
	case EAGAIN:
		return pmuuser__fail(EAGAIN,
				     "a thread ended while '%s' was being opened; try again", name);
	case EINTR:
		return pmuuser__fail(EBUSY,
				     "ftrace is using the uprobe '%s', and perf cannot share it; "
				     "write 0 to its file 'enable' in tracefs",
				     name);
	case EBADF:
		return pmuuser__fail(EBADF,
				     "another thread closed a descriptor of '%s' while it was "
				     "being opened",
				     name);
	case EDQUOT:
		return pmuuser__fail(EDQUOT,
				     "'%s' needs the last counter that the module lends, which is "
				     "kept for the group pmuuser; join it, or run with CAP_PERFMON",
				     name);
	case ENOSPC:
		return pmuuser__fail(ENOSPC,
				     "'%s' does not fit in the counters beside the thread's other "
				     "events; ask for fewer at once",
				     name);
	case EBUSY:
		return pmuuser__fail(EBUSY,
				     "perf's pinned or exclusive events leave no counter for '%s'; "
				     "stop some of them",
				     name);
	case ENOENT:
	case ENODEV:
	case EINVAL:
	case EOPNOTSUPP:
		return explain_lack(name, attr);
	case ENOSYS:
		return pmuuser__fail(ENOSYS, "there is no perf_event_open(): the kernel lacks "
					     "CONFIG_PERF_EVENTS, or a sandbox hides it");
	case EMFILE:
		return pmuuser__fail(EMFILE,
				     "out of file descriptors, at one for each event, thread "
				     "and core type or CPU; raise the limit with 'ulimit -n'");
	default:
		return pmuuser__fail(-ret, "cannot open '%s': %s", name, strerror(-ret));
	}
}

int pmuuser__perf_open_event(const char *name, const struct perf_event_attr *attr,
			     struct perf_scope scope, int leader)
{
	int fd = pmuuser__perf_try(attr, scope, leader);

	return fd < 0 ? pmuuser__perf_explain(fd, name, attr, scope) : fd;
}
