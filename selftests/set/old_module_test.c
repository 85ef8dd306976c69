// SPDX-License-Identifier: GPL-2.0-only
/* The library beside a module that says it is of another release. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include <pmuuser.h>
#include <pmuuser_uapi.h>

#include "expect.h"

static const char *release;

/* The library is linked in, so its requests come here. */
int ask(int fd, unsigned long request, void *arg) __asm__("ioctl");
int ask(int fd, unsigned long request, void *arg)
{
	int ret = syscall(SYS_ioctl, fd, request, arg);

	if (!ret && request == PMUUSER_IOC_INFO)
		strcpy(((struct pmuuser_ioc_info *)arg)->version, release);
	return ret;
}

/* Both the device and sysfs then give @version, to this process alone. */
static bool pretend(const char *version)
{
	FILE *file;

	release = version;
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount("none", "/sys/module/pmuuser", "tmpfs", 0, NULL))
		return false;
	file = fopen("/sys/module/pmuuser/version", "w");
	return file && fprintf(file, "%s\n", version) > 0 && !fclose(file);
}

#define EXPECT_TOO_OLD(call)                                                        \
	do {                                                                        \
		EXPECT_EQ(call, -ENODEV);                                           \
		EXPECT_NE(strstr(pmuuser_error(), "is 0.10.3, and too old"), NULL); \
	} while (0)

TEST(what_needs_the_module_says_that_it_is_old)
{
	struct pmuuser_alarm *alarm;
	struct pmuuser *set;

	NEED_MODULE();
	NEED(pretend("0.10.3"), "needs a mount namespace");
	EXPECT_TOO_OLD(pmuuser_open(&set, "instructions", PMUUSER_NEED_MODULE));
	EXPECT_TOO_OLD(pmuuser_attach(&set, "instructions", 0, PMUUSER_NEED_MODULE));
	EXPECT_TOO_OLD(pmuuser_alarm_open(&alarm, "instructions", 0, 0, SIGUSR1, 0));
	EXPECT_TOO_OLD(pmuuser_prepare());
}

TEST(the_rest_counts_with_stock_perf)
{
	struct pmuuser *sets[2];

	NEED_MODULE();
	NEED(pretend("0.10.3"), "needs a mount namespace");
	ASSERT_EQ(pmuuser_open(&sets[0], "instructions", 0), 0);
	ASSERT_EQ(pmuuser_attach(&sets[1], "instructions", 0, 0), 0);
	spin(100000);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(pmuuser_path(sets[i]), PMUUSER_PATH_PERF);
		EXPECT_GE(pmuuser_read(sets[i], 0), 200000);
	}
}

TEST(a_later_module_serves)
{
	struct pmuuser *set;

	NEED_MODULE();
	NEED(pretend("100.0.0"), "needs a mount namespace");
	EXPECT_EQ(pmuuser_open(&set, "instructions", PMUUSER_NEED_MODULE), 0);
	EXPECT_EQ(pmuuser_attach(&set, "instructions", 0, PMUUSER_NEED_MODULE), 0);
}

TEST_HARNESS_MAIN
