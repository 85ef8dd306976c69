/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A workload is a list of system calls, each followed by a spin. Its
 * instructions and branches are known beforehand, whatever the calls do to the machine.
 *
 * A call that the kernel restarts runs its svc twice, so use none that may be.
 */
#ifndef SELFTESTS_WORKLOAD_H
#define SELFTESTS_WORKLOAD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <pmuuser.h>

#define WORKLOAD_STEPS 80

enum { INSTRUCTIONS, BRANCHES, CYCLES, METER_EVENTS };

struct step {
	uint64_t call;
	uint64_t arg[4];
	uint64_t rounds;
	int64_t result;
	uint64_t data[16]; /* for an argument to point at */
};

struct workload {
	unsigned int nr_steps;
	struct step step[WORKLOAD_STEPS];
};

/* Each of these adds a step with the shortest spin. */
struct step *workload_call(struct workload *workload, long call, long arg0, long arg1, long arg2);
struct step *workload_spin(struct workload *workload, uint64_t rounds);
struct step *workload_move(struct workload *workload, pid_t tid, int cpu);
struct step *workload_nap(struct workload *workload, long microseconds);
struct step *workload_write(struct workload *workload, int fd, const char *text);

void workload_run(struct workload *workload);
/* The INSTRUCTIONS or BRANCHES of one run. */
uint64_t workload_count(const struct workload *workload, int event);

/* Around a workload's other steps, these switch the thread's own perf events on and off. */
void workload_start_perf(struct workload *workload);
void workload_stop_perf(struct workload *workload);
/* What those events see of one run. */
uint64_t workload_perf_count(const struct workload *workload, int event);

/* A set of the three events, and what reading it costs in each. */
struct meter {
	struct pmuuser *set;
	int fd;
	uint64_t overhead[METER_EVENTS];
};

/* As pmuuser_open(), but always from the module. */
int meter_open(struct meter *meter, unsigned int flags);
void meter_close(struct meter *meter);
/* Set every count to @value. */
int meter_preset(const struct meter *meter, uint64_t value);
/* Run @workload. Returns whether its counts agree(), and says on stderr if not. */
bool meter_run(const struct meter *meter, struct workload *workload);
/* Whether every instruction so far has its cycles: on the exact model, a whole number. */
bool meter_cycles_agree(const struct meter *meter);

/* Reference events: stock perf counts the calling thread's instructions, pinned on each cluster. */
struct reference {
	int fd[PMUUSER_MAX_CORE_TYPES];
	int nr_fds;
	uint64_t seen;
};

/* The events start disabled, for workload_start_perf(). Returns 0 or -errno. */
int reference_open(struct reference *reference, uint64_t config1, uint64_t sample_period);
void reference_close(struct reference *reference);
/* Whether it has seen exactly one run of @workload since the last call. */
bool reference_agrees(struct reference *reference, const struct workload *workload);

/* Returns whether they agree(), and says on stderr if not. */
bool is_exactly(const char *what, uint64_t count, uint64_t expected);

#endif /* SELFTESTS_WORKLOAD_H */
