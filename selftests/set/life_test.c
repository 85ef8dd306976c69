// SPDX-License-Identifier: GPL-2.0-only
/* Who may read a set, through threads, fork, exec and exit. */
#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include <pmuuser_uapi.h>

#include "counting.h"

/* This program again, as a stranger: it exits with whether it has EL0 access. */
static __attribute__((__constructor__(102))) void report_access(void)
{
	if (getenv("REPORT_ACCESS"))
		_exit(can_mrs());
}

static uint32_t borrowed(void)
{
	struct pmuuser_ioc_info info = { .size = sizeof(info) };
	int device = open(PMUUSER_DEVICE, O_RDONLY);

	if (ioctl(device, PMUUSER_IOC_INFO, &info))
		abort();
	close(device);
	return info.borrowed | info.borrowed_high;
}

static int open_descriptors(void)
{
	DIR *dir = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(dir))
		count++;
	closedir(dir);
	return count;
}

static void *in_thread(void *(*function)(void *), void *arg)
{
	pthread_t thread;
	void *result;

	if (pthread_create(&thread, NULL, function, arg) || pthread_join(thread, &result))
		abort();
	return result;
}

static void *try_mrs(void *unused)
{
	return (void *)(long)can_mrs();
}

static void *read_first(void *set)
{
	return (void *)pmuuser_read(set, 0);
}

static void *close_set(void *set)
{
	pmuuser_close(set);
	return NULL;
}

static void *open_and_work(void *unused)
{
	struct pmuuser *set;

	if (!pmuuser_open(&set, "instructions", 0))
		spin(1000000);
	return set;
}

TEST(access_is_the_owners_alone)
{
	struct pmuuser *set;

	NEED_DIRECT();
	for (int i = 0; i < nr_cpus(); i++) {
		ASSERT_EQ(pin(0, tour_cpu(i)), 0);
		EXPECT_FALSE(can_mrs());
		OPEN(&set, "cycles", 0);
		EXPECT_TRUE(can_mrs());
		/* The thread inherits our CPU. */
		EXPECT_EQ(in_thread(try_mrs, NULL), NULL);
		EXPECT_TRUE(can_mrs());
		pmuuser_close(set);
		EXPECT_FALSE(can_mrs());
	}
}

TEST(syscall_reads_leave_access_off)
{
	struct pmuuser *set;

	OPEN(&set, "instructions", PMUUSER_SYSCALL_READS);
	EXPECT_FALSE(pmuuser_is_direct(set, 0));
	EXPECT_FALSE(can_mrs());
	EXPECT_COUNT(spin_instructions(set, 100000), 200000);
	pmuuser_close(set);
}

TEST(another_thread_reads_the_owners_count)
{
	uint64_t before, seen;
	struct pmuuser *set;

	OPEN(&set, "instructions", 0);
	spin(1000000);
	before = pmuuser_read(set, 0);
	seen = (uint64_t)in_thread(read_first, set);
	EXPECT_GE(seen, before);
	EXPECT_LE(seen, pmuuser_read(set, 0));
	pmuuser_close(set);
}

struct watch {
	struct pmuuser *set;
	int reads, rises, falls;
};

static void *watch_owner(void *arg)
{
	struct watch *watch = arg;
	uint64_t last = 0;

	for (int i = 0; i < 200; i++) {
		uint64_t now = pmuuser_read(watch->set, 0);

		watch->rises += now > last;
		watch->falls += now < last;
		last = now;
		usleep(100);
		__atomic_add_fetch(&watch->reads, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

TEST(reads_from_afar_disturb_nothing)
{
	struct watch watch = {};
	pthread_t thread;

	OPEN(&watch.set, "instructions", 0);
	ASSERT_EQ(pthread_create(&thread, NULL, watch_owner, &watch), 0);
	for (int i = 0; __atomic_load_n(&watch.reads, __ATOMIC_RELAXED) < 200; i++) {
		pin(0, tour_cpu(i));
		EXPECT_COUNT(spin_instructions(watch.set, 200000), 400000);
	}
	pthread_join(thread, NULL);
	EXPECT_EQ(watch.falls, 0);
	EXPECT_GT(watch.rises, 1);
	pmuuser_close(watch.set);
}

static void *read_first_as_another_owner(void *set)
{
	struct pmuuser *own;
	void *count;

	if (pmuuser_open(&own, "instructions", 0))
		return NULL;
	count = read_first(set);
	pmuuser_close(own);
	return count;
}

TEST(last_count_outlives_the_owner)
{
	struct pmuuser *set = in_thread(open_and_work, NULL);
	uint64_t last;

	ASSERT_NE(set, NULL);
	last = pmuuser_read(set, 0);
	EXPECT_GE(last, 2000000);
	EXPECT_LT(last, 2100000);
	/* These threads get the dead one's stack, and so its thread pointer. */
	EXPECT_EQ((uint64_t)in_thread(read_first, set), last);
	EXPECT_EQ((uint64_t)in_thread(read_first_as_another_owner, set), last);
	EXPECT_EQ(pmuuser_read(set, 0), last);
	EXPECT_EQ(pmuuser_reset(set), 0);
	EXPECT_EQ(pmuuser_read(set, 0), 0);
	pmuuser_close(set);
}

TEST(another_thread_closes)
{
	struct pmuuser *set;

	NEED_DIRECT();
	NEED_OWN_MODULE();
	OPEN(&set, "cycles,instructions", 0);
	EXPECT_NE(borrowed(), 0);
	in_thread(close_set, set);
	EXPECT_FALSE(can_mrs());
	EXPECT_EQ(borrowed(), 0);
}

struct spinner {
	struct pmuuser *sets[3];
	int step;
};

/* Returns whether the set that it keeps counts right, and its access then ends. */
static void *spin_with_sets(void *arg)
{
	struct spinner *spinner = arg;
	bool right;

	pin(0, tour_cpu(1));
	for (int i = 0; i < 3; i++)
		if (pmuuser_open(&spinner->sets[i], i == 1 ? "instructions" : "cycles", 0))
			abort();
	__atomic_store_n(&spinner->step, 1, __ATOMIC_RELEASE);
	while (__atomic_load_n(&spinner->step, __ATOMIC_ACQUIRE) != 2)
		;
	pin(0, tour_cpu(2));
	right = agrees(spin_instructions(spinner->sets[1], 100000), 200000);
	pmuuser_close(spinner->sets[1]);
	return (void *)(long)(right && !can_mrs());
}

TEST(closed_while_the_owner_runs)
{
	struct spinner spinner = {};
	pthread_t thread;
	void *right;

	NEED_DIRECT();
	NEED(nr_cpus() > 1, "needs 2 CPUs");
	ASSERT_EQ(pin(0, tour_cpu(0)), 0);
	ASSERT_EQ(pthread_create(&thread, NULL, spin_with_sets, &spinner), 0);
	while (!__atomic_load_n(&spinner.step, __ATOMIC_ACQUIRE))
		usleep(1000);
	pmuuser_close(spinner.sets[0]);
	pmuuser_close(spinner.sets[2]);
	__atomic_store_n(&spinner.step, 2, __ATOMIC_RELEASE);
	pthread_join(thread, &right);
	EXPECT_TRUE(right);
	if (in_lab())
		EXPECT_EQ(read_number("/sys/module/pmuuser/refcnt"), 0);
}

#define HANDOVERS 50

static void *close_each(void *slot)
{
	struct pmuuser *set;

	pin(0, tour_cpu(1));
	for (int i = 0; i < HANDOVERS; i++) {
		while (!(set = __atomic_load_n((struct pmuuser **)slot, __ATOMIC_ACQUIRE)))
			usleep(10);
		pmuuser_close(set);
		__atomic_store_n((struct pmuuser **)slot, NULL, __ATOMIC_RELEASE);
	}
	return NULL;
}

/* Each thing that the module has yet to free holds a reference to it. */
TEST(sets_closed_from_afar_do_not_pile_up)
{
	struct pmuuser *set, *slot = NULL;
	pthread_t thread;
	long most = 0;

	NEED_OWN_MODULE();
	ASSERT_EQ(pthread_create(&thread, NULL, close_each, &slot), 0);
	ASSERT_EQ(pin(0, tour_cpu(0)), 0);
	for (int i = 0; i < HANDOVERS; i++) {
		long held = read_number("/sys/module/pmuuser/refcnt");

		most = held > most ? held : most;
		OPEN(&set, "cycles", 0);
		__atomic_store_n(&slot, set, __ATOMIC_RELEASE);
		while (__atomic_load_n(&slot, __ATOMIC_ACQUIRE))
			__asm__ __volatile__("yield");
	}
	pthread_join(thread, NULL);
	EXPECT_LE(most, 2);
}

TEST(forked_child_reads_the_parents_count)
{
	struct pmuuser *set, *own;
	uint64_t before, all;
	pid_t child;

	OPEN(&set, "instructions", 0);
	spin(1000000);
	before = pmuuser_read(set, 0);
	child = fork();
	if (!child) {
		if (module_loaded() && can_mrs())
			_exit(1);
		spin(5000000);
		if (pmuuser_read(set, 0) - before > 100000)
			_exit(2);
		/* With access of its own, a mistaken mrs would give its own count. */
		if (pmuuser_open(&own, "instructions", 0))
			_exit(3);
		if (pmuuser_read_all(set, &all) || all - before > 100000)
			_exit(4);
		if (!agrees(spin_instructions(own, 100000), 200000))
			_exit(5);
		pmuuser_close(set);
		_exit(0);
	}
	EXPECT_EQ(reap(child), 0);
	EXPECT_LT(pmuuser_read(set, 0) - before, 100000);
	EXPECT_COUNT(spin_instructions(set, 100000), 200000);
	pmuuser_close(set);
}

/* It has the owner's thread pointer, and so takes itself for the owner. */
TEST(vfork_child_reads_the_parents_count)
{
	uint64_t before, all[2];
	struct pmuuser *set;
	pid_t child;

	OPEN(&set, "instructions,branches", 0);
	spin(1000000);
	before = pmuuser_read(set, 0);
	child = vfork();
	if (!child) {
		spin(1000000);
		_exit(pmuuser_read(set, 0) - before > 100000 || pmuuser_read_all(set, all) ||
		      all[0] - before > 100000);
	}
	EXPECT_EQ(reap(child), 0);
	pmuuser_close(set);
}

TEST(forked_child_does_not_keep_the_counters)
{
	struct pmuuser *set;
	int gate[2];
	pid_t child;

	NEED_DIRECT();
	NEED_OWN_MODULE();
	ASSERT_EQ(pipe(gate), 0);
	OPEN(&set, "instructions", 0);
	spin(1000000);
	child = fork();
	if (!child) {
		close(gate[1]);
		_exit(read(gate[0], gate, 1) || pmuuser_read(set, 0) < 2000000);
	}
	pmuuser_close(set);
	EXPECT_FALSE(can_mrs());
	EXPECT_EQ(borrowed(), 0);
	close(gate[1]);
	EXPECT_EQ(reap(child), 0);
}

/* Even a descriptor that survives exec brings no access with it. */
TEST(exec_ends_the_set)
{
	struct pmuuser *set;
	pid_t child;

	NEED_DIRECT();
	child = fork();
	if (!child) {
		if (pmuuser_open(&set, "cycles", 0) || !can_mrs())
			_exit(2);
		for (int fd = 3; fd < 64; fd++)
			fcntl(fd, F_SETFD, 0);
		setenv("REPORT_ACCESS", "1", 1);
		execl("/proc/self/exe", "life_test", NULL);
		_exit(3);
	}
	EXPECT_EQ(reap(child), 0);
}

static void *open_as_many(void *events)
{
	struct pmuuser *set;
	long ret = pmuuser_open(&set, events, PMUUSER_NEED_MODULE);

	pmuuser_close(set);
	return (void *)ret;
}

TEST(threads_never_limit_each_other)
{
	char events[512] = "cycles";
	struct pmuuser *set, *extra;
	int descriptors = open_descriptors();

	NEED_MODULE();
	while (!open_as_many(events))
		strcat(events, ",cycles");
	EXPECT_EQ(pmuuser_open(&set, events, PMUUSER_NEED_MODULE), -ENOSPC);
	EXPECT_EQ(set, NULL);
	EXPECT_NE(strstr(pmuuser_error(), "'cycles' does not fit"), NULL);
	EXPECT_EQ(open_descriptors(), descriptors);

	*strrchr(events, ',') = '\0';
	OPEN(&set, events, 0);
	EXPECT_GE(pmuuser_size(set), 4);
	EXPECT_EQ(pmuuser_open(&extra, "cycles", 0), -ENOSPC);
	EXPECT_EQ(in_thread(open_as_many, events), NULL);
	pmuuser_close(set);
	EXPECT_EQ(open_as_many(events), NULL);
	EXPECT_EQ(open_descriptors(), descriptors);
}

TEST(bad_calls_are_refused)
{
	struct pmuuser *set = (void *)1;

	EXPECT_EQ(pmuuser_open(&set, "cycles", 1U << 30), -EINVAL);
	EXPECT_EQ(set, NULL);
	EXPECT_NE(strstr(pmuuser_error(), "0x40000000"), NULL);
	EXPECT_EQ(pmuuser_open(NULL, "cycles", 0), -EINVAL);
	EXPECT_EQ(pmuuser_open(&set, NULL, 0), -EINVAL);
	EXPECT_EQ(pmuuser_open(&set, "cycles", PMUUSER_SYSCALL_READS | PMUUSER_NEED_DIRECT),
		  -EINVAL);
	pmuuser_close(NULL);

	OPEN(&set, "cycles", 0);
	EXPECT_EQ(pmuuser_name(set, 1), NULL);
	EXPECT_EQ(pmuuser_read(set, pmuuser_index(set, "branches")), UINT64_MAX);
	EXPECT_EQ(pmuuser_read(set, 1), UINT64_MAX);
	EXPECT_NE(strstr(pmuuser_error(), "past the set's last event"), NULL);
	EXPECT_EQ(pmuuser_path(set), module_loaded() ? PMUUSER_PATH_MODULE : PMUUSER_PATH_PERF);
	pmuuser_close(set);
}

TEST_HARNESS_MAIN
