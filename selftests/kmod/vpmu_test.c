// SPDX-License-Identifier: GPL-2.0-only
/* The PMU that "pmuuser run" gives each thread. registers_prog checks each register. */
#include <elf.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "full_group.h"
#include "random.h"
#include "registers.h"
#include "system.h"

#define THREADS 8
#define NEED_RUN(flags)                                         \
	do {                                                    \
		NEED_OWN_MODULE();                              \
		NEED(!on_apple(), "Apple cores have no PMUv3"); \
		ASSERT_EQ(enter_run(flags), 0);                 \
	} while (0)

static void program(unsigned int n, uint32_t type)
{
	MSR(pmselr, n);
	MSR(pmxevtyper, type);
	MSR(pmcntenset, 1U << n);
}

/* Each has an event and a counter of its own, which it selects just once. */
static void *count_own_event(void *arg)
{
	unsigned long index = (uintptr_t)arg, wrong = 0;
	int event = index % 2 ? BRANCHES : INSTRUCTIONS;
	uint32_t overhead = 0;

	program(index % 3, event == BRANCHES ? BR_RETIRED : INST_RETIRED);
	MSR(pmxevcntr, -100000 * index);
	for (unsigned long moves = 0; moves < scaled(200, 10000) / THREADS + 25; moves += 25) {
		struct workload workload = {};
		uint32_t count;

		for (int i = 0; i < 25; i++)
			workload_move(&workload, 0, tour_cpu(index + moves + i))->rounds =
				100 + moves + 100 * index;
		count = MRS(pmxevcntr);
		workload_run(&workload);
		count = MRS(pmxevcntr) - count - workload_count(&workload, event);
		overhead = moves ? overhead : count;
		wrong += !is_exactly("a thread's counter", count, overhead);
		wrong += overhead > 50 && !agrees((int32_t)overhead, 0);
	}
	return (void *)wrong;
}

SYSTEM_TEST(eight_threads_are_exact_beside_perf)
{
	pthread_t threads[THREADS];
	int fds[CPU_SETSIZE];
	void *wrong;

	NEED_RUN(0);
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		struct perf_event_attr attr = stock_cycles(cluster_of(cpu));

		attr.sample_period = 1000003;
		fds[cpu] = perf_open(&attr, -1, cpu, -1);
	}
	for (uintptr_t i = 0; i < THREADS; i++)
		ASSERT_EQ(pthread_create(&threads[i], NULL, count_own_event, (void *)i), 0);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &wrong);
		EXPECT_EQ((long)wrong, 0);
	}
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		EXPECT_LT(perf_count(fds[cpu]) - 1, 1UL << 40);
}

static void *report_settings(void *unused)
{
	bool inherited = MRS(pmselr) == 1 && MRS(pmxevtyper) == BR_RETIRED &&
			 MRS(pmcntenset) == 2 && agrees(selected_gain(10000), 10000) &&
			 MRS(pmxevcntr) < 50000;

	MSR(pmcntenclr, 2);
	return (void *)inherited;
}

static void *start_another(void *unused)
{
	void *inherited;
	pthread_t thread;

	program(1, BR_RETIRED);
	MSR(pmcntenclr, CYCLES_BIT);
	MSR(pmevcntr1, 1 << 30);
	pthread_create(&thread, NULL, report_settings, NULL);
	pthread_join(thread, &inherited);
	return (void *)(uintptr_t)(inherited && agrees(selected_gain(10000), 10000));
}

SYSTEM_TEST(a_thread_starts_with_its_creators_settings)
{
	pthread_t thread;
	void *right;

	NEED_RUN(0);
	pthread_create(&thread, NULL, start_another, NULL);
	pthread_join(thread, &right);
	EXPECT_TRUE(!!right);
	EXPECT_EQ(MRS(pmcntenset), CYCLES_BIT);
}

SYSTEM_TEST(counters_are_taken_when_first_used)
{
	struct pmuuser_ioc_info info;
	struct meter meter;
	unsigned int all;

	NEED_OWN_MODULE();
	ASSERT_TRUE(module_is_idle());
	NEED_RUN(0);
	module_info(&info);
	EXPECT_EQ(info.borrowed, 0);
	all = __builtin_popcount(info.usable) - 1;
	EXPECT_EQ(PMCR_N(MRS(pmcr)), all);
	MSR(pmcntenset, ~0U);
	module_info(&info);
	EXPECT_EQ(info.borrowed, CYCLES_BIT);
	program(0, INST_RETIRED);
	module_info(&info);
	EXPECT_EQ(info.borrowed, CYCLES_BIT | 1);

	OPEN_METER(&meter);
	EXPECT_EQ(PMCR_N(MRS(pmcr)), all - 3);
	EXPECT_TRUE(tour_is_exact(&meter));
	EXPECT_COUNT(selected_gain(10000), 20000 + mrs_cost());
}

SYSTEM_TEST(a_program_that_touches_no_register_keeps_every_counter)
{
	struct full_group group;

	NEED_RUN(0);
	ASSERT_EQ(enter_run(PMUUSER_RUN_PERF_ONLY), -EEXIST);
	pin(0, 0);
	full_group_open(&group, cluster_of(0), 33, false);
	EXPECT_TRUE(full_group_is_exact(&group));
}

/* A trap costs the kernel thousands of instructions, and the lab's clock counts those. */
static uint64_t time_of_a_read(void)
{
	uint64_t before = MRS(cntvct);

	MRS(pmccntr);
	return MRS(cntvct) - before;
}

SYSTEM_TEST(only_the_first_read_traps)
{
	uint64_t first;

	NEED_MODEL();
	NEED_RUN(0);
	first = time_of_a_read();
	pin(0, tour_cpu(1));
	EXPECT_LT(20 * time_of_a_read(), first);
}

static uint32_t cost_of_a_syscall(void)
{
	uint32_t before = MRS(pmevcntr0);

	getppid();
	return MRS(pmevcntr0) - before;
}

SYSTEM_TEST(the_kernel_counts_only_by_leave)
{
	NEED_RUN(0);
	program(0, INST_RETIRED);
	cost_of_a_syscall();
	EXPECT_LT(cost_of_a_syscall(), 20);
	ASSERT_EQ(enter_run(PMUUSER_RUN_KERNEL), 0);
	EXPECT_GT(cost_of_a_syscall(), 100);
	program(0, NOT_KERNEL | INST_RETIRED);
	EXPECT_LT(cost_of_a_syscall(), 20);
	if (!in_lab())
		return;
	ASSERT_EQ(become(900), 0);
	EXPECT_EQ(enter_run(PMUUSER_RUN_KERNEL), -EACCES);
}

static sigjmp_buf trapped;

static void on_sigill(int signo)
{
	siglongjmp(trapped, 1);
}

#define TRAPS(access)                         \
	({                                    \
		volatile bool traps_ = true;  \
		if (!sigsetjmp(trapped, 1)) { \
			access;               \
			traps_ = false;       \
		}                             \
		traps_;                       \
	})

SYSTEM_TEST(what_cannot_be_served_is_sigill_with_a_reason)
{
	struct pmuuser *set;

	NEED_RUN(0);
	signal(SIGILL, on_sigill);
	sleep(6);
	if (in_lab())
		shell("dmesg -c >/dev/null");
	EXPECT_FALSE(TRAPS(MSR(pmcr, MRS(pmcr))));
	EXPECT_TRUE(TRAPS(MSR(pmuserenr, 15)));
	EXPECT_TRUE(TRAPS(MSR(pmevtyper30, 8)));
	EXPECT_TRUE(TRAPS(__asm__ __volatile__("msr pmintenset_el1, xzr")));
	while (!pmuuser_open(&set, "instructions", PMUUSER_NEED_MODULE))
		;
	EXPECT_EQ(PMCR_N(MRS(pmcr)), 0);
	EXPECT_TRUE(TRAPS(MSR(pmevtyper0, 8)));
	EXPECT_EQ(shell("dmesg | grep -q 'SIGILL for writing pmuserenr_el0: EL0 can only read'"),
		  0);
	EXPECT_EQ(shell("dmesg | grep -q 'SIGILL for writing pmevtyper30_el0: not every core'"), 0);
	EXPECT_EQ(shell("dmesg | grep -q 'SIGILL for writing pmevtyper0_el0: another set'"), 0);
}

SYSTEM_TEST(reads_survive_the_loss_of_access)
{
	NEED_USER_ACCESS();
	NEED_RUN(0);
	program(1, INST_RETIRED);
	ASSERT_EQ(write_file(USER_ACCESS, "1") ?: write_file(USER_ACCESS, "0"), 0);
	EXPECT_EQ(MRS(pmselr), 1);
	ASSERT_EQ(write_file(USER_ACCESS, "1") ?: write_file(USER_ACCESS, "0"), 0);
	EXPECT_COUNT(selected_gain(10000), 20000 + mrs_cost());
}

SYSTEM_TEST(each_single_step_is_one_instruction)
{
	struct user_regs_struct regs;
	struct iovec vector = { &regs, sizeof(regs) };
	uint64_t pc = 0;
	int status;
	pid_t child;

	NEED_RUN(0);
	child = fork();
	if (!child) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		__asm__ __volatile__(
			"brk #0\n mrs x0, pmcr_el0\n msr pmcr_el0, x0\n msr pmevtyper0_el0, xzr\n"
			"mrs x0, pmccntr_el0\n nop"
			:
			:
			: "x0");
		_exit(0);
	}
	for (int step = 0; step < 5; step++) {
		ASSERT_EQ(waitpid(child, &status, 0), child);
		ASSERT_EQ(WSTOPSIG(status), SIGTRAP);
		ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &vector);
		/* A step must begin past the brk. */
		regs.pc += step ? 0 : 4;
		EXPECT_EQ(regs.pc, step ? pc + 4 : regs.pc);
		pc = regs.pc;
		ptrace(PTRACE_SETREGSET, child, NT_PRSTATUS, &vector);
		ptrace(PTRACE_SINGLESTEP, child, 0, 0);
	}
	kill(child, SIGKILL);
}

/* mrs or msr of x0, mostly with a register of the PMU. */
static uint32_t some_access(void)
{
	uint32_t op1 = one_in(30) ? 0 : 3, reg;

	if (one_in(2))
		reg = 9 << 7 | (12 + below(3)) << 3 | below(8);
	else
		reg = 14 << 7 | (one_in(2) ? 8 : 12) << 3 | (one_in(8) ? below(32) : below(6));
	return 0xd5180000 | one_in(2) << 21 | op1 << 16 | reg << 5;
}

/* The code is made at run time. */
static void make_random_accesses(unsigned long count)
{
	uint32_t *code = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const uint64_t values[] = {
		0, 1, 7, CYCLES_BIT, ~0UL, -3000UL, 0xfffff000, PMCR_E | PMCR_D
	};
	struct perf_event_attr plain = { .exclude_kernel = 1 };
	volatile unsigned long served = 0;

	signal(SIGILL, on_sigill);
	for (int i = 0; i < 256; i++) {
		code[2 * i] = some_access();
		code[2 * i + 1] = 0xd65f03c0; /* ret */
	}
	__builtin___clear_cache((char *)code, (char *)&code[512]);
	for (volatile unsigned long i = 0; i < count; i++) {
		uint64_t (*access)(uint64_t) = (void *)&code[2 * below(256)];

		served += !TRAPS(access(one_in(2) ? PICK(values) :
					one_in(2) ? below(0x30) :
						    random64()));
		if (one_in(20))
			pin(0, tour_cpu(i));
		plain.config = below(2);
		if (one_in(100))
			perf_open(&plain, 0, -1, -1);
		if (one_in(200) && !fork())
			_exit(0);
	}
	_exit(served < count / 4);
}

SYSTEM_TEST(random_accesses_disturb_no_bystander)
{
	struct reader owner = { .cpu = TOURING }, bystander = { .cpu = TOURING, .bystander = true };
	struct workload workload = {};
	struct reference reference;
	pid_t children[2];

	NEED_OWN_MODULE();
	NEED(!on_apple(), "Apple cores have no PMUv3");
	for (int i = 0; i < ARRAY_SIZE(children); i++) {
		children[i] = fork();
		if (children[i])
			continue;
		seed_choices(getenv("PMUUSER_SEED") ? atoi(getenv("PMUUSER_SEED")) : 1, i);
		if (enter_run(i ? PMUUSER_RUN_KERNEL : 0))
			_exit(2);
		make_random_accesses(scaled(500, 20000));
	}
	reader_start(&owner);
	reader_start(&bystander);
	ASSERT_EQ(reference_open(&reference, 0, 0), 0);
	workload_start_perf(&workload);
	for (int i = 0; i < 8; i++)
		workload_move(&workload, 0, tour_cpu(i))->rounds = 1000;
	workload_nap(&workload, 3000);
	workload_stop_perf(&workload);
	for (int i = 0; i < ARRAY_SIZE(children); i++) {
		int status;

		do {
			workload_run(&workload);
			EXPECT_TRUE(reference_agrees(&reference, &workload));
		} while (!waitpid(children[i], &status, WNOHANG));
		EXPECT_EQ(status, 0);
	}
	EXPECT_EQ(reader_stop(&owner), 0);
	EXPECT_EQ(reader_stop(&bystander), 0);
	reference_close(&reference);
	EXPECT_TRUE(module_is_idle());
}

#define SERVE "/sys/module/pmuuser/parameters/serve"

/* The status of a program that enables the PMU and reads it, with no wrapper. */
static int status_of_bare_program(const char *user)
{
	char command[100];

	snprintf(command, sizeof(command), "su %s -c '/tmp/bare enable' >/dev/null 2>&1", user);
	return shell(command);
}

SYSTEM_TEST(serving_needs_the_parameter_and_the_device)
{
	NEED_MODEL();
	NEED(!on_apple(), "Apple cores have no PMUv3");
	ASSERT_EQ(shell("cp bare_mrs_prog /tmp/bare"), 0);
	EXPECT_EQ(status_of_bare_program("user"), 128 + SIGILL);
	ASSERT_EQ(shell("pmuuser load --serve >/dev/null"), 0);
	EXPECT_EQ(status_of_bare_program("user"), 0);
	EXPECT_EQ(status_of_bare_program("other"), 128 + SIGILL);
	ASSERT_EQ(write_file(SERVE, "0"), 0);
	EXPECT_EQ(status_of_bare_program("user"), 128 + SIGILL);
	unlink("/tmp/bare");
	EXPECT_TRUE(module_is_idle());
}

SYSTEM_TEST(served_threads_are_exact)
{
	pthread_t threads[2];
	void *wrong;

	NEED_OWN_MODULE();
	NEED(!on_apple(), "Apple cores have no PMUv3");
	ASSERT_EQ(write_file(SERVE, "1"), 0);
	for (uintptr_t i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, count_own_event, (void *)i);
	for (int i = 0; i < 2; i++) {
		pthread_join(threads[i], &wrong);
		EXPECT_EQ((long)wrong, 0);
	}
	EXPECT_EQ(write_file(SERVE, "0"), 0);
}

SYSTEM_TEST(a_setuid_exec_ends_it)
{
	pid_t child;

	NEED_MODEL();
	NEED(!on_apple(), "Apple cores have no PMUv3");
	ASSERT_EQ(shell("cp bare_mrs_prog /tmp/setuid && chmod 4755 /tmp/setuid"), 0);
	child = fork();
	if (!child) {
		if (!become(900) && !enter_run(0))
			execl("/tmp/setuid", "setuid", "enable", NULL);
		_exit(1);
	}
	EXPECT_EQ(reap(child), 128 + SIGILL);
	unlink("/tmp/setuid");
	EXPECT_TRUE(module_is_idle());
}

TEST_HARNESS_MAIN
