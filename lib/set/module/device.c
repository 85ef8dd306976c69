// SPDX-License-Identifier: MIT
/* Reaching /dev/pmuuser, and putting its refusals into words. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <pmuuser_release.h>

#include "base/file.h"
#include "base/util.h"
#include "machine/machine.h"
#include "set/module/device.h"
#include "set/set.h"
#include "target/event.h"

static_assert(PMUUSER_MAX_EVENTS == PMUUSER_ABI_EVENTS, "the limits on events differ");
static_assert(PMUUSER_MAX_CORE_TYPES == PMUUSER_ABI_TYPES, "the limits on core types differ");

/* Set by pmuuser_prepare() alone, since an open device keeps the module loaded. */
static struct held_file kept_device = NO_FILE;

/* The module has been seen to be new enough, and to have the library's PMUs, which never change. */
static bool checked;
/* That module's PMUUSER_FEATURE_BACKSTOP, which depends on the kernel alone. */
static bool has_backstop;

/**
 * struct device - the device, for the length of one call
 * @fd: its descriptor
 * @kept: whether that is kept_device's, and stays open
 */
struct device {
	int fd;
	bool kept;
};

static int cannot_open(int err)
{
	if (err == EACCES || err == EPERM)
		return pmuuser__fail(err, "this user may not open " PMUUSER_DEVICE
					  "; join the group pmuuser, or run as root");
	if (err == EMFILE)
		return pmuuser__fail(err, "each set takes a file descriptor and none is left; "
					  "raise the limit with 'ulimit -n'");
	if (err != ENOENT && err != ENODEV && err != ENXIO)
		return pmuuser__fail(err, "cannot open " PMUUSER_DEVICE ": %s", strerror(err));
#ifndef __aarch64__
	return pmuuser__fail(ENODEV, "the pmuuser module is not loaded, and is for arm64 alone");
#endif
	if (!access("/sys/module/pmuuser", F_OK))
		return pmuuser__fail(ENODEV,
				     "the module is loaded but " PMUUSER_DEVICE
				     " is missing; in a container, pass the device through");
	return pmuuser__fail(ENODEV, "the pmuuser module is not loaded; run 'sudo pmuuser load'");
}

static int cannot_ask(int err)
{
	if (err == ENOMEM)
		return pmuuser__fail(ENOMEM, "the kernel is out of memory");
	if (err == EPERM || err == EACCES || err == ENOSYS)
		return pmuuser__fail(EPERM,
				     "a seccomp filter or security policy forbids this thread "
				     "ioctl() on " PMUUSER_DEVICE "; allow it");
	return pmuuser__fail(ENODEV, PMUUSER_DEVICE " does not answer (%s); run 'pmuuser doctor'",
			     strerror(err));
}

static int ask(const struct device *device, struct pmuuser_ioc_info *info)
{
	*info = (struct pmuuser_ioc_info){ .size = sizeof(*info) };
	return ioctl(device->fd, PMUUSER_IOC_INFO, info) ? cannot_ask(errno) : 0;
}

/* A release's last number is for fixes, which need no other module. */
static int check_release(const char *version)
{
	char series[] = PMUUSER_RELEASE;

	*strrchr(series, '.') = '\0';
	if (strverscmp(version, series) >= 0)
		return 0;
	return pmuuser__fail(
		ENODEV,
		"the loaded pmuuser module is %s, and too old for libpmuuser " PMUUSER_RELEASE
		"; run 'sudo pmuuser unload' and 'sudo pmuuser load'",
		version);
}

/* Only proof that the descriptor is another file's counts, and not one thread's failure. */
static bool is_lost(struct held_file file)
{
	/* The device faults on NULL, where a file that merely has our mark knows no such request. */
	return !pmuuser__holds_file(file) ||
	       (ioctl(file.fd, PMUUSER_IOC_INFO, NULL) && (errno == ENOTTY || errno == EINVAL));
}

/* *@kept is left as what pmuuser_prepare() last kept, even if the program has closed it. */
static int get_device(struct device *device, struct held_file *kept)
{
	__atomic_load(&kept_device, kept, __ATOMIC_ACQUIRE);
	device->kept = !is_lost(*kept);
	device->fd = device->kept ? kept->fd : pmuuser__open_file(AT_FDCWD, PMUUSER_DEVICE, 0);
	if (device->fd >= 0)
		return 0;
	if (kept->fd >= 0 && device->fd != -EMFILE)
		return pmuuser__fail(-cannot_open(-device->fd),
				     "the program has closed the descriptor that pmuuser_prepare() "
				     "kept, and " PMUUSER_DEVICE " cannot be opened again: %s",
				     strerror(-device->fd));
	return cannot_open(-device->fd);
}

static void put_device(const struct device *device)
{
	if (!device->kept)
		pmuuser__close_file(device->fd);
}

int pmuuser__device_info(struct pmuuser_ioc_info *info)
{
	struct held_file kept;
	struct device device;
	int ret;

	ret = get_device(&device, &kept);
	if (ret)
		return ret;
	ret = ask(&device, info);
	put_device(&device);
	return ret;
}

int pmuuser__perf_module_type(void)
{
	long type = pmuuser__read_number("/sys/bus/event_source/devices/pmuuser/type", -1);
	struct pmuuser_ioc_info info = { 0 };
	int ret;

	if (type >= 0 && !pmuuser__read_text(AT_FDCWD, "/sys/module/pmuuser/version", info.version,
					     sizeof(info.version)))
		return check_release(info.version) ?: (int)type;
	/* After pmuuser_prepare() and chroot(), the device can still say. So can its failure. */
	ret = pmuuser__device_info(&info) ?: check_release(info.version);
	return ret ? ret : (int)info.perf_type;
}

int pmuuser__prefer_module(int (*open)(void *arg, int module_type), void *arg, bool need)
{
	int type = pmuuser__perf_module_type(), ret;

	if (type < 0)
		return need ? type : open(arg, STOCK_PERF);
	ret = open(arg, type);
	/* If the module has just been unloaded, that is no fact about the event. */
	if (ret == -EOPNOTSUPP && pmuuser__perf_module_type() != type)
		ret = pmuuser__fail(ENODEV, "the pmuuser module was unloaded during the attach");
	return (ret == -EDQUOT || ret == -ENODEV) && !need ? open(arg, STOCK_PERF) : ret;
}

int pmuuser_prepare(void)
{
	const struct pmuuser__machine *machine;
	struct pmuuser_ioc_info info;
	struct held_file kept, fresh;
	struct device device;
	int ret;

	ret = pmuuser__machine(&machine) ?: get_device(&device, &kept);
	if (ret)
		return ret;
	ret = ask(&device, &info) ?: check_release(info.version);
	if (!ret && !device.kept) {
		fresh = pmuuser__hold_file(device.fd);
		device.kept = __atomic_compare_exchange(&kept_device, &kept, &fresh, false,
							__ATOMIC_RELEASE, __ATOMIC_RELAXED);
		pmuuser__forget_file(device.kept ? kept : fresh);
	}
	put_device(&device);
	return ret;
}

static bool same_pmus(const struct pmuuser__machine *machine, const struct pmuuser_ioc_info *info)
{
	unsigned int pmu = 0;

	for (unsigned int i = 0; i < machine->nr_types; i++) {
		pmu += i && machine->types[i].perf_type != machine->types[i - 1].perf_type;
		if (info->types[pmu].perf_type != machine->types[i].perf_type)
			return false;
	}
	return pmu + 1 == info->nr_types;
}

static int check_module(const struct device *device, const struct pmuuser__machine *machine)
{
	struct pmuuser_ioc_info info;
	int ret;

	if (__atomic_load_n(&checked, __ATOMIC_ACQUIRE))
		return 0;
	ret = ask(device, &info) ?: check_release(info.version);
	if (ret)
		return ret;
	if (!same_pmus(machine, &info))
		return pmuuser__fail(ENODEV, "the module and /sys/bus/event_source disagree about "
					     "the core types; mount sysfs, or reload the module");
	WRITE_ONCE(has_backstop, !!(info.features & PMUUSER_FEATURE_BACKSTOP));
	__atomic_store_n(&checked, true, __ATOMIC_RELEASE);
	return 0;
}

/* Returns how many of @types are filled in. */
static unsigned int map_cpus(const struct pmuuser__machine *machine, uint8_t types[CPU_SETSIZE])
{
	unsigned int cpu = 0;
	int left = 0;

	for (unsigned int i = 0; i < machine->nr_types; i++)
		left += CPU_COUNT(&machine->types[i].cpus);
	for (; left && cpu < CPU_SETSIZE; cpu++) {
		types[cpu] = pmuuser__type_of_cpu(machine, (int)cpu);
		left -= CPU_ISSET(cpu, &machine->types[types[cpu]].cpus);
	}
	return cpu;
}

static int encode(const struct pmuuser__event *event, struct pmuuser_ioc_event *encoded)
{
	*encoded = (struct pmuuser_ioc_event){ .types = event->types };
	if (event->software) {
		encoded->flags = PMUUSER_EVENT_SOFTWARE |
				 (is_faults_of(event, MODE_USER) ? PMUUSER_EVENT_USER : 0) |
				 (is_faults_of(event, MODE_KERNEL) ? PMUUSER_EVENT_KERNEL : 0);
		encoded->code[0] = event->config[0];
		return 0;
	}

	encoded->flags = (event->user ? PMUUSER_EVENT_USER : 0) |
			 (event->kernel ? PMUUSER_EVENT_KERNEL : 0);
	for (unsigned int type = 0; type < PMUUSER_ABI_TYPES; type++) {
		if (!(event->types & BIT(type)))
			continue;
		if (event->config[type] > UINT16_MAX)
			return pmuuser__fail(EINVAL, "'%s' is past 0xffff, the last event number",
					     event->name);
		encoded->code[type] = event->config[type];
	}
	return 0;
}

static int explain(int err, const struct pmuuser__family *family,
		   const struct pmuuser_ioc_info *info, const char *name)
{
	switch (err) {
	case ENOSPC:
		if (family->crowding)
			return pmuuser__fail(err,
					     "'%s' does not fit beside the thread's other events: "
					     "%s; count fewer at once",
					     name, family->crowding);
		return pmuuser__fail(
			err,
			"'%s' does not fit: a thread's sets may hold %d counters and "
			"at most the cycle %s between them; count fewer events at once",
			name, __builtin_popcount(info->usable) - 1,
			info->usable_high ? "and instruction counters" : "counter");
	case EBUSY:
		return pmuuser__fail(err, "perf's pinned events need the counters; stop them, or "
					  "count fewer events at once");
	case EACCES:
		return pmuuser__fail(
			err,
			"'%s' counts the kernel, which needs CAP_PERFMON or "
			"(from Linux 6.12) kernel.perf_event_paranoid at 1 or less; or count it with :u",
			name);
	case EOPNOTSUPP:
		return pmuuser__fail(
			err, "'%s' cannot be counted that way here; see 'pmuuser list'", name);
	case EDQUOT:
		return pmuuser__fail(err,
				     "this user already holds %u sets; close some, or raise the "
				     "module's parameter max_sets",
				     info->max_sets);
	case EMFILE:
		return cannot_open(err);
	default:
		return pmuuser__fail(err, "the module refused the set: %s", strerror(err));
	}
}

static bool is_absence(int ret)
{
	return ret == -ENODEV || ret == -EACCES || ret == -EPERM;
}

static int open_on(const struct device *device, const struct pmuuser__machine *machine,
		   const struct pmuuser__events *events, unsigned int flags, bool *absent)
{
	struct pmuuser_ioc_event encoded[PMUUSER_ABI_EVENTS];
	struct pmuuser_ioc_open arg = {
		.size = sizeof(arg),
		.flags = flags | PMUUSER_OPEN_INSTRUCTION_SLOT,
		.nr_events = events->count,
		.events = (uintptr_t)encoded,
		.owner = pmuuser__thread_token(),
	};
	uint8_t cpu_types[CPU_SETSIZE];
	struct pmuuser_ioc_info info;
	int ret, err;

	if (machine->has_shared_pmu) {
		arg.cpu_types = (uintptr_t)cpu_types;
		arg.nr_cpus = map_cpus(machine, cpu_types);
	}
	for (unsigned int i = 0; i < events->count; i++) {
		ret = encode(&events->event[i], &encoded[i]);
		if (ret)
			return ret;
	}
	do
		ret = ioctl(device->fd, PMUUSER_IOC_OPEN, &arg);
	while (ret < 0 && errno == EINTR);
	if (ret >= 0)
		return ret;

	err = errno;
	ret = ask(device, &info);
	*absent = is_absence(ret);
	if (ret)
		return ret;
	if (err == EOPNOTSUPP && arg.failed_event >= events->count) {
		*absent = true;
		return pmuuser__fail(
			ENODEV,
			"before Linux 5.13 the module serves a set only with notifiers=1, on a kernel with kprobes, tracepoints and KVM");
	}
	if (err == ENODEV) {
		*absent = true;
		return pmuuser__fail(
			err, "a CPU has come online that has less than the module expected, "
			     "or the kernel has changed its counters; "
			     "run 'sudo pmuuser unload' and 'sudo pmuuser load'");
	}
	if (err == ENOSPC && arg.failed_event >= events->count)
		return pmuuser__fail(ENOSPC, "this thread already holds %d sets; close some",
				     PMUUSER_ABI_THREAD_SETS);
	return explain(err, machine->family, &info,
		       events->event[arg.failed_event < events->count ? arg.failed_event : 0].name);
}

int pmuuser__device_open(const struct pmuuser__machine *machine,
			 const struct pmuuser__events *events, unsigned int flags, bool need_direct,
			 bool *absent)
{
	struct held_file kept;
	struct device device;
	int ret;

	ret = get_device(&device, &kept);
	*absent = is_absence(ret);
	if (ret)
		return ret;
	ret = check_module(&device, machine);
	*absent = is_absence(ret);
	if (!need_direct && machine->family->user_access && !READ_ONCE(has_backstop))
		flags &= ~PMUUSER_OPEN_DIRECT;
	if (!ret)
		ret = open_on(&device, machine, events, flags, absent);
	put_device(&device);
	return ret;
}

bool pmuuser__device_is_too_small(const struct pmuuser__events *events)
{
	struct pmuuser_ioc_info info;
	bool cycles = false, instructions = false;
	int hardware = 0;

	for (unsigned int i = 0; i < events->count; i++) {
		hardware += !events->event[i].software;
		cycles |= events->event[i].cycles;
		instructions |= !events->event[i].software &&
				events->event[i].config[0] == PMUV3_INST_RETIRED;
	}
	if (!hardware || pmuuser__device_info(&info))
		return false;
	hardware -= instructions && info.usable_high;
	/* One of the usable slots counts nothing but cycles. */
	return !(info.borrowed | info.borrowed_high) ||
	       hardware > __builtin_popcount(info.usable) - !cycles;
}
