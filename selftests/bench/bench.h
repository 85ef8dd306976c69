/* SPDX-License-Identifier: GPL-2.0-only */
/* The figures that "make bench" takes, and who takes them. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <pmuuser.h>

#include "meter.h"

/* The figures of stock events have one of each of these for each of plain.c's sizes. */
enum { PLAIN_STOCK, PLAIN_HOME, PLAIN_AWAY, PLAIN_PLACES };
#define PLAIN_SIZES 3
#define MOST_EVENTS 200

enum figure {
	NO_FIGURE,
	RAW_CYCLES_FIXED,
	RAW_CYCLES_ANY,
	RAW_OTHER,
	READ_OURS,
	READ_WIDE,
	READ_LEAN,
	READ_LIBPERF,
	READ_SYSCALL,
	READ_PAPI,
	GROUP_OURS,
	GROUP_LEAN,
	GROUP_LIBPERF,
	GROUP_SYSCALL,
	GROUP_PAPI,
	OWNER_OURS,
	OWNER_CARRIED,
	OWNER_PERF,
	OWNER_PERF_LOADED,
	OWNER_RUN,
	TURNS_OURS,
	TURNS_PERF,
	RUN_READ,
	RUN_WRITE,
	WAKE_ALONE,
	WAKE_BESIDE_OURS,
	WAKE_BESIDE_PERF,
	YIELD_ALONE,
	YIELD_BESIDE_OURS,
	YIELD_BESIDE_PERF,
	OPEN_FEW,
	OPEN_MANY,
	OPEN_PERF,
	PLAIN_SWITCH,
	PLAIN_READ = PLAIN_SWITCH + PLAIN_SIZES * PLAIN_PLACES,
	NAMED_SWITCH = PLAIN_READ + PLAIN_SIZES * PLAIN_PLACES,
	NR_FIGURES = NAMED_SWITCH + PLAIN_SIZES * PLAIN_PLACES,
};

extern struct cost figures[NR_FIGURES];

#define GROUP_SIZE 4
#define READ_ROUNDS 200

/* Open a set on the module, with direct reads, or exit. */
struct pmuuser *open_set(const char *events, unsigned int flags);

/* Event @n of the GROUP_SIZE that are read together, for stock perf. */
struct perf_event_attr stock_event(unsigned int n);
/* Open the first @count as a group on the calling thread, or exit. */
void open_stock_group(int *fds, unsigned int count, uint64_t read_format, uint64_t config1);
void close_all(const int *fds, unsigned int count);

/* Cycles and instructions on the calling thread, or nothing. */
enum pair_kind {
	PAIR_NONE,
	PAIR_PERF,
	PAIR_OURS,
	PAIR_RUN, /* which lasts as long as the thread */
};

struct pair {
	enum pair_kind kind;
	struct pmuuser *set;
	int fds[2];
};

struct pair open_pair(enum pair_kind kind);
/* The same with other filters, so that a switch between the two must set the counters up. */
void open_other_pair(enum pair_kind kind);
void close_pair(const struct pair *pair);

/* Threads that each hold a pair and sleep. */
void start_holders(unsigned int count, enum pair_kind kind);
void stop_holders(void);

/* raw.c, built once for each family. */
struct cost measure_raw_cycles_pmuv3(void);
struct cost measure_raw_cycles_apple(void);

void measure_our_reads(void);
void measure_run(void);
void measure_peer_reads(void);
/* PAIR_NONE must come first. */
void measure_switches(enum pair_kind kind);
/* What a pair adds to its thread's switch out and in. After measure_switches(). */
struct cost added_for_owner(enum pair_kind kind);
/* The same of whatever @open opens, given @arg. It returns how many descriptors. */
struct cost added_for_events(unsigned int (*open)(int *fds, unsigned int arg), unsigned int arg);
/* The same for each of two threads that have different pairs. */
struct cost added_for_two_owners(enum pair_kind kind);
/* Stock events in one of the PLAIN_PLACES, on the meter's CPU. */
void measure_plain(unsigned int place);
void measure_opening(void);
void measure_peer_opening(void);

/* Print the figures up to @last, and return how many goals they miss. */
int print_table(enum figure last);

#endif /* BENCH_BENCH_H */
