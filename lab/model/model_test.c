// SPDX-License-Identifier: GPL-2.0-only
/* The model as Linux's own drivers see it, through perf_event_open() alone. */
#include <fcntl.h>
#include <linux/kvm.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "support.h"

#define ROUNDS 1000000
#define MIXES 7
#define PAGES 64
#define PERIOD 1000
#define SAMPLES 5
#define RUN_LENGTH (SAMPLES * PERIOD + PERIOD / 2)

enum { ICESTORM = 0x22, BLIZZARD = 0x32, CORTEX_A55 = 0xd05, CORTEX_A76 = 0xd0b };
enum { CORTEX_A710 = 0xd47, NEOVERSE_N2 = 0xd49, CORTEX_X925 = 0xd85, CORTEX_A725 = 0xd87 };

enum event { INSTRUCTIONS, CYCLES, BRANCHES };

static struct perf_event_attr attr_for(const struct cluster *cluster, enum event event)
{
	static const uint64_t codes[2][3] = { { 0x08, 0x11, 0x21 }, { 0x8c, 0x02, 0x8d } };
	struct perf_event_attr attr = stock_instructions(cluster);

	attr.config = codes[on_apple()][event];
	attr.disabled = 1;
	return attr;
}

static __attribute__((__noipa__)) uint64_t gross(int fd, void (*work)(uint64_t), uint64_t amount)
{
	ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	work(amount);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	return perf_count(fd);
}

/* How many more events @work takes for @amount + 1 than for 1. */
static uint64_t net_of(struct perf_event_attr attr, void (*work)(uint64_t), uint64_t amount)
{
	int fd = perf_open(&attr, 0, -1, -1);
	uint64_t count;

	gross(fd, work, 1);
	count = gross(fd, work, amount + 1) - gross(fd, work, 1);
	close(fd);
	return count;
}

static uint64_t net(const struct cluster *cluster, enum event event, void (*work)(uint64_t),
		    uint64_t amount)
{
	return net_of(attr_for(cluster, event), work, amount);
}

static uint32_t midr(void)
{
	uint64_t value;

	__asm__ __volatile__("mrs %0, midr_el1" : "=r"(value));
	return value;
}

static unsigned int part(void)
{
	return midr() >> 4 & 0xfff;
}

static unsigned int cycles_per_instruction(void)
{
	switch (part()) {
	case CORTEX_A55:
		return 3;
	case CORTEX_A76:
	case CORTEX_A725:
	case ICESTORM:
	case BLIZZARD:
		return 2;
	default:
		return 1;
	}
}

static void spinning(uint64_t rounds)
{
	spin(rounds);
}

FIXTURE(model)
{
	const struct cluster *cluster;
};

FIXTURE_VARIANT(model)
{
	int index;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(model, first) { 0 };
FIXTURE_VARIANT_ADD(model, second) { 1 };
/* clang-format on */

FIXTURE_SETUP(model)
{
	const struct cluster *list;

	if (!counts_are_exact())
		SKIP(return, "this is not the lab's model");
	if (variant->index >= clusters(&list))
		SKIP(return, "there is one cluster");
	self->cluster = &list[variant->index];
	ASSERT_EQ(0, pin(0, self->cluster->first_cpu));
}

FIXTURE_TEARDOWN(model)
{
}

static pid_t busy_neighbour(int cpu)
{
	pid_t pid = fork();

	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pin(0, cpu);
	for (;;)
		stride(ROUNDS);
}

TEST_F(model, counts_are_exact_beside_busy_neighbours)
{
	pid_t near = busy_neighbour(self->cluster->first_cpu);
	pid_t far = busy_neighbour(self->cluster->last_cpu);

	EXPECT_EQ(2 * ROUNDS, net(self->cluster, INSTRUCTIONS, spinning, ROUNDS));
	EXPECT_EQ(ROUNDS, net(self->cluster, BRANCHES, spinning, ROUNDS));
	kill(near, SIGKILL);
	kill(far, SIGKILL);
	reap(near);
	reap(far);
}

TEST_F(model, cycles_follow_the_core_type)
{
	EXPECT_EQ(cycles_per_instruction() * 2 * ROUNDS,
		  net(self->cluster, CYCLES, spinning, ROUNDS));
}

/* A round is 32 instructions: 3 loads, 4 stores, 7 branches of which 5 are taken, and a yield. */
static void mixing(uint64_t rounds)
{
	uint64_t word = 0;

	__asm__ __volatile__(".arch_extension aes\n"
			     "1: ldr x9, [%1]\n"
			     ".rept 2\n ldr x9, [%1, xzr]\n .endr\n"
			     ".rept 4\n str x9, [%1]\n .endr\n"
			     ".rept 3\n add v0.2d, v0.2d, v0.2d\n .endr\n"
			     ".rept 5\n fabs d0, d0\n .endr\n"
			     ".rept 6\n aese v0.16b, v0.16b\n .endr\n"
			     "adr x9, 3f\n br x9\n 2: ret\n 3: cbnz xzr, 2b\n bl 2b\n b 4f\n"
			     "4: mov x8, %2\n svc #0\n subs %0, %0, #1\n b.mi 1b\n b.ne 1b"
			     : "+r"(rounds)
			     : "r"(&word), "i"(SYS_sched_yield)
			     : "x0", "x8", "x9", "x30", "v0", "cc", "memory");
}

/* Events in a round of mixing(), on cores of 1, 2 and 3 cycles to an instruction. */
static const struct {
	uint8_t pmuv3, apple, counts[3];
} rates[] = {
	{ 0x01, 0xdb, { 1, 2, 3 } }, { 0x02, 0xd4, { 1, 2, 3 } }, { 0x03, 0xbf, { 2, 6, 6 } },
	{ 0x04, 0, { 7, 7, 7 } },    { 0x05, 0xa1, { 2, 2, 6 } }, { 0x10, 0, { 1, 2, 3 } },
	{ 0x14, 0, { 32, 32, 32 } }, { 0x16, 0, { 3, 8, 9 } },	  { 0x17, 0, { 1, 3, 4 } },
	{ 0x22, 0xcb, { 1, 2, 3 } }, { 0x23, 0, { 5, 5, 37 } },	  { 0x24, 0x76, { 3, 35, 35 } },
	{ 0x25, 0xa0, { 7, 7, 7 } }, { 0x26, 0, { 32, 32, 32 } }, { 0x2d, 0, { 2, 3, 3 } },
	{ 0x2f, 0, { 3, 4, 9 } },    { 0x34, 0, { 2, 2, 2 } },	  { 0x35, 0, { 0, 1, 1 } },
	{ 0x36, 0, { 1, 3, 4 } },    { 0x37, 0, { 0, 2, 3 } },	  { 0x70, 0, { 3, 3, 3 } },
	{ 0x71, 0, { 4, 4, 4 } },    { 0x73, 0, { 4, 4, 4 } },	  { 0x74, 0, { 3, 3, 3 } },
	{ 0x75, 0, { 5, 5, 5 } },    { 0x77, 0, { 6, 6, 6 } },	  { 0x78, 0, { 5, 5, 5 } },
	{ 0x7a, 0, { 2, 2, 2 } },
};

static uint64_t in_mix(const struct cluster *cluster, unsigned int number)
{
	struct perf_event_attr attr = attr_for(cluster, INSTRUCTIONS);

	attr.config = number;
	return net_of(attr, mixing, MIXES);
}

TEST_F(model, rates_are_exact_across_switches)
{
	unsigned int column = cycles_per_instruction() - 1;
	pid_t neighbour = fork();

	if (!neighbour) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		mixing(INT64_MAX);
	}
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		unsigned int number = on_apple() ? rates[i].apple : rates[i].pmuv3;

		if (!number)
			continue;
		EXPECT_EQ(MIXES * rates[i].counts[column], in_mix(self->cluster, number))
		TH_LOG("event %#x", number);
	}
	kill(neighbour, SIGKILL);
	reap(neighbour);
}

TEST_F(model, slots_add_up_where_there_are_any)
{
	bool n2 = part() == NEOVERSE_N2, modern = part() == CORTEX_A725 || part() == CORTEX_X925;
	uint64_t erratum = n2 && (midr() & 0xf) < 3 ? 32 : 0;
	/* An instruction has 10 slots there, not 5. */
	uint64_t more = modern ? 5 * 32 : 0;

	if (!n2 && !modern && part() != CORTEX_A710) {
		EXPECT_EQ(0, in_mix(self->cluster, 0x3f));
		return;
	}
	EXPECT_EQ(MIXES * 32, in_mix(self->cluster, 0x3a));
	EXPECT_EQ(MIXES * (5 * 32 - 104), in_mix(self->cluster, 0x3b));
	EXPECT_EQ(MIXES * ((n2 ? 67 : 35) + more), in_mix(self->cluster, 0x3d));
	EXPECT_EQ(MIXES * ((n2 ? 37 : 69) + erratum), in_mix(self->cluster, 0x3e));
	EXPECT_EQ(MIXES * (104 + erratum + more), in_mix(self->cluster, 0x3f));
}

/* How far the meter S3_3_C9_C15_@n moves across @code. An interrupt only adds, so try twice. */
/* clang-format off */
#define METERED(n, code) ({								\
	uint64_t before, after, least = UINT64_MAX;					\
	for (int try = 0; try < 2; try++) {						\
		asm volatile("mrs %0, s3_3_c9_c15_" #n "\n" code "\n"			\
			     "mrs %1, s3_3_c9_c15_" #n					\
			     : "=&r"(before), "=r"(after) : : "x9");			\
		least = MIN(least, after - before);					\
	}										\
	least; })
/* clang-format on */

static uint64_t accesses_at_any_level(void)
{
	uint64_t below, at_el2;

	__asm__ __volatile__("mrs %0, s3_3_c9_c15_0\n mrs %1, s3_3_c9_c15_2"
			     : "=r"(below), "=r"(at_el2));
	return below + at_el2;
}

TEST_F(model, meters_count_accesses_and_barriers)
{
	struct perf_event_attr attr = stock_instructions(self->cluster);
	int fd = perf_open(&attr, 0, -1, -1);
	uint64_t start = accesses_at_any_level();

	perf_count(fd);
	EXPECT_GT(accesses_at_any_level(), start);
	EXPECT_EQ(0, METERED(0, "isb"));
	EXPECT_EQ(3, METERED(1, "isb\n isb\n isb"));
	EXPECT_EQ(0, METERED(3, "isb"));
	EXPECT_EQ(3, METERED(4, "nop\n nop"));
	if (on_apple())
		return;
	EXPECT_EQ(2, METERED(0, "mrs x9, pmuserenr_el0\n mrs x9, pmuserenr_el0"));
	if (strcmp(getenv("PMUUSER_LAB_MACHINE"), "vm"))
		return;
	/* The host's instructions, which emulate the access. */
	EXPECT_GT(METERED(4, "mrs x9, pmuserenr_el0"), 100);
}

/* Four instructions to a page, of which the second takes a fault. */
static void faulting(uint64_t pages)
{
	size_t step = getpagesize(), size = pages * step;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *at = memory;

	__asm__ __volatile__("1: subs %0, %0, #1\n strb wzr, [%1]\n add %1, %1, %2\n b.ne 1b"
			     : "+r"(pages), "+r"(at)
			     : "r"(step)
			     : "cc", "memory");
	munmap(memory, size);
}

TEST_F(model, an_instruction_that_faults_counts_once)
{
	EXPECT_EQ(4 * PAGES, net(self->cluster, INSTRUCTIONS, faulting, PAGES));
}

/* The kernel emulates the mrs, so only the other two retire. */
static void trapping(uint64_t rounds)
{
	__asm__ __volatile__("1: subs %0, %0, #1\n mrs x9, midr_el1\n b.ne 1b"
			     : "+r"(rounds)
			     :
			     : "x9", "cc");
}

TEST_F(model, an_instruction_that_traps_does_not_count)
{
	EXPECT_EQ(2 * 20, net(self->cluster, INSTRUCTIONS, trapping, 20));
}

static void napping(uint64_t naps)
{
	while (naps--)
		usleep(2000);
}

TEST_F(model, counts_are_exact_across_idle)
{
	uint64_t one = net(self->cluster, INSTRUCTIONS, napping, 1);

	EXPECT_GT(one, 0);
	EXPECT_EQ(10 * one, net(self->cluster, INSTRUCTIONS, napping, 10));
}

TEST_F(model, a_single_step_counts_one)
{
	struct perf_event_attr attr = attr_for(self->cluster, INSTRUCTIONS);
	pid_t pid = fork();
	int fd;

	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		raise(SIGSTOP);
		spin(ROUNDS);
		_exit(0);
	}
	ASSERT_EQ(pid, waitpid(pid, NULL, 0));
	attr.disabled = 0;
	fd = perf_open(&attr, pid, -1, -1);
	for (int steps = 1; steps <= 30; steps++) {
		ASSERT_EQ(0, ptrace(PTRACE_SINGLESTEP, pid, NULL, NULL));
		ASSERT_EQ(pid, waitpid(pid, NULL, 0));
		EXPECT_EQ(steps, perf_count(fd));
	}
	kill(pid, SIGKILL);
	reap(pid);
}

struct sample {
	struct perf_event_header header;
	uint64_t ip;
};

/* Enable the event @fd for just a straight run of @instruction, which begins at @start. */
/* clang-format off */
#define SAMPLE_RUN(fd, instruction, start) ({						\
	asm volatile("adr %0, 1f\n mov x0, %1\n mov x1, %2\n mov x2, #0\n"	\
		     "mov x8, %3\n svc #0\n"					\
		     "1: .rept %c5\n" instruction "\n .endr\n"			\
		     "mov x0, %1\n mov x1, %4\n svc #0"				\
		     : "=&r"(start)						\
		     : "r"(fd), "i"(PERF_EVENT_IOC_ENABLE), "i"(SYS_ioctl),	\
		       "i"(PERF_EVENT_IOC_DISABLE), "i"(RUN_LENGTH)		\
		     : "x0", "x1", "x2", "x8", "memory"); })
/* clang-format on */

/* Each has a function to itself, since the compiler misjudges its length. */
static __attribute__((__noipa__)) uint64_t run_nops(long fd)
{
	uint64_t start;

	SAMPLE_RUN(fd, "nop", start);
	return start;
}

static __attribute__((__noipa__)) uint64_t run_branches(long fd)
{
	uint64_t start;

	SAMPLE_RUN(fd, "b . + 4", start);
	return start;
}

static void check_samples(struct __test_metadata *_metadata, const struct cluster *cluster,
			  enum event event, uint64_t lateness)
{
	struct perf_event_attr attr = attr_for(cluster, event);
	struct perf_event_mmap_page *page;
	const struct sample *samples;
	uint64_t start;
	int fd;

	attr.sample_period = PERIOD;
	attr.sample_type = PERF_SAMPLE_IP;
	fd = perf_open(&attr, 0, -1, -1);
	ASSERT_GE(fd, 0);
	page = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, page);
	samples = (void *)((char *)page + page->data_offset);

	start = event == BRANCHES ? run_branches(fd) : run_nops(fd);
	ASSERT_EQ(SAMPLES * sizeof(*samples), page->data_head);
	for (int i = 0; i < SAMPLES; i++) {
		uint64_t position = (samples[i].ip - start) / 4;

		EXPECT_GE(position, (i + 1) * PERIOD);
		EXPECT_LE(position, (i + 1) * PERIOD + lateness);
	}
}

TEST_F(model, instruction_samples_are_on_the_instruction)
{
	check_samples(_metadata, self->cluster, INSTRUCTIONS, 0);
}

TEST_F(model, branch_samples_are_under_16_instructions_late)
{
	check_samples(_metadata, self->cluster, BRANCHES, 15);
}

/* Returns a vCPU that starts at @code, in its only page of memory. */
static int create_vcpu(int kvm, const uint32_t *code, size_t size)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);
	struct kvm_userspace_memory_region region = {
		.memory_size = getpagesize(),
		.userspace_addr = (uintptr_t)page,
	};
	int vm = ioctl(kvm, KVM_CREATE_VM, 0), vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
	struct kvm_vcpu_init init;

	memcpy(page, code, size);
	if (ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region) ||
	    ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init) || ioctl(vcpu, KVM_ARM_VCPU_INIT, &init))
		return -1;
	return vcpu;
}

TEST_F(model, a_kvm_guest_is_counted_exactly)
{
	static const uint32_t code[] = {
		0xd2a00201, /* mov x1, #0x100000 */
		0xaa0103e0, /* mov x0, x1 */
		0xf1000400, /* 1: subs x0, x0, #1 */
		0x54ffffe1, /* b.ne 1b */
		0xb9000020, /* str w0, [x1], which leaves the guest */
	};
	struct perf_event_attr attr = attr_for(self->cluster, INSTRUCTIONS);
	int kvm = open("/dev/kvm", O_RDWR), vcpu, fd;
	uint64_t slack;

	if (kvm < 0)
		SKIP(return, "KVM needs --el2");
	vcpu = create_vcpu(kvm, code, sizeof(code));
	ASSERT_GE(vcpu, 0);
	attr.size = sizeof(attr);
	attr.disabled = 0;
	attr.exclude_kernel = 0;
	attr.exclude_host = 1;
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(0, ioctl(vcpu, KVM_RUN, 0));
	/* Without VHE the host is at EL1 too, and part of its way in and out is counted. */
	slack = shell("grep -q mode=nvhe /proc/cmdline") ? 0 : 0xffff;
	EXPECT_LE(perf_count(fd) - (2 + 2 * 0x100000), slack);
}

TEST_HARNESS_MAIN
