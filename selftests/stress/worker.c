// SPDX-License-Identifier: GPL-2.0-only
/* A worker opens a set, runs random workloads and checks each to the unit, and starts again. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../kmod/vcpu.h"
#include "stress.h"

#define MAX_WORKLOADS 40
#define MAX_ROUNDS 1500
#define NR_SPARES 3
#define MAX_SPARE_LIFE_US 100000
#define MAX_FAULT_DEPTH 40
/* Keeps a forced overflow out of the reads around a workload, which it would lengthen. */
#define OVERFLOW_MARGIN 2000

/* All that a worker has open. Only the meter is always there. */
struct session {
	struct meter meter;
	struct reference reference;
	struct vcpu vcpu;
	struct pmuuser *spare[NR_SPARES];
	unsigned int spare_life_us[NR_SPARES];
	pthread_t closer;
	int perf_pmu;
	uint64_t perf_pmu_seen;
};

static int other_cpu(int cpu)
{
	bool stay_in_cluster = clusters(NULL) == 1 || one_in(8);
	int next;

	do
		next = below(run->cpus);
	while (next == cpu || (!stay_in_cluster && cluster_of(next) == cluster_of(cpu)));
	return next;
}

static void plan_workload(const struct session *session, struct workload *workload)
{
	bool perf = session->reference.nr_fds || session->perf_pmu >= 0;
	int cpu = sched_getcpu();

	workload->nr_steps = 0;
	if (perf)
		workload_start_perf(workload);
	for (int left = 1 + below(WORKLOAD_STEPS - 2); left; left--) {
		struct step *step;

		if (session->vcpu.memory && one_in(8))
			step = workload_vcpu(workload, &session->vcpu);
		else if (one_in(64))
			step = workload_nap(workload, one_in(4) ? below(30000) : below(500));
		else if (one_in(64))
			step = workload_call(workload, SYS_sched_yield, 0, 0, 0);
		else if (one_in(64))
			step = workload_move(workload, run->worker[below(NR_WORKERS)].pid,
					     below(run->cpus));
		else
			step = workload_move(workload, 0, cpu = other_cpu(cpu));
		step->rounds += below(one_in(256) ? 500 * MAX_ROUNDS : MAX_ROUNDS);
	}
	if (perf)
		workload_stop_perf(workload);
}

/* Make each count cross a point where some family's counter overflows. */
static void force_overflow(const struct meter *meter, const struct workload *workload)
{
	static const uint64_t edges[] = { 1ULL << 31, 1ULL << 32, 1ULL << 47, 1ULL << 63, 0 };
	uint64_t branches = workload_count(workload, BRANCHES), value = PICK(edges);

	if (branches <= 2 * OVERFLOW_MARGIN)
		return;
	value -= OVERFLOW_MARGIN + below(branches - 2 * OVERFLOW_MARGIN);
	run->total[OVERFLOWS]++;
	must(meter_preset(meter, value), "presetting the counts");
}

static void check_perf_pmu(struct session *session, const struct workload *workload)
{
	uint64_t before = session->perf_pmu_seen;

	session->perf_pmu_seen = perf_count(session->perf_pmu);
	if (!is_exactly("branches", session->perf_pmu_seen - before,
			workload_perf_count(workload, BRANCHES)))
		fail("the pmuuser PMU miscounted");
	run->total[PERF_PMU]++;
}

static void run_workload(struct session *session)
{
	struct pmuuser_sched before, after;
	struct workload workload;

	plan_workload(session, &workload);
	pmuuser_read_sched(session->meter.set, &before);
	if (one_in(3))
		force_overflow(&session->meter, &workload);
	if (!meter_run(&session->meter, &workload) || !meter_cycles_agree(&session->meter))
		fail("the set miscounted");
	pmuuser_read_sched(session->meter.set, &after);
	run->total[MIGRATIONS] += after.migrations - before.migrations;
	run->total[WORKLOADS]++;

	if (session->reference.nr_fds) {
		if (!reference_agrees(&session->reference, &workload))
			fail("stock perf miscounted");
		run->total[STOCK_PERF]++;
	}
	if (session->perf_pmu >= 0)
		check_perf_pmu(session, &workload);
}

/* Make one of the open's allocations or copies fail. It may cope, or refuse. */
static void open_with_a_fault(void)
{
	int fd = open(FAIL_NTH, O_WRONLY | O_CLOEXEC);
	struct pmuuser *set;

	dprintf(fd, "%d", 1 + (int)below(MAX_FAULT_DEPTH));
	if (pmuuser_open(&set, "instructions,branches,cycles", PMUUSER_NEED_MODULE))
		run->total[FAILED_OPENS]++;
	while (write(fd, "0", 1) < 0)
		;
	close(fd);
	pmuuser_close(set);
}

/* Returns false if the module is away. */
static bool open_meter(struct meter *meter)
{
	unsigned int reload = run->reload;
	int err = meter_open(meter, one_in(16) ? PMUUSER_SYSCALL_READS : PMUUSER_NEED_DIRECT);

	if (err == -ENODEV && !steady(run->reload, reload))
		return false;
	if (err)
		fail("open: %s", pmuuser_error());
	run->total[SETS]++;
	return true;
}

static int open_perf_pmu(void)
{
	struct perf_event_attr attr = pmuuser_event(PMUUSER_GENERIC_BRANCHES);

	attr.sample_period = one_in(2) ? 3000 + below(20000) : 0;
	attr.disabled = 1;
	return must(perf_open(&attr, 0, -1, -1), "opening the pmuuser PMU");
}

static void *closer_main(void *arg)
{
	struct session *session = arg;

	for (int i = 0; i < NR_SPARES; i++) {
		usleep(session->spare_life_us[i]);
		pmuuser_close(session->spare[i]);
		run->total[FOREIGN_CLOSES]++;
	}
	return NULL;
}

/* More sets on this thread, which another closes whatever this one is doing by then. */
static void open_spares(struct session *session)
{
	for (int i = 0; i < NR_SPARES; i++) {
		if (pmuuser_open(&session->spare[i], i == 1 ? "branches" : "cpu-migrations",
				 PMUUSER_NEED_MODULE))
			fail("a further open: %s", pmuuser_error());
		session->spare_life_us[i] = below(MAX_SPARE_LIFE_US);
	}
	must(-pthread_create(&session->closer, NULL, closer_main, session), "pthread_create");
}

/* At most one more counter of ours and one of perf's, which every machine has room for. */
static void open_extras(struct session *session)
{
	if (one_in(10))
		session->perf_pmu = open_perf_pmu();
	else if (one_in(3))
		open_spares(session);
	if (one_in(8))
		must(reference_open(&session->reference, run->stock_rdpmc ? STOCK_RDPMC : 0,
				    one_in(3) ? 10000 + below(50000) : 0),
		     "opening stock perf");
	if (have_kvm() && one_in(5))
		must(vcpu_open(&session->vcpu, 1 + below(50000), false), "making a KVM guest");
}

static void close_session(struct session *session)
{
	if (session->vcpu.memory) {
		run->total[VCPU_RUNS] += vcpu_spins(&session->vcpu);
		vcpu_close(&session->vcpu);
	}
	reference_close(&session->reference);
	if (session->perf_pmu >= 0)
		close(session->perf_pmu);
	if (session->spare[0])
		pthread_join(session->closer, NULL);
	meter_close(&session->meter);
}

static void fork_a_reader(const struct meter *meter)
{
	uint64_t before = pmuuser_read(meter->set, INSTRUCTIONS);
	pid_t child = fork();

	if (!child) {
		check_no_access();
		/* The parent has only a few instructions to run before it waits. */
		if (pmuuser_read(meter->set, INSTRUCTIONS) - before > 100000)
			fail("a child does not see its parent's count");
		_exit(0);
	}
	if (child < 0 || reap(child))
		fail("a forked child failed");
	run->total[FORKS]++;
}

/* It ends with its set open, for another thread to close. */
static void *thread_main(void *arg)
{
	struct session *session = arg;

	check_no_access();
	if (open_meter(&session->meter))
		run_workload(session);
	return NULL;
}

static void run_a_thread(void)
{
	struct session session = { .perf_pmu = -1 };
	pthread_t thread;

	must(-pthread_create(&thread, NULL, thread_main, &session), "pthread_create");
	pthread_join(thread, NULL);
	close_session(&session);
	run->total[THREADS]++;
}

/* The supervisor starts another worker. A child may be the last to hold the sets. */
static void leave_without_closing(void)
{
	unsigned int delay = below(MAX_SPARE_LIFE_US);

	if (one_in(2) && !fork())
		_exit(usleep(delay));
	if (run->stock_rdpmc || one_in(2))
		_exit(0);
	run->total[EXECS]++;
	execl("/proc/self/exe", "stress_prog", "--expect-no-access", NULL);
	fail("exec: %m");
}

static void run_session(unsigned int index)
{
	struct session session = { .perf_pmu = -1 };

	if (run->faults && one_in(4))
		open_with_a_fault();
	if (!open_meter(&session.meter))
		return;
	run->worker[index].fd = session.meter.fd;
	open_extras(&session);

	for (int workloads = 1 + below(MAX_WORKLOADS);
	     workloads && !run->over && !(run->reload % 2); workloads--) {
		run_workload(&session);
		if (one_in(300))
			fork_a_reader(&session.meter);
		if (one_in(200))
			run_a_thread();
		if (one_in(600))
			leave_without_closing();
	}

	run->worker[index].fd = -1;
	close_session(&session);
	check_no_access();
}

void worker_main(unsigned int index)
{
	while (!run->over) {
		/* Keep trying while the module goes and comes, but leave it gaps to go in. */
		if (run->reload % 2)
			usleep(below(600000));
		run_session(index);
	}
}
