/* SPDX-License-Identifier: GPL-2.0-only */
/* Using /dev/pmuuser with no library. */
#ifndef SELFTESTS_DEVICE_H
#define SELFTESTS_DEVICE_H

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <kselftest_harness.h>
#include <pmuuser_uapi.h>

#include "support.h"

#define OWNER 0x123456789aULL
#define NOBODY 65534

/* ioctl(), returning -errno. */
static inline int call(int fd, unsigned long request, void *arg)
{
	int ret = ioctl(fd, request, arg);

	return ret < 0 ? -errno : ret;
}

static inline struct pmuuser_ioc_info device_info(int device)
{
	struct pmuuser_ioc_info info = { .size = sizeof(info) };

	if (call(device, PMUUSER_IOC_INFO, &info))
		abort();
	return info;
}

/* @code in user mode, on every core type. */
static inline struct pmuuser_ioc_event raw_event(uint16_t code)
{
	struct pmuuser_ioc_event event = { .flags = PMUUSER_EVENT_USER };

	for (int i = 0; i < clusters(NULL); i++) {
		event.types |= 1U << i;
		event.code[i] = code;
	}
	return event;
}

static inline struct pmuuser_ioc_event cycles_event(void)
{
	return raw_event(on_apple() ? 0x02 : 0x11);
}

static inline struct pmuuser_ioc_event instructions_event(void)
{
	return raw_event(on_apple() ? 0x8c : 0x08);
}

static inline struct pmuuser_ioc_open open_arg(const struct pmuuser_ioc_event *events,
					       unsigned int count)
{
	return (struct pmuuser_ioc_open){
		.size = sizeof(struct pmuuser_ioc_open),
		.flags = PMUUSER_OPEN_DIRECT,
		.nr_events = count,
		.events = (uintptr_t)events,
		.owner = OWNER,
	};
}

static inline int open_set(int device, const struct pmuuser_ioc_event *events, unsigned int count)
{
	struct pmuuser_ioc_open arg = open_arg(events, count);

	return call(device, PMUUSER_IOC_OPEN, &arg);
}

static inline int control(int set, uint32_t op, uint64_t value)
{
	struct pmuuser_ioc_control arg = { .size = sizeof(arg), .op = op, .value = value };

	return call(set, PMUUSER_IOC_CONTROL, &arg);
}

static inline uint64_t first_count(int set)
{
	uint64_t counts[PMUUSER_ABI_EVENTS];
	struct pmuuser_ioc_read arg = { .size = sizeof(arg), .counts = (uintptr_t)counts };

	if (call(set, PMUUSER_IOC_READ, &arg))
		abort();
	return counts[0];
}

static inline const struct pmuuser_page *map_page(int set)
{
	return mmap(NULL, sizeof(struct pmuuser_page), PROT_READ, MAP_SHARED, set, 0);
}

#endif /* SELFTESTS_DEVICE_H */
