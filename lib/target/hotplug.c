// SPDX-License-Identifier: MIT
/* Noticing that a CPU has been offline, by an event on it whose clock has stopped. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "target/event.h"

struct cpu_watch {
	int count;
	struct {
		struct held_event held;
		int cpu;
	} all[];
};

static const struct perf_event_attr clock_attr = {
	DUMMY_EVENT,
	.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
};

int pmuuser__watch_open(struct cpu_watch **result, const cpu_set_t *cpus, const char *name)
{
	struct cpu_watch *watch =
		calloc(1, sizeof(*watch) + CPU_COUNT(cpus) * sizeof(watch->all[0]));

	*result = watch;
	if (!watch)
		return no_memory();
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		int fd;

		if (!CPU_ISSET(cpu, cpus))
			continue;
		fd = pmuuser__perf_open_event(name, &clock_attr, on_cpu(cpu), -1);
		if (fd < 0)
			return fd;
		watch->all[watch->count].held = pmuuser__hold_event(fd);
		watch->all[watch->count++].cpu = cpu;
	}
	return 0;
}

static uint64_t time_of(int fd)
{
	uint64_t values[2] = { 0 };

	(void)syscall(SYS_read, fd, values, sizeof(values));
	return values[1];
}

static bool has_stopped(struct held_event held)
{
	uint64_t before = time_of(held.fd);

	if (time_of(held.fd) != before)
		return false;
	/* The clock may just be coarse. */
	(void)syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 100000 }, NULL);
	return time_of(held.fd) == before;
}

int pmuuser__check_offline(int cpu)
{
	int fd = pmuuser__perf_try(&clock_attr, on_cpu(cpu), -1);

	if (fd == -ENODEV)
		return 0;
	if (fd >= 0)
		pmuuser__close_file(fd);
	return pmuuser__fail_safely(
		ENODEV,
		"a CPU has been offline, or the machine suspended, and perf has not counted it since it came back; start counting again");
}

int pmuuser__watch_check(const struct cpu_watch *watch)
{
	for (int i = 0; i < watch->count; i++) {
		if (!pmuuser__holds_event(watch->all[i].held))
			return pmuuser__fail_safely(
				EBADF, "one of the set's file descriptors has been closed");
		if (has_stopped(watch->all[i].held) && pmuuser__check_offline(watch->all[i].cpu))
			return -ENODEV;
	}
	return 0;
}

void pmuuser__watch_close(struct cpu_watch *watch)
{
	for (int i = 0; watch && i < watch->count; i++)
		pmuuser__close_event(watch->all[i].held);
	free(watch);
}
