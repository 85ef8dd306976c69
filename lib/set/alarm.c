// SPDX-License-Identifier: MIT
/* A signal after so many events: an event on the module's PMU that counts one period. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "events/events.h"
#include "machine/machine.h"
#include "set/module/device.h"
#include "target/event.h"

/**
 * struct pmuuser_alarm - an alarm
 * @event: its event
 * @opener: the process that made it
 * @counted: the thread whose events count
 */
struct pmuuser_alarm {
	struct held_event event;
	pid_t opener;
	pid_t counted;
};

/* One perf event has one number, and counts on one core type or on all. */
static int check_event(const struct pmuuser__machine *machine, const struct pmuuser__events *events)
{
	const struct pmuuser__event *event = &events->event[0];
	const struct pmuuser__core_type *first;

	if (events->count > 1)
		return pmuuser__fail(EINVAL, "an alarm takes one event, not %u; open one for each",
				     events->count);
	if (event->software)
		return pmuuser__fail(EOPNOTSUPP, "an alarm needs a hardware event, not '%s'",
				     event->name);
	first = &machine->types[__builtin_ctz(event->types)];
	if (event->types != all_types(machine) && first->shares_pmu)
		return pmuuser__fail(
			EOPNOTSUPP,
			"no alarm can keep to some of the cores that share a PMU, as '%s' asks; name no core type",
			event->name);
	if (__builtin_popcount(event->types) > 1 && !is_same_everywhere(machine, event))
		return pmuuser__fail(EOPNOTSUPP,
				     "'%s' differs between core types, so no alarm can "
				     "follow it; name one, as in %s/EVENT/",
				     event->name, first->name);
	return 0;
}

static int open_on_module(const struct pmuuser__machine *machine,
			  const struct pmuuser__event *event, pid_t tid)
{
	struct perf_event_attr attr = pmuuser__perf_attr(event, __builtin_ctz(event->types));
	int module_type = pmuuser__perf_module_type();

	if (module_type < 0)
		return pmuuser__fail(-module_type, "an alarm needs the module, and %s",
				     pmuuser_error());
	move_to_module(&attr, module_type, is_same_everywhere(machine, event));
	attr.config |= PMUUSER_PERF_ONCE;
	attr.read_format = 0;
	attr.sample_period = INT64_MAX;
	return pmuuser__perf_open_event(event->name, &attr, on_thread(tid), -1);
}

static int open_event(const char *text, pid_t tid)
{
	const struct pmuuser__machine *machine;
	struct pmuuser__events *events;
	int ret = pmuuser__machine(&machine) ?:
			  pmuuser__events_parse(machine, text, FOR_A_SET, &events);

	if (ret)
		return ret;
	ret = check_event(machine, events) ?: open_on_module(machine, events->event, tid);
	pmuuser__events_free(events);
	return ret;
}

static int route_signal(int fd, pid_t tid, int signo)
{
	struct f_owner_ex owner = { .type = F_OWNER_TID, .pid = tid };

	/* The kernel would drop a signal that we may not send, and say nothing. */
	if (syscall(SYS_tkill, tid, 0) || fcntl(fd, F_SETOWN_EX, &owner) ||
	    fcntl(fd, F_SETSIG, signo) || fcntl(fd, F_SETFL, O_ASYNC))
		return pmuuser__fail(errno, "cannot signal thread %d: %s", tid, strerror(errno));
	return 0;
}

int pmuuser_alarm_open(struct pmuuser_alarm **result, const char *event, pid_t counted,
		       pid_t signalled, int signo, unsigned int flags)
{
	struct pmuuser_alarm *alarm;
	int ret;

	if (!result)
		return pmuuser__fail(EINVAL, "there is nowhere to put the alarm: the pointer is "
					     "NULL");
	*result = NULL;
	if (flags)
		return pmuuser__fail(EINVAL, "an alarm cannot have the flags %#x", flags);
	if (counted < 0 || signalled < 0)
		return pmuuser__fail(EINVAL, "%d is not the number of a thread",
				     counted < 0 ? counted : signalled);
	if (signo < 1 || signo >= NSIG)
		return pmuuser__fail(EINVAL, "%d is not the number of a signal", signo);
	counted = counted ?: gettid();
	signalled = signalled ?: counted;

	alarm = calloc(1, sizeof(*alarm));
	if (!alarm)
		return no_memory();
	alarm->opener = getpid();
	alarm->counted = counted;
	ret = open_event(event, counted);
	if (ret < 0) {
		free(alarm);
		return ret;
	}
	alarm->event = pmuuser__hold_event(ret);
	ret = route_signal(alarm->event.fd, signalled, signo);
	if (ret)
		pmuuser_alarm_close(alarm);
	else
		*result = alarm;
	return ret;
}

/* Turn a syscall's failure into ours, and leave errno as a signal handler must. */
static int finish(bool failed, int saved_errno)
{
	int err = errno;

	errno = saved_errno;
	return failed ? pmuuser__fail_safely(err, "perf refused a request on the alarm") : 0;
}

int pmuuser_alarm_fd(const struct pmuuser_alarm *alarm)
{
	int saved_errno = errno;
	bool held = pmuuser__holds_event(alarm->event);

	errno = saved_errno;
	if (!held)
		return pmuuser__fail_safely(EBADF,
					    "the program has closed the alarm's file "
					    "descriptor; leave that to pmuuser_alarm_close()");
	return alarm->event.fd;
}

int pmuuser_alarm_read(const struct pmuuser_alarm *alarm, uint64_t *count)
{
	int fd = pmuuser_alarm_fd(alarm), saved_errno = errno;

	if (fd < 0)
		return fd;
	errno = EIO;
	return finish(syscall(SYS_read, fd, count, sizeof(*count)) != sizeof(*count), saved_errno);
}

int pmuuser_alarm_cancel(struct pmuuser_alarm *alarm)
{
	int fd = pmuuser_alarm_fd(alarm), saved_errno = errno;

	if (fd < 0)
		return fd;
	return finish(ioctl(fd, PERF_EVENT_IOC_DISABLE, 0), saved_errno);
}

int pmuuser_alarm_arm(struct pmuuser_alarm *alarm, uint64_t events)
{
	int saved_errno = errno;
	int fd;

	if (!events || events > INT64_MAX)
		return pmuuser__fail_safely(EINVAL, "an alarm counts from 1 to 2^63 - 1 events");
	fd = pmuuser_alarm_fd(alarm);
	if (fd < 0)
		return fd;

	/* The module zeroes the count as soon as the event runs, which the caller's own does now. */
	return finish((alarm->counted != gettid() && (ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) ||
						      ioctl(fd, PERF_EVENT_IOC_RESET, 0))) ||
			      ioctl(fd, PERF_EVENT_IOC_PERIOD, &events) ||
			      ioctl(fd, PERF_EVENT_IOC_ENABLE, 0),
		      saved_errno);
}

void pmuuser_alarm_close(struct pmuuser_alarm *alarm)
{
	int saved_errno = errno;

	if (alarm && pmuuser__holds_event(alarm->event)) {
		/* A forked child's descriptor would keep it counting down. */
		if (alarm->opener == getpid())
			(void)ioctl(alarm->event.fd, PERF_EVENT_IOC_DISABLE, 0);
		pmuuser__close_file(alarm->event.fd);
	}
	free(alarm);
	errno = saved_errno;
}
