// SPDX-License-Identifier: MIT
/* Reaching /dev/pmuuser, and putting its refusals into words. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "machine/current.h"
#include "set/module/device.h"
#include "set/set.h"

static_assert(PMUUSER_MAX_EVENTS == PMUUSER_ABI_EVENTS, "the limits on events differ");
static_assert(PMUUSER_MAX_CORE_TYPES == PMUUSER_ABI_TYPES, "the limits on core types differ");

/* Set by pmuuser_prepare() alone, since an open device keeps the module loaded. */
static int kept_device = -1;

static int cannot_open(int err)
{
	if (err == EACCES || err == EPERM)
		return pmuuser__fail(err, "this user may not open " PMUUSER_DEVICE
					  "; join the group pmuuser, or run as root");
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

static int ask(int device, struct pmuuser_ioc_info *info)
{
	*info = (struct pmuuser_ioc_info){ .size = sizeof(*info) };
	return ioctl(device, PMUUSER_IOC_INFO, info) ? -errno : 0;
}

/* Returns a descriptor for put_device(). */
static int get_device(struct pmuuser_ioc_info *info)
{
	int device = READ_ONCE(kept_device);
	int ret;

	if (device >= 0) {
		if (!ask(device, info))
			return device;
		/* The program has closed it, as daemons do. */
		__atomic_compare_exchange_n(&kept_device, &device, -1, false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
	}

	device = pmuuser__open_file(AT_FDCWD, PMUUSER_DEVICE, 0);
	if (device < 0)
		return cannot_open(-device);
	ret = ask(device, info);
	if (!ret)
		return device;
	pmuuser__close_file(device);
	if (ret == -ENOMEM)
		return pmuuser__fail(ENOMEM, "the kernel is out of memory");
	return pmuuser__fail(ret == -EPERM ? EPERM : ENODEV,
			     PMUUSER_DEVICE " does not answer (%s); run 'pmuuser doctor'",
			     strerror(-ret));
}

static void put_device(int device)
{
	if (device != READ_ONCE(kept_device))
		pmuuser__close_file(device);
}

int pmuuser__device_info(struct pmuuser_ioc_info *info)
{
	int device = get_device(info);

	if (device < 0)
		return device;
	put_device(device);
	return 0;
}

int pmuuser__perf_module_type(void)
{
	long type = pmuuser__read_number("/sys/bus/event_source/devices/pmuuser/type", -1);
	struct pmuuser_ioc_info info;
	int ret;

	if (type >= 0)
		return (int)type;
	/* After pmuuser_prepare() and chroot(), the device can still say. So can its failure. */
	ret = pmuuser__device_info(&info);
	return ret ? ret : (int)info.perf_type;
}

int pmuuser_prepare(void)
{
	const struct pmuuser__machine *machine;
	struct pmuuser_ioc_info info;
	int ret, none = -1;

	ret = pmuuser__machine(&machine);
	if (ret < 0)
		return ret;
	ret = get_device(&info);
	if (ret < 0)
		return ret;
	if (!__atomic_compare_exchange_n(&kept_device, &none, ret, false, __ATOMIC_RELAXED,
					 __ATOMIC_RELAXED))
		put_device(ret);
	return 0;
}

static bool same_core_types(const struct pmuuser__machine *machine,
			    const struct pmuuser_ioc_info *info)
{
	if (info->nr_types != machine->nr_types)
		return false;
	for (unsigned int i = 0; i < machine->nr_types; i++)
		if (info->types[i].perf_type != machine->types[i].perf_type)
			return false;
	return true;
}

static int encode(const struct pmuuser__event *event, struct pmuuser_ioc_event *encoded)
{
	*encoded = (struct pmuuser_ioc_event){ .types = event->types };
	if (event->software) {
		encoded->flags = PMUUSER_EVENT_SOFTWARE;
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
		return pmuuser__fail(err,
				     "'%s' does not fit: a thread's sets may hold %d counters and "
				     "the cycle counter between them; count fewer events at once",
				     name, __builtin_popcount(info->usable) - 1);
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
		return pmuuser__fail(err, "each set takes a file descriptor and none is left; "
					  "raise the limit with 'ulimit -n'");
	default:
		return pmuuser__fail(err, "the module refused the set: %s", strerror(err));
	}
}

static int open_on(int device, const struct pmuuser__family *family,
		   const struct pmuuser_ioc_info *info, const struct pmuuser__events *events,
		   unsigned int flags)
{
	struct pmuuser_ioc_event encoded[PMUUSER_ABI_EVENTS];
	struct pmuuser_ioc_open arg = {
		.size = sizeof(arg),
		.flags = flags,
		.nr_events = events->count,
		.events = (uintptr_t)encoded,
		.owner = pmuuser__thread_token(),
	};
	int ret;

	for (unsigned int i = 0; i < events->count; i++) {
		ret = encode(&events->event[i], &encoded[i]);
		if (ret)
			return ret;
	}
	do
		ret = ioctl(device, PMUUSER_IOC_OPEN, &arg);
	while (ret < 0 && errno == EINTR);
	if (ret >= 0)
		return ret;
	if (errno == ENOSPC && arg.failed_event >= events->count)
		return pmuuser__fail(ENOSPC, "this thread already holds %d sets; close some",
				     PMUUSER_ABI_THREAD_SETS);
	return explain(errno, family, info,
		       events->event[arg.failed_event < events->count ? arg.failed_event : 0].name);
}

int pmuuser__device_open(const struct pmuuser__machine *machine,
			 const struct pmuuser__events *events, unsigned int flags, bool *absent)
{
	struct pmuuser_ioc_info info = { 0 };
	int device, ret;

	device = get_device(&info);
	*absent = device == -ENODEV || device == -EACCES || device == -EPERM;
	if (device == -EMFILE)
		return explain(EMFILE, machine->family, &info, NULL);
	if (device < 0)
		return device;

	if (same_core_types(machine, &info)) {
		ret = open_on(device, machine->family, &info, events, flags);
	} else {
		*absent = true;
		ret = pmuuser__fail(ENODEV, "the module and /sys/bus/event_source disagree about "
					    "the core types; mount sysfs, or reload the module");
	}
	put_device(device);
	return ret;
}
