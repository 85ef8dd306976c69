// SPDX-License-Identifier: GPL-2.0-only
/*
 * mover_prog FILE COMMAND...: run a command, and keep throwing the threads of
 * all its descendants between clusters. FILE gets the number of times that one
 * was then found to have run on another cluster than before.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define NAP_US 1500

static unsigned long moves;

static int cluster_of(int cpu)
{
	const struct cluster *list;
	int i = clusters(&list) - 1;

	while (i > 0 && cpu < list[i].first_cpu)
		i--;
	return i;
}

/* The CPU that it last ran on is field 39. */
static int last_cpu(pid_t tid)
{
	char text[1024] = "", *field;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/task/%d/stat", tid, tid);
	file = fopen(text, "re");
	if (!file)
		return -1;
	field = fgets(text, sizeof(text), file) ? strrchr(text, ')') : NULL;
	fclose(file);
	for (int i = 2; field && i < 39; i++)
		field = strchr(field + 1, ' ');
	return field ? atoi(field) : -1;
}

static void move(pid_t tid, unsigned int turn)
{
	static int before[256];
	int *last = &before[tid % 256], cpu = last_cpu(tid);

	if (cpu < 0)
		return;
	moves += *last && *last != 1 + cluster_of(cpu);
	*last = 1 + cluster_of(cpu);
	pin(tid, tour_cpu(turn));
}

/* A guest starts nothing else meanwhile, so later tasks are descendants or the kernel's. */
static void move_all_after(pid_t first, unsigned int turn)
{
	FILE *file = fopen("/proc/loadavg", "re");
	pid_t last = 0;

	fscanf(file, "%*s %*s %*s %*s %d", &last);
	fclose(file);
	for (pid_t tid = first + 1; tid <= last; tid++)
		if (getsid(tid) > 0)
			move(tid, turn);
}

int main(int argc, char **argv)
{
	unsigned int turn = getpid();
	int status;
	pid_t child;
	FILE *file;

	if (argc < 3 || !in_lab())
		return 2;
	child = fork();
	if (!child) {
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	while (!waitpid(child, &status, WNOHANG)) {
		usleep(NAP_US + turn * 131 % NAP_US);
		move_all_after(child, turn++);
	}
	file = fopen(argv[1], "we");
	if (!file || fprintf(file, "%lu\n", moves) < 0 || fclose(file))
		return 2;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
