// SPDX-License-Identifier: GPL-2.0-only
/* A reader on a nohz_full core never enters the kernel, however it is snapshotted. */
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include <kselftest_harness.h>
#include <pmuuser.h>

#include "support.h"

#define LOOKS 50
/* The kernel restarts the tick now and then, for reasons of its own. */
#define TRIES 8

enum { CYCLES, INSTRUCTIONS, KERNEL_INSTRUCTIONS, EVENTS };

static _Atomic(struct pmuuser *) reader_set;
static atomic_ulong syscalls;

static void count_syscall(int signo)
{
	syscalls++;
}

static void trap_syscalls(void)
{
	signal(SIGSYS, count_syscall);
	if (filter_syscall(SYS_rt_sigreturn, SECCOMP_RET_ALLOW, SECCOMP_RET_TRAP, 0))
		abort();
}

/* It ends with its process. */
static void *reader(void *cpu)
{
	struct pmuuser_region *region;
	struct pmuuser *set;

	if (pin(0, (long)cpu) ||
	    pmuuser_open(&set, "cycles,instructions,instructions:k",
			 PMUUSER_RAW_CYCLES | PMUUSER_NEED_MODULE | PMUUSER_NEED_DIRECT) < 0 ||
	    pmuuser_region_open(&region, set) < 0)
		abort();
	trap_syscalls();
	/* One on purpose, to show that they are counted. */
	syscall(SYS_getpid);

	for (;;) {
		pmuuser_begin(region);
		pmuuser_raw_cycles(set);
		pmuuser_raw(set, INSTRUCTIONS);
		pmuuser_read(set, INSTRUCTIONS);
		stride(100);
		pmuuser_end(region);
		pmuuser_publish(set);
		reader_set = set;
	}
}

static long interrupts_on(int cpu)
{
	FILE *file = fopen("/proc/interrupts", "re");
	char line[1024];
	long total = 0;

	while (fgets(line, sizeof(line), file)) {
		char *at = strchr(line, ':');
		long count = 0;

		for (int column = 0; at && column <= cpu; column++)
			count = strtol(at + !column, &at, 10);
		total += count;
	}
	fclose(file);
	return total;
}

struct window {
	long interrupts;
	uint64_t counts[EVENTS];
	int advances;
};

static struct window watch(int cpu, int (*look)(const struct pmuuser *set, uint64_t *counts))
{
	struct window window = { .interrupts = -interrupts_on(cpu) };
	uint64_t last[EVENTS], now[EVENTS];

	look(reader_set, last);
	for (int i = 0; i < LOOKS; i++) {
		usleep(500);
		look(reader_set, now);
		window.advances += now[INSTRUCTIONS] > last[INSTRUCTIONS];
		for (int event = 0; event < EVENTS; event++)
			window.counts[event] += now[event] - last[event];
		memcpy(last, now, sizeof(last));
	}
	window.interrupts += interrupts_on(cpu);
	return window;
}

TEST(snapshots_leave_an_isolated_reader_alone)
{
	long cpu = read_number("/sys/devices/system/cpu/nohz_full");
	struct window window;
	pthread_t thread;

	if (cpu <= 0)
		SKIP(return, "no CPU is nohz_full");
	ASSERT_EQ(0, pin(0, 0));
	ASSERT_EQ(0, pthread_create(&thread, NULL, reader, (void *)cpu));
	while (!reader_set)
		usleep(1000);
	/* The tick takes a moment to stop. */
	usleep(20000);

	for (int try = 0; try < TRIES; try++) {
		window = watch(cpu, pmuuser_snapshot);
		TH_LOG("%d snapshots over %lu instructions: %ld interrupts, %lu in the kernel",
		       LOOKS, window.counts[INSTRUCTIONS], window.interrupts,
		       window.counts[KERNEL_INSTRUCTIONS]);
		if (!window.interrupts)
			break;
	}
	EXPECT_EQ(0, window.interrupts);
	EXPECT_EQ(0, window.counts[KERNEL_INSTRUCTIONS]);
	EXPECT_GE(window.advances, LOOKS / 2);
	EXPECT_EQ(1, syscalls);

	/* The control: an exact read from outside has to interrupt, and is seen to. */
	window = watch(cpu, pmuuser_read_all);
	EXPECT_GE(window.interrupts, LOOKS);
	EXPECT_GT(window.counts[KERNEL_INSTRUCTIONS], 0);
}

/* The same for a thread with zones, which the command watches from another process. */
static void *zoned(void *cpu)
{
	if (pin(0, (long)cpu))
		abort();
	for (int round = 0;; round++) {
		PMUUSER_ZONE("burst");

		stride(100);
		if (!round)
			trap_syscalls();
	}
}

/* Returns the most that the zone spent in the kernel in any of @looks, or -1 if they ran out. */
static long watch_zones(FILE *watcher, int looks)
{
	long calls, kernel, most = -1;
	char line[256];

	while (looks && fgets(line, sizeof(line), watcher)) {
		if (sscanf(line, "%*d,all,burst,all,%ld,instructions:k,%ld", &calls, &kernel) != 2)
			continue;
		most = kernel > most ? kernel : most;
		looks--;
	}
	return looks ? -1 : most;
}

TEST(watching_zones_leaves_an_isolated_thread_alone)
{
	long cpu = read_number("/sys/devices/system/cpu/nohz_full"), interrupts, kernel;
	char command[128];
	pthread_t thread;
	FILE *watcher;

	if (cpu <= 0)
		SKIP(return, "no CPU is nohz_full");
	ASSERT_EQ(0, pin(0, 0));
	ASSERT_EQ(0, pmuuser_zones_start("cycles,instructions:k", NULL, PMUUSER_ZONES_QUIET));
	ASSERT_EQ(0, pthread_create(&thread, NULL, zoned, (void *)cpu));
	usleep(20000);

	/* The watcher starts and ends within the window. Its first report is of all until then. */
	snprintf(command, sizeof(command), "exec pmuuser zones -p %d -I 1 --csv", getpid());
	for (int try = 0; try < TRIES; try++) {
		interrupts = -interrupts_on(cpu);
		watcher = popen(command, "r");
		watch_zones(watcher, 1);
		kernel = watch_zones(watcher, LOOKS / 5);
		pclose(watcher);
		interrupts += interrupts_on(cpu);
		TH_LOG("%ld interrupts, and %ld instructions in the kernel", interrupts, kernel);
		if (!interrupts)
			break;
	}
	EXPECT_EQ(0, interrupts);
	EXPECT_EQ(0, kernel);
	EXPECT_EQ(0, syscalls);
}

TEST_HARNESS_MAIN
