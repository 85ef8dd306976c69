/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A lap is a list of system calls, each followed by a spin. Its instructions
 * and branches are known beforehand, whatever the calls do to the machine.
 *
 * A call that the kernel restarts runs its svc twice, so use none that may be.
 */
#ifndef SELFTESTS_LAP_H
#define SELFTESTS_LAP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <pmuuser.h>

#define LAP_STEPS 80

enum { INSTRUCTIONS, BRANCHES, CYCLES, METER_EVENTS };

struct step {
	uint64_t call;
	uint64_t arg[4];
	uint64_t rounds;
	int64_t result;
	uint64_t data[2]; /* for an argument to point at */
};

struct lap {
	unsigned int nr_steps;
	struct step step[LAP_STEPS];
};

/* Each of these adds a step with the shortest spin. */
struct step *lap_call(struct lap *lap, long call, long arg0, long arg1, long arg2);
struct step *lap_spin(struct lap *lap, uint64_t rounds);
struct step *lap_move(struct lap *lap, pid_t tid, int cpu);
struct step *lap_nap(struct lap *lap, long microseconds);
struct step *lap_write(struct lap *lap, int fd, const char *text);

void lap_run(struct lap *lap);
/* The INSTRUCTIONS or BRANCHES of one run. */
uint64_t lap_count(const struct lap *lap, int event);

/* Around a lap's other steps, these switch the thread's own perf events on and off. */
void lap_start_perf(struct lap *lap);
void lap_stop_perf(struct lap *lap);
/* What those events see of one run. */
uint64_t lap_perf_count(const struct lap *lap, int event);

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
/* Run @lap. Returns whether it was counted to the unit, and says on stderr if not. */
bool meter_run(const struct meter *meter, struct lap *lap);
/* Whether every instruction so far has its cycles, which the model makes a whole number. */
bool meter_cycles_agree(const struct meter *meter);

/* Stock perf's count of the calling thread's instructions: a pinned event on each cluster. */
struct witness {
	int fd[PMUUSER_MAX_CORE_TYPES];
	int nr_fds;
	uint64_t seen;
};

/* The events start disabled, for lap_start_perf(). Returns 0 or -errno. */
int witness_open(struct witness *witness, uint64_t config1, uint64_t sample_period);
void witness_close(struct witness *witness);
/* Whether it has seen exactly one run of @lap since the last call. */
bool witness_agrees(struct witness *witness, const struct lap *lap);

/* Returns whether they are equal, and says on stderr if not. */
bool is_exactly(const char *what, uint64_t count, uint64_t expected);

#endif /* SELFTESTS_LAP_H */
