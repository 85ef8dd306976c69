// SPDX-License-Identifier: GPL-2.0-only
/* An owner that runs a KVM guest. The guest stays at EL1, so it adds nothing to the counts. */
#include "system.h"
#include "vcpu.h"

#define CPU 1
#define LONG_SPIN 4000000 /* longer than a bystander's nap */

FIXTURE(kvm)
{
	struct meter meter;
	struct vcpu vcpu;
};

FIXTURE_VARIANT(kvm)
{
	const char *parameters;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(kvm, notifiers) { "notifiers=1" };
FIXTURE_VARIANT_ADD(kvm, perf_events) { "notifiers=0" };
/* clang-format on */

FIXTURE_SETUP(kvm)
{
	NEED_MODEL();
	NEED(have_kvm(), "needs --el2");
	ASSERT_EQ(unload_module(), 0);
	ASSERT_EQ(load_module(variant->parameters), 0);
	ASSERT_EQ(pin(0, CPU), 0);
	OPEN_METER(&self->meter);
	ASSERT_EQ(vcpu_open(&self->vcpu, LONG_SPIN, false), 0);
}

FIXTURE_TEARDOWN(kvm)
{
	if (!self->vcpu.memory)
		return;
	meter_close(&self->meter);
	EXPECT_EQ(unload_module(), 0);
	EXPECT_EQ(load_module(boot_parameters), 0);
}

#define KVM_TEST(name) TEST_F_TIMEOUT(kvm, name, 3600)

/* The read after the workload follows KVM_RUN with no other entry to the kernel. */
static bool runs_are_exact(const struct meter *meter, const struct vcpu *vcpu, int runs)
{
	uint64_t spins = vcpu_spins(vcpu);
	struct workload workload = {};
	bool exact = true;

	workload_vcpu(&workload, vcpu)->rounds = 1000;
	for (int i = 0; i < runs; i++)
		exact &= meter_run(meter, &workload);
	return exact && meter_cycles_agree(meter) &&
	       is_exactly("the guest's spins", vcpu_spins(vcpu) - spins, runs);
}

KVM_TEST(owner_runs_a_guest_on_each_cluster)
{
	vcpu_set_rounds(&self->vcpu, 10000);
	for (int i = 0; i < scaled(4, 400); i++) {
		ASSERT_EQ(pin(0, tour_cpu(i)), 0);
		EXPECT_TRUE(runs_are_exact(&self->meter, &self->vcpu, 2));
	}
}

KVM_TEST(task_that_preempts_the_guest_gets_no_access)
{
	struct reader bystander = { .cpu = CPU, .bystander = true };

	reader_start(&bystander);
	EXPECT_TRUE(runs_are_exact(&self->meter, &self->vcpu, scaled(6, 200)));
	EXPECT_EQ(reader_stop(&bystander), 0);
}

KVM_TEST(owner_that_preempts_the_guest_keeps_its_access)
{
	struct reader reader = { .cpu = CPU };

	reader_start(&reader);
	EXPECT_TRUE(runs_are_exact(&self->meter, &self->vcpu, scaled(6, 200)));
	EXPECT_EQ(reader_stop(&reader), 0);
}

KVM_TEST(perf_samples_while_the_guest_runs)
{
	struct perf_event_attr attr = stock_cycles(cluster_of(CPU));
	int fd;

	/* perf_open() would exclude the guest. */
	attr.size = sizeof(attr);
	attr.exclude_guest = on_apple();
	attr.sample_period = 1000000;
	fd = syscall(SYS_perf_event_open, &attr, -1, CPU, -1, 0);
	ASSERT_GE(fd, 0);
	EXPECT_TRUE(runs_are_exact(&self->meter, &self->vcpu, scaled(4, 200)));
	EXPECT_GT(perf_count(fd), on_apple() ? 0 : 2 * LONG_SPIN);
}

/* Apple's driver leaves a counter's filter for guests as its last event wanted it. */
KVM_TEST(what_perf_counted_of_guests_is_not_inherited)
{
	struct perf_event_attr attr = stock_instructions(cluster_of(CPU));
	int fd;

	meter_close(&self->meter);
	attr.size = sizeof(attr);
	attr.exclude_kernel = 0;
	fd = syscall(SYS_perf_event_open, &attr, -1, CPU, -1, 0);
	ASSERT_GE(fd, 0);
	close(fd);
	OPEN_METER(&self->meter);
	EXPECT_TRUE(runs_are_exact(&self->meter, &self->vcpu, 2));
}

static void *run_a_guest_with_no_set(void *arg)
{
	struct workload workload = {};
	struct vcpu vcpu;
	long leaks = 0;

	if (vcpu_open(&vcpu, LONG_SPIN / 4, false))
		return (void *)-1L;
	workload_vcpu(&workload, &vcpu);
	for (int i = 0; i < scaled(24, 800); i++) {
		workload_run(&workload);
		leaks += can_mrs();
	}
	vcpu_close(&vcpu);
	return (void *)leaks;
}

/* KVM puts the register aside for the second guest at once, and brings it back later. */
KVM_TEST(another_guests_thread_gets_no_access)
{
	pthread_t thread;
	void *leaks;

	ASSERT_EQ(pthread_create(&thread, NULL, run_a_guest_with_no_set, NULL), 0);
	EXPECT_TRUE(runs_are_exact(&self->meter, &self->vcpu, scaled(6, 200)));
	pthread_join(thread, &leaks);
	EXPECT_EQ(leaks, NULL);
}

static void *close_soon(void *set)
{
	pin(0, CPU + 1);
	usleep(1000);
	pmuuser_close(set);
	return NULL;
}

KVM_TEST(set_is_closed_while_the_guest_runs)
{
	struct workload workload = {};

	vcpu_set_rounds(&self->vcpu, 5 * LONG_SPIN);
	workload_vcpu(&workload, &self->vcpu);
	for (int i = 0; i < scaled(2, 50); i++) {
		pthread_t closer;

		ASSERT_EQ(pthread_create(&closer, NULL, close_soon, self->meter.set), 0);
		do
			workload_run(&workload);
		while (pthread_tryjoin_np(closer, NULL));
		EXPECT_FALSE(can_mrs());
		OPEN_METER(&self->meter);
	}
}

/* No kernel worker can preempt this thread, so KVM's copy must be put right at once. */
KVM_TEST(real_time_threads_set_is_closed_while_the_guest_runs)
{
	struct sched_param priority = { .sched_priority = 1 };
	struct workload workload = {};
	pthread_t closer;

	NEED(!shell("grep -qw kvm_set_pmuserenr /proc/kallsyms"), "needs Linux 6.4");
	vcpu_set_rounds(&self->vcpu, 5 * LONG_SPIN);
	workload_vcpu(&workload, &self->vcpu);
	workload_run(&workload);

	ASSERT_EQ(pthread_create(&closer, NULL, close_soon, self->meter.set), 0);
	usleep(200); /* for it to leave this CPU */
	ASSERT_EQ(sched_setscheduler(0, SCHED_FIFO, &priority), 0);
	workload_run(&workload);
	EXPECT_FALSE(can_mrs());
	pthread_join(closer, NULL);
	OPEN_METER(&self->meter);
}

/*
 * Revoking has the driver start the PMU, and for a reader it zeroes the free counters,
 * even if the event is another cluster's. The next set starts where this one stopped.
 */
KVM_TEST(stock_readers_idle_set_is_closed_while_the_guest_runs)
{
	struct perf_event_attr attr = stock_instructions(cluster_of(nr_cpus() - 1));
	struct workload workload = {};
	struct pmuuser *set;
	pthread_t closer;

	NEED_USER_ACCESS();
	meter_close(&self->meter);
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	attr.config1 = STOCK_RDPMC;
	ASSERT_GE(perf_open(&attr, 0, -1, -1), 0);
	vcpu_set_rounds(&self->vcpu, 5 * LONG_SPIN);
	workload_vcpu(&workload, &self->vcpu);

	ASSERT_EQ(pmuuser_open(&set, "instructions", PMUUSER_DISABLED), 0);
	ASSERT_EQ(pthread_create(&closer, NULL, close_soon, set), 0);
	do
		workload_run(&workload);
	while (pthread_tryjoin_np(closer, NULL));
	ASSERT_EQ(pmuuser_open(&set, "instructions", 0), 0);
	EXPECT_LT(pmuuser_read(set, 0), 100000);
	pmuuser_close(set);
	EXPECT_EQ(write_file(USER_ACCESS, "0"), 0);
}

KVM_TEST(guest_counts_for_itself_too)
{
	uint64_t counts[2];
	struct vcpu vcpu;

	NEED(have_guest_pmu(), "KVM gives guests no PMU on this machine");
	ASSERT_EQ(vcpu_open(&vcpu, 1000, true), 0);
	for (int i = 0; i < 2; i++) {
		vcpu_set_rounds(&vcpu, 1000 + i * LONG_SPIN);
		EXPECT_TRUE(runs_are_exact(&self->meter, &vcpu, 2));
		counts[i] = vcpu_count(&vcpu);
	}
	EXPECT_EQ(counts[1] - counts[0], 2 * LONG_SPIN);
}

SYSTEM_TEST(set_is_opened_after_the_guest_has_run)
{
	struct workload workload = {};
	struct meter meter;
	struct vcpu vcpu;

	NEED_MODEL();
	NEED(have_kvm(), "needs --el2");
	ASSERT_EQ(vcpu_open(&vcpu, 10000, false), 0);
	workload_vcpu(&workload, &vcpu);
	workload_run(&workload);
	OPEN_METER(&meter);
	EXPECT_TRUE(runs_are_exact(&meter, &vcpu, 2));
	meter_close(&meter);
	workload_run(&workload);
	EXPECT_FALSE(can_mrs());
}

TEST_HARNESS_MAIN
