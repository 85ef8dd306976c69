// SPDX-License-Identifier: GPL-2.0-only
/* The names of SPE's data sources, and which cache lines are contended. */
#include <kselftest_harness.h>

#include "profile/sharing.c"
#include "profile/spe-sources.c"
#include "profile/spe.c"

#define N1 0x413fd0c1
#define AMPERE_1A 0xc00fac40
#define HIP12 0x480fd060
#define KUNPENG_920 0x481fd010

enum { L1 = 0, PEER_CORE = 9, MEMORY = 14 };

static const struct pmuuser_frame frame;
static const struct pmuuser_stack stack = { .depth = 1,
					    .frames = (const struct pmuuser_frame *[]){ &frame } };
static struct sharing sharing = { .line_bytes = 64 };
static uint32_t core = N1;
static int32_t process = 1;

static struct pmuuser_spe named(uint32_t midr, uint32_t operation, int32_t source)
{
	struct pmuuser_spe spe = { .operation = operation, .source = source, .latency = 100 };

	spe_name_source(spe_sources_of(midr), &spe);
	return spe;
}

static void add(int32_t tid, uint64_t address, struct pmuuser_spe spe)
{
	struct pmuuser_sample sample = {
		.pid = process, .tid = tid, .data_address = address, .stack = &stack, .spe = &spe
	};
	struct pmuuser_access *fresh;

	if (sharing_add(&sharing, &sample, &fresh))
		abort();
}

static void load(int32_t tid, uint64_t address, int32_t source)
{
	struct pmuuser_spe spe = named(core, PMUUSER_SPE_LOAD, source);

	spe.events = source == L1 ? 0 : L1D_REFILL;
	add(tid, address, spe);
}

static void store(int32_t tid, uint64_t address)
{
	add(tid, address, named(core, PMUUSER_SPE_STORE, 0));
}

TEST(each_designer_has_its_own_numbers)
{
	static const struct {
		uint32_t midr;
		int32_t source;
		const char *name;
		uint32_t flags;
	} cases[] = {
		{ N1, 0, "L1" },
		{ N1, 9, "peer core", PEER },
		{ N1, 13, "remote chip", PEER | REMOTE },
		{ N1, 14, "memory" },
		{ AMPERE_1A, 0, "peer core or device", PEER },
		{ AMPERE_1A, 9, "L2" },
		{ HIP12, 1, "peer core, modified", PEER | MODIFIED },
		{ HIP12, 9, "remote memory", REMOTE },
		{ HIP12, 18, "L1" },
		{ N1, 1 },
		{ N1, -1 },
		{ HIP12, 19 },
		{ KUNPENG_920, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmuuser_spe spe = named(cases[i].midr, PMUUSER_SPE_LOAD, cases[i].source);

		EXPECT_STREQ(cases[i].name ?: "none", spe.source_name ?: "none");
		EXPECT_EQ(cases[i].flags, spe.flags);
	}
	EXPECT_EQ(NULL, named(HIP12, PMUUSER_SPE_STORE, 0).source_name);
}

TEST(only_one_subclass_of_operations_is_atomic)
{
	static const uint8_t cases[][2] = {
		{ 0x06, PMUUSER_SPE_ATOMIC },
		{ 0x1b, PMUUSER_SPE_EXCLUSIVE | PMUUSER_SPE_ORDERED },
		{ 0x04, 0 }, /* a load of a vector */
		{ 0x1c, 0 }, /* and one of SVE's */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const uint8_t bytes[] = { 0xb0, 4, 0, 0, 0, 0, 0, 0, 0, 0x49, cases[i][0], 0x01 };
		const uint8_t *at = bytes;
		struct spe_record record;

		ASSERT_TRUE(spe_next(&at, bytes + sizeof(bytes), &record));
		EXPECT_EQ(cases[i][1], record.public.flags);
	}
}

TEST(a_line_needs_two_threads_a_writer_and_a_transfer)
{
	store(1, 0x1000); /* by one thread, which has moved */
	load(1, 0x1000, PEER_CORE);
	load(1, 0x2000, PEER_CORE); /* only read */
	load(2, 0x2000, PEER_CORE);
	store(1, 0x3000); /* handed over long afterwards */
	load(2, 0x3000, MEMORY);
	store(1, 0x4000); /* padded */
	load(2, 0x4040, PEER_CORE);
	store(1, 0x5000); /* in two processes */
	process = 2;
	load(2, 0x5000, PEER_CORE);
	EXPECT_EQ(0, sharing_list(&sharing));
}

TEST(lines_are_ranked_and_told_apart)
{
	store(1, 0x1008);
	load(2, 0x1008, PEER_CORE);
	store(1, 0x2038);
	for (int i = 0; i < 3; i++)
		load(2, 0x2000, i ? PEER_CORE : L1);
	ASSERT_EQ(2, sharing_list(&sharing));
	EXPECT_EQ(0x2000, sharing.lines[0].address);
	EXPECT_EQ(PMUUSER_LINE_FALSE_SHARING, sharing.lines[0].flags);
	EXPECT_EQ(3, sharing.lines[0].loads);
	EXPECT_EQ(2, sharing.lines[0].contended);
	EXPECT_EQ(200, sharing.lines[0].latency);
	ASSERT_EQ(2, sharing.lines[0].nr_accesses);
	EXPECT_EQ(0x38, sharing.lines[0].accesses[1].offset);
	EXPECT_EQ(PMUUSER_LINE_TRUE_SHARING, sharing.lines[1].flags);

	/* The sums go on after a list. */
	load(2, 0x2000, PEER_CORE);
	ASSERT_EQ(2, sharing_list(&sharing));
	EXPECT_EQ(3, sharing.lines[0].accesses[0].contended);
}

TEST(a_longer_line_joins_two)
{
	sharing_reset(&sharing, 128);
	store(1, 0x4000);
	load(2, 0x4040, PEER_CORE);
	EXPECT_EQ(1, sharing_list(&sharing));
}

TEST(misses_count_where_sources_have_no_names)
{
	core = KUNPENG_920;
	store(1, 0x1000);
	load(2, 0x1008, L1);
	EXPECT_EQ(0, sharing_list(&sharing));
	load(2, 0x1008, 5);
	EXPECT_EQ(1, sharing_list(&sharing));
}

TEST(a_stream_through_memory_costs_no_contended_line)
{
	store(1, 0x1000);
	load(2, 0x1008, PEER_CORE);
	for (uint64_t i = 0; i < MAX_USES + 1000; i++)
		load(1, 0x100000 + 64 * i, MEMORY);
	EXPECT_GT(MAX_USES / 2, sharing.count);
	load(2, 0x1008, PEER_CORE);
	ASSERT_EQ(1, sharing_list(&sharing));
	EXPECT_EQ(2, sharing.lines[0].contended);
}

TEST(samples_with_no_threads_are_an_error)
{
	load(-1, 0x1000, PEER_CORE);
	EXPECT_EQ(-ENODATA, sharing_list(&sharing));
}

TEST_HARNESS_MAIN
