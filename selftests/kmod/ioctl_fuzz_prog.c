// SPDX-License-Identifier: GPL-2.0-only
/*
 * ioctl_fuzz_prog SEED CALLS: random requests to the device, to its sets and to perf,
 * and random uses of the PMU's registers, from the threads of an unprivileged process.
 *
 * Most requests are valid or nearly so, to get past the first check. Besides a
 * report from the kernel, it is a finding if a request that must be refused
 * succeeds, if any count goes wrong, or if anything is held at the end.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "random.h"
#include "reader.h"
#include "registers.h"
#include "upset.h"

#define USER 1000
#define MEMBER 900 /* of the group that may open the device */
#define NR_THREADS 3
#define CALLS_PER_PROCESS 1500
#define CALLS_PER_WORKLOAD 25
#define CALLS_PER_RELOAD 200
#define APPLE_EL0 "/sys/module/pmuuser/parameters/apple_el0"
#define SERVE "/sys/module/pmuuser/parameters/serve"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

/* Sets and events are kept at fixed numbers, so that threads can race on them safely. */
#define FIRST_FD 100
#define FDS_PER_KIND 5
enum kind { SET, EVENT };

enum total {
	CALLS,
	SETS,
	EVENTS,
	PLAIN_EVENTS,
	RUNS,
	ACCESSES,
	REQUESTS,
	REFUSALS,
	WORKLOADS,
	RELOADS,
	NR_TOTALS,
};
static const char *const total_names[] = {
	"calls",	   "sets-opened",     "events-opened",	  "plain-events-opened",
	"runs-granted",	   "accesses-served", "requests-granted", "bad-requests-refused",
	"exact-workloads", "reloads",
};
static atomic_ulong *totals;

static struct pmuuser_ioc_info info;
static _Atomic pid_t tids[NR_THREADS];
static char *forbidden; /* a page with no access, after one of zeroes */
static long page_size;
static int device, cpus;
static bool reloading; /* the module comes and goes, so nothing may hold it */

static int some_fd(enum kind kind)
{
	return FIRST_FD + (one_in(16) ? !kind : kind) * FDS_PER_KIND + below(FDS_PER_KIND);
}

static void keep(enum kind kind, int fd)
{
	if (fd < 0)
		return;
	totals[kind == SET ? SETS : EVENTS]++;
	dup3(fd, some_fd(kind), one_in(2) ? O_CLOEXEC : 0);
	close(fd);
}

static uint64_t some_number(void)
{
	if (one_in(4))
		return random64() >> below(64);
	return one_in(2) ? below(40) : (1ULL << below(64)) - below(3);
}

/* @usual, but now and then anything. */
static uint64_t mostly(uint64_t usual)
{
	return one_in(24) ? some_number() : usual;
}

static uint64_t some_address(void *usual)
{
	const uintptr_t bad[] = { 0, 1, -8UL, (uintptr_t)forbidden, (uintptr_t)forbidden - 4 };

	return one_in(24) ? PICK(bad) : (uintptr_t)usual;
}

/* Now and then set a bit that must be clear. Returns whether it did. */
static bool spoil(void *reserved, size_t size)
{
	if (!one_in(32))
		return false;
	((uint8_t *)reserved)[below(size)] |= 1 << below(8);
	return true;
}

static uint16_t some_code(void)
{
	static const uint16_t pmuv3[] = { 0x08, 0x11, 0x21, 0x10, 0x03, 0x1e, 0, 0x4004 };
	static const uint16_t apple[] = { 0x8c, 0x02, 0x8d, 0xcb, 0xbf, 0xf5, 0x01, 0xdb };

	return mostly(on_apple() ? PICK(apple) : PICK(pmuv3));
}

/* Every argument starts with its size, which may claim a tail. */
static int request(int fd, unsigned int command, const void *arg, size_t size, bool bad)
{
	uint64_t buffer[1024] = {};
	uint32_t claimed = one_in(16) ? size + 8 * below(8) : mostly(size);
	int ret;

	memcpy(buffer, arg, size);
	memcpy(buffer, &claimed, sizeof(claimed));
	if (claimed > size && claimed <= sizeof(buffer))
		bad |= spoil((char *)buffer + size, claimed - size);
	ret = ioctl(fd, command, some_address(buffer));
	if (ret >= 0 && bad)
		errx(1, "ioctl %#x was granted, though it has a bad field", command);
	totals[REQUESTS] += ret >= 0;
	totals[REFUSALS] += bad;
	return ret;
}

/* Returns whether the event must be refused. */
static bool make_event(struct pmuuser_ioc_event *event)
{
	uint32_t all_types = (1U << info.nr_types) - 1;
	uint16_t code = some_code();

	if (one_in(4)) {
		event->flags =
			mostly(PMUUSER_EVENT_SOFTWARE | (one_in(8) ? PMUUSER_EVENT_USER : 0));
		event->code[0] = mostly(1 + below(4));
	} else {
		event->flags = mostly(PMUUSER_EVENT_USER);
		event->types = mostly(one_in(4) ? 1U << below(info.nr_types) : all_types);
		for (int type = 0; type < PMUUSER_ABI_TYPES; type++)
			if (event->types & 1U << type)
				event->code[type] = one_in(8) ? some_code() : code;
	}
	return spoil(&event->reserved, sizeof(event->reserved)) || event->types & ~all_types ||
	       !event->flags || event->flags & ~(PMUUSER_EVENT_USER | PMUUSER_EVENT_SOFTWARE);
}

static void open_set(void)
{
	static const uint32_t flags[] = {
		0,
		PMUUSER_OPEN_DIRECT,
		PMUUSER_OPEN_DIRECT | PMUUSER_OPEN_DISABLED,
		PMUUSER_OPEN_DIRECT | PMUUSER_OPEN_OWN_CYCLES,
	};
	struct pmuuser_ioc_event events[PMUUSER_ABI_EVENTS] = {};
	struct pmuuser_ioc_open arg = {
		.flags = mostly(PICK(flags)),
		.nr_events = mostly(1 + below(2)),
		.events = some_address(events),
		.owner = some_number(),
	};
	bool bad = spoil(arg.reserved, sizeof(arg.reserved)) || arg.flags >> 5 || !arg.nr_events ||
		   arg.nr_events > PMUUSER_ABI_EVENTS;

	for (unsigned int i = 0; i < arg.nr_events && i < PMUUSER_ABI_EVENTS; i++)
		bad |= make_event(&events[i]);
	keep(SET, request(device, PMUUSER_IOC_OPEN, &arg, sizeof(arg), bad));
}

static void read_set(void)
{
	uint64_t counts[PMUUSER_ABI_EVENTS], split[PMUUSER_ABI_EVENTS][PMUUSER_ABI_TYPES];
	struct pmuuser_ioc_read arg = {
		.flags = mostly(0),
		.counts = some_address(counts),
		.split = some_address(one_in(2) ? split : NULL),
	};
	bool bad = spoil(arg.reserved, sizeof(arg.reserved)) || arg.flags;

	request(some_fd(SET), PMUUSER_IOC_READ, &arg, sizeof(arg), bad);
}

static void control_set(void)
{
	struct pmuuser_ioc_control arg = { .op = mostly(1 + below(one_in(4) ? 4 : 3)) };
	bool bad = spoil(arg.reserved, sizeof(arg.reserved));

	arg.value = arg.op == PMUUSER_CONTROL_RESET ? some_number() : mostly(0);
	bad |= !arg.op || arg.op > PMUUSER_CONTROL_CLOSE ||
	       (arg.value && arg.op != PMUUSER_CONTROL_RESET);
	request(some_fd(SET), PMUUSER_IOC_CONTROL, &arg, sizeof(arg), bad);
}

/* It lasts for the thread's life, so let most threads go without for a while. */
static void ask_to_run(void)
{
	struct pmuuser_ioc_run arg = { .flags = mostly(one_in(4) ? below(4) : 0) };
	bool bad = spoil(arg.reserved, sizeof(arg.reserved)) || arg.flags & ~PMUUSER_RUN_PERF_ONLY;

	if (bad || one_in(16))
		totals[RUNS] += !request(device, PMUUSER_IOC_RUN, &arg, sizeof(arg), bad);
}

static __thread sigjmp_buf refused;
static __thread volatile bool may_be_refused;

static void on_sigill(int signo)
{
	if (!may_be_refused)
		errx(1, "an owner's read got SIGILL");
	siglongjmp(refused, 1);
}

static void use_a_register(void)
{
	switch (below(8)) {
	case 0:
		MSR(pmselr, mostly(below(4)));
		break;
	case 1:
		MSR(pmxevtyper, mostly(some_code()));
		break;
	case 2:
		MSR(pmxevcntr, -some_number());
		break;
	case 3:
		MSR(pmcntenset, mostly(CYCLES_BIT | below(16)));
		break;
	case 4:
		MSR(pmcntenclr, some_number());
		break;
	case 5:
		MSR(pmcr, mostly(PMCR_E | below(8)));
		break;
	default:
		(void)(one_in(2) ? MRS(pmccntr) : MRS(pmxevcntr));
	}
}

static void try_a_register(void)
{
	may_be_refused = true;
	if (!sigsetjmp(refused, 1)) {
		use_a_register();
		totals[ACCESSES]++;
	}
	may_be_refused = false;
}

static void ask_anything(void)
{
	struct pmuuser_ioc_info arg = {};
	unsigned int command = _IO(PMUUSER_IOC_MAGIC, below(8));

	request(one_in(2) ? device : some_fd(SET), command, &arg, sizeof(arg),
		command != PMUUSER_IOC_INFO && command != PMUUSER_IOC_READ &&
			command != PMUUSER_IOC_RUN);
	ioctl(some_fd(SET), PMUUSER_IOC_REFRESH, 0);
}

static uint64_t some_period(void)
{
	return one_in(4) ? some_number() : 1000 + below(20000);
}

/* An event that the module would adopt, or one that differs from that by naming a PMU. */
static void make_plain(struct perf_event_attr *attr)
{
	static const uint32_t types[] = { PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_RAW };
	uint64_t named = one_in(2) ? info.perf_type : info.types[below(info.nr_types)].perf_type;

	attr->type = PICK(types);
	if (attr->type == PERF_TYPE_HARDWARE)
		attr->config = mostly(below(one_in(4) ? PERF_COUNT_HW_MAX : 2));
	else if (attr->type == PERF_TYPE_HW_CACHE)
		attr->config = mostly(below(PERF_COUNT_HW_CACHE_MAX) | below(2) << 16);
	else
		attr->config = some_code();
	if (attr->type != PERF_TYPE_RAW && !reloading && one_in(8))
		attr->config |= named << 32;
	attr->config1 = mostly(below((STOCK_LONG | STOCK_RDPMC) + 1));
}

static void make_attr(struct perf_event_attr *attr)
{
	uint64_t *flags = (uint64_t *)&attr->read_format + 1;

	attr->type = info.perf_type;
	attr->config = mostly(one_in(2) ? PMUUSER_PERF_GENERIC + below(4) : some_code());
	attr->config |= one_in(8) ? PMUUSER_PERF_FLEXIBLE : 0;
	attr->config |= one_in(8) ? PMUUSER_PERF_ONCE : 0;
	attr->config1 = mostly(one_in(4) ? info.types[below(info.nr_types)].perf_type : 0);
	attr->config2 = mostly(0);
	attr->read_format = below(16);
	attr->exclude_kernel = 1;
	attr->disabled = one_in(4);
	attr->inherit = one_in(4);
	attr->pinned = one_in(8);
	if (one_in(2)) {
		attr->freq = one_in(4);
		attr->sample_period = some_period();
		attr->sample_type = below(PERF_SAMPLE_RAW) | (one_in(4) ? 1ULL << below(25) : 0);
		attr->sample_regs_user = below(1ULL << 33);
		attr->sample_regs_intr = below(1ULL << 33);
		attr->sample_stack_user = 8 * below(64);
		attr->wakeup_events = below(3);
	}
	while (one_in(3))
		*flags ^= 1ULL << below(38);

	/* Other PMUs' events, to group with ours and to compete for counters. */
	if (one_in(8)) {
		attr->type = info.types[below(info.nr_types)].perf_type;
		attr->config = some_code();
		attr->config1 = 0;
		attr->sample_period = 0;
	} else if (one_in(12)) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = one_in(2) ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_PAGE_FAULTS;
	} else if (reloading || one_in(2)) {
		make_plain(attr);
	}
}

static void open_event(void)
{
	const pid_t strangers[] = { -1, 1, getppid() };
	bool stranger = one_in(24);
	pid_t tid = stranger ? PICK(strangers) : one_in(4) ? PICK(tids) : 0;
	struct perf_event_attr attr = {};
	int fd;

	make_attr(&attr);
	fd = perf_open(&attr, tid, one_in(6) ? below(cpus + 1) : -1,
		       one_in(4) ? some_fd(EVENT) : -1);
	if (fd >= 0 && (stranger || !attr.exclude_kernel))
		errx(1, "an unprivileged user may count %s",
		     stranger ? "a stranger" : "the kernel");
	if (fd >= 0 && one_in(3)) {
		fcntl(fd, F_SETOWN, getpid());
		fcntl(fd, F_SETFL, O_ASYNC);
	}
	totals[PLAIN_EVENTS] += fd >= 0 && attr.type != PERF_TYPE_SOFTWARE &&
				attr.type <= PERF_TYPE_RAW;
	keep(EVENT, fd);
}

static void control_event(void)
{
	uint64_t period = some_period(), buffer[64];
	const unsigned long requests[][2] = {
		{ PERF_EVENT_IOC_ENABLE, below(2) },
		{ PERF_EVENT_IOC_DISABLE, below(2) },
		{ PERF_EVENT_IOC_RESET, below(2) },
		{ PERF_EVENT_IOC_REFRESH, mostly(1 + below(3)) },
		{ PERF_EVENT_IOC_PERIOD, some_address(&period) },
		{ PERF_EVENT_IOC_SET_OUTPUT, one_in(4) ? -1 : some_fd(EVENT) },
		{ PERF_EVENT_IOC_PAUSE_OUTPUT, below(2) },
	};
	const unsigned long *chosen = PICK(requests);

	totals[REQUESTS] += !ioctl(some_fd(EVENT), chosen[0], chosen[1]);
	if (one_in(2))
		read(some_fd(EVENT), buffer, mostly(sizeof(buffer)) % (sizeof(buffer) + 1));
}

/* Each thread keeps one mapping until its next. */
static void map(void)
{
	static __thread volatile char *mapping;
	static __thread size_t size;
	enum kind kind = one_in(2) ? SET : EVENT;

	if (mapping)
		munmap((void *)mapping, size);
	size = page_size * (one_in(8) ? 1 + below(3) : kind == SET ? 1 : 2);
	mapping = mmap(NULL, size, PROT_READ | (one_in(kind == SET ? 8 : 2) ? PROT_WRITE : 0),
		       one_in(16) ? MAP_PRIVATE : MAP_SHARED, some_fd(kind),
		       one_in(16) ? page_size : 0);
	if (mapping == MAP_FAILED)
		mapping = NULL;
	else
		(void)*mapping;
}

static void close_or_poll(void)
{
	struct pollfd pollfd = { .fd = some_fd(one_in(2) ? SET : EVENT), .events = POLLIN };

	if (one_in(4))
		poll(&pollfd, 1, 0);
	else
		close(pollfd.fd);
}

static void work(void)
{
	if (one_in(2))
		pin(one_in(4) ? PICK(tids) : 0, below(cpus));
	if (one_in(16))
		prctl(one_in(4) ? PR_TASK_PERF_EVENTS_DISABLE : PR_TASK_PERF_EVENTS_ENABLE);
	spin(1 + below(3000));
}

static void make_calls(unsigned long calls);

static void *child_thread(void *unused)
{
	make_calls(below(8));
	return NULL;
}

static void start_a_child(void)
{
	pthread_t thread;
	pid_t child;

	if (!one_in(6))
		return;
	if (one_in(2)) {
		if (!pthread_create(&thread, NULL, child_thread, NULL))
			pthread_join(thread, NULL);
		return;
	}
	/* Its parent is no stranger to it, so it opens no event. */
	child = fork();
	if (!child) {
		open_set();
		read_set();
		control_set();
		control_event();
		work();
		if (one_in(4))
			execlp("true", "true", NULL);
		_exit(0);
	}
	if (child > 0 && reap(child))
		errx(1, "a child failed");
}

static void make_calls(unsigned long calls)
{
	static void (*const actions[])(void) = {
		open_set,      open_set,       read_set,      control_set,   control_set,
		open_event,    open_event,     control_event, control_event, control_event,
		close_or_poll, close_or_poll,  work,	      work,	     work,
		map,	       ask_anything,   start_a_child, ask_to_run,    try_a_register,
		open_event,    try_a_register,
	};

	for (; calls; calls--, totals[CALLS]++)
		PICK(actions)();
}

static void *fuzz_thread(void *tid)
{
	*(_Atomic pid_t *)tid = gettid();
	make_calls(CALLS_PER_PROCESS / NR_THREADS);
	return NULL;
}

static void become_fuzzer(uid_t uid)
{
	signal(SIGIO, SIG_IGN);
	signal(SIGTRAP, SIG_IGN);
	signal(SIGILL, on_sigill);
	if (become(uid) || prctl(PR_SET_DUMPABLE, 1))
		err(1, "cannot drop privileges");
}

static void start_threads(void)
{
	pthread_t thread;

	tids[0] = gettid();
	for (int i = 1; i < NR_THREADS; i++)
		if (pthread_create(&thread, NULL, fuzz_thread, &tids[i]))
			errx(1, "cannot start a thread");
}

/* The first thread has a set of its own too, which all this must leave exact. */
static void fuzz_process(uid_t uid)
{
	struct workload workload = {};
	struct meter meter;

	become_fuzzer(uid);
	if (meter_open(&meter, 0))
		errx(1, "%s", pmuuser_error());
	start_threads();

	for (int i = 0; i < 2; i++)
		workload_move(&workload, 0, tour_cpu(i))->rounds = 2000;
	for (int i = 0; i < CALLS_PER_PROCESS / NR_THREADS / CALLS_PER_WORKLOAD; i++) {
		make_calls(CALLS_PER_WORKLOAD);
		if (!meter_run(&meter, &workload))
			errx(1, "the fuzzer's own set miscounted");
		totals[WORKLOADS]++;
	}
	/* The others may still be calling. */
	_exit(0);
}

static void await_calls(pid_t child)
{
	for (unsigned long goal = totals[CALLS] + CALLS_PER_RELOAD / 2; totals[CALLS] < goal;) {
		if (waitpid(child, NULL, WNOHANG))
			errx(1, "the round with reloads failed");
		usleep(2000);
	}
}

/* The events of stock PMUs must not keep the module in. With no device, a set is an EBADF. */
static void fuzz_across_reloads(unsigned long seed, unsigned long reloads)
{
	const char *parameters = uses_notifiers() ? "" : "notifiers=0";
	pid_t child = fork();

	if (!child) {
		seed_choices(seed, UINT32_MAX);
		reloading = true;
		device = -1;
		become_fuzzer(USER);
		start_threads();
		for (;;)
			make_calls(CALLS_PER_WORKLOAD);
	}
	for (; child > 0 && totals[RELOADS] < reloads; totals[RELOADS]++) {
		await_calls(child);
		if (unload_module())
			errx(1, "plain events keep the module in");
		await_calls(child);
		if (load_module(parameters))
			errx(1, "cannot load the module again");
	}
	if (child < 0 || kill(child, SIGKILL) || reap(child) != 128 + SIGKILL)
		errx(1, "the round with reloads failed");
}

int main(int argc, char **argv)
{
	struct reader bystander = { .cpu = TOURING, .bystander = true };
	unsigned long seed, calls;

	if (argc != 3 || !counts_are_exact())
		errx(2, "usage, on the lab's model: ioctl_fuzz_prog SEED CALLS");
	seed = strtoul(argv[1], NULL, 10);
	calls = strtoul(argv[2], NULL, 10);
	cpus = nr_cpus();
	page_size = getpagesize();
	totals = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	forbidden = mmap(NULL, 2 * page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	forbidden += page_size;
	if (mprotect(forbidden, page_size, PROT_NONE) || module_info(&info) ||
	    write_file(PARANOID, "2"))
		err(1, "cannot set up");

	fuzz_across_reloads(seed, calls / 8 / CALLS_PER_RELOAD + 1);
	calls += totals[CALLS];
	device = open(PMUUSER_DEVICE, O_RDONLY | O_CLOEXEC);
	if (module_info(&info) || pmuuser_prepare())
		err(1, "cannot open the device");

	/* The bystander must be one whom serve=1 does not serve. */
	setfsuid(USER);
	reader_start(&bystander);
	setfsuid(0);
	for (unsigned int round = 0; totals[CALLS] < calls; round++) {
		bool serve = (seed + round) % 3 == 1;
		pid_t child;

		/* Odd rounds have direct reads on Apple cores too. */
		write_file(APPLE_EL0, round % 2 ? "1" : "0");
		write_file(SERVE, serve ? "1" : "0");
		child = fork();
		if (!child) {
			seed_choices(seed, round);
			fuzz_process(serve ? MEMBER : USER);
		}
		if (child < 0 || reap(child))
			errx(1, "round %u failed", round);
	}
	write_file(APPLE_EL0, "0");
	write_file(SERVE, "0");
	if (reader_stop(&bystander))
		errx(1, "a thread with no set can read the counters");
	sleep(1);
	if (module_info(&info) || info.borrowed || info.borrowed_high)
		errx(1, "nothing is open, yet the module holds counters %#x", info.borrowed);

	for (int i = 0; i < NR_TOTALS; i++)
		printf("%s %lu\n", total_names[i], totals[i]);
	return 0;
}
