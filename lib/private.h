/* SPDX-License-Identifier: MIT */
/*
 * What the command needs of the library beyond <pmuuser.h>. It links the static
 * one to get it. "make lint" holds tools/ to the names here, and those to twenty.
 */
#ifndef PMUUSER_LIB_PRIVATE_H
#define PMUUSER_LIB_PRIVATE_H

#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>
#include <unistd.h>

#ifdef __aarch64__
#define ON_ARM64 1
#else
#define ON_ARM64 0
#endif

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#define BIT(n) (1U << (n))
#ifndef __printf
#define __printf(string, first) __attribute__((__format__(__printf__, string, first)))
#endif

/* musl's CPU_ISSET() gives the bit in its place, and it has no TEMP_FAILURE_RETRY(). */
#ifndef __GLIBC__
#undef CPU_ISSET
#define CPU_ISSET(cpu, set) (!!CPU_ISSET_S(cpu, sizeof(cpu_set_t), set))
#define TEMP_FAILURE_RETRY(call)                         \
	({                                               \
		long result_;                            \
		do                                       \
			result_ = (call);                \
		while (result_ == -1 && errno == EINTR); \
		result_;                                 \
	})
#endif

/* Small texts and files. None of this heeds the locale. */

/* What follows @prefix in @name, or NULL. Case and '_' for '-' do not matter. */
const char *pmuuser__after(const char *name, const char *prefix);
/* Add to the string in @text. What does not fit is replaced by "...". */
__printf(3, 4) void pmuuser__append(char *text, size_t size, const char *format, ...);

/* Write a list such as "0-3,6". */
void pmuuser__format_cpus(const cpu_set_t *cpus, char *text, size_t size);
/* The CPUs of @list, such as "0-3, 6", or all if it is NULL. */
int pmuuser__choose_cpus(const char *list, bool offline_too, cpu_set_t *cpus);

/*
 * Read the start of the file at @path under @dir, and end it with a NUL, which
 * a failure does too. Returns its length or a negative errno. Async-signal-safe.
 */
ssize_t pmuuser__read_file(int dir, const char *path, char *data, size_t size);

/* Results, in which a user's text stays text. Errors are left in ferror(). */

#define NUMBER_SIZE 48
#define TABLE_COLUMNS 144

/* Write @text with '?' for each control character, which could break a row or reach a terminal. */
void pmuuser__print_text(FILE *file, const char *text);

/* For people: to two places, or four if it is small. What is not finite is "n/a". */
const char *pmuuser__format_figure(char text[NUMBER_SIZE], double value);

/*
 * The formats below take these conversions, and heed no locale:
 *
 *   %s        text
 *   %u, %ju   a count
 *   %f        a real number, to six places unless it has a precision
 *   %d        true or false
 *
 * A NULL text, or a number that is not finite, is null in JSON and empty in a row.
 */

/* A document that is being written. Set the first two, and zero the rest. */
struct pmuuser__json {
	FILE *file;
	bool compact; /* with no space after a comma or colon */
	enum { JSON_OPENING, JSON_KEY, JSON_VALUE } last;
	unsigned int depth;
	unsigned int in_lines; /* a bit for each open container, the innermost lowest */
};

/*
 * Add to a document, as in "{name: %s, counts: [". A key is a word or a %s, and a value
 * is a conversion or null. A "\n" after a bracket gives each member a line. The
 * outermost bracket ends the line. Each byte that is not valid UTF-8 becomes U+FFFD.
 */
__printf(2, 3) void pmuuser__json(struct pmuuser__json *json, const char *format, ...);

/* Rows that are being written. Set any of the first four, and zero the rest. */
struct pmuuser__table {
	FILE *file;
	const char *separator; /* if they are CSV, whose fields are one word or conversion each */
	uint32_t left; /* bit n: column n is set to the left */
	int widest; /* unless 0, a wider cell overflows its column */
	bool measuring;
	unsigned int column;
	int owed; /* spaces, which are dropped at the end of a row */
	int widths[TABLE_COLUMNS];
};

/* Call @fill twice: to measure the cells, and to print them. CSV needs none of this. */
void pmuuser__table(struct pmuuser__table *table,
		    void (*fill)(struct pmuuser__table *table, const void *arg), const void *arg);

/*
 * Add cells, as in "total|%18ju|%.2f%%\n". A "\n" ends the row. A conversion's width
 * is the least of its column, and a column whose cells are all empty is left out.
 * In CSV, text that a spreadsheet would take for a formula gets an apostrophe.
 */
__printf(2, 3) void pmuuser__cells(struct pmuuser__table *table, const char *format, ...);

/* Of the JSON of stat and the harness. Version 1 had no such field. */
#define RESULTS_VERSION 2

/* Add "version", "release", "kernel" and "machine" to an object. */
void pmuuser__json_origin(struct pmuuser__json *json);

/* Start with zeros. */
struct pmuuser__progress {
	uint64_t next; /* the time before which nothing is shown */
	bool shown;
};

/*
 * Show "@what: @done of @total" if stderr is a terminal, once the job has taken a
 * second. A NULL @what erases that.
 */
void pmuuser__progress(struct pmuuser__progress *progress, const char *what, uint64_t done,
		       uint64_t total);

/* Opening sets in passes, and on each thread of a process. */

#define LACKS_ROOM(ret) ((ret) == -ENOSPC || (ret) == -EBUSY)

/*
 * Add to *@chosen as many of the @pending events as fit, in the list's order, and
 * never part of a group. Only a trial can tell: it depends on the events, the
 * thread's other sets and perf. @try returns what opening those events does.
 * @names has NULL for each event that is in one group with the event before.
 */
int pmuuser__choose_pass(const char *const *names, uint32_t pending,
			 int (*try)(const void *arg, uint32_t chosen), const void *arg,
			 uint32_t *chosen);

/**
 * struct pmuuser__inheritance - events that a process's later threads and children are to inherit
 * @add: open them on one thread
 * @clear: close all that @add has opened, for a fresh start
 * @arg: for both
 * @from_exec: they wait for an exec, which leaves the process one thread
 * @one_thread: leave out the other threads that it has already
 * @none_inherit: they are for the threads that it has now alone, so births do not matter
 * @checks_itself: @add sees by itself if a child has only some of them, or the thread ends with
 *	only some, and then returns -EAGAIN
 */
struct pmuuser__inheritance {
	int (*add)(void *arg, pid_t tid);
	void (*clear)(void *arg);
	void *arg;
	bool from_exec;
	bool one_thread;
	bool none_inherit;
	bool checks_itself;
};

/* Succeeds only if each thread of @pid, and each child born meanwhile, has all of them or none. */
int pmuuser__attach_threads(pid_t pid, const struct pmuuser__inheritance *events);

/* Trying the hardware, the device and perf one at a time, to say which is at fault. */

/**
 * struct pmuuser__family - one family
 * @name: for programs
 * @title: for people
 * @prefix: what the names of its PMUs start with
 * @id: PMUUSER_FAMILY_*, or 0 if the module does not serve it
 * @models: its cores, ending with the one for all others
 * @event_bits: the bits of a config that select an event, if sysfs does not say
 * @raw_configs: a raw event is a whole config, and not just those bits
 * @plain_event: takes a general counter, and can take any of them
 * @fixed_slots: the counters that count one event only
 * @cycle_slot: the one among them for cycles
 * @raw_cycles: the flag of pmuuser_open() that asks for a bare mrs of it
 * @user_access: its driver has kernel.perf_user_access, and the "long" and "rdpmc" terms
 * @el0_can_write: a thread that may read its counters may write them too
 * @crowding: why events may not fit in as many counters, or NULL
 * @no_pmccntr: why a program cannot have pmccntr_el0, or NULL if it can
 */
struct pmuuser__family {
	const char *name;
	const char *title;
	const char *prefix;
	uint32_t id;
	const struct pmuuser__core_model *models;
	uint64_t event_bits;
	bool raw_configs;
	const char *plain_event;
	uint32_t fixed_slots;
	unsigned int cycle_slot;
	unsigned int raw_cycles;
	bool user_access;
	bool el0_can_write;
	const char *crowding;
	const char *no_pmccntr;
};

/* This machine's, or NULL on failure. */
const struct pmuuser__family *pmuuser__family(void);

struct pmuuser_ioc_info;
struct pmuuser;

/*
 * Ask the module about itself. -ENODEV means that there is no module to ask,
 * and -EACCES or -EPERM that this process may not.
 */
int pmuuser__device_info(struct pmuuser_ioc_info *info);

/* Start each count of a set that the module serves from @value. */
int pmuuser__module_preset(struct pmuuser *set, uint64_t value);

/* Open and close the humblest perf event, giving @size as that of its attributes. Sets no message. */
int pmuuser__perf_probe(uint32_t size);

#endif /* PMUUSER_LIB_PRIVATE_H */
