// SPDX-License-Identifier: MIT
/* The backend for a set that the module counts. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "set/module/device.h"
#include "set/module/direct.h"
#include "set/page.h"

/* Returns 0 or an errno, which is EBADF if the descriptor is no longer the set's. */
static int try_call(const struct set *set, unsigned long request, void *arg)
{
	if (!pmuuser__holds_file(set->file))
		return EBADF;
	if (!ioctl(set->file.fd, request, arg))
		return 0;
	/* A file of the program's that happens to have our mark. */
	return errno == ENOTTY || errno == EINVAL ? EBADF : errno;
}

static int call(const struct set *set, unsigned long request, void *arg)
{
	int err = try_call(set, request, arg);

	switch (err) {
	case 0:
		return 0;
	case ESHUTDOWN:
		return pmuuser__fail_safely(ESHUTDOWN, "the process that opened the set closed it");
	case EBADF:
		return pmuuser__fail_safely(EBADF, "the program has closed the set's file "
						   "descriptor; leave that to pmuuser_close()");
	case EFAULT:
		return pmuuser__fail_safely(EFAULT, "the array for the counts is not writable");
	default:
		return pmuuser__fail_safely(err, "the module refused a request on the set");
	}
}

static int module_read(const struct set *set, uint64_t *counts)
{
	struct pmuuser_ioc_read arg = { .size = sizeof(arg), .counts = (uintptr_t)counts };
	int ret = call(set, PMUUSER_IOC_READ, &arg);

	/* For a caller that does not look at the status. */
	for (unsigned int i = 0; ret && ret != -EFAULT && i < set->events->count; i++)
		counts[i] = UINT64_MAX;
	return ret;
}

/* Returns false if the thread was switched out too often, or the kernel has to explain. */
static bool read_own_split(const struct set *set, uint64_t counts[][PMUUSER_MAX_CORE_TYPES])
{
	const struct pmuuser_page *page = set->page;
	uint64_t totals[PMUUSER_MAX_EVENTS];
	unsigned int tries = 0, type;
	uint32_t seq;

	do {
		seq = page_read_begin(page);
		type = READ_ONCE(page->type);
		memcpy(counts, page->split, set->events->count * sizeof(counts[0]));
		if (pmuuser_read_all(&set->head, totals))
			return false;
	} while (page_read_retry(page, seq, &tries));
	for (unsigned int i = 0; i < set->events->count; i++)
		counts[i][type] += totals[i];
	return tries < PAGE_TRIES && !page_is_foreign(page);
}

static int module_read_split(const struct set *set, uint64_t counts[][PMUUSER_MAX_CORE_TYPES])
{
	struct pmuuser_ioc_read arg = { .size = sizeof(arg), .split = (uintptr_t)counts };

	if (set_is_read_in_place(set) && pmuuser__is_owner(set)) {
		if (read_own_split(set, counts))
			return 0;
		memset(counts, 0, set->events->count * sizeof(counts[0]));
	}
	return call(set, PMUUSER_IOC_READ, &arg);
}

static int read_foreign_sched(const struct set *set, struct pmuuser_sched *sched)
{
	struct pmuuser_ioc_read arg = { .size = sizeof(arg) };
	int ret = call(set, PMUUSER_IOC_READ, &arg);

	sched->switches = arg.switches;
	sched->migrations = arg.migrations;
	sched->cpu = arg.cpu;
	sched->core_type = arg.type;
	return ret;
}

static int module_read_sched(const struct set *set, struct pmuuser_sched *sched)
{
	const struct pmuuser_page *page = set->page;
	unsigned int tries = 0;
	uint32_t seq;

	if (page_is_foreign(page))
		return read_foreign_sched(set, sched);
	do {
		seq = page_read_begin(page);
		sched->migrations = READ_ONCE(page->migrations);
		sched->switches = READ_ONCE(page->switches);
		sched->cpu = READ_ONCE(page->cpu);
		sched->core_type = READ_ONCE(page->type);
	} while (page_read_retry(page, seq, &tries));
	if (tries == PAGE_TRIES)
		sched->core_type = pmuuser__type_of_cpu(set->machine, (int)sched->cpu);
	return 0;
}

static int module_control(struct set *set, enum set_op op)
{
	static const uint32_t ops[] = {
		[SET_ENABLE] = PMUUSER_CONTROL_ENABLE,
		[SET_DISABLE] = PMUUSER_CONTROL_DISABLE,
		[SET_RESET] = PMUUSER_CONTROL_RESET,
	};
	struct pmuuser_ioc_control arg = { .size = sizeof(arg), .op = ops[op] };

	return call(set, PMUUSER_IOC_CONTROL, &arg);
}

int pmuuser__module_preset(struct pmuuser *set, uint64_t value)
{
	struct pmuuser_ioc_control arg = { .size = sizeof(arg),
					   .op = PMUUSER_CONTROL_RESET,
					   .value = value };

	return call(to_set(set), PMUUSER_IOC_CONTROL, &arg);
}

static void module_close(struct set *set)
{
	struct pmuuser_ioc_control arg = { .size = sizeof(arg), .op = PMUUSER_CONTROL_CLOSE };

	/* A forked child may hold the file too, so closing ours would not free the counters. */
	if (try_call(set, PMUUSER_IOC_CONTROL, &arg) != EBADF)
		pmuuser__close_file(set->file.fd);
	pmuuser__forget_file(set->file);
}

static const struct set_backend module_backend = {
	.read = module_read,
	.read_split = module_read_split,
	.read_sched = module_read_sched,
	.control = module_control,
	.close = module_close,
};

int pmuuser__module_open(struct set *set, unsigned int flags, bool *absent)
{
	unsigned int open_flags = (flags & PMUUSER_DISABLED ? PMUUSER_OPEN_DISABLED : 0) |
				  (flags & PMUUSER_SYSCALL_READS ? 0 : PMUUSER_OPEN_DIRECT) |
				  (flags & RAW_CYCLES ? 0 : PMUUSER_OPEN_OWN_CYCLES);
	size_t size = pmuuser__page_size();
	void *page;
	int fd;

	fd = pmuuser__device_open(set->machine, set->events, open_flags,
				  flags & (PMUUSER_NEED_DIRECT | BARE_MRS), absent);
	if (fd < 0)
		return fd;
	set->file = pmuuser__hold_file(fd);
	set->backend = &module_backend;
	set->path = PMUUSER_PATH_MODULE;

	page = mmap((char *)set + size, size, PROT_READ, MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd,
		    0);
	if (page == MAP_FAILED)
		return pmuuser__fail(errno, "cannot map the set's page: %s", strerror(errno));
	set->page = page;
	if (!(flags & PMUUSER_SYSCALL_READS))
		pmuuser__direct_bind(set);
	return 0;
}
