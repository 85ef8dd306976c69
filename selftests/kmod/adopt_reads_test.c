// SPDX-License-Identifier: GPL-2.0-only
/* Direct reads of plain perf events, by their mapped pages. */
#include "plain.h"

/* perf_event_open(2)'s protocol, by PMSELR as DPDK has it. Returns 0 if there is no index. */
static uint64_t read_page(const volatile struct perf_event_mmap_page *page)
{
	uint64_t count, value;
	uint32_t seq, index;

	do {
		seq = page->lock;
		index = page->cap_user_rdpmc ? page->index : 0;
		count = page->offset;
		if (index == 32)
			__asm__ __volatile__("mrs %0, pmccntr_el0" : "=r"(value));
		else if (index)
			__asm__ __volatile__("msr pmselr_el0, %x1\n isb\n mrs %0, pmxevcntr_el0"
					     : "=r"(value)
					     : "r"(index - 1UL));
		if (index)
			count += (int64_t)(value << (64 - page->pmc_width)) >>
				 (64 - page->pmc_width);
	} while (page->lock != seq);
	return index ? count : 0;
}

static struct perf_event_mmap_page *map_event(struct perf_event_attr attr, int *fd)
{
	attr.config1 |= STOCK_RDPMC;
	*fd = perf_open(&attr, 0, -1, -1);
	return mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, *fd, 0);
}

TEST_F(plain, the_page_gives_direct_reads_on_every_cluster)
{
	struct perf_event_mmap_page *pages[2];
	uint64_t last[2] = {};
	struct mover mover;
	int fds[2];

	NEED_USER_ACCESS();
	if (!variant->under_run) {
		EXPECT_EQ(read_page(map_event(self->attr, fds)), 0);
		EXPECT_FALSE(can_mrs());
		close(fds[0]);
		ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	}
	pages[0] = map_event(self->attr, &fds[0]);
	pages[1] = map_event(hardware_event(CPU_CYCLES), &fds[1]);
	mover_start(&mover, 100);
	while (mover_moves(&mover) < scaled(100, 5000)) {
		for (int i = 0; i < 2; i++) {
			uint64_t now = read_page(pages[i]);

			if (counts_are_exact())
				ASSERT_LT(now - last[i] - 1, last[i] ? 2000 : 1000000);
			ASSERT_LT(now - last[i], 10000000);
			last[i] = now;
		}
	}
	mover_stop(&mover);
	for (int i = 0; i < 2; i++) {
		uint64_t direct = read_page(pages[i]);

		EXPECT_ABOUT(direct, 3000, read_timed(fds[i]).count);
	}
}

/* Some readers ask for all 64 bits of cycles, and some take their counter to be number 0. */
TEST_F(plain, direct_reads_are_of_the_registers_that_the_driver_gives)
{
	struct perf_event_attr cycles = hardware_event(CPU_CYCLES);
	struct perf_event_mmap_page *wide, *first;
	int fds[2];

	NEED_USER_ACCESS();
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	cycles.config1 = 1;
	wide = map_event(cycles, &fds[0]);
	first = map_event(self->attr, &fds[1]);
	ASSERT_GE(fds[0], 0);
	hop(ROUNDS);
	EXPECT_EQ(wide->pmc_width, 64);
	EXPECT_GE(read_page(wide), least_cycles(HOP_WORK(ROUNDS)));
	EXPECT_EQ(percent_running(fds[0]), 100);
	EXPECT_EQ(first->index, 1);
}

/* All of DPDK's events are such. Stock perf refuses them where counters have 32 bits. */
TEST_F(plain, a_group_of_long_readers_is_whole)
{
	struct perf_event_attr attr[] = { hardware_event(CPU_CYCLES), self->attr };
	struct perf_event_mmap_page *page;
	struct pmuuser_ioc_info info;
	bool served = variant->under_run;
	int leader, member;
	uint64_t before;

	NEED_USER_ACCESS();
	ASSERT_EQ(write_file(USER_ACCESS, variant->under_run ? "0" : "1"), 0);
	module_info(&info);
	for (int i = 0; i < info.nr_types; i++)
		served |= info.types[i].width == 64;
	attr[0].config1 = STOCK_LONG | STOCK_RDPMC;
	attr[1].config1 = STOCK_LONG | STOCK_RDPMC;
	leader = perf_open(&attr[0], 0, -1, -1);
	member = perf_open(&attr[1], 0, -1, leader);
	if (!served) {
		EXPECT_EQ(member, -EOPNOTSUPP);
		return;
	}
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, member, 0);
	ASSERT_NE(page, MAP_FAILED);
	before = read_page(page);
	for (int i = 0; i < HOPS; i++) {
		uint64_t now;

		pin(0, tour_cpu(i));
		spin(ROUNDS);
		now = read_page(page);
		EXPECT_ABOUT(2 * ROUNDS, HOP_OVERHEAD, now - before);
		before = now;
	}
	EXPECT_WHOLE(member, HOP_WORK(ROUNDS));
}

/* Have a reader's event open, with no counter left for it, and read as if it had just had one. */
static void read_too_late(struct __test_metadata *_metadata)
{
	struct perf_event_mmap_page *page;
	uint64_t value;
	uint32_t seq;
	int fd, hogs[33];

	pin(0, home_cluster(true)->first_cpu);
	hog_counters(home_cluster(true), hogs);
	page = map_event(hardware_event(INSTRUCTIONS), &fd);
	ASSERT_NE(page, MAP_FAILED);
	EXPECT_EQ(page->index, 0);
	seq = page->lock;
	__asm__ __volatile__("mrs %0, pmevcntr30_el0" : "=r"(value) : : "memory");
	EXPECT_NE(page->lock, seq);
}

TEST_F(plain, a_reader_that_is_multiplexed_out_does_not_trap)
{
	NEED_USER_ACCESS();
	NEED(variant->under_run || clusters(NULL) > 1, "nothing is adopted here");
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	read_too_late(_metadata);
}

TEST(with_perf_only_a_reader_that_is_multiplexed_out_does_not_trap)
{
	NEED_OWN_MODULE();
	NEED_USER_ACCESS();
	ASSERT_EQ(enter_run(PMUUSER_RUN_PERF_ONLY), 0);
	read_too_late(_metadata);
}

TEST_F(plain, a_disabled_reader_does_not_answer_a_bare_read)
{
	struct perf_event_attr cycles = hardware_event(CPU_CYCLES);
	uint64_t value;
	int fd;

	NEED_USER_ACCESS();
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	cycles.disabled = 1;
	map_event(cycles, &fd);
	ASSERT_EQ(can_mrs(), variant->under_run);
	if (!variant->under_run)
		return;
	spin(ROUNDS);
	__asm__ __volatile__("mrs %0, pmccntr_el0" : "=r"(value));
	EXPECT_GE(value, least_cycles(2 * ROUNDS));
}

static void *try_to_read(void *could)
{
	*(bool *)could = can_mrs();
	return NULL;
}

/* The driver gives access whenever it starts, whether or not the reader has found a counter. */
TEST(a_readers_access_leaves_with_it)
{
	NEED_OWN_MODULE();
	NEED_USER_ACCESS();
	NEED_CLUSTERS();
	pin(0, home_cluster(true)->first_cpu);
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	for (int full = 0; full < 2; full++) {
		int fd, hogs[33];
		pthread_t thread;
		bool could = true;

		if (full)
			hog_counters(home_cluster(true), hogs);
		map_event(hardware_event(CPU_CYCLES), &fd);
		pthread_create(&thread, NULL, try_to_read, &could);
		pthread_join(thread, NULL);
		EXPECT_FALSE(could);
	}
	write_file(USER_ACCESS, "0");
}

TEST_HARNESS_MAIN
