// SPDX-License-Identifier: GPL-2.0-only
/* Zones of known length count that length, with the module or without. */
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <pmuuser.h>

#include "expect.h"
#include "zones/thread.h"

#define NOPS(count) asm volatile(".rept " #count "\n nop\n .endr" : : : "memory")
#define NOINLINE __attribute__((__noinline__))

#define THREADS 8
/* What a compiler may do differently around a zone than in the probe, in instructions a call. */
#define TOLERANCE 2

static struct pmuuser_zone_report *report;
static unsigned int instructions;

static int start(const char *events)
{
	struct pmuuser *set;
	int ret = pmuuser_open(&set, events, 0);

	if (!ret)
		instructions = pmuuser_index(set, "instructions");
	pmuuser_close(set);
	return ret ?: pmuuser_zones_start(events, NULL, PMUUSER_ZONES_QUIET);
}

static int take(unsigned int flags)
{
	pmuuser_zones_free(report);
	return pmuuser_zones_snapshot(&report, NULL, NULL, flags);
}

static const struct pmuuser_zone *find(const char *path)
{
	char text[256];

	for (size_t i = 0; i < report->nr_zones; i++)
		if (!strcmp(pmuuser_zone_path(report->zones[i], text, sizeof(text)), path))
			return report->zones[i];
	fprintf(stderr, "there is no zone '%s'\n", path);
	abort();
}

/* Whether @count is @length for each of @calls, give or take TOLERANCE for each of @zones. */
static bool is_near(const char *what, uint64_t count, uint64_t calls, uint64_t length, int zones)
{
	double error = (double)count / (double)calls - (double)length;
	/* A real core reads its counters some way early or late. */
	int slack = (counts_are_exact() ? TOLERANCE : 128) * zones;

	printf("# %s: %.2f for %lu, over %lu calls\n", what, length + error, length, calls);
	return error <= slack && error >= -slack;
}

#define EXPECT_ZONE(path, times, whole, own, zones)                                                \
	do {                                                                                       \
		const struct pmuuser_zone_figures *all_ = find(path)->all;                         \
		EXPECT_EQ(times, all_->calls);                                                     \
		EXPECT_TRUE(is_near(path, all_->total[instructions], all_->calls, whole, zones));  \
		EXPECT_TRUE(is_near("  self", all_->self[instructions], all_->calls, own, zones)); \
	} while (0)

static NOINLINE void nest(void)
{
	pmuuser_zone_begin("outer");
	NOPS(1000);
	pmuuser_zone_begin("middle");
	NOPS(200);
	{
		PMUUSER_ZONE("inner");
		NOPS(30);
	}
	pmuuser_zone_end();
	pmuuser_zone_begin("empty");
	pmuuser_zone_end();
	pmuuser_zone_end();
}

#define EXPECT_NEST(times)                                           \
	do {                                                         \
		EXPECT_ZONE("outer", times, 1230, 1000, 1);          \
		EXPECT_ZONE("outer;middle", times, 230, 200, 1);     \
		EXPECT_ZONE("outer;middle;inner", times, 30, 30, 1); \
		EXPECT_ZONE("outer;empty", times, 0, 0, 1);          \
	} while (0)

FIXTURE(zones)
{
	int unused;
};

FIXTURE_VARIANT(zones)
{
	const char *events;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(zones, usual) { "cycles,instructions" };
FIXTURE_VARIANT_ADD(zones, one) { "instructions" };
FIXTURE_VARIANT_ADD(zones, reversed) { "instructions,cycles" };
FIXTURE_VARIANT_ADD(zones, three) { "page-faults,cycles,instructions" };
/* clang-format on */

FIXTURE_SETUP(zones)
{
	NEED_SOUND_PMU();
	ASSERT_EQ(0, start(variant->events));
}

FIXTURE_TEARDOWN(zones)
{
}

/* The first call makes the nodes and the second finds them. Each must cost its parents nothing. */
TEST_F(zones, every_call_is_its_length_on_each_core_type)
{
	const struct cluster *list;
	int types = clusters(&list);

	for (int type = 0; type < types; type++) {
		ASSERT_EQ(0, pin(0, list[type].last_cpu));
		for (int i = 0; i < 3; i++)
			nest();
	}
	ASSERT_EQ(0, take(0));
	EXPECT_EQ(0, report->nr_notes);
	EXPECT_NEST(3 * types);
	for (size_t i = 0; i < report->nr_zones; i++) {
		const struct pmuuser_zone *zone = report->zones[i];

		EXPECT_COUNT(zone->all->min[instructions], zone->all->max[instructions]);
		EXPECT_EQ(NULL, zone->migrated);
		for (int type = 0; type < types; type++)
			EXPECT_EQ(3, zone->core_types[type] ? zone->core_types[type]->calls : 0);
	}
}

TEST(a_call_that_migrates_is_apart_and_whole)
{
	const struct pmuuser_zone *zone;

	NEED_SOUND_PMU();
	NEED(nr_cpus() > 1, "needs two CPUs");
	ASSERT_EQ(0, start("cycles,instructions"));
	for (int round = 0; round < 3; round++) {
		ASSERT_EQ(0, pin(0, tour_cpu(0)));
		pmuuser_zone_begin("trip");
		/* There and back is a migration too. */
		for (int i = 1; round && i <= 2; i++)
			pin(0, tour_cpu(i % 2));
		stride(1 + round);
		pmuuser_zone_end();
	}
	ASSERT_EQ(0, take(0));
	zone = find("trip");
	ASSERT_NE(NULL, zone->migrated);
	EXPECT_EQ(2, zone->migrated->calls);
	EXPECT_EQ(3, zone->all->calls);
	EXPECT_LT(zone->all->min[instructions], 2 * STRIDE);
	EXPECT_GT(zone->migrated->min[instructions], 2 * STRIDE);
	EXPECT_GT(zone->migrated->max[instructions], zone->migrated->min[instructions]);
}

static _Atomic pid_t tids[THREADS];
static atomic_long rounds;
static atomic_bool stop;

static void *work(void *index)
{
	tids[(long)index] = gettid();
	do {
		nest();
		rounds++;
	} while (!stop);
	return NULL;
}

TEST(threads_that_are_thrown_between_clusters)
{
	pthread_t threads[THREADS];
	size_t own = 0;

	NEED_SOUND_PMU();
	NEED(nr_cpus() > 1, "needs two CPUs");
	ASSERT_EQ(0, start("cycles,instructions"));
	for (long i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, work, (void *)i));
	for (unsigned int turn = 0; turn < (module_loaded() ? scaled(12, 200) : 12); turn++) {
		for (long before = rounds; rounds < before + 15 * THREADS;)
			usleep(200);
		for (int i = 0; i < THREADS; i++)
			if (tids[i])
				pin(tids[i], tour_cpu(turn + i));
	}
	stop = true;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	ASSERT_EQ(0, take(PMUUSER_ZONES_THREADS | PMUUSER_ZONES_ENDED));
	EXPECT_EQ(0, report->nr_notes);
	EXPECT_NEST(rounds);
	ASSERT_NE(NULL, find("outer")->migrated);
	TH_LOG("%lu calls migrated", find("outer")->migrated->calls);
	for (size_t i = 0; i < report->nr_zones; i++)
		own += report->zones[i]->thread && !report->zones[i]->depth;
	EXPECT_EQ(THREADS, own);
}

/* A child has no counters at first, and the fast way's mrs must not be its end. */
TEST(children_count_for_themselves)
{
	NEED_SOUND_PMU();
	ASSERT_EQ(0, pin(0, 0));
	ASSERT_EQ(0, start("cycles,instructions"));
	nest();
	for (int by_libc = 0; by_libc < 2; by_libc++) {
		pid_t child = by_libc ? fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

		nest();
		nest();
		if (!child)
			_exit(0);
		EXPECT_EQ(0, reap(child));
	}
	ASSERT_EQ(0, take(0));
	EXPECT_NEST(9);
}

TEST(a_vfork_child_survives_its_zones)
{
	pid_t child;

	NEED_SOUND_PMU();
	ASSERT_EQ(0, pin(0, 0));
	ASSERT_EQ(0, start("cycles,instructions"));
	nest();
	child = vfork();
	if (!child) {
		nest();
		_exit(0);
	}
	EXPECT_EQ(0, reap(child));
}

static char name[64];

static NOINLINE void named(void)
{
	pmuuser_zone_begin("holder");
	pmuuser_zone_begin(name);
	NOPS(50);
	pmuuser_zone_end();
	pmuuser_zone_end();
}

TEST(a_buffer_that_is_reused_names_each_zone)
{
	NEED_SOUND_PMU();
	ASSERT_EQ(0, start("cycles,instructions"));
	for (int i = 0; i < 6; i++) {
		strcpy(name, i % 3 ? "a" : "a name that takes far longer to read");
		named();
	}
	ASSERT_EQ(0, take(0));
	EXPECT_ZONE("holder", 6, 50, 0, 1);
	EXPECT_ZONE("holder;a", 4, 50, 50, 1);
	EXPECT_ZONE("holder;a name that takes far longer to read", 2, 50, 50, 1);
}

/* Zones that another process keeps the calls of take the slow way, and write to a ring. */
TEST(a_timeline_costs_its_zones_nothing)
{
	struct pmuuser_zones *zones;
	char command[64];

	NEED_SOUND_PMU();
	ASSERT_EQ(0, pmuuser_zones_share(&zones, "instructions", NULL, 6));
	snprintf(command, sizeof(command), "ZONES_TEST_NESTS=1 /proc/%d/exe", getpid());
	ASSERT_EQ(0, shell(command));
	ASSERT_EQ(0, pmuuser_zones_snapshot(&report, zones, NULL, PMUUSER_ZONES_CALLS));
	EXPECT_NEST(5);
	ASSERT_EQ(6, report->nr_calls);
	EXPECT_EQ(14, report->lost_calls);
	EXPECT_STREQ("outer", report->calls[5]->zone->name);
	EXPECT_TRUE(is_near("the last call", report->calls[5]->counts[0], 1, 1230, 1));
	EXPECT_LT(report->calls[5]->begin, report->calls[4]->begin);
	EXPECT_GT(report->calls[5]->end, report->calls[4]->end);
}

static __attribute__((__constructor__)) void nest_if_asked(void)
{
	if (!getenv("ZONES_TEST_NESTS"))
		return;
	for (int i = 0; i < 5; i++)
		nest();
	_exit(0);
}

/* The offset of a narrow counter changes when it overflows, and the fast way must notice. */
TEST(a_zone_spans_an_overflow)
{
	NEED_SOUND_PMU();
	NEED_MODULE();
	ASSERT_EQ(0, pin(0, 0));
	ASSERT_EQ(0, start("cycles,instructions"));
	nest();
	ASSERT_EQ(0, pmuuser__module_preset(pmuuser__zone_thread->set, (1ULL << 47) - 20000));
	for (int i = 1; i < 40; i++)
		nest();
	ASSERT_EQ(0, take(0));
	EXPECT_NEST(40);
}

static atomic_long handled;

static void handler(int signo)
{
	pmuuser_zone_begin("handler");
	NOPS(70);
	pmuuser_zone_end();
	handled++;
}

/* Wherever a signal lands, its zone is counted or owned up to, and no other is lost. */
TEST(zones_in_a_signal_handler)
{
	uint64_t counted = 0, dropped = 0, calls = 0;

	NEED_SOUND_PMU();
	ASSERT_EQ(0, pin(0, 0));
	ASSERT_EQ(0, start("cycles,instructions"));
	signal(SIGALRM, handler);
	while (handled < 100) {
		long before = handled;

		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 50 + handled },
			  NULL);
		for (; handled == before; calls++) {
			PMUUSER_ZONE("loop");
			NOPS(40);
		}
		raise(SIGALRM);
	}
	ASSERT_EQ(0, take(PMUUSER_ZONES_ENDED));
	for (size_t i = 0; i < report->nr_zones; i++) {
		const struct pmuuser_zone_figures *all = report->zones[i]->all;

		if (strcmp(report->zones[i]->name, "handler"))
			continue;
		counted += all->calls;
		EXPECT_TRUE(is_near("handler", all->total[instructions], all->calls, 70, 1));
	}
	ASSERT_EQ(1, report->nr_notes);
	EXPECT_NE(NULL, strstr(report->notes[0], "'handler'"));
	dropped = atol(report->notes[0]);
	EXPECT_EQ(handled, counted + dropped);
	EXPECT_EQ(calls, find("loop")->all->calls);
	EXPECT_TRUE(is_near("loop", find("loop")->all->min[instructions], 1, 40, 1));
}

static sigjmp_buf way_out;

static void jump_out(int signo)
{
	siglongjmp(way_out, signo);
}

/* Each turn is a little longer, so that the signals land all over the begins and ends. */
static NOINLINE void spin_until_signalled(int turn)
{
	if (sigsetjmp(way_out, 1))
		return;
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 20 + turn }, NULL);
	for (;;) {
		PMUUSER_ZONE("loop");
		pmuuser_zone_begin("bare");
		pmuuser_zone_end();
	}
}

TEST_F(zones, go_on_after_a_signal_handler_jumps_out)
{
	const int turns = 100;
	bool noted = false;

	ASSERT_EQ(0, pin(0, 0));
	signal(SIGALRM, jump_out);
	for (int turn = 0; turn < turns; turn++) {
		{
			PMUUSER_ZONE("catcher");
			spin_until_signalled(turn);
		}
		nest();
	}
	ASSERT_EQ(0, take(PMUUSER_ZONES_ENDED));
	EXPECT_NEST(turns);
	EXPECT_EQ(turns, find("catcher")->all->calls + find("catcher")->uncounted);
	for (size_t i = 0; i < report->nr_notes; i++) {
		noted |= !!strstr(report->notes[i], "of 'catcher' were open when a signal handler");
		EXPECT_TRUE(strstr(report->notes[i], "open when"))
		TH_LOG("%s", report->notes[i]);
	}
	EXPECT_TRUE(noted);
}

static void *churn(void *unused)
{
	while (!stop) {
		PMUUSER_ZONE("hot");
		NOPS(10);
	}
	return unused;
}

/* A total is its calls times their length only if both were copied at one moment. */
TEST(a_snapshot_of_a_busy_thread_is_of_one_moment)
{
	struct pmuuser_zone_report *later;
	pthread_t thread;
	int seen = 0;

	NEED_EXACT();
	ASSERT_EQ(0, pin(0, tour_cpu(0)));
	ASSERT_EQ(0, start("cycles,instructions"));
	ASSERT_EQ(0, pthread_create(&thread, NULL, churn, NULL));
	while (seen < 20) {
		const struct pmuuser_zone_figures *all;

		ASSERT_EQ(0, take(0));
		usleep(100);
		if (!report->nr_zones || !report->zones[0]->all->calls)
			continue;
		ASSERT_EQ(0, pmuuser_zones_snapshot(&later, NULL, report, 0));
		all = report->zones[0]->all;
		EXPECT_EQ(all->calls * all->min[instructions], all->total[instructions]);
		all = later->zones[0]->all;
		EXPECT_EQ(all->calls * all->max[instructions], all->self[instructions]);
		seen += !!all->calls;
		pmuuser_zones_free(later);
	}
	stop = true;
	pthread_join(thread, NULL);
}

TEST_HARNESS_MAIN
