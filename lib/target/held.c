// SPDX-License-Identifier: MIT
/*
 * Telling our descriptors from whatever has since been given their numbers.
 *
 * All of the module's sets share one inode, so fstat() cannot. But every open
 * file has a signal number for O_ASYNC, which does nothing on ours and can be
 * asked of any file without disturbing it. Each holder of one descriptor
 * number, stale or not, has a different signal as its mark.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "target/event.h"

#define MARKS 64
#define BUCKETS 1024

/* Bit n is set while a holder of a descriptor in that bucket has mark n + 1. */
static uint64_t marks_in_use[BUCKETS];

static uint64_t *marks_for(int fd)
{
	return &marks_in_use[fd % BUCKETS];
}

struct held_file pmuuser__hold_file(int fd)
{
	/* Another copy of the library in this process most likely starts elsewhere. */
	unsigned int first = (uintptr_t)marks_in_use % (MARKS - 3) + fd;
	struct held_file file = { .fd = fd };

	for (unsigned int i = 0; fd >= 0 && i < MARKS && !file.reserved; i++) {
		uint64_t bit = 1ULL << (first + i) % MARKS;

		file.mark = (first + i) % MARKS + 1;
		file.reserved = !(__atomic_fetch_or(marks_for(fd), bit, __ATOMIC_RELAXED) & bit);
	}
	if (file.mark && fcntl(fd, F_SETSIG, file.mark)) {
		pmuuser__forget_file(file);
		return (struct held_file){ .fd = fd };
	}
	return file;
}

bool pmuuser__holds_file(struct held_file file)
{
	int mark;

	if (!file.mark)
		return file.fd >= 0;
	mark = fcntl(file.fd, F_GETSIG);
	/* A sandbox's refusal says nothing about the file. */
	return mark < 0 ? errno != EBADF : mark == file.mark;
}

void pmuuser__forget_file(struct held_file file)
{
	if (file.reserved)
		__atomic_fetch_and(marks_for(file.fd), ~(1ULL << (file.mark - 1)),
				   __ATOMIC_RELAXED);
}

struct held_event pmuuser__hold_event(int fd)
{
	struct held_event event = { .fd = fd };

	(void)ioctl(fd, PERF_EVENT_IOC_ID, &event.id);
	return event;
}

bool pmuuser__holds_event(struct held_event event)
{
	return pmuuser__hold_event(event.fd).id == event.id;
}

void pmuuser__close_event(struct held_event event)
{
	if (pmuuser__holds_event(event))
		pmuuser__close_file(event.fd);
}
