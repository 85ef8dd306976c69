/* SPDX-License-Identifier: GPL-2.0-only */
/* What a group of the benchmark gives and gets. CONTRIBUTING.md says how to add one. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <pmuuser.h>

#include "meter.h"

/**
 * struct row - one line of a table
 * @work: what is done, or NULL for the same as above
 * @method: by what means
 * @cost: its cost
 * @unit: the cost that the ratio is to, if any
 * @most: the goal: in instructions, or as a ratio if there is a @unit; 0 for none
 * @on_apple: the goal there, if it is another
 * @in_vm: the goal in a virtual machine, where there is no other
 * @accesses: the most PMU accesses; 0 for any number
 */
struct row {
	const char *work;
	const char *method;
	const struct cost *cost;
	const struct cost *unit;
	double most;
	double on_apple;
	double in_vm;
	int accesses;
};

/**
 * struct group - what a file NAME_bench.c defines
 * @rows: its table, which ends with an empty row
 * @peers: takes the figures that need no module, before it is loaded; may be NULL
 * @ours: takes the rest, once it is
 *
 * Both run as root, bound to the meter's CPU.
 */
struct group {
	const struct row *rows;
	void (*peers)(void);
	void (*ours)(void);
};

extern const struct group bench_group;

/* Load the module anew. Returns false if it is not ours to unload. */
bool reload_module(const char *parameters);

/* Print the table, and return how many goals it misses. */
int print_table(const struct row *rows);

#define COMMAND(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * What every CPU executes from the start of a command to its end: the least of three runs.
 * It starts bound to the meter's CPU. Its output is shown only if it fails, which is fatal.
 */
struct cost command_cost(const char *const *argv);

/* One run's cost and peak memory, and the start of its output, which lasts until the next. */
struct outcome {
	struct cost cost;
	struct cost memory;
	const char *output;
};

struct outcome command_run(const char *const *argv);
/* The number after the first @label in @text, or exit. */
double figure_after(const char *text, const char *label);
/* The peak memory of a command's largest process. */
struct cost command_memory(const char *const *argv);
/* Run a command once, and return the number after the first @label in its output. */
double command_figure(const char *const *argv, const char *label);

#define MOST_EVENTS 200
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

/* One switch between two processes with no events, by a yield or by a pipe. */
struct cost one_switch(bool yields);
/* Take the switch that the next three subtract. Call it first, with no module or event. */
void measure_bare_switch(void);
/* What a pair adds to its thread's switch out and in. */
struct cost added_for_owner(enum pair_kind kind);
/* The same of whatever @open opens, given @arg. It returns how many descriptors. */
struct cost added_for_events(unsigned int (*open)(int *fds, unsigned int arg), unsigned int arg);
/* The same for each of two threads that have different pairs. */
struct cost added_for_two_owners(enum pair_kind kind);
/* Let the machine fall quiet. Perf and the module stand aside a second after their last event. */
void settle(void);

#endif /* BENCH_BENCH_H */
