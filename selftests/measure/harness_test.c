// SPDX-License-Identifier: GPL-2.0-only
/* The harness gives exact counts, with the module or without. */
#include <fnmatch.h>
#include <sched.h>
#include <sys/prctl.h>

#include <pmuuser.h>

#include "expect.h"

#define OPTIONS(...) \
	(&(struct pmuuser_harness_options){ sizeof(struct pmuuser_harness_options), __VA_ARGS__ })

/* Short of a time slice, but long enough that some calls are preempted. */
#define LONG_ROUNDS 5000
#define LONG_INSTRUCTIONS (1 + LONG_ROUNDS * STRIDE)

static void empty(void *arg)
{
}

static void one(void *arg)
{
	__asm__ __volatile__("nop");
}

/* 1 + 2 * 500 instructions, of which 500 are branches. */
static void known(void *arg)
{
	spin(500);
}

static void lengthy(void *arg)
{
	stride(LONG_ROUNDS);
}

static pid_t start_neighbour(int cpu)
{
	pid_t pid = fork();

	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pin(0, cpu);
	for (;;)
		stride(1000);
}

#define EXPECT_EXACTLY(count, result)                    \
	do {                                             \
		ASSERT_NE(NULL, result);                 \
		EXPECT_CLOSELY((result)->min, count);    \
		EXPECT_CLOSELY((result)->median, count); \
		EXPECT_COUNT((result)->max, count);      \
		EXPECT_COUNT((result)->spread, 0);       \
		EXPECT_EQ(0, (result)->disturbed);       \
	} while (0)

TEST(exact_beside_a_busy_neighbour_on_each_core_type)
{
	static const uint64_t expected[] = { 0, 1, 1001, LONG_INSTRUCTIONS };
	unsigned int samples = scaled(25, 101);
	const struct cluster *list;
	int types = clusters(&list);

	NEED_SOUND_PMU();
	for (int type = 0; type < types; type++) {
		const struct pmuuser_result *result = NULL;
		struct pmuuser_harness *harness;
		pid_t neighbour;

		ASSERT_EQ(0, pin(0, list[type].last_cpu));
		neighbour = start_neighbour(list[type].last_cpu);
		ASSERT_EQ(0, pmuuser_harness_open(&harness, "instructions",
						  OPTIONS(.samples = samples, .warmup = 1)));
		ASSERT_EQ(0, pmuuser_harness_run(harness, "empty", empty, NULL));
		ASSERT_EQ(0, pmuuser_harness_run(harness, "one", one, NULL));
		ASSERT_EQ(0, pmuuser_harness_run(harness, "known", known, NULL));
		ASSERT_EQ(0, pmuuser_harness_run(harness, "lengthy", lengthy, NULL));
		kill(neighbour, SIGKILL);
		reap(neighbour);

		for (int i = 0; i < 4; i++) {
			result = pmuuser_harness_result(harness, i);
			EXPECT_EXACTLY(expected[i], result);
			EXPECT_EQ(type, result->core_type);
			EXPECT_STREQ(list[type].name, result->core_name);
			EXPECT_EQ(samples, result->samples);
		}
		/* The neighbour really did get in the way. */
		if (on_model())
			EXPECT_GT(result->dropped, 0);
		EXPECT_EQ(NULL, pmuuser_harness_result(harness, 4));
		pmuuser_harness_close(harness);
	}
}

TEST(takes_several_passes_when_events_do_not_fit)
{
	struct pmuuser_harness *harness;
	const int events = 9;
	char list[256] = "";
	struct pmuuser *set;

	NEED_SOUND_PMU();
	for (int i = 0; i < events - 1; i++)
		strcat(list, i % 2 ? "branches," : "instructions,");
	strcat(list, "instructions");
	NEED(in_lab() || pmuuser_open(&set, list, 0), "this core has counters for them all");
	ASSERT_EQ(-ENOSPC, pmuuser_open(&set, list, 0));

	ASSERT_EQ(0, pmuuser_harness_open(&harness, list, OPTIONS(.samples = 3, .warmup = 1)));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "known", known, NULL))
	TH_LOG("%s", pmuuser_error());
	for (int n = 0; n < events * clusters(NULL); n++) {
		const struct pmuuser_result *result = pmuuser_harness_result(harness, n);

		/* The last of so many reads is far from the fence, and may be stale. */
		ASSERT_NE(NULL, result);
		EXPECT_COUNT(result->median, n % events % 2 ? 500 : 1001);
		EXPECT_COUNT(result->spread, 0);
		EXPECT_EQ(n % events, result->index);
		EXPECT_EQ(n / events, result->core_type);
		if (result->index < 2)
			EXPECT_EQ(0, result->pass);
		if (result->index == events - 1)
			EXPECT_GT(result->pass, 0);
	}
	pmuuser_harness_close(harness);
}

TEST(keeps_a_group_in_one_pass)
{
	struct pmuuser_harness *harness;
	char list[512];

	/* Wherever the counters run out, one of these lists has its group across the end. */
	for (int before = 1; before < 10; before++) {
		list[0] = '\0';
		for (int i = 0; i < before; i++)
			strcat(list, "instructions,");
		strcat(list, "{instructions,branches}");
		ASSERT_EQ(0, pmuuser_harness_open(&harness, list,
						  OPTIONS(.samples = 1, .warmup = 1,
							  .core_types = 1)));
		ASSERT_EQ(0, pmuuser_harness_run(harness, "known", known, NULL));
		EXPECT_EQ(pmuuser_harness_result(harness, before)->pass,
			  pmuuser_harness_result(harness, before + 1)->pass);
		pmuuser_harness_close(harness);
	}

	strcpy(list, "{branches");
	for (int i = 1; i < PMUUSER_MAX_EVENTS; i++)
		strcat(list, ",branches");
	ASSERT_EQ(0, pmuuser_harness_open(&harness, strcat(list, "}"), NULL));
	EXPECT_EQ(-ENOSPC, pmuuser_harness_run(harness, "known", known, NULL));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "the group {branches,"));
	pmuuser_harness_close(harness);
}

TEST(takes_the_options_of_the_first_release)
{
	struct {
		uint32_t size, samples, warmup, core_types, open_flags, reserved;
		void *setup;
		uint64_t not_ours[16];
	} first = { .size = 32, .samples = 3 };
	struct pmuuser_harness *harness;

	memset(first.not_ours, 0xff, sizeof(first.not_ours));
	ASSERT_EQ(0, pmuuser_harness_open(&harness, "instructions", (void *)&first));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "known", known, NULL));
	EXPECT_EQ(3, pmuuser_harness_result(harness, 0)->samples);
	pmuuser_harness_close(harness);
	first.size--;
	EXPECT_EQ(-EINVAL, pmuuser_harness_open(&harness, "instructions", (void *)&first));
}

static uint64_t rounds;

static void once(void *arg)
{
	spin(rounds);
}

static void twice(void *arg)
{
	spin(2 * rounds);
}

static bool prints(const struct pmuuser_harness *harness, unsigned int format, const char *pattern)
{
	static char text[16384];
	FILE *file = fmemopen(text, sizeof(text), "w");

	pmuuser_harness_print(harness, file, format);
	fclose(file);
	if (!fnmatch(pattern, text, 0))
		return true;
	fputs(text, stderr);
	return false;
}

TEST(sweeps_divides_and_compares)
{
	struct pmuuser_harness *harness;
	const struct pmuuser_result *result;
	double value;

	NEED_EXACT();
	ASSERT_EQ(0, pmuuser_harness_open(&harness, "branches",
					  OPTIONS(.samples = 2, .warmup = 1, .core_types = 1,
						  .keep_samples = 1,
						  .metrics = "x=3*branches,none=instructions/0")));
	EXPECT_EQ(-E2BIG, pmuuser_harness_sweep(harness, "n", &rounds, &rounds, 1025));
	ASSERT_EQ(0, pmuuser_harness_sweep(harness, "n", &rounds, (uint64_t[]){ 10, 70 }, 2));
	ASSERT_EQ(0, pmuuser_harness_per(harness, "item", &rounds));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "=once", once, NULL));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "twice", twice, NULL));
	result = pmuuser_harness_result(harness, 6);
	EXPECT_EXACTLY(140, result);
	EXPECT_TRUE(result->value == 70 && result->amount == 70 && result->counts[1] == 140);
	ASSERT_EQ(0, pmuuser_harness_metric(harness, result, "X", &value));
	EXPECT_TRUE(value == 420);

	EXPECT_TRUE(prints(
		harness, PMUUSER_FORMAT_SUMMARY,
		"*\n=once *n=10 * 1.00/item * 30.00 *n/a\ntwice *n=10 * 2.00/item  (2.00x) *n=70*n=70*"));
	EXPECT_TRUE(prints(
		harness, PMUUSER_FORMAT_CSV,
		"*\n\"'=once\",n,70,*,branches,70,70,70,0,2,?,0,item,1.000000\n*,x,210.000000,*"));
	EXPECT_TRUE(prints(harness, PMUUSER_FORMAT_SAMPLES, "*\ntwice,n,70,*,branches,0,1,140\n*"));
	EXPECT_TRUE(prints(
		harness, PMUUSER_FORMAT_JSON,
		"*\"per_unit\": 2.0*\"none\", \"median\": null*\"path\": \"*\"version\": 2,*\"kernel\": \"[0-9]*"));
	pmuuser_harness_close(harness);
}

TEST(flags_a_zero_that_the_core_does_not_vouch_for)
{
	struct pmuuser_harness *harness;

	NEED(on_model(), "a real core may count any event");
	ASSERT_EQ(0, pmuuser_harness_open(&harness, "rfe,branches,major-faults",
					  OPTIONS(.samples = 1, .warmup = 1, .core_types = 1)));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "empty", empty, NULL));
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(!i, pmuuser_harness_result(harness, i)->unlisted);
	EXPECT_TRUE(prints(harness, PMUUSER_FORMAT_TABLE, "* rfe *[?]\n*does not list*"));
	EXPECT_TRUE(prints(harness, PMUUSER_FORMAT_JSON, "*\"unlisted\": true*"));
	pmuuser_harness_close(harness);
}

TEST(visits_the_chosen_types_and_restores_the_affinity)
{
	const struct pmuuser_result *result;
	struct pmuuser_harness *harness;
	const struct cluster *list;
	int last = clusters(&list) - 1;
	cpu_set_t before, after;

	sched_getaffinity(0, sizeof(before), &before);
	ASSERT_EQ(0, pmuuser_harness_open(&harness, " Instructions ",
					  OPTIONS(.samples = 3, .core_types = 1 << last)));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "known", known, NULL));
	sched_getaffinity(0, sizeof(after), &after);
	EXPECT_TRUE(CPU_EQUAL(&before, &after));
	result = pmuuser_harness_result(harness, 0);
	EXPECT_EQ(last, result->core_type);
	EXPECT_STREQ("instructions", result->event);
	EXPECT_GT(result->median, 900);

	if (last) {
		pin(0, list[0].first_cpu);
		EXPECT_EQ(-ENXIO, pmuuser_harness_run(harness, "known", known, NULL));
		EXPECT_NE(NULL, strstr(pmuuser_error(), list[last].name));
	}
	EXPECT_EQ(NULL, pmuuser_harness_result(harness, 1));
	pmuuser_harness_close(harness);
}

TEST(a_qualified_event_has_a_result_on_its_own_type_alone)
{
	struct pmuuser_harness *harness;
	const struct cluster *list;
	int last = clusters(&list) - 1;
	char event[96];

	snprintf(event, sizeof(event), "%s/instructions/", list[last].name);
	ASSERT_EQ(0, pmuuser_harness_open(&harness, event, OPTIONS(.samples = 3)));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "known", known, NULL));
	EXPECT_EQ(last, pmuuser_harness_result(harness, 0)->core_type);
	EXPECT_GT(pmuuser_harness_result(harness, 0)->median, 900);
	EXPECT_EQ(NULL, pmuuser_harness_result(harness, 1));
	pmuuser_harness_close(harness);
}

static void sleeps_every_other_time(void *calls)
{
	if ((*(int *)calls)++ % 2)
		usleep(100);
}

static void always_sleeps(void *arg)
{
	usleep(1000);
}

static void migrates(void *calls)
{
	pin(0, sched_getcpu() == tour_cpu(0) ? tour_cpu(1) : tour_cpu(0));
}

TEST(drops_disturbed_calls_or_says_that_it_could_not)
{
	const struct pmuuser_result *result;
	struct pmuuser_harness *harness;
	int calls = 0;

	ASSERT_EQ(0, pmuuser_harness_open(&harness, "instructions",
					  OPTIONS(.samples = 4, .warmup = 2, .core_types = 1)));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "half", sleeps_every_other_time, &calls));
	result = pmuuser_harness_result(harness, 0);
	EXPECT_EQ(4, result->samples);
	EXPECT_EQ(0, result->disturbed);
	/* The first call is made before the thread is bound. */
	EXPECT_EQ(calls - 1 - 2 - 4, result->dropped);
	if (counts_are_exact()) {
		EXPECT_GE(result->dropped, 4);
		EXPECT_EQ(result->min, result->max);
	}

	ASSERT_EQ(0, pmuuser_harness_run(harness, "always", always_sleeps, NULL));
	result = pmuuser_harness_result(harness, 1);
	EXPECT_EQ(4, result->samples);
	EXPECT_EQ(1, result->disturbed);

	if (nr_cpus() > 1) {
		EXPECT_EQ(-EAGAIN, pmuuser_harness_run(harness, "wanders", migrates, NULL));
		EXPECT_NE(NULL, strstr(pmuuser_error(), "'wanders'"));
	}
	EXPECT_EQ(NULL, pmuuser_harness_result(harness, 2));
	pmuuser_harness_close(harness);
}

static void count_and_work(void *calls)
{
	++*(int *)calls;
	spin(100);
}

TEST(setup_and_a_baseline_are_not_counted)
{
	struct pmuuser_harness *harness;
	int calls = 0;

	NEED_SOUND_PMU();
	ASSERT_EQ(0, pmuuser_harness_open(&harness, "instructions",
					  OPTIONS(.samples = 3, .warmup = 2, .core_types = 1,
						  .setup = count_and_work)));
	ASSERT_EQ(0, pmuuser_harness_run_against(harness, "difference", known, one, &calls));
	EXPECT_EXACTLY(1000, pmuuser_harness_result(harness, 0));
	EXPECT_GE(calls, 2 * (3 + 2));
	pmuuser_harness_close(harness);
}

TEST(wall_time_and_a_budget_leave_the_counts_exact)
{
	const struct pmuuser_result *result;
	struct pmuuser_harness *harness;
	unsigned int n;

	NEED_SOUND_PMU();
	ASSERT_EQ(0, pmuuser_harness_open(&harness, "instructions",
					  OPTIONS(.samples = PMUUSER_MAX_SAMPLES, .wall_time = 1,
						  .budget_ns = 500000)));
	ASSERT_EQ(0, pmuuser_harness_run(harness, "known", known, NULL));
	for (n = 0; (result = pmuuser_harness_result(harness, n)); n++) {
		EXPECT_CLOSELY(result->min, 1001);
		EXPECT_CLOSELY(result->median, 1001);
		EXPECT_LT(result->samples, 10000);
		EXPECT_TRUE(result->time_ns > 0);
	}
	EXPECT_EQ(clusters(NULL), n);
	pmuuser_harness_close(harness);
}

TEST_HARNESS_MAIN
