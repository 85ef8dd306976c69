// SPDX-License-Identifier: MIT
/*
 * perf takes a group apart when its CPU goes offline, and on some kernels when exec ends it.
 * It refuses to read an inherited one while any child is in the middle of getting its copy
 * or of losing it, which among enough children is always. The members can still be read.
 */
#include <sys/syscall.h>
#include <unistd.h>

#include "target/group.h"

/* Returns the length or a negative errno. Unlike read(), this is no cancellation point. */
static inline long read_event(struct held_event event, void *values, size_t size)
{
	long length;

	if (!pmuuser__holds_event(event))
		return -EBADF;
	length = syscall(SYS_read, event.fd, values, size);
	return length < 0 ? -errno : length;
}

static int read_members(const struct held_event *events, unsigned int size,
			struct group_values *values, bool has_leader)
{
	if (!has_leader)
		values->count[0] = 0;
	for (unsigned int i = 1; i < size; i++) {
		struct {
			uint64_t count;
			struct times times;
		} own;

		if (read_event(events[i], &own, sizeof(own)) != sizeof(own))
			return -EBADF;
		values->count[i] = own.count;
		if (!has_leader && i == 1)
			values->times = own.times;
	}
	return GROUP_IS_APART;
}

int pmuuser__read_group(const struct held_event *events, unsigned int size,
			struct group_values *values)
{
	long length = read_event(events[0], values, sizeof(*values));
	long whole = (long)(offsetof(struct group_values, count) + size * sizeof(uint64_t));

	if (length == whole)
		return 0;
	if (!length)
		return -EBUSY;
	if (length == -ECHILD && size > 1)
		return read_members(events, size, values, false);
	if (length < (long)offsetof(struct group_values, count[1]) || length > whole)
		return -EBADF;
	return read_members(events, size, values, true);
}
