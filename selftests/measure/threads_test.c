// SPDX-License-Identifier: GPL-2.0-only
/* The harness counts the threads that a function puts to work, and no other. */
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include <pmuuser.h>

#include "expect.h"

#define ROUNDS 400
#define WORK ((uint64_t)ROUNDS * STRIDE)
/* What it takes to start or wake a thread. */
#define SLACK (WORK / 4)

static struct {
	pthread_t worker;
	sem_t go, done;
	int calls;
} pool;

static void *work(void *arg)
{
	stride(ROUNDS);
	return arg;
}

static void *serve(void *arg)
{
	while (!sem_wait(&pool.go)) {
		work(NULL);
		sem_post(&pool.done);
	}
	return arg;
}

static void *keep_busy(void *arg)
{
	for (;;)
		work(NULL);
	return arg;
}

static void alone(void *arg)
{
	work(NULL);
}

static void sleeps(void *arg)
{
	work(NULL);
	usleep(200);
}

static void starts_a_thread(void *arg)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, NULL);
	work(NULL);
	pthread_join(thread, NULL);
}

static void *do_nothing(void *arg)
{
	return arg;
}

/* The scheduler adds up a running thread's time when that wakes another, so none sleeps here. */
static void starts_a_brief_thread(void *arg)
{
	pthread_t thread;

	pthread_create(&thread, NULL, do_nothing, NULL);
	while (pthread_tryjoin_np(thread, NULL))
		sched_yield();
}

static void starts_a_child(void *arg)
{
	pid_t child = fork();

	work(NULL);
	if (!child)
		_exit(0);
	reap(child);
}

static void wakes_the_pool(void *arg)
{
	if (!pool.worker)
		pthread_create(&pool.worker, NULL, serve, NULL);
	sem_post(&pool.go);
	work(NULL);
	sem_wait(&pool.done);
}

static void waits_for_the_pool(void *arg)
{
	wakes_the_pool(arg);
	usleep(200);
}

/* As a runtime might: the pool is woken, and nobody waits for it. */
static void stirs_the_pool(void *arg)
{
	sem_post(&pool.go);
	work(NULL);
}

static void wakes_it_later(void *arg)
{
	if (pool.calls++)
		wakes_the_pool(arg);
}

FIXTURE(threads)
{
	struct pmuuser_harness_options options;
	struct pmuuser_harness *harness;
	cpu_set_t allowed;
};

FIXTURE_SETUP(threads)
{
	self->options = (struct pmuuser_harness_options){ .size = sizeof(self->options),
							  .samples = 3,
							  .warmup = 1 };
	sched_getaffinity(0, sizeof(self->allowed), &self->allowed);
	sem_init(&pool.go, 0, 0);
	sem_init(&pool.done, 0, 0);
}

FIXTURE_TEARDOWN(threads)
{
	pmuuser_harness_close(self->harness);
}

static int run(FIXTURE_DATA(threads) * self, void (*function)(void *arg))
{
	pmuuser_harness_close(self->harness);
	return pmuuser_harness_open(&self->harness, "instructions", &self->options) ?:
		       pmuuser_harness_run(self->harness, "it", function, NULL);
}

/* On every core type, @function does the work of so many threads. */
#define EXPECT_THREADS(threads, function)                                        \
	do {                                                                     \
		ASSERT_EQ(0, run(self, function)) TH_LOG("%s", pmuuser_error()); \
		for (int type = 0; type < clusters(NULL); type++) {              \
			const struct pmuuser_result *result =                    \
				pmuuser_harness_result(self->harness, type);     \
			EXPECT_EQ(threads, (result->median + SLACK) / WORK);     \
			EXPECT_LE(result->median, (threads)*WORK + SLACK);       \
			EXPECT_EQ((threads) > 1, result->threaded);              \
		}                                                                \
	} while (0)

static bool has_affinity(pthread_t thread, const cpu_set_t *expected)
{
	cpu_set_t cpus;

	return !pthread_getaffinity_np(thread, sizeof(cpus), &cpus) && CPU_EQUAL(&cpus, expected);
}

TEST_F(threads, counts_what_the_function_starts)
{
	/* Whether a tick falls in so brief a thread is luck, which must not matter. */
	for (int i = 0; i < 8; i++)
		EXPECT_THREADS(2, starts_a_thread);
	EXPECT_THREADS(2, starts_a_child);
}

TEST_F(threads, sees_the_briefest_thread)
{
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(0, run(self, starts_a_brief_thread));
		EXPECT_TRUE(pmuuser_harness_result(self->harness, 0)->threaded);
	}
}

TEST_F(threads, fails_for_the_briefest_thread_where_perf_refuses)
{
	NEED_MODULE();
	ASSERT_EQ(0, filter_syscall(SYS_perf_event_open, SECCOMP_RET_ERRNO | EACCES,
				    SECCOMP_RET_ALLOW, 0));
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(-EACCES, run(self, starts_a_brief_thread));
		EXPECT_NE(NULL, strstr(pmuuser_error(), "PMUUSER_THREADS_CALLER"));
	}
	EXPECT_THREADS(1, alone);
}

TEST_F(threads, counts_a_pool_and_gives_it_its_cpus_back)
{
	cpu_set_t one;

	EXPECT_THREADS(2, wakes_the_pool);
	EXPECT_TRUE(has_affinity(pool.worker, &self->allowed));

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	ASSERT_EQ(0, pthread_setaffinity_np(pool.worker, sizeof(one), &one));
	EXPECT_THREADS(2, wakes_the_pool);
	EXPECT_TRUE(has_affinity(pool.worker, &one));
	EXPECT_THREADS(1, alone);
}

TEST_F(threads, counts_and_unpins_a_pool_that_starts_late)
{
	EXPECT_THREADS(2, wakes_it_later);
	EXPECT_TRUE(has_affinity(pool.worker, &self->allowed));
}

TEST_F(threads, leaves_a_busy_thread_out)
{
	pthread_t busy;

	ASSERT_EQ(0, pthread_create(&busy, NULL, keep_busy, NULL));
	EXPECT_THREADS(1, sleeps);
	EXPECT_THREADS(2, wakes_the_pool);
	EXPECT_TRUE(has_affinity(busy, &self->allowed));
}

TEST_F(threads, can_count_only_those_that_are_waited_for)
{
	self->options.threads = PMUUSER_THREADS_WAITED;
	ASSERT_EQ(0, run(self, waits_for_the_pool));
	EXPECT_TRUE(pmuuser_harness_result(self->harness, 0)->threaded);
	ASSERT_EQ(0, run(self, stirs_the_pool));
	EXPECT_FALSE(pmuuser_harness_result(self->harness, 0)->threaded);
}

TEST_F(threads, obeys_the_options)
{
	self->options.open_flags = PMUUSER_NEED_DIRECT;
	EXPECT_EQ(-EOPNOTSUPP, run(self, wakes_the_pool));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "PMUUSER_THREADS_CALLER"));
	EXPECT_TRUE(has_affinity(pool.worker, &self->allowed));

	self->options.open_flags = 0;
	self->options.threads = PMUUSER_THREADS_CALLER;
	EXPECT_THREADS(1, wakes_the_pool);
	self->options.threads = PMUUSER_THREADS_ALL;
	EXPECT_THREADS(2, wakes_the_pool);
	self->options.threads = PMUUSER_THREADS_WAITED + 1;
	EXPECT_EQ(-EINVAL, run(self, alone));
}

TEST_HARNESS_MAIN
