// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starting
 *
 * The first open is of two events, in a process that has just been forked. Its peer finds the
 * core PMUs in sysfs and opens a group on each. pmuuser also reads each CPU's MIDR and lists each
 * PMU's events, so as to refuse what it could not count whole, even after `chroot()`. A command
 * is counted from its fork to its end. Both recordings are bound to one CPU.
 *
 * boot: quick biglittle 6.12
 */
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "stock.h"

#define DEVICES "/sys/bus/event_source/devices"
#define RUNS 3

static struct cost open_ours, open_fallback, open_perf, env, run, rr_alone, rr_ours;
static struct cost stat_perf, stat_ours, list_perf, list_ours, info;

static bool read_attribute(DIR *devices, const char *pmu, const char *name, char text[64])
{
	char path[NAME_MAX + 16];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "%s/%s", pmu, name);
	fd = openat(dirfd(devices), path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, 63);
	close(fd);
	text[length > 0 ? length : 0] = '\0';
	return true;
}

static void open_on_each_pmu(void *unused)
{
	DIR *devices = opendir(DEVICES);
	struct dirent *entry;
	char text[64];
	int fds[2];

	if (!devices)
		err(1, DEVICES);
	while ((entry = readdir(devices)))
		if (entry->d_name[0] != '.' &&
		    read_attribute(devices, entry->d_name, "cpus", text) &&
		    read_attribute(devices, entry->d_name, "type", text))
			open_group_on(&(struct cluster){ .perf_type = atoi(text) }, 0, -1, fds, 2,
				      0);
	closedir(devices);
}

static void open_a_set(void *unused)
{
	struct pmuuser *set;

	must_succeed(pmuuser_open(&set, TWO_EVENTS, 0));
}

static struct cost in_a_new_process(void (*work)(void *arg))
{
	struct cost *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct cost least = {};

	if (shared == MAP_FAILED)
		err(1, "mmap");
	for (int i = 0; i < RUNS; i++) {
		pid_t child = fork();

		if (!child) {
			*shared = meter_once(work, NULL);
			_exit(0);
		}
		if (reap(child))
			errx(1, "the first open failed");
		if (!i || shared->instructions < least.instructions)
			least = *shared;
	}
	munmap(shared, sizeof(*shared));
	return least;
}

/* rr trusts the last CPU of the lab's machine. */
static const char *bind_to_last(void)
{
	static char option[32];

	snprintf(option, sizeof(option), "--bind-to-cpu=%d", nr_cpus() - 1);
	return option;
}

static struct cost recording(const char *const *argv)
{
	int here = sched_getcpu();
	struct cost cost;

	meter_close();
	meter_open(nr_cpus() - 1);
	cost = command_cost(argv);
	/* rr's own work varies by a few percent from run to run. */
	for (int i = 0; i < RUNS; i++) {
		struct cost again = command_cost(argv);

		if (again.instructions < cost.instructions)
			cost = again;
	}
	meter_close();
	meter_open(here);
	return cost;
}

static void measure_peers(void)
{
	open_perf = in_a_new_process(open_on_each_pmu);
	open_fallback = in_a_new_process(open_a_set);
	env = command_cost(COMMAND("env", "true"));
	stat_perf = command_cost(COMMAND("perf", "stat", "true"));
	list_perf = command_cost(COMMAND("perf", "list", "hw", "cache", "sw", "pmu"));
	setenv("_RR_TRACE_DIR", "/tmp/traces", 1);
	rr_alone = recording(COMMAND("rr", "-A", "a76", "record", bind_to_last(), "true"));
}

static void measure_ours(void)
{
	open_ours = in_a_new_process(open_a_set);
	run = command_cost(COMMAND("pmuuser", "run", "true"));
	stat_ours = command_cost(COMMAND("pmuuser", "stat", "true"));
	list_ours = command_cost(COMMAND("pmuuser", "list"));
	info = command_cost(COMMAND("pmuuser", "info"));
	rr_ours = recording(COMMAND("pmuuser", "rr", "record", bind_to_last(), "true"));
}

static const struct row rows[] = {
	{ "A process's first open", "perf, on each PMU", &open_perf },
	{ NULL, "pmuuser", &open_ours, &open_perf, 2.4 },
	{ NULL, "pmuuser, no module", &open_fallback, &open_perf },
	{ "Running true", "env", &env },
	{ NULL, "pmuuser run", &run, &env, 2 },
	{ "Counting true", "perf stat", &stat_perf },
	{ NULL, "pmuuser stat", &stat_ours, &stat_perf, 0.5 },
	{ "Recording true", "rr", &rr_alone },
	{ NULL, "pmuuser rr", &rr_ours, &rr_alone, 1.1 },
	{ "Listing the events", "perf list", &list_perf },
	{ NULL, "pmuuser list", &list_ours, &list_perf, 0.5 },
	{ "Describing the machine", "pmuuser info", &info },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };
