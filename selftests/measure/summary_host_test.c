// SPDX-License-Identifier: GPL-2.0-only
/* The harness's arithmetic, options and output, on whatever this machine can count. */
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "measure/harness.h"

#define OPTIONS(...) \
	(&(struct pmuuser_harness_options){ sizeof(struct pmuuser_harness_options), __VA_ARGS__ })

TEST(summarizes)
{
	uint64_t odd[] = { 19, 1000, 11, 15, 13, 17, 12, 18, 14 }, even[] = { 4, 1, 3, 2 };
	uint64_t one[] = { UINT64_MAX };
	struct pmuuser_result result = { .overhead = 12 };

	pmuuser__summarize(&result, odd, 9);
	EXPECT_EQ(0, result.min);
	EXPECT_EQ(3, result.median);
	EXPECT_EQ(988, result.max);
	EXPECT_EQ(18 - 13, result.spread);

	result.overhead = 0;
	pmuuser__summarize(&result, even, 4);
	EXPECT_EQ(2, result.median);
	pmuuser__summarize(&result, one, 1);
	EXPECT_EQ(UINT64_MAX, result.median);
	EXPECT_EQ(0, result.spread);
}

static int try_open(const char *events, const void *options)
{
	struct pmuuser_harness *harness;
	int ret = pmuuser_harness_open(&harness, events, options);

	pmuuser_harness_close(harness);
	return ret;
}

TEST(refuses_bad_options)
{
	struct {
		struct pmuuser_harness_options known;
		uint64_t later;
	} grown = { .known.size = sizeof(grown) };

	EXPECT_EQ(0, try_open("task-clock", NULL));
	EXPECT_GT(0, try_open(NULL, NULL));
	EXPECT_GT(0, try_open("", NULL));
	EXPECT_GT(0, try_open("no-such-event", NULL));
	EXPECT_EQ(-EINVAL, try_open("task-clock", &(struct pmuuser_harness_options){}));
	EXPECT_EQ(0, try_open("task-clock", OPTIONS(.samples = PMUUSER_MAX_SAMPLES)));
	EXPECT_EQ(-E2BIG, try_open("task-clock", OPTIONS(.samples = PMUUSER_MAX_SAMPLES + 1)));
	EXPECT_EQ(-E2BIG, try_open("task-clock", OPTIONS(.warmup = -1)));
	EXPECT_EQ(-EINVAL, try_open("task-clock", OPTIONS(.core_types = 1 << 8)));
	EXPECT_EQ(-EINVAL, try_open("task-clock", OPTIONS(.open_flags = PMUUSER_DISABLED)));
	EXPECT_EQ(-E2BIG, try_open("task-clock", OPTIONS(.reserved = 1)));
	EXPECT_EQ(0, try_open("task-clock", &grown));
	grown.later = 1;
	EXPECT_EQ(-E2BIG, try_open("task-clock", &grown));
}

static const char *printed(const struct pmuuser_harness *harness, unsigned int format)
{
	static char buffer[4096];
	FILE *file = fmemopen(buffer, sizeof(buffer), "w");

	pmuuser_harness_print(harness, file, format);
	fclose(file);
	return buffer;
}

TEST(prints_no_results_and_reports_a_full_disk)
{
	FILE *full = fopen("/dev/full", "we");
	struct pmuuser_harness *harness;

	ASSERT_EQ(0, pmuuser_harness_open(&harness, "task-clock", NULL));
	EXPECT_EQ(0, strncmp("{\"results\": [], ", printed(harness, PMUUSER_FORMAT_JSON), 16));
	EXPECT_EQ(-EINVAL, pmuuser_harness_print(harness, stdout, 99));
	EXPECT_EQ(-EINVAL, pmuuser_harness_run(harness, NULL, pmuuser_nothing, NULL));
	EXPECT_EQ(-EINVAL, pmuuser_harness_run(harness, "none", NULL, NULL));
	EXPECT_EQ(-ENOSPC, pmuuser_harness_print(harness, full, PMUUSER_FORMAT_TABLE));
	fclose(full);
	pmuuser_harness_close(harness);
}

static void fault_three_pages(void *arg)
{
	size_t page = getpagesize();

	madvise(arg, 3 * page, MADV_DONTNEED);
	__asm__ __volatile__("" : : : "memory");
	for (int i = 0; i < 3; i++)
		((volatile char *)arg)[i * page] = 1;
}

TEST(measures_software_events_and_keeps_names_as_text)
{
	void *pages = mmap(NULL, 3 * getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct pmuuser_harness *harness;
	struct pmuuser *set;

	if (pmuuser_open(&set, "page-faults", 0) < 0)
		SKIP(return, "%s", pmuuser_error());
	pmuuser_close(set);

	ASSERT_EQ(0, pmuuser_harness_open(&harness, "page-faults", OPTIONS(.core_types = 1)));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "a\"b\n%s\033", fault_three_pages, pages));
	EXPECT_EQ(3, pmuuser_harness_result(harness, 0)->median);
	EXPECT_NE(NULL, strstr(printed(harness, PMUUSER_FORMAT_JSON),
			       "{\"name\": \"a\\\"b\\u000a%s\\u001b\", "));
	EXPECT_NE(NULL, strstr(printed(harness, PMUUSER_FORMAT_JSON),
			       "\"event\": \"page-faults\", \"min\": 3, \"median\": 3, "));
	EXPECT_NE(NULL, strstr(printed(harness, PMUUSER_FORMAT_TABLE), "\na\"b?%s?   "));
	EXPECT_NE(NULL, strstr(printed(harness, PMUUSER_FORMAT_TABLE), "page-faults    3       3"));
	pmuuser_harness_close(harness);
}

TEST_HARNESS_MAIN
