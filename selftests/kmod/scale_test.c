// SPDX-License-Identifier: GPL-2.0-only
/* A set costs the same beside 10,000 others as beside 1,000, in instructions and in bytes. */
#include <malloc.h>
#include <semaphore.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "system.h"

#define FEW 1000
#define MANY 10000
#define STACK_SIZE (128 * 1024)
#define CGROUPS "/tmp/cgroups"
#define CGROUP CGROUPS "/scale"

static struct holder {
	pthread_t thread;
	sem_t go;
} holders[MANY];

static sem_t done;
static atomic_int wrong;

static void take_turn(struct holder *holder)
{
	sem_post(&done);
	sem_wait(&holder->go);
}

static void *holder_main(void *holder)
{
	struct meter meter;

	take_turn(holder);
	if (meter_open(&meter, PMUUSER_NEED_DIRECT)) {
		fprintf(stderr, "# %s\n", pmuuser_error());
		_exit(1);
	}
	take_turn(holder);
	wrong += !tour_is_exact(&meter);
	take_turn(holder);
	meter_close(&meter);
	return NULL;
}

/* Have these holders take their next step. */
static void step(int first, int end)
{
	for (int i = first; i < end; i++)
		sem_post(&holders[i].go);
	for (int i = first; i < end; i++)
		sem_wait(&done);
}

struct cost {
	uint64_t open_and_close;
	uint64_t two_switches;
	uint64_t bytes;
};

static void open_and_close(void)
{
	struct pmuuser *set;

	wrong += !!pmuuser_open(&set, "instructions,branches", PMUUSER_NEED_MODULE);
	pmuuser_close(set);
}

static void nap(void)
{
	usleep(1000);
}

/* The least of many leaves out the tick. */
static uint64_t instructions_in(const struct pmuuser *set, void (*work)(void))
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 64; i++) {
		uint64_t count = -pmuuser_read(set, 0);

		work();
		count += pmuuser_read(set, 0);
		least = count < least ? count : least;
	}
	return least;
}

/* Asking the cgroup shows too that the user pays. Some memory is freed only after a while. */
static long bytes_charged(void)
{
	sleep(1);
	return read_number(CGROUP "/memory.current");
}

static struct cost add_sets(const struct pmuuser *own, int first, int end)
{
	long before = bytes_charged();

	step(first, end);
	return (struct cost){
		.bytes = (bytes_charged() - before) / (end - first),
		.open_and_close = instructions_in(own, open_and_close),
		.two_switches = instructions_in(own, nap),
	};
}

static bool is_within_a_tenth(uint64_t a, uint64_t b)
{
	return a * 10 <= b * 11 && b * 10 <= a * 11;
}

SYSTEM_TEST(ten_thousand_threads_hold_sets)
{
	const struct rlimit files = { 2 * MANY, 2 * MANY };
	struct cost few, many;
	struct pmuuser *own;
	pthread_attr_t attr;

	NEED_MODEL();
	ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
	mkdir(CGROUPS, 0755);
	ASSERT_EQ(mount("none", CGROUPS, "cgroup2", 0, NULL), 0);
	ASSERT_EQ(write_file(CGROUPS "/cgroup.subtree_control", "+memory"), 0);
	ASSERT_EQ(mkdir(CGROUP, 0755), 0);
	ASSERT_EQ(write_file(CGROUP "/cgroup.procs", "0"), 0);

	/* Each CPU charges the cgroup ahead in batches, so use one. */
	ASSERT_EQ(pin(0, 0), 0);
	/* Or the first threads would pay for arenas too. */
	mallopt(M_ARENA_MAX, 1);
	sem_init(&done, 0, 0);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	for (int i = 0; i < MANY; i++) {
		sem_init(&holders[i].go, 0, 0);
		ASSERT_EQ(pthread_create(&holders[i].thread, &attr, holder_main, &holders[i]), 0);
		sem_wait(&done);
	}

	ASSERT_EQ(pmuuser_open(&own, "instructions:uk", PMUUSER_NEED_DIRECT), 0);
	few = add_sets(own, 0, FEW);
	many = add_sets(own, FEW, MANY);
	pmuuser_close(own);
	printf("# sets  open and close  sleep and wake  bytes each\n");
	printf("# %5d %14lu %15lu %11lu\n", FEW, few.open_and_close, few.two_switches, few.bytes);
	printf("# %5d %14lu %15lu %11lu\n", MANY, many.open_and_close, many.two_switches,
	       many.bytes);
	EXPECT_TRUE(is_within_a_tenth(few.open_and_close, many.open_and_close));
	EXPECT_TRUE(is_within_a_tenth(few.two_switches, many.two_switches));
	EXPECT_TRUE(is_within_a_tenth(few.bytes, many.bytes));
	EXPECT_GT(few.bytes, 2 * getpagesize());

	step(0, MANY);
	EXPECT_EQ(wrong, 0);
	for (int i = 0; i < MANY; i++) {
		sem_post(&holders[i].go);
		pthread_join(holders[i].thread, NULL);
	}
	EXPECT_TRUE(module_is_idle());
}

TEST_HARNESS_MAIN
