/* SPDX-License-Identifier: GPL-2.0-only */
/* What one operation costs, by a counter that owes nothing to pmuuser. */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include <stdbool.h>
#include <stdint.h>

#include "support.h"

/* Of one operation, in user code and the kernel together. */
struct cost {
	bool measured;
	bool time_only;
	bool has_accesses;
	const char *units; /* if set, @instructions is an amount of these */
	double instructions;
	double cycles;
	double nanoseconds;
	double accesses; /* of PMU registers */
	double isbs;
};

typedef void loop_fn(void *arg, unsigned long rounds);

/*
 * Define a loop over @operation, which may use "arg". The compiler must finish
 * each round's value, and can keep nothing from memory for the next.
 */
#define DEFINE_LOOP(name, operation)                                                    \
	static __attribute__((__noinline__)) void name(void *arg, unsigned long rounds) \
	{                                                                               \
		do {                                                                    \
			__asm__ __volatile__("" : : "r"(operation) : "memory");         \
		} while (--rounds);                                                     \
	}

/* Bind the caller to @cpu and count all that runs there, a host included. Exits on failure. */
void meter_open(int cpu);
/* From now on only time is measured, except on the model. */
void meter_close(void);
const struct cluster *meter_cluster(void);
/* False in the lab, where cycles mean nothing. */
bool meter_has_cycles(void);
/* True on the lab's model, which counts accesses and barriers. */
bool meter_has_accesses(void);
bool in_vm(void);

/* The cost of one round of @loop, less that of looping, from runs of about @rounds. */
struct cost meter_measure(loop_fn *loop, void *arg, unsigned long rounds);

/*
 * The cheapest single round. For work that allocates in the kernel, whose slow paths come
 * every so many rounds, and would fall unevenly in meter_measure()'s two lengths.
 */
struct cost meter_least(loop_fn *loop, void *arg);
/* meter_measure() over every CPU, for work that interrupts or wakes others. */
struct cost meter_machine(loop_fn *loop, void *arg, unsigned long rounds);
/* What every CPU executes during one call of @work, which cannot be repeated. */
struct cost meter_once(void (*work)(void *arg), void *arg);

/* A figure that was taken some other way: @amount of @units, or of instructions if NULL. */
struct cost cost_in(double amount, const char *units);
struct cost cost_times(struct cost cost, double times);
/* @cost plus @times times @other. */
struct cost cost_plus(struct cost cost, double times, struct cost other);

/* The first CPU on which perf's plain "instructions" counts. */
int plain_event_cpu(void);

#endif /* BENCH_METER_H */
