// SPDX-License-Identifier: GPL-2.0-only
/*
 * Known work for cgroups and threads. A unit is a million instructions and 100 calls of getppid().
 *
 *   member_prog join DIR UNITS...	join each cgroup in turn, and work there on every cluster
 *   member_prog moved FROM TO		work 2 units in one, be moved while running, and 3 in the other
 *   member_prog threads FIFO		3 threads wait for a byte each, and then work 1, 2 and 3 units.
 *					The first also starts a child that works 4, and 300 idle threads.
 *					The last then runs this program again, for 5 more.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "support.h"

static const char *program;
static pthread_t threads[3];
static int gate;

static void work_here(long units)
{
	spin(units * 500000);
	for (long i = 0; i < 100 * units; i++)
		getppid();
}

static void work(long units)
{
	for (long i = 0; i < units; i++) {
		pin(0, tour_cpu(i));
		work_here(1);
		usleep(100);
	}
}

static void move(const char *cgroup, pid_t pid)
{
	int fd = openat(open(cgroup, O_PATH), "cgroup.procs", O_WRONLY);

	if (fd < 0 || dprintf(fd, "%d", pid) < 0)
		err(1, "%s", cgroup);
}

/* The child is never switched out between its two pieces of work. It waits in the kernel. */
static int moved(const char *from, const char *to)
{
	volatile int *step = mmap(NULL, sizeof(*step), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child;

	pin(0, 0);
	child = fork();
	if (!child) {
		pin(0, 1);
		move(from, 0);
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
		work_here(2);
		for (*step = 1; *step == 1;)
			getuid();
		work_here(3);
		_exit(0);
	}
	while (!*step)
		usleep(1000);
	move(to, child);
	*step = 2;
	return reap(child);
}

static void *idle(void *unused)
{
	return NULL;
}

static void *do_units(void *arg)
{
	long units = (long)arg;
	char name[16], byte;
	pthread_t thread;

	snprintf(name, sizeof(name), "worker%ld", units);
	prctl(PR_SET_NAME, name);
	read(gate, &byte, 1);
	work(units);
	if (units == 1) {
		pid_t child = fork();

		if (!child) {
			work(4);
			_exit(0);
		}
		reap(child);
		for (int i = 0; i < 300 && !pthread_create(&thread, NULL, idle, NULL); i++)
			pthread_join(thread, NULL);
	} else if (units == 3) {
		pthread_join(threads[0], NULL);
		pthread_join(threads[1], NULL);
		execl(program, program, "work", "5", NULL);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	program = argv[0];
	if (!strcmp(argv[1], "moved"))
		return moved(argv[2], argv[3]);
	if (!strcmp(argv[1], "work"))
		work(atol(argv[2]));
	for (int i = 2; !strcmp(argv[1], "join") && i + 1 < argc; i += 2) {
		move(argv[i], 0);
		work(atol(argv[i + 1]));
	}
	if (!strcmp(argv[1], "threads")) {
		gate = open(argv[2], O_RDWR);
		for (long i = 0; i < 3; i++)
			pthread_create(&threads[i], NULL, do_units, (void *)(i + 1));
		pause();
	}
	return 0;
}
