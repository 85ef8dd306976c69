// SPDX-License-Identifier: GPL-2.0-only
/* Opening the events under test, and threads that do nothing but hold some. */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

#define HOLDER_STACK (256 << 10)

struct pmuuser *open_set(const char *events, unsigned int flags)
{
	struct pmuuser *set;

	if (pmuuser_open(&set, events, flags | PMUUSER_NEED_MODULE | PMUUSER_NEED_DIRECT) < 0)
		errx(1, "%s", pmuuser_error());
	return set;
}

/* Cycles, instructions, cycles:k and cycles:uk, which every core counts at once. */
struct perf_event_attr stock_event(unsigned int n)
{
	struct perf_event_attr attr = stock_instructions(meter_cluster());

	if (n != 1)
		attr.config = on_apple() ? 0x02 : 0x11;
	attr.exclude_user = n == 2;
	attr.exclude_kernel = n < 2;
	attr.size = sizeof(attr);
	attr.exclude_guest = 1;
	return attr;
}

void open_stock_group(int *fds, unsigned int count, uint64_t read_format, uint64_t config1)
{
	for (unsigned int i = 0; i < count; i++) {
		struct perf_event_attr attr = stock_event(i);

		attr.read_format = read_format;
		attr.config1 = config1;
		fds[i] = perf_open(&attr, 0, -1, i ? fds[0] : -1);
		if (fds[i] < 0)
			errx(1, "cannot open a stock perf event: %s", strerror(-fds[i]));
	}
}

void close_all(const int *fds, unsigned int count)
{
	while (count--)
		close(fds[count]);
}

/* The first access starts the cycle counter. Count instructions on the first of the others. */
static void start_run(void)
{
	int err = enter_run(0);

	if (err)
		errx(1, "cannot give a thread a PMU of its own: %s", strerror(-err));
	__asm__ __volatile__("msr pmevtyper0_el0, %0\n msr pmcntenset_el0, %1"
			     :
			     : "r"(0x08UL), "r"(1UL));
}

struct pair open_pair(enum pair_kind kind)
{
	struct pair pair = { .kind = kind };

	if (kind == PAIR_OURS)
		pair.set = open_set("cycles,instructions", 0);
	else if (kind == PAIR_PERF)
		open_stock_group(pair.fds, 2, 0, 0);
	else if (kind == PAIR_RUN)
		start_run();
	return pair;
}

void open_other_pair(enum pair_kind kind)
{
	struct perf_event_attr cycles = stock_event(0), instructions = stock_event(1);

	cycles.exclude_kernel = 0;
	instructions.exclude_kernel = 0;
	if (kind == PAIR_OURS)
		open_set("cycles:uk,instructions:uk", 0);
	else if (perf_open(&instructions, 0, -1, perf_open(&cycles, 0, -1, -1)) < 0)
		errx(1, "cannot open a stock perf event");
}

void close_pair(const struct pair *pair)
{
	if (pair->kind == PAIR_OURS)
		pmuuser_close(pair->set);
	else if (pair->kind == PAIR_PERF)
		close_all(pair->fds, 2);
}

static pthread_t *holders;
static unsigned int nr_holders;
static sem_t holding, dismissed;

static void *hold(void *kind)
{
	struct pair pair = open_pair(*(enum pair_kind *)kind);

	sem_post(&holding);
	sem_wait(&dismissed);
	close_pair(&pair);
	return NULL;
}

void start_holders(unsigned int count, enum pair_kind kind)
{
	pthread_attr_t attr;

	holders = calloc(count, sizeof(*holders));
	if (!holders)
		err(1, "calloc");
	sem_init(&holding, 0, 0);
	sem_init(&dismissed, 0, 0);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, HOLDER_STACK);
	for (nr_holders = 0; nr_holders < count; nr_holders++) {
		if (pthread_create(&holders[nr_holders], &attr, hold, &kind))
			errx(1, "cannot start %u threads", count);
		sem_wait(&holding);
	}
	pthread_attr_destroy(&attr);
}

void stop_holders(void)
{
	for (unsigned int i = 0; i < nr_holders; i++)
		sem_post(&dismissed);
	for (unsigned int i = 0; i < nr_holders; i++)
		pthread_join(holders[i], NULL);
	free(holders);
}
