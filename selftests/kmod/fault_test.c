// SPDX-License-Identifier: GPL-2.0-only
/* Each allocation, and each copy to or from the caller, fails in its turn. */
#include "system.h"

#define NEED_FAULTS()                                                       \
	do {                                                                \
		NEED_MODEL();                                               \
		NEED(!prepare_fault_injection(), "needs the debug kernel"); \
	} while (0)

/* Make the thread's @nth such step from now fail. Returns a descriptor for was_reached(). */
static int fail_nth(int nth)
{
	int fd = open(FAIL_NTH, O_RDWR | O_CLOEXEC);
	char text[16];

	write(fd, text, snprintf(text, sizeof(text), "%d", nth));
	return fd;
}

/* Asking takes such steps too, so if it fails, the fault was still to come. */
static bool was_reached(int fd)
{
	int saved_errno = errno;
	char text[16] = "";
	bool reached = pread(fd, text, sizeof(text) - 1, 0) > 0 && !atoi(text);

	while (write(fd, "0", 1) < 0)
		;
	close(fd);
	errno = saved_errno;
	return reached;
}

static int open_set(int device, uint32_t flags)
{
	const uint32_t faults = PMUUSER_EVENT_SOFTWARE | PMUUSER_EVENT_USER;
	/* The module opens a perf event for each kind of fault. */
	struct pmuuser_ioc_event events[] = {
		{ .flags = PMUUSER_EVENT_USER },
		{ .flags = faults, .code = { PERF_COUNT_SW_PAGE_FAULTS } },
		{ .flags = faults, .code = { PERF_COUNT_SW_PAGE_FAULTS } },
		{ .flags = faults, .code = { PERF_COUNT_SW_PAGE_FAULTS_MIN } },
	};
	struct pmuuser_ioc_open arg = {
		.size = sizeof(arg),
		.flags = flags,
		.nr_events = ARRAY_SIZE(events),
		.events = (uintptr_t)events,
	};
	int fd;

	for (int i = 0; i < clusters(NULL); i++) {
		events[0].types |= 1U << i;
		events[0].code[i] = stock_cycles(cluster_of(0)).config;
	}
	fd = ioctl(device, PMUUSER_IOC_OPEN, &arg);
	return fd < 0 ? -errno : fd;
}

enum interface { DEVICE, PERF, NR_INTERFACES };

/* perf is put on the counter that we want, so that opening has to move it. */
SYSTEM_TEST(in_each_kind_of_open)
{
	struct perf_event_attr ours = pmuuser_event(PMUUSER_GENERIC_CYCLES), stock;
	int device;

	NEED_FAULTS();
	stock = stock_cycles(cluster_of(0));
	for (enum interface via = 0; via < NR_INTERFACES; via++) {
		int refusals = 0;
		bool reached = true;

		device = open(PMUUSER_DEVICE, O_RDONLY);
		for (int nth = 1; reached; nth++) {
			int in_the_way = perf_open(&stock, -1, 0, -1);
			int fault = fail_nth(nth);
			int fd = via == PERF ? perf_open(&ours, 0, -1, -1) :
					       open_set(device, PMUUSER_OPEN_DIRECT);

			reached = was_reached(fault);
			if (fd < 0) {
				/* perf itself calls a bad attribute's tail E2BIG. */
				EXPECT_TRUE(fd == -ENOMEM || fd == -EFAULT || fd == -E2BIG)
				TH_LOG("interface %d, fault %d: %s", via, nth, strerror(-fd));
				refusals++;
			} else {
				EXPECT_GT(via == PERF ? perf_count(fd) : read_by_ioctl(fd), 0);
				close(fd);
			}
			EXPECT_FALSE(can_mrs());
			close(in_the_way);
			EXPECT_TRUE(reached || fd >= 0);
			EXPECT_TRUE(reached || refusals > 3);
		}
		close(device);
		EXPECT_TRUE(module_is_idle());
	}
}

enum { RUN_REFUSED, RUN_ENTERED, RUN_UNTOUCHED, RUN_WRONG };

static int enter_run_with_fault(int nth)
{
	int fault = fail_nth(nth), ret = enter_run(0);

	if (!was_reached(fault))
		return ret ? RUN_WRONG : RUN_UNTOUCHED;
	if (can_mrs() != (!ret && !on_apple()))
		return RUN_WRONG;
	return ret ? RUN_REFUSED : RUN_ENTERED;
}

SYSTEM_TEST(in_entering_pmuuser_run)
{
	int outcome = RUN_REFUSED, refusals = 0;

	NEED_FAULTS();
	for (int nth = 1; outcome != RUN_UNTOUCHED; nth++) {
		pid_t child = fork();

		if (!child)
			_exit(enter_run_with_fault(nth));
		outcome = reap(child);
		ASSERT_LT((unsigned int)outcome, RUN_WRONG) TH_LOG("fault %d", nth);
		refusals += outcome == RUN_REFUSED;
	}
	EXPECT_GT(refusals, 3);
	EXPECT_TRUE(module_is_idle());
}

SYSTEM_TEST(in_the_librarys_open)
{
	struct reader reader = { .cpu = TOURING };
	bool reached = true;

	NEED_FAULTS();
	reader_start(&reader);
	for (int nth = 1; reached; nth += scaled(5, 1)) {
		int fault = fail_nth(nth);
		struct meter meter;
		int err = meter_open(&meter, PMUUSER_NEED_DIRECT);

		reached = was_reached(fault);
		EXPECT_TRUE(reached || !err);
		EXPECT_TRUE(err || spin_is_exact(&meter));
		EXPECT_TRUE(!err || !can_mrs());
		meter_close(&meter);
	}
	EXPECT_EQ(reader_stop(&reader), 0);
	EXPECT_TRUE(module_is_idle());
}

SYSTEM_TEST(in_a_read)
{
	uint64_t split[METER_EVENTS][PMUUSER_MAX_CORE_TYPES];
	struct meter meter;
	bool reached = true;

	NEED_FAULTS();
	OPEN_METER(&meter);
	for (int nth = 1; reached; nth++) {
		int fault = fail_nth(nth), err = pmuuser_read_split(meter.set, split);

		reached = was_reached(fault);
		EXPECT_TRUE(reached || !err);
		EXPECT_TRUE(!err || err == -ENOMEM || err == -EFAULT);
		EXPECT_TRUE(spin_is_exact(&meter));
	}
}

/* Either the child is counted, or there is no child. */
SYSTEM_TEST(in_a_fork_that_inherits)
{
	struct perf_event_attr attr = pmuuser_event(PMUUSER_GENERIC_BRANCHES);
	struct meter meter;
	bool reached = true;
	int fd;

	NEED_FAULTS();
	OPEN_METER(&meter);
	attr.inherit = 1;
	fd = perf_open(&attr, 0, -1, -1);
	ASSERT_GE(fd, 0);
	for (int nth = 1; reached; nth += scaled(7, 1)) {
		uint64_t before = perf_count(fd);
		int fault = fail_nth(nth);
		pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

		if (!child) {
			spin(100000);
			_exit(0);
		}
		reached = was_reached(fault);
		EXPECT_TRUE(child < 0 || !reap(child));
		EXPECT_EQ((perf_count(fd) - before) / 100000, child > 0);
		EXPECT_TRUE(spin_is_exact(&meter));
	}
	close(fd);
	meter_close(&meter);
	EXPECT_TRUE(module_is_idle());
}

/* The hand-over cannot fail the fork, so it has memory put by. */
SYSTEM_TEST(in_a_fork_under_pmuuser_run)
{
	bool reached = true;
	int last = 0;

	NEED_FAULTS();
	NEED(!on_apple(), "Apple cores have no PMUv3");
	ASSERT_EQ(enter_run(0), 0);
	/* Its steps are the fork's last, so find the end in strides and then go back. */
	for (int nth = 1; reached || nth <= last; nth += last ? 1 : 16) {
		int fault = fail_nth(nth);
		pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

		if (!child)
			_exit(!can_mrs());
		reached = was_reached(fault);
		EXPECT_TRUE(child < 0 || !reap(child)) TH_LOG("fault %d", nth);
		if (!reached && !last) {
			last = nth;
			nth = nth > 17 ? nth - 17 : 0;
		}
	}
}

/* Most of a load's steps are the kernel's own. The module's come last. */
SYSTEM_TEST(in_loading)
{
	int refusals = 0;
	bool reached = true;

	NEED_FAULTS();
	NEED(scaled(false, true), "takes minutes, so runs under FULL=1 only");
	ASSERT_EQ(unload_module(), 0);
	for (int nth = 1; reached; nth++) {
		int fault = fail_nth(nth), err = load_module(boot_parameters);
		struct meter meter;

		reached = was_reached(fault);
		refusals += !!err;
		if (!module_loaded())
			continue;
		/* Not every failure to make the device's file is fatal to the kernel. */
		if (!err) {
			OPEN_METER(&meter);
			EXPECT_TRUE(tour_is_exact(&meter));
			meter_close(&meter);
		}
		ASSERT_EQ(unload_module(), 0);
	}
	TH_LOG("%d loads failed", refusals);
	EXPECT_GT(refusals, 10);
	EXPECT_EQ(load_module(boot_parameters), 0);
}

TEST_HARNESS_MAIN
