// SPDX-License-Identifier: GPL-2.0-only
/* The harness's main, its two parameters, its wall time and its budget, with software events. */
#include <fnmatch.h>
#include <math.h>
#include <setjmp.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "measure/job.h"

#define OPTIONS(...) \
	(&(struct pmuuser_harness_options){ sizeof(struct pmuuser_harness_options), __VA_ARGS__ })
#define VALUES(...) (const uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ }))
#define MICROSECOND 1000.0
#define MILLISECOND 1000000

static struct pmuuser_harness *harness;
static uint64_t pages, rounds, faults, calls;
static char out[16384], err[1024];

static bool can_count(void)
{
	struct pmuuser *set;
	int ret = pmuuser_open(&set, "page-faults", 0);

	pmuuser_close(set);
	return !ret;
}

#define NEED_COUNTS()                                        \
	do {                                                 \
		if (!can_count())                            \
			SKIP(return, "%s", pmuuser_error()); \
	} while (0)

/* The sanitizer's own memory would fault too. */
static __attribute__((__no_sanitize_address__)) void touch(void *arg)
{
	faults = pages * rounds;
	for (uint64_t round = 0; round < rounds; round++) {
		madvise(arg, pages * getpagesize(), MADV_DONTNEED);
		for (uint64_t i = 0; i < pages; i++)
			((volatile char *)arg)[i * getpagesize()] = 1;
	}
}

static void benchmarks(struct pmuuser_harness *started)
{
	void *memory = mmap(NULL, 3 * getpagesize(), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	pmuuser_harness_run(started, "operator[]", pmuuser_nothing, NULL);
	pmuuser_harness_sweep(started, "pages", &pages, VALUES(2, 3));
	pmuuser_harness_sweep2(started, "rounds", &rounds, VALUES(1, 5));
	pmuuser_harness_per(started, "fault", &faults);
	pmuuser_harness_run(started, "touch", touch, memory);
}

static void read_back(int fd, char *text, size_t size)
{
	ssize_t length = pread(fd, text, size - 1, 0);

	text[length > 0 ? length : 0] = '\0';
}

/* Returns the status, and leaves what was printed in out and err. */
static int run_main(void (*body)(struct pmuuser_harness *), char **argv)
{
	int files[] = { memfd_create("out", 0), memfd_create("err", 0) };
	int saved[] = { dup(STDOUT_FILENO), dup(STDERR_FILENO) }, argc = 0, status;

	while (argv[argc])
		argc++;
	fflush(stdout);
	dup2(files[0], STDOUT_FILENO);
	dup2(files[1], STDERR_FILENO);
	status = pmuuser_harness_main(argc, argv, body);
	read_back(files[0], out, sizeof(out));
	read_back(files[1], err, sizeof(err));
	for (int i = 0; i < 2; i++) {
		dup2(saved[i], STDOUT_FILENO + i);
		close(saved[i]);
		close(files[i]);
	}
	return status;
}

#define EXPECT_MAIN(body, status, text, pattern, ...)                                          \
	do {                                                                                   \
		EXPECT_EQ(status, run_main(body, (char *[]){ "./bench", __VA_ARGS__, NULL })); \
		EXPECT_EQ(0, fnmatch(pattern, text, 0)) TH_LOG("%s%s", out, err);              \
	} while (0)

#define COUNTED "-e", "page-faults", "--samples", "3", "--warmup=1"
#define EXPECT_OUTPUT(pattern, ...) EXPECT_MAIN(benchmarks, 0, out, pattern, __VA_ARGS__)
#define EXPECT_FAILURE(status, pattern, ...) \
	EXPECT_MAIN(benchmarks, status, err, "bench: " pattern "\n", __VA_ARGS__)

TEST(lists_the_cases_that_the_filters_choose)
{
	EXPECT_OUTPUT("operator\\[]\ntouch/pages=2/rounds=1\ntouch/pages=2/rounds=5\n"
		      "touch/pages=3/rounds=1\ntouch/pages=3/rounds=5\n",
		      "--list", "--bench");
	EXPECT_OUTPUT("touch/pages=3/rounds=5\n", " ^TOUCH.*3.*5$\r\n", "--list");
	EXPECT_OUTPUT("operator\\[]\n", "--list", "--filter", "operator[]");
	EXPECT_OUTPUT("operator\\[]\ntouch/pages=2/rounds=1\n", "--list", "2/rounds=1", "--",
		      "oper");
	EXPECT_FAILURE(1, "no case matches*", "--list", "tuoch");
	EXPECT_OUTPUT("Usage: bench *--json*", "--help");
}

TEST(refuses_a_bad_command_line)
{
	static char list[PMUUSER_MAX_LIST + 1];

	EXPECT_FAILURE(2, "unknown option '--jason'; see --help", "touch", "--jason");
	EXPECT_FAILURE(2, "unknown option '-jx'*", "-jx");
	EXPECT_FAILURE(2, "option '-e' needs a value*", "-j", "-e");
	EXPECT_FAILURE(2, "the list after -e is empty*", "-e", " ");
	EXPECT_FAILURE(2, "give only one of*", "--json", "--csv");
	EXPECT_FAILURE(2, "--samples takes*not '0'*", "--samples", "0");
	EXPECT_FAILURE(2, "--samples takes*", "--samples", "4294967297");
	EXPECT_FAILURE(2, "--warmup takes*", "--warmup", "-1");
	EXPECT_FAILURE(2, "--budget takes*not '1m'*", "--budget", "1m");
	EXPECT_FAILURE(2, "--budget takes*", "--budget", "0,5");
	EXPECT_FAILURE(2, "--budget takes*", "--budget", "ms");
	EXPECT_FAILURE(2, "--budget takes*", "--budget", "86401");
	EXPECT_FAILURE(2, "there is no core type 'huge'*", "--core-type", "huge");
	memset(list, 'x', sizeof(list) - 1);
	EXPECT_FAILURE(2, "the list of -e is longer*", "-e", "cs", "-e", list);
	EXPECT_FAILURE(1, "*page-fualts*", "-e", "page-fualts");
	EXPECT_FAILURE(1, "cannot write to '/nonexistent/x'*", COUNTED, "-o", "/nonexistent/x");
}

TEST(gives_both_parameters_and_the_time_in_each_format)
{
	NEED_COUNTS();
	EXPECT_OUTPUT("function * page-faults* time * rate\n"
		      "touch * pages=3 rounds=5 * 1.00/fault * ?s * M fault/s*",
		      COUNTED, "3/rounds=5");
	EXPECT_OUTPUT("*page-faults* 15 * 15 *\n* time *s *s *s *3\n* rate * M fault/s\n*", COUNTED,
		      "--details", "3/rounds=5");
	EXPECT_OUTPUT("*\"median\": 10, *\"value\": 2, \"parameter2\": \"rounds\", \"value2\": 5, *"
		      "\"times\": *\"median_ns\": [1-9]*\"amount\": 10, \"per_second\": [1-9]*",
		      COUNTED, "--json", "2/rounds=5");
	EXPECT_OUTPUT("name,*,per_unit,parameter2,value2\noperator*,,\n"
		      "touch,pages,2,*,10,10,10,0,3,*,fault,1.000000,rounds,5\n"
		      "touch,pages,2,*,time_ns,*,rounds,5\ntouch,*,per_second,*,rounds,5\n",
		      COUNTED, "--csv", "oper", "2/rounds=5");
	EXPECT_OUTPUT("*\"task-clock\"*", COUNTED, "-e", "task-clock", "--json", "--no-time");
	EXPECT_EQ(NULL, strstr(out, "times"));
}

static void count_call(void *arg)
{
	calls++;
}

static void sweeps_badly(struct pmuuser_harness *started)
{
	pmuuser_harness_run(started, "first", pmuuser_nothing, NULL);
	pmuuser_harness_sweep2(started, "rounds", &rounds, VALUES(1));
	pmuuser_harness_run(started, "second", count_call, NULL);
}

TEST(a_failure_is_told_and_leaves_the_old_results)
{
	int fd = memfd_create("results", 0);
	char path[32];

	NEED_COUNTS();
	sprintf(path, "/proc/self/fd/%d", fd);
	ASSERT_EQ(4000, dprintf(fd, "%4000s", "old"));
	EXPECT_MAIN(sweeps_badly, 1, err, "bench: 'rounds' is a second*", COUNTED, "-o", path);
	EXPECT_EQ(0, calls);
	EXPECT_MAIN(NULL, 1, err, "bench: the program made no run\n", COUNTED, "-o", path);
	EXPECT_EQ(4000, lseek(fd, 0, SEEK_END));

	EXPECT_OUTPUT("", COUNTED, "--json", "-o", path, "oper");
	read_back(fd, out, sizeof(out));
	EXPECT_EQ(0, fnmatch("{\"results\": *}\n", out, 0));
	EXPECT_FAILURE(1, "*No space left*", COUNTED, "-o", "/dev/full");
}

TEST(refuses_a_bad_second_parameter)
{
	static const uint64_t many[PMUUSER_MAX_SWEEP / 2 + 1];

	ASSERT_EQ(0, pmuuser_harness_open(&harness, "task-clock", NULL));
	ASSERT_EQ(0, pmuuser_harness_sweep(harness, "pages", &pages, VALUES(1, 2)));
	EXPECT_EQ(-EINVAL, pmuuser_harness_sweep2(harness, "pages", &rounds, VALUES(1)));
	EXPECT_EQ(-EINVAL, pmuuser_harness_sweep2(harness, "rounds", &pages, VALUES(1)));
	EXPECT_EQ(-E2BIG,
		  pmuuser_harness_sweep2(harness, "rounds", &rounds, many, ARRAY_SIZE(many)));
	EXPECT_EQ(0,
		  pmuuser_harness_sweep2(harness, "rounds", &rounds, many, ARRAY_SIZE(many) - 1));
	pmuuser_harness_close(harness);
}

static void take_two_microseconds(void *arg)
{
	for (uint64_t end = now_ns() + 2000; now_ns() < end;)
		;
}

static void take_a_millisecond(void *arg)
{
	calls++;
	usleep(1000);
}

static const struct pmuuser_result *last_result(void)
{
	return harness->results[harness->nr_results - 1];
}

/* A busy machine only adds time, so the upper bounds are on the least. */
TEST(times_one_call_without_its_setup_or_baseline)
{
	uint64_t bytes = 1000;

	NEED_COUNTS();
	ASSERT_EQ(0, pmuuser_harness_open(&harness, "task-clock",
					  OPTIONS(.samples = 21, .warmup = 1, .wall_time = 1)));
	ASSERT_EQ(0, pmuuser_harness_per(harness, "byte", &bytes));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "batched", take_two_microseconds, NULL));
	EXPECT_TRUE(last_result()->time_ns > 1.9 * MICROSECOND);
	EXPECT_TRUE(last_result()->time_min_ns < 10 * MICROSECOND);
	EXPECT_TRUE(last_result()->per_second == 1e12 / last_result()->time_ns);

	ASSERT_EQ(0, pmuuser_harness_run_against(harness, "the same", take_a_millisecond,
						 take_a_millisecond, NULL));
	EXPECT_TRUE(last_result()->time_min_ns < 900 * MICROSECOND);

	ASSERT_EQ(0, pmuuser_harness_setup(harness, take_a_millisecond));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "sleeps", take_a_millisecond, NULL));
	EXPECT_TRUE(last_result()->time_ns > 900 * MICROSECOND);
	pmuuser_harness_close(harness);
}

TEST(a_budget_cuts_the_samples_and_no_time_is_taken_unasked)
{
	NEED_COUNTS();
	ASSERT_EQ(0,
		  pmuuser_harness_open(&harness, "task-clock", OPTIONS(.budget_ns = MILLISECOND)));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "slow", take_a_millisecond, NULL));
	EXPECT_EQ(LEAST_SAMPLES, last_result()->samples);
	EXPECT_EQ(1 + harness->nr_results * (1 + LEAST_SAMPLES), calls);
	EXPECT_TRUE(isnan(last_result()->time_ns));
	pmuuser_harness_close(harness);

	EXPECT_OUTPUT("*\"samples\": 3,*\"samples\": 3}*", "-e", "task-clock", "-j", "oper",
		      "--budget", " 0.000001 MS");
	EXPECT_OUTPUT("*\"samples\": 101}*", "-e", "task-clock", "-j", "oper", "--budget", "0");
}

static void cancel_at_last(void *last)
{
	if (++calls == *(uint64_t *)last)
		pmuuser_harness_cancel(harness);
}

TEST(nothing_is_called_after_a_cancel_in_any_call)
{
	NEED_COUNTS();
	for (int with_setup = 0; with_setup < 2; with_setup++) {
		ASSERT_EQ(0, pmuuser_harness_open(&harness, "task-clock",
						  OPTIONS(.samples = 2, .warmup = 1, .wall_time = 1,
							  .setup = with_setup ? cancel_at_last :
										NULL)));
		/* The counting makes about 14 calls, and the timing the rest. */
		for (uint64_t last = 1; last < 25; last++) {
			calls = 0;
			EXPECT_EQ(-ECANCELED,
				  pmuuser_harness_run_against(harness, "it", cancel_at_last,
							      cancel_at_last, &last));
			EXPECT_EQ(last, calls);
		}
		EXPECT_EQ(NULL, pmuuser_harness_result(harness, 0));
		EXPECT_EQ(0, pmuuser_harness_run(harness, "it", pmuuser_nothing, &(uint64_t){ 0 }));
		pmuuser_harness_close(harness);
	}
}

static void jump_out(void *back)
{
	/* The first call is made before the thread is bound or the set opened. */
	if (!calls++)
		return;
	pmuuser_harness_abandon(harness);
	longjmp(*(jmp_buf *)back, 1);
}

TEST(an_abandoned_run_leaves_nothing_behind)
{
	static cpu_set_t before, after;
	static int lowest_fd;
	jmp_buf back;

	NEED_COUNTS();
	sched_getaffinity(0, sizeof(before), &before);
	ASSERT_EQ(0, pmuuser_harness_open(&harness, "task-clock", NULL));
	close(lowest_fd = dup(STDERR_FILENO));
	if (!setjmp(back))
		pmuuser_harness_run(harness, "jumps", jump_out, &back);
	EXPECT_EQ(2, calls);
	sched_getaffinity(0, sizeof(after), &after);
	EXPECT_TRUE(CPU_EQUAL(&before, &after));
	EXPECT_EQ(lowest_fd, dup(STDERR_FILENO));
	EXPECT_EQ(NULL, pmuuser__guarded_arg());
	pmuuser_harness_close(harness);
}

TEST_HARNESS_MAIN
