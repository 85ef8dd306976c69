// SPDX-License-Identifier: GPL-2.0-only
/* What other processes, and exec, can do to an owner. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "system.h"

#define USER 1000
#define SETUID_PROGRAM "/tmp/after_exec"

/* One of everything that an owner asks of the module. */
static void use_the_module(void)
{
	struct perf_event_attr attr = pmuuser_event(PMUUSER_GENERIC_BRANCHES);
	struct meter meter;
	int fd;

	if (meter_open(&meter, PMUUSER_NEED_DIRECT))
		_exit(1);
	attr.sample_period = 1000;
	fd = perf_open(&attr, 0, -1, -1);
	if (fd < 0 || meter_preset(&meter, (1ULL << 47) - 3000) || !tour_is_exact(&meter))
		_exit(1);
	close(fd);
	meter_close(&meter);
}

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

SYSTEM_TEST(sigkill_at_any_moment)
{
	struct reader reader = { .cpu = TOURING };
	long kills = scaled(12, 1000), lifetime;

	NEED_OWN_MODULE();
	reader_start(&reader);
	lifetime = -now_us();
	use_the_module();
	lifetime += now_us();
	for (long i = 0; i < kills; i++) {
		pid_t child = fork();

		ASSERT_GE(child, 0);
		while (!child)
			use_the_module();
		usleep(2 * lifetime * i / kills);
		kill(child, SIGKILL);
		ASSERT_EQ(reap(child), 128 + SIGKILL);
	}
	EXPECT_EQ(reader_stop(&reader), 0);
	EXPECT_TRUE(module_is_idle());
}

static bool traced_workloads_are_exact(void)
{
	struct workload workload = {};
	struct meter meter;

	if (meter_open(&meter, PMUUSER_NEED_DIRECT) || ptrace(PTRACE_TRACEME, 0, 0, 0))
		return false;
	for (int i = 0; i < scaled(4, 70); i++)
		workload_call(&workload, SYS_kill, getpid(), SIGSTOP, 0)->rounds = 3;
	return meter_run(&meter, &workload) && meter_cycles_agree(&meter);
}

/* Stops for signals, system calls and single steps, each with a move to the other cluster. */
SYSTEM_TEST(ptrace_stops)
{
	int status, stops = 0;
	pid_t child;

	NEED_OWN_MODULE();
	child = fork();
	if (!child)
		_exit(!traced_workloads_are_exact());
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		ASSERT_NE(WSTOPSIG(status), SIGILL);
		EXPECT_FALSE(can_mrs());
		ASSERT_EQ(pin(child, tour_cpu(++stops)), 0);
		ptrace(stops % 8 ? PTRACE_SINGLESTEP : PTRACE_SYSCALL, child, 0, 0);
	}
	EXPECT_EQ(status, 0);
	EXPECT_GT(stops, 16);
}

static void exec_setuid_holding_a_set(bool under_run)
{
	struct pmuuser_ioc_event event = {
		.flags = PMUUSER_EVENT_USER,
		.types = (1U << clusters(NULL)) - 1,
	};
	struct pmuuser_ioc_open arg = {
		.size = sizeof(arg),
		.flags = PMUUSER_OPEN_DIRECT,
		.nr_events = 1,
		.events = (uintptr_t)&event,
	};
	int device = open(PMUUSER_DEVICE, O_RDONLY);

	for (int i = 0; i < clusters(NULL); i++)
		event.code[i] = stock_cycles(cluster_of(0)).config;
	if (under_run && enter_run(0))
		_exit(2);
	/* Only root gets direct reads on Apple cores, so open first. */
	if (dup2(ioctl(device, PMUUSER_IOC_OPEN, &arg), 100) == 100 && !become(USER) && can_mrs())
		execl(SETUID_PROGRAM, "after_exec", "100", NULL);
	_exit(2);
}

SYSTEM_TEST(setuid_exec_ends_access_and_counting)
{
	struct reader reader = { .cpu = TOURING };

	NEED_MODEL();
	ASSERT_EQ(shell("cp after_exec_prog " SETUID_PROGRAM) ?: chmod(SETUID_PROGRAM, 04755), 0);
	reader_start(&reader);
	for (int i = 0; i < 2; i++) {
		pid_t child = fork();

		if (!child)
			exec_setuid_holding_a_set(i);
		EXPECT_EQ(reap(child), 0);
	}
	EXPECT_EQ(reader_stop(&reader), 0);
	unlink(SETUID_PROGRAM);
}

/* Send @fd, or receive one if that is -1. */
static int pass_descriptor(int socket, int fd)
{
	union {
		char bytes[CMSG_SPACE(sizeof(fd))];
		struct cmsghdr header;
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	if ((fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0)) < 0)
		return -1;
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

/* The owner stops itself at both ends of a tour, for the holder to read. */
static void plan_watched_workload(struct workload *workload)
{
	workload_call(workload, SYS_kill, getpid(), SIGSTOP, 0);
	for (int i = 0; i < 4; i++)
		workload_move(workload, 0, tour_cpu(i))->rounds = 1000;
	workload_call(workload, SYS_kill, getpid(), SIGSTOP, 0);
}

SYSTEM_TEST(passed_descriptor_reads_and_gives_no_access)
{
	struct pmuuser_ioc_control stop = { .size = sizeof(stop), .op = PMUUSER_CONTROL_CLOSE };
	const struct pmuuser_page *page;
	uint64_t counts[2], last;
	int sockets[2], fd;
	struct workload workload = {};
	pid_t owner;

	NEED_OWN_MODULE();
	ASSERT_EQ(socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets), 0);
	owner = fork();
	plan_watched_workload(&workload);
	if (!owner) {
		struct meter meter;

		_exit(meter_open(&meter, PMUUSER_NEED_DIRECT) ||
		      pass_descriptor(sockets[0], meter.fd) < 0 || !meter_run(&meter, &workload));
	}
	fd = pass_descriptor(sockets[1], -1);
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	ASSERT_NE(page, MAP_FAILED);

	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(waitpid(owner, NULL, WUNTRACED), owner);
		counts[i] = read_by_ioctl(fd);
		EXPECT_FALSE(can_mrs());
		EXPECT_EQ(page->event[0].owner, PMUUSER_OWNER_NONE);
		EXPECT_EQ(ioctl(fd, PMUUSER_IOC_CONTROL, &stop) ? errno : 0, EPERM);
		kill(owner, SIGCONT);
	}
	EXPECT_COUNT(counts[1] - counts[0], workload_perf_count(&workload, INSTRUCTIONS));
	EXPECT_EQ(reap(owner), 0);

	last = read_by_ioctl(fd);
	EXPECT_GT(last, counts[1]);
	EXPECT_EQ(read_by_ioctl(fd), last);
	munmap((void *)page, getpagesize());
	close(fd);
	EXPECT_TRUE(module_is_idle());
}

SYSTEM_TEST(inherited_descriptor_is_read_while_the_owner_runs)
{
	struct meter meter;
	pid_t child;
	int status;

	NEED_OWN_MODULE();
	OPEN_METER(&meter);
	child = fork();
	if (!child) {
		uint64_t last = 0;

		for (int i = 0; i < scaled(20, 5000); i++) {
			uint64_t count = pmuuser_read(meter.set, INSTRUCTIONS);

			if (count < last || !count || can_mrs())
				_exit(1);
			last = count;
		}
		meter_close(&meter);
		_exit(0);
	}
	do {
		EXPECT_TRUE(tour_is_exact(&meter));
	} while (!waitpid(child, &status, WNOHANG));
	EXPECT_EQ(status, 0);
	EXPECT_TRUE(tour_is_exact(&meter));
}

TEST_HARNESS_MAIN
