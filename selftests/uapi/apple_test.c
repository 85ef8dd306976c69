// SPDX-License-Identifier: GPL-2.0-only
/* What is peculiar to Apple's PMU: choosy counters, and a grant that allows writes. */
#include <setjmp.h>
#include <signal.h>

#include "../set/counting.h"
#include "device.h"

#define APPLE_EL0 "/sys/module/pmuuser/parameters/apple_el0"
#define SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

FIXTURE(apple)
{
	int fd;
};

FIXTURE_SETUP(apple)
{
	if (!on_apple() || !module_loaded() || geteuid())
		SKIP(return, "needs an Apple PMU, the module, and root");
	self->fd = open(PMUUSER_DEVICE, O_RDONLY);
	ASSERT_GE(self->fd, 0);
}

FIXTURE_TEARDOWN(apple)
{
}

/* Two for counters 5-7, one for 7 alone, one for 1 or 7, and one for 4 or 6. */
static const uint16_t choosy[] = { 0x8d, 0x90, 0x01, 0x8c, 0xf5 };
static const uint32_t allowed[] = { 0xe0, 0xe0, 0x80, 0x82, 0x50 };
#define NR_CHOOSY 5

/* Permutation @number of the 120. */
static void permute(int number, int *order)
{
	for (int i = 0; i < NR_CHOOSY; i++) {
		int place = number % (i + 1);

		number /= i + 1;
		order[i] = place < i ? order[place] : i;
		order[place] = i;
	}
}

TEST_F(apple, order_of_the_list_does_not_matter)
{
	for (int number = 0; number < 120; number += scaled(7, 1)) {
		struct pmuuser_ioc_event events[NR_CHOOSY];
		const struct pmuuser_page *page;
		int order[NR_CHOOSY], set;
		uint32_t slots = 0;

		permute(number, order);
		for (int i = 0; i < NR_CHOOSY; i++)
			events[i] = raw_event(choosy[order[i]]);
		set = open_set(self->fd, events, NR_CHOOSY);
		ASSERT_GE(set, 0) TH_LOG("permutation %d", number);
		page = map_page(set);
		for (int i = 0; i < NR_CHOOSY; i++) {
			EXPECT_TRUE(allowed[order[i]] & 1U << page->event[i].slot);
			slots |= 1U << page->event[i].slot;
		}
		EXPECT_EQ(__builtin_popcount(slots), NR_CHOOSY);
		ASSERT_EQ(control(set, PMUUSER_CONTROL_CLOSE, 0), 0);
	}
}

/* Four plain events take 9, 8, 3 and 4, and the last event can have 4 alone. */
TEST_F(apple, earlier_events_make_way)
{
	static const uint16_t codes[] = { 0xa3, 0xa3, 0xa3, 0xa3, 0xf5, 0x8d, 0xf5 };
	struct pmuuser_ioc_event events[7];

	for (int i = 0; i < 7; i++)
		events[i] = raw_event(codes[i]);
	EXPECT_GE(open_set(self->fd, events, 7), 0);
}

TEST_F(apple, four_retirement_events_do_not_fit)
{
	struct pmuuser *set;

	EXPECT_EQ(pmuuser_open(&set, "r8d,r90,rcb,r94", 0), -ENOSPC);
	EXPECT_NE(strstr(pmuuser_error(), "three counters"), NULL);
}

/* As a user who counts right: 1 with direct reads, 0 without. */
static int try_as_user(void)
{
	struct pmuuser *set;
	pid_t child = fork();

	if (child)
		return reap(child);
	if (pmuuser_prepare() || become(NOBODY) || pmuuser_open(&set, "instructions,cycles", 0))
		_exit(2);
	if (pmuuser_path(set) != PMUUSER_PATH_MODULE || can_mrs() != pmuuser_is_direct(set, 0))
		_exit(3);
	if (spin_instructions(set, 100000) != 200000)
		_exit(4);
	if (!can_mrs() && (pmuuser_open(&set, "cycles", PMUUSER_NEED_DIRECT) != -EACCES ||
			   !strstr(pmuuser_error(), "apple_el0")))
		_exit(5);
	_exit(can_mrs());
}

TEST_F(apple, users_need_the_administrators_leave)
{
	NEED_LAB();
	EXPECT_EQ(try_as_user(), 0);
	ASSERT_EQ(write_file(APPLE_EL0, "1"), 0);
	EXPECT_EQ(try_as_user(), 1);
	ASSERT_EQ(write_file(APPLE_EL0, "0"), 0);
}

static sigjmp_buf trapped;

static void on_sigill(int signal)
{
	siglongjmp(trapped, 1);
}

/* Whether EL0 may write some of them is not known, so a trap is no failure. */
#define TRY_WRITE(name, value)                                                   \
	do {                                                                     \
		if (!sigsetjmp(trapped, 1))                                      \
			__asm__ __volatile__("msr " name ", %0" : : "r"(value)); \
	} while (0)

#define READ(name)                                                    \
	({                                                            \
		uint64_t value_;                                      \
		__asm__ __volatile__("mrs %0, " name : "=r"(value_)); \
		value_;                                               \
	})

#define PMCR0 "s3_1_c15_c0_0"
#define PMCR1 "s3_1_c15_c1_0"
#define PMESR0 "s3_1_c15_c5_0"
#define PMESR1 "s3_1_c15_c6_0"
#define PMCR0_EL0 (1ULL << 30)

static void scribble(uint64_t junk)
{
	signal(SIGILL, on_sigill);
	TRY_WRITE(PMCR1, junk);
	TRY_WRITE("s3_1_c15_c2_0", junk);
	TRY_WRITE("s3_1_c15_c3_0", junk);
	TRY_WRITE("s3_1_c15_c4_0", junk);
	TRY_WRITE(PMESR0, junk);
	TRY_WRITE(PMESR1, junk);
	TRY_WRITE("s3_1_c15_c7_2", junk);
	TRY_WRITE("s3_2_c15_c0_0", junk);
	TRY_WRITE("s3_2_c15_c1_0", junk);
	TRY_WRITE("s3_2_c15_c2_0", junk);
	TRY_WRITE("s3_2_c15_c3_0", junk);
	TRY_WRITE("s3_2_c15_c4_0", junk);
	TRY_WRITE("s3_2_c15_c5_0", junk);
	TRY_WRITE("s3_2_c15_c6_0", junk);
	TRY_WRITE("s3_2_c15_c7_0", junk);
	TRY_WRITE("s3_2_c15_c9_0", junk);
	TRY_WRITE("s3_2_c15_c10_0", junk);
	TRY_WRITE(PMCR0, junk | PMCR0_EL0);
	spin(1000);
	signal(SIGILL, SIG_DFL);
}

/* The last of these runs every counter, overflowed, with its interrupt on. */
static const uint64_t junks[] = { 0, ~0ULL, 0x5a5a5a5a5a5a5a5a, 0x8000b003400ff4ff };

/* A vandal that stays alive, so that it is a switch that cleans up after it. */
static pid_t start_vandal(uint64_t junk)
{
	struct pmuuser *set;
	int done[2];
	pid_t child;

	if (pipe(done))
		abort();
	child = fork();
	if (!child) {
		if (pmuuser_open(&set, "cycles", PMUUSER_NEED_DIRECT))
			_exit(1);
		scribble(junk);
		write(done[1], "", 1);
		pause();
	}
	close(done[1]);
	if (read(done[0], &junk, 1) != 1)
		abort();
	close(done[0]);
	return child;
}

static void read_controls(uint64_t *controls)
{
	controls[0] = READ(PMCR0);
	controls[1] = READ(PMCR1);
	controls[2] = READ(PMESR0);
	controls[3] = READ(PMESR1);
}

TEST_F(apple, scribbles_do_not_outlast_their_thread)
{
	const struct cluster *list;
	int count = clusters(&list);

	NEED_LAB();
	for (int i = 0; i < 4 * count; i++) {
		struct perf_event_attr attr = stock_instructions(&list[i % count]);
		int cpu = list[i % count].first_cpu, whole_cpu;
		uint64_t controls[2][4], before;
		struct pmuuser *set;
		pid_t vandal;

		ASSERT_EQ(pin(0, cpu), 0);
		OPEN(&set, "instructions,cycles", 0);
		whole_cpu = perf_open(&attr, -1, cpu, -1);
		ASSERT_GE(whole_cpu, 0);
		read_controls(controls[0]);
		before = perf_count(whole_cpu);

		vandal = start_vandal(junks[i / count]);
		read_controls(controls[1]);
		EXPECT_EQ(memcmp(controls[0], controls[1], sizeof(controls[0])), 0);
		EXPECT_LT(perf_count(whole_cpu) - before, 1000000);
		EXPECT_EQ(spin_instructions(set, 100000), 200000);
		pmuuser_close(set);
		EXPECT_FALSE(can_mrs());
		EXPECT_EQ(perf_spin(whole_cpu, 100001) - perf_spin(whole_cpu, 1), 200000);

		close(whole_cpu);
		kill(vandal, SIGKILL);
		EXPECT_EQ(reap(vandal), 128 + SIGKILL);
	}
}

/* perf stops a whole group when it throttles one member, and with no pmu_disable(). */
TEST_F(apple, throttled_perf_event_stays_stopped)
{
	const struct cluster *list;
	struct perf_event_attr hardware, timer = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 10000,
	};
	long rate = read_number(SAMPLE_RATE);
	struct pmuuser *set;
	char text[32];
	uint64_t idle;

	NEED_LAB();
	clusters(&list);
	hardware = stock_instructions(&list[0]);
	hardware.sample_period = 10000000;
	ASSERT_EQ(pin(0, list[0].first_cpu), 0);
	OPEN(&set, "cycles", 0);
	idle = READ(PMCR0);
	ASSERT_EQ(write_file(SAMPLE_RATE, "1000"), 0);
	for (int i = 0; i < 5; i++) {
		int leader = perf_open(&hardware, 0, -1, -1);
		int member = perf_open(&timer, 0, -1, leader);

		EXPECT_GE(member, 0);
		spin(1000000);
		usleep(10000);
		close(member);
		close(leader);
		EXPECT_EQ(READ(PMCR0), idle);
	}
	snprintf(text, sizeof(text), "%ld", rate);
	write_file(SAMPLE_RATE, text);
}

TEST_F(apple, owner_that_clears_its_own_grant_gets_it_back)
{
	struct pmuuser *set;

	NEED(device_info(self->fd).features & PMUUSER_FEATURE_BACKSTOP, "needs kprobes");
	OPEN(&set, "instructions", 0);
	__asm__ __volatile__("msr " PMCR0 ", %0\n isb" : : "r"(READ(PMCR0) & ~PMCR0_EL0));
	EXPECT_GT(pmuuser_read(set, 0), 0);
}

TEST_HARNESS_MAIN
