// SPDX-License-Identifier: GPL-2.0-only
/* The device's ioctls and page, as pmuuser_uapi.h describes them. */
#include <sys/stat.h>

#include <stddef.h>

#include "device.h"

#define MAX_SETS "/sys/module/pmuuser/parameters/max_sets"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

FIXTURE(device)
{
	int fd;
	struct pmuuser_ioc_event events[PMUUSER_ABI_EVENTS + 1];
};

FIXTURE_SETUP(device)
{
	if (!module_loaded() || geteuid())
		SKIP(return, "needs the module, and root");
	self->fd = open(PMUUSER_DEVICE, O_RDONLY);
	ASSERT_GE(self->fd, 0);
	self->events[0] = instructions_event();
	for (int i = 1; i <= PMUUSER_ABI_EVENTS; i++)
		self->events[i] = cycles_event();
}

FIXTURE_TEARDOWN(device)
{
}

TEST_F(device, is_closed_to_others)
{
	struct stat status;

	ASSERT_EQ(fstat(self->fd, &status), 0);
	EXPECT_EQ(status.st_mode & 0777, 0660);
	ASSERT_EQ(become(NOBODY), 0);
	EXPECT_EQ(open(PMUUSER_DEVICE, O_RDONLY), -1);
}

TEST_F(device, info_agrees_with_sysfs)
{
	struct pmuuser_ioc_info info = device_info(self->fd);
	const struct cluster *list;
	uint32_t common = UINT32_MAX;

	ASSERT_EQ(info.nr_types, clusters(&list));
	EXPECT_EQ(info.family, on_apple() ? PMUUSER_FAMILY_APPLE : PMUUSER_FAMILY_PMUV3);
	EXPECT_EQ(info.perf_type, read_number("/sys/bus/event_source/devices/pmuuser/type"));
	for (int i = 0; i < info.nr_types; i++) {
		EXPECT_STREQ(info.types[i].name, list[i].name);
		EXPECT_EQ(info.types[i].perf_type, list[i].perf_type);
		EXPECT_EQ(info.usable & ~info.types[i].slots, 0);
		common &= info.types[i].slots;
	}
	if (!read_number("/sys/module/pmuuser/parameters/reserve"))
		EXPECT_EQ(info.usable, common);
}

TEST_F(device, holds_counters_only_while_sets_are_open)
{
	const struct pmuuser_page *page;
	int set;

	if (!in_lab() && read_number("/sys/module/pmuuser/refcnt") > 1)
		SKIP(return, "needs a machine with no other user of the module");
	EXPECT_EQ(device_info(self->fd).borrowed, 0);
	set = open_set(self->fd, self->events, 2);
	page = map_page(set);
	ASSERT_NE(page, MAP_FAILED);
	EXPECT_EQ(device_info(self->fd).borrowed,
		  1U << page->event[0].slot | 1U << page->event[1].slot);
	munmap((void *)page, sizeof(*page));
	close(set);
	EXPECT_EQ(device_info(self->fd).borrowed, 0);
}

TEST_F(device, sizes_may_only_grow)
{
	struct {
		struct pmuuser_ioc_open arg;
		uint64_t tail;
	} big = { open_arg(self->events, 1) };

	big.arg.size = sizeof(big);
	EXPECT_GE(call(self->fd, PMUUSER_IOC_OPEN, &big), 0);
	big.tail = 1;
	EXPECT_EQ(call(self->fd, PMUUSER_IOC_OPEN, &big), -E2BIG);
	big.arg.size = -1;
	EXPECT_EQ(call(self->fd, PMUUSER_IOC_OPEN, &big), -E2BIG);
	big.arg.size = offsetof(struct pmuuser_ioc_open, cpu_types);
	EXPECT_GE(call(self->fd, PMUUSER_IOC_OPEN, &big), 0);
	big.arg.size -= 8;
	EXPECT_EQ(call(self->fd, PMUUSER_IOC_OPEN, &big), -EINVAL);
	EXPECT_EQ(call(self->fd, PMUUSER_IOC_OPEN, NULL), -EFAULT);
	EXPECT_EQ(call(self->fd, PMUUSER_IOC_READ, &big), -ENOTTY);
}

#define OPEN_REFUSES(change, error)                                                     \
	do {                                                                            \
		struct pmuuser_ioc_event events[] = { cycles_event(), cycles_event() }; \
		struct pmuuser_ioc_open arg = open_arg(events, 2);                      \
		change;                                                                 \
		EXPECT_EQ(call(self->fd, PMUUSER_IOC_OPEN, &arg), error)                \
		TH_LOG("after %s", #change);                                            \
	} while (0)

static struct pmuuser_ioc_event software(uint16_t code, uint32_t flags)
{
	return (struct pmuuser_ioc_event){ PMUUSER_EVENT_SOFTWARE | flags, .code = { code } };
}

TEST_F(device, open_refuses_what_it_does_not_know)
{
	static const uint8_t past_the_last = PMUUSER_ABI_TYPES;

	OPEN_REFUSES(arg.flags |= 1U << 31, -EINVAL);
	OPEN_REFUSES(arg.nr_cpus = 1, -EINVAL);
	OPEN_REFUSES((arg.nr_cpus = 1, arg.cpu_types = 8), -EFAULT);
	OPEN_REFUSES((arg.nr_cpus = 1, arg.cpu_types = (uintptr_t)&past_the_last), -EINVAL);
	OPEN_REFUSES(arg.flags = 1U << 2, -EINVAL);
	OPEN_REFUSES(arg.reserved[3] = 1, -EINVAL);
	OPEN_REFUSES(arg.nr_events = 0, -EINVAL);
	OPEN_REFUSES(arg.nr_events = PMUUSER_ABI_EVENTS + 1, -EINVAL);
	OPEN_REFUSES(arg.events = 8, -EFAULT);
	OPEN_REFUSES(events[1].flags = 0, -EINVAL);
	OPEN_REFUSES(events[1].flags |= 8, -EINVAL);
	OPEN_REFUSES(events[1].flags |= PMUUSER_EVENT_SOFTWARE, -EINVAL);
	OPEN_REFUSES(events[1].flags = PMUUSER_EVENT_SOFTWARE, -EINVAL);
	OPEN_REFUSES(events[1] = software(PERF_COUNT_SW_TASK_CLOCK, PMUUSER_EVENT_USER), -EINVAL);
	OPEN_REFUSES(events[1] = software(PMUUSER_SOFTWARE_FORKS, PMUUSER_EVENT_USER), -EINVAL);
	OPEN_REFUSES(events[1] = software(PERF_COUNT_SW_PAGE_FAULTS, 3), -EINVAL);
	OPEN_REFUSES(events[1] = software(PERF_COUNT_SW_PAGE_FAULTS, 8), -EINVAL);
	OPEN_REFUSES(events[1] = software(PERF_COUNT_SW_PAGE_FAULTS_MAJ + 1, 0), -EINVAL);
	OPEN_REFUSES(events[1].reserved = 1, -EINVAL);
	OPEN_REFUSES(events[1].types |= 1 << 7, -EINVAL);
	OPEN_REFUSES(events[1].code[7] = 1, -EINVAL);
	OPEN_REFUSES(events[1] = raw_event(on_apple() ? 0x100 : 0x1e), -EOPNOTSUPP);
}

TEST_F(device, open_names_the_event_that_does_not_fit)
{
	struct pmuuser_ioc_open arg = open_arg(self->events + 1, PMUUSER_ABI_EVENTS);
	int room = __builtin_popcount(device_info(self->fd).usable) - on_apple();

	EXPECT_EQ(call(self->fd, PMUUSER_IOC_OPEN, &arg), -ENOSPC);
	EXPECT_EQ(arg.failed_event, room);
	EXPECT_GE(open_set(self->fd, self->events + 1, room), 0);
}

TEST_F(device, read_and_control_refuse_what_they_do_not_know)
{
	struct pmuuser_ioc_control op = { sizeof(op), PMUUSER_CONTROL_ENABLE, .reserved[1] = 1 };
	struct pmuuser_ioc_read read = { .size = sizeof(read), .flags = 1 };
	int set = open_set(self->fd, self->events, 1);

	ASSERT_GE(set, 0);
	EXPECT_EQ(fcntl(set, F_GETFD), FD_CLOEXEC);
	EXPECT_EQ(call(set, PMUUSER_IOC_READ, &read), -EINVAL);
	read = (struct pmuuser_ioc_read){ .size = sizeof(read), .reserved[3] = 1 };
	EXPECT_EQ(call(set, PMUUSER_IOC_READ, &read), -EINVAL);
	read = (struct pmuuser_ioc_read){ .size = sizeof(read), .counts = 8 };
	EXPECT_EQ(call(set, PMUUSER_IOC_READ, &read), -EFAULT);
	EXPECT_EQ(call(set, PMUUSER_IOC_CONTROL, &op), -EINVAL);
	EXPECT_EQ(control(set, 0, 0), -EINVAL);
	EXPECT_EQ(control(set, PMUUSER_CONTROL_CLOSE + 1, 0), -EINVAL);
	EXPECT_EQ(control(set, PMUUSER_CONTROL_ENABLE, 1), -EINVAL);
	EXPECT_EQ(call(set, PMUUSER_IOC_OPEN, &op), -ENOTTY);
}

TEST_F(device, page_is_read_only)
{
	int set = open_set(self->fd, self->events, 1);
	size_t size = sysconf(_SC_PAGESIZE);
	void *page = (void *)map_page(set);

	ASSERT_NE(page, MAP_FAILED);
	EXPECT_EQ(mprotect(page, size, PROT_READ | PROT_WRITE), -1);
	EXPECT_EQ(pwrite(open("/proc/self/mem", O_RDWR), "x", 1, (uintptr_t)page), -1);
	EXPECT_EQ(mremap(page, size, 2 * size, MREMAP_MAYMOVE), MAP_FAILED);
	EXPECT_EQ(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, set, 0), MAP_FAILED);
	EXPECT_EQ(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, set, 0), MAP_FAILED);
	EXPECT_EQ(mmap(NULL, 2 * size, PROT_READ, MAP_SHARED, set, 0), MAP_FAILED);
	EXPECT_EQ(mmap(NULL, size, PROT_READ, MAP_SHARED, set, size), MAP_FAILED);
}

TEST_F(device, page_follows_the_thread)
{
	int set = open_set(self->fd, self->events, 2);
	const struct pmuuser_page *page = map_page(set);
	const struct cluster *list;

	ASSERT_NE(page, MAP_FAILED);
	EXPECT_EQ(page->size, sizeof(*page));
	EXPECT_EQ(page->nr_events, 2);
	EXPECT_EQ(page->event[1].owner, OWNER);
	EXPECT_EQ(page->event[1].slot,
		  on_apple() ? PMUUSER_SLOT_APPLE_CYCLES : PMUUSER_SLOT_PMUV3_CYCLES);
	EXPECT_EQ(page->event[2].owner, PMUUSER_OWNER_NONE);

	for (int type = 0; type < clusters(&list); type++) {
		uint64_t saved = page->event[0].saved, switches = page->switches;

		ASSERT_EQ(pin(0, list[type].last_cpu), 0);
		spin(1000);
		usleep(10000);
		EXPECT_EQ(page->cpu, list[type].last_cpu);
		EXPECT_EQ(page->type, type);
		EXPECT_GT(page->switches, switches);
		EXPECT_GT(page->event[0].saved, saved + 2000);
		EXPECT_EQ(page->seq % 2, 0);
	}
}

TEST_F(device, child_sees_no_page_and_cannot_close)
{
	int set = open_set(self->fd, self->events, 1);
	const struct pmuuser_page *page = map_page(set);
	pid_t child;

	ASSERT_NE(page->size, 0);
	child = fork();
	if (!child)
		_exit(page->size || page->event[0].owner != PMUUSER_OWNER_NONE ||
		      map_page(set)->size || control(set, PMUUSER_CONTROL_CLOSE, 0) != -EPERM);
	EXPECT_EQ(reap(child), 0);
}

TEST_F(device, closed_set_keeps_its_last_counts)
{
	int set = open_set(self->fd, self->events, 2);
	const struct pmuuser_page *page = map_page(set);
	uint64_t last;

	spin(10000);
	ASSERT_EQ(control(set, PMUUSER_CONTROL_CLOSE, 0), 0);
	EXPECT_FALSE(can_mrs());
	EXPECT_EQ(page->event[0].owner, PMUUSER_OWNER_NONE);
	last = first_count(set);
	EXPECT_GT(last, 20000);
	EXPECT_EQ(first_count(set), last);
	EXPECT_EQ(control(set, PMUUSER_CONTROL_ENABLE, 0), -ESHUTDOWN);
	EXPECT_EQ(control(set, PMUUSER_CONTROL_CLOSE, 0), -ESHUTDOWN);
}

TEST_F(device, counting_the_kernel_needs_permission)
{
	if (read_number(PARANOID) < 2)
		SKIP(return, "this machine lets anyone count the kernel");
	self->events[0].flags |= PMUUSER_EVENT_KERNEL;
	EXPECT_GE(open_set(self->fd, self->events, 1), 0);
	ASSERT_EQ(become(NOBODY), 0);
	EXPECT_EQ(open_set(self->fd, self->events, 1), -EACCES);
	EXPECT_GE(open_set(self->fd, self->events + 1, 1), 0);
}

TEST_F(device, a_thread_holds_only_so_many_sets)
{
	struct pmuuser_ioc_event clock = { PMUUSER_EVENT_SOFTWARE,
					   0,
					   { PERF_COUNT_SW_TASK_CLOCK } };
	int set = -1;

	for (int i = 0; i < PMUUSER_ABI_THREAD_SETS; i++) {
		set = open_set(self->fd, &clock, 1);
		ASSERT_GE(set, 0);
	}
	EXPECT_EQ(open_set(self->fd, &clock, 1), -ENOSPC);
	close(set);
	EXPECT_GE(open_set(self->fd, &clock, 1), 0);
}

/* How many sets the user can open, or 0 unless closing one then makes room. */
static int fill_quota(int device, uid_t uid)
{
	struct pmuuser_ioc_event event = {
		.flags = PMUUSER_EVENT_SOFTWARE,
		.code = { PERF_COUNT_SW_TASK_CLOCK },
	};
	int count = 0, last = -1, set;

	become(uid);
	while ((set = open_set(device, &event, 1)) >= 0 && ++count < 100)
		last = set;
	close(last);
	return set == -EDQUOT && open_set(device, &event, 1) >= 0 ? count : 0;
}

TEST_F(device, each_user_has_a_quota)
{
	char limit[32];

	if (!in_lab() && geteuid())
		SKIP(return, "needs root");
	snprintf(limit, sizeof(limit), "%ld", read_number(MAX_SETS));
	ASSERT_EQ(write_file(MAX_SETS, "5"), 0);
	/* Root's set is not charged to the others, and an exit refunds all. */
	EXPECT_GE(open_set(self->fd, self->events, 1), 0);
	for (int i = 0; i < 2; i++) {
		pid_t child = fork();

		if (!child)
			_exit(fill_quota(self->fd, NOBODY));
		EXPECT_EQ(reap(child), 5);
	}
	write_file(MAX_SETS, limit);
}

TEST_HARNESS_MAIN
