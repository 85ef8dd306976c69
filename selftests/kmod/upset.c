// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "upset.h"

#define WAKE_ALARM "/sys/class/rtc/rtc0/wakealarm"
#define PERF_TIME_LIMIT "/proc/sys/kernel/perf_cpu_time_max_percent"
#define PERF_RATE_LIMIT "/proc/sys/kernel/perf_event_max_sample_rate"
#define DEBUGFS "/sys/kernel/debug/"
#define PMUUSER_GID 900

static int open_for_writing(const char *path)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int open_cpu_switch(int cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return open_for_writing(path);
}

int set_cpu_online(int cpu, bool online)
{
	int fd = open_cpu_switch(cpu), err;

	if (fd < 0)
		return fd;
	err = write(fd, online ? "1" : "0", 1) < 0 ? -errno : 0;
	close(fd);
	return err;
}

int set_cluster_online(const struct cluster *cluster, bool online)
{
	int err = 0;

	for (int cpu = cluster->first_cpu; cpu <= cluster->last_cpu && !err; cpu++)
		err = set_cpu_online(cpu, online);
	return err;
}

const struct cluster *cluster_of(int cpu)
{
	const struct cluster *cluster;

	for (int left = clusters(&cluster); left > 1 && cpu > cluster->last_cpu; left--)
		cluster++;
	return cluster;
}

/* The alarm must not ring before the machine sleeps, and the wait costs nothing. */
int prepare_suspend(void)
{
	int err = write_file(WAKE_ALARM, "0") ?: write_file(WAKE_ALARM, "+8");

	return err ?: open_for_writing("/sys/power/state");
}

int load_module(const char *parameters)
{
	int fd = open(getenv("PMUUSER_KO"), O_RDONLY | O_CLOEXEC), err = 0;

	if (fd < 0)
		return -errno;
	if (syscall(SYS_finit_module, fd, parameters, 0) || chown(PMUUSER_DEVICE, 0, PMUUSER_GID))
		err = -errno;
	close(fd);
	return err;
}

int unload_module(void)
{
	for (int tries = 0; syscall(SYS_delete_module, "pmuuser", O_NONBLOCK); tries++) {
		if (errno != EWOULDBLOCK || tries == 2000)
			return -errno;
		usleep(5000);
	}
	return 0;
}

int module_info(struct pmuuser_ioc_info *info)
{
	int fd = open(PMUUSER_DEVICE, O_RDONLY | O_CLOEXEC), err;

	if (fd < 0)
		return -errno;
	*info = (struct pmuuser_ioc_info){ .size = sizeof(*info) };
	err = ioctl(fd, PMUUSER_IOC_INFO, info) ? -errno : 0;
	close(fd);
	return err;
}

bool uses_notifiers(void)
{
	int fd = open("/sys/module/pmuuser/parameters/notifiers", O_RDONLY | O_CLOEXEC);
	char value = 0;

	read(fd, &value, 1);
	close(fd);
	return value == 'Y';
}

bool module_is_idle(void)
{
	struct pmuuser_ioc_info info;

	for (int tries = 0; tries < 100; tries++) {
		if (!module_info(&info) && !info.borrowed && !info.borrowed_high &&
		    !read_number("/sys/module/pmuuser/refcnt"))
			return true;
		usleep(20000);
	}
	fprintf(stderr, "# the module still has counters %#x and %ld users\n", info.borrowed,
		read_number("/sys/module/pmuuser/refcnt"));
	return false;
}

struct perf_event_attr pmuuser_event(unsigned int generic)
{
	struct pmuuser_ioc_info info;

	return (struct perf_event_attr){
		.type = module_info(&info) ? UINT32_MAX : info.perf_type,
		.config = PMUUSER_PERF_GENERIC | generic,
		.exclude_kernel = 1,
	};
}

uint64_t read_by_ioctl(int fd)
{
	uint64_t counts[PMUUSER_ABI_EVENTS];
	struct pmuuser_ioc_read arg = { .size = sizeof(arg), .counts = (uintptr_t)counts };

	return ioctl(fd, PMUUSER_IOC_READ, &arg) ? UINT64_MAX : counts[0];
}

int set_perf_throttle(bool on)
{
	/* The rate cannot be written while there is no limit on time. */
	int err = write_file(PERF_TIME_LIMIT, "25");

	if (!err)
		err = write_file(PERF_RATE_LIMIT, on ? "100000" : "10000000");
	return err || on ? err : write_file(PERF_TIME_LIMIT, "0");
}

int prepare_fault_injection(void)
{
	static const char *const zeroed[] = {
		DEBUGFS "failslab/verbose",	     DEBUGFS "failslab/ignore-gfp-wait",
		DEBUGFS "fail_page_alloc/verbose",   DEBUGFS "fail_page_alloc/ignore-gfp-wait",
		DEBUGFS "fail_page_alloc/min-order", DEBUGFS "fail_usercopy/verbose",
	};
	int err = 0;

	for (size_t i = 0; i < sizeof(zeroed) / sizeof(zeroed[0]) && !err; i++)
		err = write_file(zeroed[i], "0");
	return err;
}

struct perf_event_attr stock_cycles(const struct cluster *cluster)
{
	return (struct perf_event_attr){
		.type = cluster->perf_type,
		.config = on_apple() ? 0x02 : 0x11,
	};
}
