// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program that knows nothing of pmuuser counts random workloads with plain perf
 * events and, if it is given a PMU of its own, with the registers.
 */
#include <inttypes.h>
#include <unistd.h>

#include "../kmod/registers.h"
#include "stress.h"

#define MAX_WORKLOADS 12
#define MAX_STEPS 24
#define MAX_ROUNDS 3000

enum manner { BARE, BESIDE_A_SET, UNDER_RUN, SERVED, NR_MANNERS };

/* What read() gives for the group. */
struct reading {
	uint64_t nr;
	uint64_t enabled;
	uint64_t running;
	uint64_t count[BRANCHES + 1];
};

/**
 * struct program - one life of such a program
 * @manner: how it was started
 * @reload: run::reload at that time
 * @leader: its group of instructions and branches
 * @last: the last reading of that
 * @meter: with BESIDE_A_SET, the set
 * @has_pmu: its counter 0 counts instructions
 * @overhead: what that sees besides a workload
 */
struct program {
	enum manner manner;
	unsigned int reload;
	int leader;
	struct reading last;
	struct meter meter;
	bool has_pmu;
	uint32_t overhead;
};

static __attribute__((__noinline__, __noclone__)) uint32_t surplus(struct workload *workload)
{
	uint32_t count = MRS(pmevcntr0);

	workload_run(workload);
	count = MRS(pmevcntr0) - count;
	return count - workload_count(workload, INSTRUCTIONS);
}

static void program_the_pmu(struct program *program)
{
	struct workload workload = {};

	MSR(pmevtyper0, INST_RETIRED);
	MSR(pmevcntr0, -below(1000000));
	MSR(pmcntenset, 1);
	workload_spin(&workload, 1);
	program->overhead = surplus(&workload);
	program->has_pmu = true;
}

/* Returns whether it has come to hold the module, as its manner asks. */
static bool take_hold(struct program *program)
{
	if (program->manner == BESIDE_A_SET)
		return !meter_open(&program->meter, PMUUSER_NEED_DIRECT);
	if (program->manner == SERVED ? !can_mrs() : enter_run(0))
		return false;
	if (!on_apple())
		program_the_pmu(program);
	return true;
}

static void open_group(struct program *program)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = one_in(3) ? 10000 + below(50000) : 0,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.inherit = one_in(4),
		.exclude_kernel = 1,
	};

	program->leader = must(perf_open(&attr, 0, -1, -1), "opening a plain event");
	attr.type = PERF_TYPE_RAW;
	attr.config = on_apple() ? 0x8d : BR_RETIRED;
	attr.sample_period = 0;
	must(perf_open(&attr, 0, -1, program->leader), "opening a plain member");
}

static void plan_workload(struct workload *workload)
{
	workload->nr_steps = 0;
	workload_start_perf(workload);
	for (int left = 1 + below(MAX_STEPS); left; left--) {
		struct step *step = one_in(16) ? workload_nap(workload, below(30000)) :
						 workload_move(workload, 0, below(run->cpus));

		step->rounds += below(one_in(128) ? 200 * MAX_ROUNDS : MAX_ROUNDS);
	}
	workload_stop_perf(workload);
}

/* An instruction takes a nanosecond or more, so the times limit what the group can have missed. */
static void check_group(struct program *program, const struct workload *workload, bool whole)
{
	struct reading before = program->last, *now = &program->last;
	uint64_t lost;

	if (read(program->leader, now, sizeof(*now)) != sizeof(*now))
		fail("cannot read a plain group");
	lost = (now->enabled - before.enabled) - (now->running - before.running);
	if ((int64_t)lost < 0 || (whole && lost))
		fail("a plain group lost %" PRId64 " ns", lost);
	for (int event = INSTRUCTIONS; event <= BRANCHES; event++) {
		uint64_t count = now->count[event] - before.count[event];
		uint64_t expected = workload_perf_count(workload, event);

		if (expected - count > lost)
			fail("a plain event counted %" PRIu64 " of %" PRIu64 " and lost %" PRIu64
			     " ns",
			     count, expected, lost);
	}
	run->total[whole ? PLAIN_WHOLE : PLAIN_SHARED]++;
}

static void run_workload(struct program *program)
{
	unsigned int watching = run->watching;
	struct workload workload;

	plan_workload(&workload);
	if (program->has_pmu) {
		if (!is_exactly("a PMU's overhead", surplus(&workload), program->overhead))
			fail("a thread's own PMU miscounted");
		run->total[program->manner == SERVED ? SERVED_WORKLOADS : RUN_WORKLOADS]++;
	} else if (!program->meter.set) {
		workload_run(&workload);
	} else if (!meter_run(&program->meter, &workload)) {
		fail("a set beside plain events miscounted");
	}
	check_group(program, &workload,
		    steady(run->watching, watching) && steady(run->reload, program->reload));
}

/* Its events must not keep the module in, and must go on telling the truth. */
static void outlive_the_module(struct program *program)
{
	while (run->reload % 2)
		run_workload(program);
	run_workload(program);
	run->total[PLAIN_RELOADS]++;
}

static void live(void)
{
	struct program program = { .manner = below(NR_MANNERS), .reload = run->reload };

	if (program.reload % 2 || (program.manner == SERVED && !run->serving))
		program.manner = BARE;
	if (program.manner != BARE && !take_hold(&program)) {
		if (steady(run->reload, program.reload))
			fail("no set or PMU for a program of manner %d", program.manner);
		return;
	}
	open_group(&program);
	for (int left = 1 + below(MAX_WORKLOADS); left && !(run->reload % 2); left--)
		run_workload(&program);
	if (program.manner == BARE && run->reload % 2)
		outlive_the_module(&program);
}

/* Nothing but its end takes a process from under "pmuuser run". */
void unmodified_main(unsigned int index)
{
	while (!run->over) {
		uint64_t choices = random64();
		pid_t child = fork();

		if (!child) {
			seed_choices(choices, choices >> 32);
			live();
			_exit(0);
		}
		if (child < 0 || reap(child))
			fail("a program failed");
	}
}
