// SPDX-License-Identifier: GPL-2.0-only
/*
 * Print the numbers of two threads. A second later the first runs a million
 * instructions, and the second starts a third that runs two million.
 */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "support.h"

static void *third(void *arg)
{
	spin(1000000);
	return NULL;
}

static void *second(void *arg)
{
	pthread_t thread;

	dprintf(STDOUT_FILENO, "%d %d\n", getpid(), gettid());
	sleep(1);
	pthread_create(&thread, NULL, third, NULL);
	pthread_join(thread, NULL);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, second, NULL);
	pthread_join(thread, NULL);
	spin(500000);
	return 0;
}
