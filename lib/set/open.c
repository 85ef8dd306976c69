// SPDX-License-Identifier: MIT
/* pmuuser_open(): choosing a backend, and holding it to the caller's flags. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/util.h"
#include "events/events.h"
#include "set/module/device.h"
#include "set/page.h"
#include "set/perf/backend.h"
#include "set/set.h"

#define KNOWN_FLAGS                                                                             \
	(PMUUSER_DISABLED | PMUUSER_NEED_MODULE | PMUUSER_NEED_DIRECT | PMUUSER_SYSCALL_READS | \
	 RAW_CYCLES)

/* If its events are @divisible, the caller would rather count fewer than use perf. */
struct request {
	unsigned int flags;
	bool divisible;
};

static int check_flags(const struct set *set, unsigned int flags)
{
	unsigned int foreign = flags & BARE_MRS & ~set->machine->family->raw_cycles;

	if (flags & PMUUSER_SYSCALL_READS && flags & (PMUUSER_NEED_DIRECT | BARE_MRS))
		return pmuuser__fail(EINVAL, "PMUUSER_SYSCALL_READS contradicts a flag that needs "
					     "direct reads; leave one out");
	if (flags & RAW_CYCLES && !set->events->event[0].cycles)
		return pmuuser__fail(
			EINVAL, "PMUUSER_RAW_CYCLES needs 'cycles' first in the list, not '%s'",
			set->events->event[0].name);
	if (foreign)
		return pmuuser__fail(EOPNOTSUPP,
				     "this machine's PMU is not the one that the program was built "
				     "for; build it without PMUUSER_FOR_%s",
				     foreign & PMUUSER_RAW_CYCLES_PMUV3 ? "PMUV3" : "APPLE");
	return 0;
}

static int fall_back(struct set *set, unsigned int flags)
{
	char no_module[256];
	int ret;

	(void)snprintf(no_module, sizeof(no_module), "%s", pmuuser_error());
	ret = pmuuser__perf_open(set, flags);
	/* The module would get past these, so it is a cure too. */
	if (ON_ARM64 && (ret == -EACCES || ret == -EPERM))
		return pmuuser__fail(-ret, "%s (also, %s)", pmuuser_error(), no_module);
	return ret;
}

static int check_direct(const struct set *set, unsigned int flags)
{
	const char *cure = "run 'pmuuser doctor' to learn why";

	if (set->machine->family->el0_can_write && set->path == PMUUSER_PATH_MODULE)
		cure = "on Apple cores that needs CAP_SYS_ADMIN, or 'pmuuser load apple_el0=1'";

	for (unsigned int i = 0; i < set->events->count; i++) {
		const struct pmuuser__event *event = &set->events->event[i];
		bool needed = flags & PMUUSER_NEED_DIRECT || (!i && flags & BARE_MRS);

		if (needed && !event->software && !(set->direct & BIT(i)))
			return pmuuser__fail(EACCES, "'%s' cannot be read without a syscall; %s",
					     event->name, cure);
	}
	return 0;
}

static int check_cycle_counter(const struct set *set, unsigned int flags)
{
	if (flags & BARE_MRS && set->page->event[0].slot != set->machine->family->cycle_slot)
		return pmuuser__fail(EBUSY, "another set on this thread has the cycle counter; "
					    "open the one with PMUUSER_RAW_CYCLES first");
	return 0;
}

/* The counters that the module reserves for perf may be those that the set lacks. */
static int squeeze_into_perf(struct set *set, unsigned int flags)
{
	char no_room[512];

	(void)snprintf(no_room, sizeof(no_room), "%s", pmuuser_error());
	if (pmuuser__device_is_too_small(set->events) && !pmuuser__perf_open(set, flags) &&
	    !check_direct(set, flags))
		return 0;
	return pmuuser__fail(ENOSPC, "%s", no_room);
}

static int open_backend(struct set *set, unsigned int flags, bool divisible)
{
	bool absent = false;
	int ret;

	ret = pmuuser__module_open(set, flags, &absent);
	if (!ret || flags & (PMUUSER_NEED_MODULE | BARE_MRS))
		return ret;
	if (absent)
		return fall_back(set, flags);
	return ret == -ENOSPC && !divisible ? squeeze_into_perf(set, flags) : ret;
}

static int build(struct set *set, void *arg)
{
	const struct request *request = arg;
	unsigned int flags = request->flags;
	int ret;

	set->owner = pmuuser__thread_token();
	ret = check_flags(set, flags) ?: open_backend(set, flags, request->divisible);
	if (!ret && !set->page)
		ret = pmuuser__settle_software(set);
	return ret ?: check_direct(set, flags) ?: check_cycle_counter(set, flags);
}

bool pmuuser__is_owner(const struct set *set)
{
	if (set->owner != pmuuser__thread_token())
		return false;
	return set->page ? !page_is_foreign(set->page) : perf_of(set)->opener == getpid();
}

int pmuuser__open(struct pmuuser **head, const struct pmuuser__events *events, uint32_t chosen,
		  unsigned int flags)
{
	struct pmuuser__events *copy;
	int ret = pmuuser__set_check(head, flags, KNOWN_FLAGS) ?:
			  pmuuser__events_copy(events, chosen, &copy);

	if (ret)
		return ret;
	return pmuuser__set_open(head, copy, build, &(struct request){ flags, copy->count > 1 });
}

int pmuuser_open(struct pmuuser **head, const char *text, unsigned int flags)
{
	struct pmuuser__events *events;
	int ret = pmuuser__set_check(head, flags, KNOWN_FLAGS) ?:
			  pmuuser__events_parse(NULL, text, FOR_A_SET, &events);

	return ret ?: pmuuser__set_open(head, events, build, &(struct request){ flags, false });
}
