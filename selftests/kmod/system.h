/* SPDX-License-Identifier: GPL-2.0-only */
/* What the suites in this directory share. */
#ifndef SELFTESTS_SYSTEM_H
#define SELFTESTS_SYSTEM_H

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "expect.h"
#include "reader.h"
#include "upset.h"

/* For what would upset a real machine, or depends on the model's clock. */
#define NEED_MODEL() NEED(on_model() && module_loaded(), "needs the module on the lab's model")

#define OPEN_METER(meter) \
	ASSERT_EQ(meter_open(meter, PMUUSER_NEED_DIRECT), 0) TH_LOG("%s", pmuuser_error())

/* The harness's own limit of 30 s is in guest time, which sleeping uses up at once. */
FIXTURE(system)
{
	char unused;
};

FIXTURE_SETUP(system)
{
}

FIXTURE_TEARDOWN(system)
{
}

#define SYSTEM_TEST(name) TEST_F_TIMEOUT(system, name, 3600)

/* How the module was loaded, for tests that load it again. */
static const char *boot_parameters __attribute__((__unused__)) = "";

/* The library reads sysfs once, which is slow in an emulator. Let every test have the result. */
static __attribute__((__constructor__)) void before_tests(void)
{
	struct meter meter;

	if (!on_model() || meter_open(&meter, 0))
		return;
	meter_close(&meter);
	if (!uses_notifiers())
		boot_parameters = "notifiers=0";
}

/* Visit each cluster twice. */
static inline bool tour_is_exact(const struct meter *meter)
{
	struct workload workload = {};

	for (int i = 0; i < 4; i++)
		workload_move(&workload, 0, tour_cpu(i))->rounds = 1000 + i;
	return meter_run(meter, &workload) && meter_cycles_agree(meter);
}

static inline bool spin_is_exact(const struct meter *meter)
{
	struct workload workload = {};

	workload_spin(&workload, 10000);
	return meter_run(meter, &workload) && meter_cycles_agree(meter);
}

#endif /* SELFTESTS_SYSTEM_H */
