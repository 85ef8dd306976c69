// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program of the first release's time, built against that release's headers.
 * It uses each inline read, the mapped page, and each structure that has a size.
 * Do not bring it up to date: the programs that it stands for never will be.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <pmuuser.h>
#include <pmuuser_uapi.h>

#define ROUNDS 100000
#define WORK (2 * ROUNDS)

#define CHECK(condition)                                                                   \
	do {                                                                               \
		if (!(condition))                                                          \
			err(1, "line %d: %s (%s)", __LINE__, #condition, pmuuser_error()); \
	} while (0)

static void work(void *unused)
{
	uint64_t rounds = ROUNDS;

	(void)unused;
	__asm__ __volatile__("1: subs %0, %0, #1\n b.ne 1b" : "+r"(rounds) : : "cc", "memory");
}

static int is_the_work(uint64_t count)
{
	return count - WORK < WORK / 20;
}

static void use_a_set(void)
{
	uint64_t first[2], second[2], split[2][PMUUSER_MAX_CORE_TYPES], one, raw, cycles;
	struct pmuuser_region *region;
	struct pmuuser_sched sched;
	struct pmuuser *set;

	CHECK(!pmuuser_open(&set, "cycles,instructions",
			    PMUUSER_NEED_MODULE | PMUUSER_NEED_DIRECT | PMUUSER_RAW_CYCLES));
	cycles = pmuuser_raw_cycles(set);
	CHECK(!pmuuser_read_all(set, first));
	one = pmuuser_read(set, 1);
	raw = pmuuser_raw(set, 1);
	work(NULL);
	CHECK(is_the_work(pmuuser_raw_diff(set, 1, raw, pmuuser_raw(set, 1))));
	CHECK(is_the_work(pmuuser_read_fenced(set, 1) - one));
	CHECK(!pmuuser_read_all(set, second) && is_the_work(second[1] - first[1]));
	CHECK(pmuuser_raw_diff(set, 0, cycles, pmuuser_raw_cycles(set)) >= second[0] - first[0]);

	CHECK(!pmuuser_region_open(&region, set));
	pmuuser_begin(region);
	work(NULL);
	CHECK(pmuuser_end(region) >= 0 && is_the_work(region->counts[1]));
	pmuuser_region_close(region);

	CHECK(!pmuuser_read_sched(set, &sched) && sched.cpu == 0);
	CHECK(!pmuuser_disable(set) && !pmuuser_read_split(set, split));
	CHECK(!pmuuser_publish(set) && !pmuuser_snapshot(set, first) && first[1] == split[1][0]);
	CHECK(!pmuuser_reset(set) && !pmuuser_read(set, 1));
	pmuuser_close(set);
}

static void use_the_harness(void)
{
	struct pmuuser_harness_options options = { .size = sizeof(options),
						   .samples = 3,
						   .warmup = 1 };
	const struct pmuuser_result *result;
	struct pmuuser_harness *harness;

	CHECK(!pmuuser_harness_open(&harness, "instructions", &options));
	CHECK(!pmuuser_harness_run(harness, "work", work, NULL));
	result = pmuuser_harness_result(harness, 0);
	CHECK(result && result->samples == 3 && is_the_work(result->median));
	pmuuser_harness_close(harness);
}

static volatile sig_atomic_t signals;

static void count_signal(int signo)
{
	signals += signo == SIGUSR1;
}

static void use_the_perf_pmu(void)
{
	struct pmuuser_alarm *alarm;
	struct pmuuser *set;
	uint64_t before;

	signal(SIGUSR1, count_signal);
	CHECK(!pmuuser_attach(&set, "instructions", 0, PMUUSER_NEED_MODULE));
	CHECK(!pmuuser_alarm_open(&alarm, "instructions", 0, 0, SIGUSR1, 0));
	CHECK(!pmuuser_alarm_arm(alarm, WORK / 2));
	before = pmuuser_read(set, 0);
	work(NULL);
	CHECK(is_the_work(pmuuser_read(set, 0) - before) && signals == 1);
	pmuuser_alarm_close(alarm);
	pmuuser_close(set);
}

/* A copy of a structure that ends where memory does, so that nothing past it can be touched. */
static void *at_the_edge(const void *from, size_t size)
{
	size_t page = getpagesize();
	char *memory =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED && !mprotect(memory + page, page, PROT_NONE));
	return __builtin_memcpy(memory + page - size, from, size);
}

/* clang-format off */
#define ARG(type, ...) at_the_edge(&(type) { .size = sizeof(type), __VA_ARGS__ }, sizeof(type))
/* clang-format on */

static void use_the_device(void)
{
	struct pmuuser_ioc_event event = { .flags = PMUUSER_EVENT_USER,
					   .types = 1,
					   .code = { 0x08 } };
	struct pmuuser_ioc_info *info = ARG(struct pmuuser_ioc_info);
	int device = open(PMUUSER_DEVICE, O_RDONLY), set;
	void *enable, *disable, *read;
	const struct pmuuser_page *page;
	uint64_t count = 0;

	CHECK(!ioctl(device, PMUUSER_IOC_INFO, info) && info->family == PMUUSER_FAMILY_PMUV3);
	set = ioctl(device, PMUUSER_IOC_OPEN,
		    ARG(struct pmuuser_ioc_open, .flags = PMUUSER_OPEN_DISABLED, .nr_events = 1,
			.events = (uintptr_t)&event));
	CHECK(set >= 0);
	page = mmap(NULL, sizeof(*page), PROT_READ, MAP_SHARED, set, 0);
	enable = ARG(struct pmuuser_ioc_control, .op = PMUUSER_CONTROL_ENABLE);
	disable = ARG(struct pmuuser_ioc_control, .op = PMUUSER_CONTROL_DISABLE);
	read = ARG(struct pmuuser_ioc_read, .counts = (uintptr_t)&count);

	CHECK(!ioctl(set, PMUUSER_IOC_CONTROL, enable));
	work(NULL);
	CHECK(!ioctl(set, PMUUSER_IOC_CONTROL, disable));
	CHECK(!ioctl(set, PMUUSER_IOC_READ, read) && is_the_work(count));
	CHECK(page != MAP_FAILED && page->nr_events == 1 && page->event[0].saved == count);
}

int main(void)
{
	CHECK(!pmuuser_pin_cpu(0));
	use_a_set();
	use_the_perf_pmu();
	use_the_device();
	CHECK(!pmuuser_unpin());
	use_the_harness();
	return 0;
}
