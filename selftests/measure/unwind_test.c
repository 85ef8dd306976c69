// SPDX-License-Identifier: GPL-2.0-only
/* An exception or a cancellation out of a measured function leaves nothing behind. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>

#include <kselftest_harness.h>
#include <pmuuser.h>

#include "support.h"

/* From throw.cc. */
void throw_something(void *arg);
bool catches(void (*function)(void *arg), void *arg);

struct trial {
	struct pmuuser_harness *harness;
	void (*function)(void *arg);
	int calls;
	cpu_set_t after;
};

static int open_files(void)
{
	int count = 0;

	for (int fd = 0; fd < 64; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

/* The first call is made before the thread is bound or the set opened. */
static void leave_later(void *arg)
{
	struct trial *trial = arg;

	if (trial->calls++)
		trial->function(NULL);
}

static void run(void *arg)
{
	struct trial *trial = arg;

	pmuuser_harness_run(trial->harness, "leaves", leave_later, trial);
}

static void note_affinity(void *trial)
{
	sched_getaffinity(0, sizeof(cpu_set_t), &((struct trial *)trial)->after);
}

static void *run_in_thread(void *trial)
{
	pthread_cleanup_push(note_affinity, trial);
	run(trial);
	pthread_cleanup_pop(0);
	return NULL;
}

static void cancel_self(void *arg)
{
	pthread_cancel(pthread_self());
	pthread_testcancel();
}

static void throw_from_another_harness(void *arg)
{
	struct trial inner = { .function = throw_something };

	if (!pmuuser_harness_open(&inner.harness, "instructions", NULL))
		run(&inner);
}

/* clang-format off */
FIXTURE(leaving) {};

FIXTURE_VARIANT(leaving) {
	void (*function)(void *arg);
};

FIXTURE_VARIANT_ADD(leaving, exception) { throw_something };
FIXTURE_VARIANT_ADD(leaving, nested_exception) { throw_from_another_harness };
FIXTURE_VARIANT_ADD(leaving, cancellation) { cancel_self };
/* clang-format on */

FIXTURE_SETUP(leaving)
{
}

FIXTURE_TEARDOWN(leaving)
{
}

TEST_F(leaving, restores_the_affinity_and_frees_the_set)
{
	struct trial trial = { .function = variant->function };
	cpu_set_t before;
	pthread_t thread;
	void *result;
	int files;

	sched_getaffinity(0, sizeof(before), &before);
	ASSERT_EQ(0, pmuuser_harness_open(&trial.harness, "instructions", NULL));
	ASSERT_EQ(0, pmuuser_harness_run(trial.harness, "stays", pmuuser_nothing, NULL));
	files = open_files();
	if (trial.function == cancel_self) {
		ASSERT_EQ(0, pthread_create(&thread, NULL, run_in_thread, &trial));
		ASSERT_EQ(0, pthread_join(thread, &result));
		EXPECT_EQ(PTHREAD_CANCELED, result);
	} else {
		EXPECT_TRUE(catches(run, &trial));
		note_affinity(&trial);
	}
	EXPECT_TRUE(CPU_EQUAL(&before, &trial.after));
	EXPECT_EQ(files, open_files());
	EXPECT_EQ(NULL, pmuuser_harness_result(trial.harness, clusters(NULL)));
	pmuuser_harness_close(trial.harness);
}

TEST_HARNESS_MAIN
