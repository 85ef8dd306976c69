// SPDX-License-Identifier: GPL-2.0-only
/* A process opens the device, drops its privileges, and opens sets in its workers. */
#include <fcntl.h>
#include <pthread.h>

#include <kselftest_harness.h>
#include <pmuuser.h>

#include "support.h"

#define NOBODY 65534
#define WORKERS 3
#define WORK (400 * STRIDE)

/* Returns NULL, or what went wrong. */
static void *worker(void *unused)
{
	/* Apple's direct reads need a privilege that the worker no longer has. */
	unsigned int flags = PMUUSER_NEED_MODULE | (on_apple() ? 0 : PMUUSER_NEED_DIRECT);
	struct pmuuser *set;
	uint64_t count;

	if (pmuuser_open(&set, "cycles,instructions", flags) < 0)
		return strdup(pmuuser_error());
	count = pmuuser_read(set, 1);
	stride(WORK / STRIDE);
	count = pmuuser_read(set, 1) - count;
	pmuuser_close(set);
	if (count - WORK > 1000 && !agrees(count, WORK))
		return "a wrong count";
	return NULL;
}

static const char *cannot_run(void)
{
	if (!module_loaded())
		return "the module is not loaded";
	return geteuid() ? "this needs root" : NULL;
}

TEST(workers_open_sets_after_chroot_and_setuid)
{
	char jail[] = "/tmp/pmuuser-jail.XXXXXX";
	pthread_t threads[WORKERS];
	struct pmuuser *set;
	pid_t child;

	if (cannot_run())
		SKIP(return, "%s", cannot_run());
	ASSERT_EQ(0, pmuuser_prepare());
	ASSERT_NE(NULL, mkdtemp(jail));
	ASSERT_EQ(0, chdir(jail));
	ASSERT_EQ(0, rmdir(jail));
	ASSERT_EQ(0, chroot("."));
	ASSERT_EQ(0, pmuuser_attach(&set, "instructions", 0, PMUUSER_NEED_MODULE));
	pmuuser_close(set);
	ASSERT_EQ(0, become(NOBODY));
	ASSERT_EQ(-1, open("/dev/pmuuser", O_RDONLY));

	for (int i = 0; i < WORKERS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, worker, NULL));
	for (int i = 0; i < WORKERS; i++) {
		void *failure;

		pthread_join(threads[i], &failure);
		EXPECT_STREQ("", failure ?: "");
	}

	child = fork();
	if (!child)
		_exit(!!worker(NULL));
	EXPECT_EQ(0, reap(child));

	/* The kept descriptor carries none of root's other rights. */
	if (in_lab())
		EXPECT_EQ(-EACCES, pmuuser_open(&set, "instructions:k", PMUUSER_NEED_MODULE));
}

TEST(and_cannot_if_it_did_not_prepare)
{
	struct pmuuser *set;

	if (cannot_run())
		SKIP(return, "%s", cannot_run());
	ASSERT_EQ(0, become(NOBODY));
	EXPECT_EQ(-EACCES, pmuuser_open(&set, "instructions", PMUUSER_NEED_MODULE));
}

TEST_HARNESS_MAIN
