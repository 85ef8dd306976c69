// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <pmuuser_uapi.h>

#include "set/set.h"
#include "workload.h"
#include "support.h"

/* What workload_run() spends on a step, and on a round of its spin. */
static const unsigned int per_step[] = { [INSTRUCTIONS] = 8, [BRANCHES] = 1 };
static const unsigned int per_round[] = { [INSTRUCTIONS] = 2, [BRANCHES] = 1 };

__attribute__((__noinline__, __noclone__)) void workload_run(struct workload *workload)
{
	struct step *step = workload->step;
	uint64_t left = workload->nr_steps;

	__asm__ __volatile__("1:	ldp	x8, x0, [%0]\n"
			     "	ldp	x1, x2, [%0, #16]\n"
			     "	ldp	x3, x9, [%0, #32]\n"
			     "	svc	#0\n"
			     "	str	x0, [%0, %2]\n"
			     "2:	subs	x9, x9, #1\n"
			     "	b.ne	2b\n"
			     "	add	%0, %0, %3\n"
			     "	subs	%1, %1, #1\n"
			     "	b.ne	1b"
			     : "+r"(step), "+r"(left)
			     : "i"(offsetof(struct step, result)), "i"(sizeof(*step))
			     : "x0", "x1", "x2", "x3", "x8", "x9", "cc", "memory");
}

struct step *workload_call(struct workload *workload, long call, long arg0, long arg1, long arg2)
{
	struct step *step = &workload->step[workload->nr_steps++];

	assert(workload->nr_steps <= WORKLOAD_STEPS);
	*step = (struct step){ .call = call, .arg = { arg0, arg1, arg2 }, .rounds = 1 };
	return step;
}

struct step *workload_spin(struct workload *workload, uint64_t rounds)
{
	struct step *step = workload_call(workload, SYS_getuid, 0, 0, 0);

	step->rounds = rounds;
	return step;
}

struct step *workload_move(struct workload *workload, pid_t tid, int cpu)
{
	struct step *step =
		workload_call(workload, SYS_sched_setaffinity, tid, sizeof(step->data), 0);

	step->data[cpu / 64] = 1ULL << cpu % 64;
	step->arg[2] = (uintptr_t)step->data;
	return step;
}

/* Unlike nanosleep(), this is not restarted after a stop. */
struct step *workload_nap(struct workload *workload, long microseconds)
{
	static const uint64_t no_signals;
	struct step *step = workload_call(workload, SYS_rt_sigtimedwait, (long)&no_signals, 0, 0);

	step->data[0] = microseconds / 1000000;
	step->data[1] = microseconds % 1000000 * 1000;
	step->arg[2] = (uintptr_t)step->data;
	step->arg[3] = sizeof(no_signals);
	return step;
}

struct step *workload_write(struct workload *workload, int fd, const char *text)
{
	return workload_call(workload, SYS_pwrite64, fd, (long)text, strlen(text));
}

uint64_t workload_count(const struct workload *workload, int event)
{
	uint64_t count = 0;

	for (unsigned int i = 0; i < workload->nr_steps; i++)
		count += per_step[event] + per_round[event] * workload->step[i].rounds;
	return count;
}

void workload_start_perf(struct workload *workload)
{
	assert(!workload->nr_steps);
	workload_call(workload, SYS_prctl, PR_TASK_PERF_EVENTS_ENABLE, 0, 0);
}

void workload_stop_perf(struct workload *workload)
{
	workload_call(workload, SYS_prctl, PR_TASK_PERF_EVENTS_DISABLE, 0, 0);
}

/* From the first svc to the last is one step short of the whole. */
uint64_t workload_perf_count(const struct workload *workload, int event)
{
	return workload_count(workload, event) - per_step[event] - per_round[event];
}

bool is_exactly(const char *what, uint64_t count, uint64_t expected)
{
	if (agrees(count, expected))
		return true;
	fprintf(stderr, "# %s: %" PRIu64 ", not %" PRIu64 " (%+" PRId64 ")\n", what, count,
		expected, count - expected);
	return false;
}

/* What the set gains over @workload, beyond the workload's own. */
static __attribute__((__noinline__, __noclone__)) void
surplus(const struct pmuuser *set, struct workload *workload, uint64_t *extra)
{
	uint64_t before[METER_EVENTS];

	pmuuser_read_all(set, before);
	workload_run(workload);
	for (int event = INSTRUCTIONS; event <= BRANCHES; event++)
		extra[event] = pmuuser_read(set, event);
	for (int event = INSTRUCTIONS; event <= BRANCHES; event++)
		extra[event] -= before[event] + workload_count(workload, event);
}

int meter_open(struct meter *meter, unsigned int flags)
{
	struct workload workload;
	int err;

	err = pmuuser_open(&meter->set, "instructions,branches,cycles",
			   flags | PMUUSER_NEED_MODULE);
	if (err)
		return err;
	meter->fd = to_set(meter->set)->file.fd;

	/* The first run may bind a symbol. */
	workload.nr_steps = 0;
	workload_spin(&workload, 1);
	surplus(meter->set, &workload, meter->overhead);
	surplus(meter->set, &workload, meter->overhead);
	return 0;
}

void meter_close(struct meter *meter)
{
	pmuuser_close(meter->set);
	meter->set = NULL;
}

int meter_preset(const struct meter *meter, uint64_t value)
{
	struct pmuuser_ioc_control arg = {
		.size = sizeof(arg),
		.op = PMUUSER_CONTROL_RESET,
		.value = value,
	};

	return ioctl(meter->fd, PMUUSER_IOC_CONTROL, &arg) ? -errno : 0;
}

bool meter_run(const struct meter *meter, struct workload *workload)
{
	uint64_t extra[METER_EVENTS];
	bool exact = true;

	surplus(meter->set, workload, extra);
	for (int event = INSTRUCTIONS; event <= BRANCHES; event++) {
		uint64_t expected = workload_count(workload, event);

		exact &= is_exactly(pmuuser_name(meter->set, event),
				    expected + extra[event] - meter->overhead[event], expected);
	}
	return exact;
}

bool meter_cycles_agree(const struct meter *meter)
{
	uint64_t split[METER_EVENTS][PMUUSER_MAX_CORE_TYPES];
	struct pmuuser_ioc_read arg = { .size = sizeof(arg), .split = (uintptr_t)split };
	bool exact = true;

	/* Only the kernel reads them all at one instant. */
	if (ioctl(meter->fd, PMUUSER_IOC_READ, &arg))
		return false;
	for (int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++) {
		uint64_t instructions = split[INSTRUCTIONS][type], cycles = split[CYCLES][type];
		uint64_t each = instructions ? (cycles + instructions / 2) / instructions : 0;

		if (counts_are_exact())
			exact &= is_exactly("cycles", cycles, instructions * (each ?: 1));
		else if (cycles < least_cycles(instructions) || !instructions)
			exact &= is_exactly("cycles", cycles, instructions);
	}
	return exact;
}

int reference_open(struct reference *reference, uint64_t config1, uint64_t sample_period)
{
	const struct cluster *list;
	int count = clusters(&list);

	*reference = (struct reference){};
	for (int i = 0; i < count; i++) {
		struct perf_event_attr attr = stock_instructions(&list[i]);
		int fd;

		attr.pinned = 1;
		attr.disabled = 1;
		attr.config1 = config1;
		attr.sample_period = sample_period;
		fd = perf_open(&attr, 0, -1, -1);
		if (fd < 0) {
			reference_close(reference);
			return fd;
		}
		reference->fd[reference->nr_fds++] = fd;
	}
	return 0;
}

void reference_close(struct reference *reference)
{
	while (reference->nr_fds)
		close(reference->fd[--reference->nr_fds]);
}

bool reference_agrees(struct reference *reference, const struct workload *workload)
{
	uint64_t before = reference->seen;

	reference->seen = 0;
	for (int i = 0; i < reference->nr_fds; i++)
		reference->seen += perf_count(reference->fd[i]);
	return is_exactly("stock perf's instructions", reference->seen - before,
			  workload_perf_count(workload, INSTRUCTIONS));
}
