// SPDX-License-Identifier: MIT
/* Opening one perf event, and saying why it would not open. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "target/event.h"

struct perf_event_attr pmuuser__perf_attr(const struct pmuuser__event *event, unsigned int type)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = event->config[0],
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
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
	}
	return attr;
}

void pmuuser__perf_attr_to_module(struct perf_event_attr *attr, uint32_t module_type)
{
	attr->config1 = attr->type;
	attr->type = module_type;
}

/* Switches and migrations happen in the kernel, so without it they would read zero. */
static bool needs_kernel(uint64_t software_config)
{
	return software_config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	       software_config == PERF_COUNT_SW_CPU_MIGRATIONS;
}

static int try_open(struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
	/* A signal interrupts the wait for a target that is in execve(). */
	int fd = (int)TEMP_FAILURE_RETRY(
		syscall(SYS_perf_event_open, attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC));

	if (fd >= 0)
		return fd;
	/*
	 * The leader's thread has ended. If events are inherited, that may have
	 * been a child with which the target had traded contexts.
	 */
	if (errno == ENODEV && leader >= 0)
		return attr->inherit ? -EAGAIN : -ESRCH;
	return -errno;
}

int pmuuser__perf_event_open_on(struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
	int fd = try_open(attr, tid, cpu, leader);

	if (fd == -EACCES && attr->type == PERF_TYPE_SOFTWARE && !needs_kernel(attr->config)) {
		attr->exclude_kernel = 1;
		fd = try_open(attr, tid, cpu, leader);
	}
	return fd;
}

static int explain_denial(int err, const struct pmuuser__event *event, pid_t tid)
{
	long level = pmuuser__read_number("/proc/sys/kernel/perf_event_paranoid", LONG_MIN);
	bool kernel = event->kernel || (event->software && needs_kernel(event->config[0]));
	int enough = kernel ? 1 : 2;

	if (err == EACCES && level > enough)
		return pmuuser__fail(err,
				     "perf refuses '%s' while kernel.perf_event_paranoid is %ld; "
				     "set it to %d, or run with CAP_PERFMON",
				     event->name, level, enough);
	if (err == EACCES && tid)
		return pmuuser__fail(err,
				     "perf refuses to count thread %d, which this user may not "
				     "trace; run as its user, or with CAP_PERFMON",
				     tid);
	return pmuuser__fail(err,
			     "a seccomp filter or security policy forbids perf_event_open(); in a "
			     "container, add CAP_PERFMON");
}

int pmuuser__perf_explain(int ret, const struct pmuuser__event *event, pid_t tid)
{
	switch (-ret) {
	case EACCES:
	case EPERM:
		return explain_denial(-ret, event, tid);
	case ESRCH:
		return pmuuser__fail(ESRCH, "there is no thread or process %d", tid);
	case EAGAIN:
		return pmuuser__fail(EAGAIN,
				     "a thread ended while '%s' was being opened; try again",
				     event->name);
	case EBADF:
		return pmuuser__fail(EBADF,
				     "another thread closed a descriptor of '%s' while it was "
				     "being opened",
				     event->name);
	case EDQUOT:
		return pmuuser__fail(EDQUOT,
				     "'%s' needs the last counter that the module lends, which is "
				     "kept for the group pmuuser; join it, or run with CAP_PERFMON",
				     event->name);
	case ENOSPC:
		return pmuuser__fail(ENOSPC,
				     "'%s' does not fit in the counters beside the thread's other "
				     "events; ask for fewer at once",
				     event->name);
	case EBUSY:
		return pmuuser__fail(EBUSY,
				     "perf's pinned or exclusive events leave no counter for '%s'; "
				     "stop some of them",
				     event->name);
	case ENOENT:
	case ENODEV:
	case EINVAL:
	case EOPNOTSUPP:
		return pmuuser__fail(EOPNOTSUPP,
				     "this machine cannot count '%s'; 'pmuuser list' shows what it "
				     "can",
				     event->name);
	case ENOSYS:
		return pmuuser__fail(ENOSYS, "there is no perf_event_open(): the kernel lacks "
					     "CONFIG_PERF_EVENTS, or a sandbox hides it");
	case EMFILE:
		return pmuuser__fail(EMFILE, "out of file descriptors, at one for each event, core "
					     "type and thread; raise the limit with 'ulimit -n'");
	default:
		return pmuuser__fail(-ret, "cannot open '%s': %s", event->name, strerror(-ret));
	}
}
