// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pmuuser_uapi.h>

#include "support.h"

#define PMUS "/sys/bus/event_source/devices/"
#define MAX_CLUSTERS 8

static struct cluster found[MAX_CLUSTERS];
static int nr_found;
static int cpus_at_start;
static bool apple;
static bool exact, noiseless;

static int by_first_cpu(const void *a, const void *b)
{
	return ((const struct cluster *)a)->first_cpu - ((const struct cluster *)b)->first_cpu;
}

static void add_cluster(const char *cpus_path)
{
	struct cluster *cluster = &found[nr_found];
	FILE *file = fopen(cpus_path, "re");
	const char *name = cpus_path + strlen(PMUS);
	char path[256];
	int fields;

	if (!file)
		return;
	fields = fscanf(file, "%d-%d", &cluster->first_cpu, &cluster->last_cpu);
	fclose(file);
	if (fields < 1)
		return;
	if (fields == 1)
		cluster->last_cpu = cluster->first_cpu;
	snprintf(cluster->name, sizeof(cluster->name), "%.*s", (int)strcspn(name, "/"), name);
	snprintf(path, sizeof(path), PMUS "%s/type", cluster->name);
	cluster->perf_type = read_number(path);
	apple |= !strncmp(name, "apple_", 6);
	nr_found++;
}

/* Before main(), so that threads and signal handlers find it done. */
static __attribute__((__constructor__(101))) void find_clusters(void)
{
	glob_t paths;

	/* musl counts the CPUs that the caller may use, so ask before any test pins it. */
	cpus_at_start = sysconf(_SC_NPROCESSORS_CONF);
	if (glob(PMUS "*/cpus", 0, NULL, &paths))
		return;
	for (size_t i = 0; i < paths.gl_pathc && nr_found < MAX_CLUSTERS; i++)
		add_cluster(paths.gl_pathv[i]);
	globfree(&paths);
	qsort(found, nr_found, sizeof(found[0]), by_first_cpu);
}

int clusters(const struct cluster **list)
{
	if (list)
		*list = found;
	return nr_found;
}

int tour_cpu(unsigned int n)
{
	const struct cluster *cluster = &found[n % nr_found];

	return cluster->first_cpu + n / nr_found % (cluster->last_cpu - cluster->first_cpu + 1);
}

int nr_cpus(void)
{
	return cpus_at_start;
}

bool on_apple(void)
{
	return apple;
}

bool module_loaded(void)
{
	return !access("/sys/module/pmuuser", F_OK);
}

bool linux_is_before(int major, int minor)
{
	struct utsname system;
	char wanted[32];

	uname(&system);
	snprintf(wanted, sizeof(wanted), "%d.%d", major, minor);
	return strverscmp(system.release, wanted) < 0;
}

bool in_lab(void)
{
	return getenv("PMUUSER_LAB_MACHINE");
}

bool on_model(void)
{
	return in_lab() && strcmp(getenv("PMUUSER_LAB_MACHINE"), "stock");
}

/* Just once, since tests ask while they count. */
static __attribute__((__constructor__(101))) void read_options(void)
{
	const char *options = getenv("PMUUSER_LAB_OPTIONS") ?: "";

	noiseless = on_model() && !strstr(options, "noise=");
	exact = noiseless && !strstr(options, "stale=") && !strstr(options, "faster=");
}

bool counts_are_exact(void)
{
	return exact;
}

static bool within(uint64_t slack, uint64_t count, uint64_t expected)
{
	return count == expected || (count - expected + slack <= 2 * slack && !counts_are_exact());
}

/* Real cores count a little extra at exceptions, and read a counter early or late. */
bool agrees(uint64_t count, uint64_t expected)
{
	return within(expected / 100 + 1000, count, expected);
}

bool agrees_closely(uint64_t count, uint64_t expected)
{
	/* With stale reads alone, it and its overhead may each miss an isb and a landing pad. */
	return within(noiseless ? 4 : expected / 1000 + 32, count, expected);
}

uint64_t least_cycles(uint64_t instructions)
{
	return counts_are_exact() ? instructions : instructions / 16;
}

bool are_cycles_of(uint64_t cycles, uint64_t instructions)
{
	/* The model gives each instruction 1 to 3 cycles. */
	if (counts_are_exact())
		return cycles && cycles % instructions == 0 && cycles <= 3 * instructions;
	return cycles >= least_cycles(instructions) && cycles <= 16 * instructions;
}

bool module_is_ours(void)
{
	if (in_lab())
		return on_model() && module_loaded();
	/* The last test's references are dropped by deferred work. */
	for (int tries = 0; tries < 100 && module_loaded(); tries++) {
		if (!read_number("/sys/module/pmuuser/refcnt"))
			return !geteuid() && nr_cpus() > 1;
		usleep(20000);
	}
	return false;
}

unsigned int mrs_cost(void)
{
	return !in_lab() || strcmp(getenv("PMUUSER_LAB_MACHINE"), "vm");
}

unsigned long scaled(unsigned long quick, unsigned long full)
{
	const char *value = getenv("PMUUSER_TEST_FULL");

	return value && *value ? full : quick;
}

int pin(pid_t tid, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return sched_setaffinity(tid, sizeof(cpus), &cpus) ? -errno : 0;
}

void unpin(void)
{
	cpu_set_t cpus;

	memset(&cpus, 0xff, sizeof(cpus));
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int ret;

	if (fd < 0)
		return -errno;
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

long read_number(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[32] = "";
	long ret;

	if (fd < 0)
		return -errno;
	ret = read(fd, text, sizeof(text) - 1) < 0 ? -errno : strtol(text, NULL, 0);
	close(fd);
	return ret;
}

static int exit_code(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int shell(const char *command)
{
	return exit_code(system(command));
}

int reap(pid_t pid)
{
	int status;

	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return -errno;
	return exit_code(status);
}

int become(uid_t uid)
{
	return setgroups(0, NULL) || setgid(uid) || setuid(uid) ? -errno : 0;
}

int filter_syscall(int number, uint32_t action, uint32_t otherwise, unsigned int flags)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, otherwise),
	};
	struct sock_fprog program = { sizeof(code) / sizeof(code[0]), code };
	int ret = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);

	return ret < 0 ? -errno : ret;
}

int perf_open(struct perf_event_attr *attr, pid_t tid, int cpu, int group)
{
	int fd;

	attr->size = sizeof(*attr);
	attr->exclude_guest = 1;
	fd = syscall(SYS_perf_event_open, attr, tid, cpu, group, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

struct perf_event_attr stock_instructions(const struct cluster *cluster)
{
	return (struct perf_event_attr){
		.type = cluster->perf_type,
		.config = apple ? 0x8c : 0x08,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

uint64_t perf_count(int fd)
{
	uint64_t count;

	return read(fd, &count, sizeof(count)) == sizeof(count) ? count : UINT64_MAX;
}

static __thread sigjmp_buf escape;
static __thread volatile bool probing;

static void on_sigill(int signo)
{
	if (probing)
		siglongjmp(escape, 1);
	signal(signo, SIG_DFL);
}

bool can_mrs(void)
{
	signal(SIGILL, on_sigill);
	if (sigsetjmp(escape, 1)) {
		probing = false;
		return false;
	}
	probing = true;
	if (apple)
		__asm__ __volatile__("mrs x0, s3_2_c15_c0_0" : : : "x0", "memory");
	else
		__asm__ __volatile__("mrs x0, pmccntr_el0" : : : "x0", "memory");
	probing = false;
	return true;
}

int enter_run(uint32_t flags)
{
	struct pmuuser_ioc_run arg = { .size = sizeof(arg), .flags = flags };
	int device = open(PMUUSER_DEVICE, O_RDONLY | O_CLOEXEC);
	int ret = device < 0 || ioctl(device, PMUUSER_IOC_RUN, &arg) ? -errno : 0;

	close(device);
	return ret;
}
