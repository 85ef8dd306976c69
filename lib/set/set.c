// SPDX-License-Identifier: MIT
/* A set's memory, and the calls that are the same whoever counts for it. */
#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <pmuuser_release.h>

#include "base/util.h"
#include "events/events.h"
#include "machine/machine.h"
#include "set/set.h"

static_assert(sizeof(struct set) <= 4096, "a set must fit in the smallest page");

size_t pmuuser__known_page_size;

uint64_t pmuuser__thread_token(void)
{
	static __thread uint64_t token __attribute__((__tls_model__("initial-exec")));
	static uint32_t serials;

	while (!token) {
		uint32_t serial = __atomic_add_fetch(&serials, 1, __ATOMIC_RELAXED);
		uint32_t place = (uintptr_t)&token - (uintptr_t)__builtin_thread_pointer();

		token = (uint64_t)serial << 32 | place;
	}
	return token;
}

int pmuuser__read_all_slowly(const struct pmuuser *head, uint64_t *counts)
{
	const struct set *set = to_set(head);
	int saved_errno = errno;
	int ret = set->backend->read(set, counts);

	errno = saved_errno;
	return ret;
}

uint64_t pmuuser__read_slowly(const struct set *set, unsigned int index)
{
	uint64_t counts[PMUUSER_MAX_EVENTS];

	if (index >= set->events->count) {
		pmuuser__fail_safely(EINVAL, "the index to read is past the set's last event");
		return UINT64_MAX;
	}
	return pmuuser__read_all_slowly(&set->head, counts) ? UINT64_MAX : counts[index];
}

/* @arg is the event's entry in pmuuser::read. */
static uint64_t slow_reader(const void *arg)
{
	const struct pmuuser_reader *reader = arg;
	const struct set *set = set_holding(arg);

	return pmuuser__read_slowly(set, reader - set->head.read);
}

/* A closed set's two pages, kept for the next: mapping them is a third of an open's cost. */
static struct set *spare;

static struct set *map_set(void)
{
	struct set *set = __atomic_exchange_n(&spare, NULL, __ATOMIC_ACQUIRE);

	if (set)
		return memset(set, 0, sizeof(*set));
	if (!pmuuser__page_size())
		WRITE_ONCE(pmuuser__known_page_size, (size_t)sysconf(_SC_PAGESIZE));
	return mmap(NULL, 2 * pmuuser__page_size(), PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* The module's page must go, since it holds the set's file. Its place must stay ours. */
static void unmap_set(struct set *set)
{
	size_t size = pmuuser__page_size();

	if (set->path == PMUUSER_PATH_MODULE && !__atomic_load_n(&spare, __ATOMIC_RELAXED) &&
	    mmap((char *)set + size, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) != MAP_FAILED)
		set = __atomic_exchange_n(&spare, set, __ATOMIC_ACQ_REL);
	if (set)
		munmap(set, 2 * size);
}

int pmuuser__set_check(struct pmuuser **head, unsigned int flags, unsigned int known)
{
	if (!head)
		return pmuuser__fail(EINVAL, "the place to put the set in is NULL");
	*head = NULL;
	if (flags & ~known)
		return pmuuser__fail(EINVAL, "this kind of set has no flag %#x in libpmuuser %s",
				     flags & ~known, PMUUSER_RELEASE);
	return 0;
}

int pmuuser__set_open(struct pmuuser **head, struct pmuuser__events *events,
		      int (*build)(struct set *set, void *arg), void *arg)
{
	struct set *set = map_set();
	int ret;

	if (set == MAP_FAILED) {
		pmuuser__events_free(events);
		return pmuuser__fail(ENOMEM, "no memory for a set; free some, or raise "
					     "vm.max_map_count if the process has many mappings");
	}

	/* It is known by now, since @events are for it. */
	pmuuser__machine(&set->machine);
	set->events = events;
	set->file.fd = -1;
	for (unsigned int i = 0; i < PMUUSER_MAX_EVENTS; i++) {
		set->head.read[i] = (struct pmuuser_reader){ slow_reader, &set->head.read[i] };
		set->head.raw[i] = set->head.read[i];
		set->head.raw_mask[i] = UINT64_MAX;
	}
	set->head.read_all = pmuuser__read_all_slowly;
	set->read_fenced = pmuuser__read_all_slowly;
	ret = build(set, arg);
	set->head.cycles = set->head.raw[0];
	if (ret)
		pmuuser_close(&set->head);
	else
		*head = &set->head;
	return ret;
}

void pmuuser_close(struct pmuuser *head)
{
	int saved_errno = errno;
	struct set *set;

	if (!head)
		return;
	set = to_set(head);
	if (set->backend)
		set->backend->close(set);
	for (size_t i = 0; i < ARRAY_SIZE(set->metrics) && set->metrics[i]; i++)
		pmuuser_metrics_close(set->metrics[i]);
	pmuuser__events_free(set->events);
	unmap_set(set);
	errno = saved_errno;
}

const char *pmuuser_version(void)
{
	return PMUUSER_RELEASE;
}

unsigned int pmuuser_size(const struct pmuuser *head)
{
	return to_set(head)->events->count;
}

const char *pmuuser_name(const struct pmuuser *head, unsigned int index)
{
	return index < pmuuser_size(head) ? to_set(head)->events->event[index].name : NULL;
}

static int find_event(const struct pmuuser__events *events, const struct pmuuser__event *sought)
{
	for (unsigned int i = 0; i < events->count; i++)
		if (sought->types == events->event[i].types &&
		    pmuuser__same_event(sought, &events->event[i]))
			return (int)i;
	return -1;
}

int pmuuser_index(const struct pmuuser *head, const char *name)
{
	const struct pmuuser__events *events = to_set(head)->events;
	struct pmuuser__events *sought = NULL;
	int found = -1;

	for (unsigned int i = 0; name && i < events->count; i++)
		if (!strcmp(events->event[i].name, name))
			return (int)i;
	if (!pmuuser__events_parse(NULL, name, FOR_ATTACHING, &sought) && sought->count == 1) {
		found = find_event(events, sought->event);
		/* As for a hardware event, no modifier can stand for ":u". */
		if (found < 0 && is_faults_of(sought->event, 0)) {
			sought->event->modes = MODE_USER;
			found = find_event(events, sought->event);
		}
	}
	pmuuser__events_free(sought);
	return found < 0 ? pmuuser__fail(ENOENT, "the set does not count '%.100s'", name ?: "") :
			   found;
}

int pmuuser_path(const struct pmuuser *head)
{
	return to_set(head)->path;
}

int pmuuser_is_direct(const struct pmuuser *head, unsigned int index)
{
	return index < pmuuser_size(head) && to_set(head)->direct & BIT(index);
}

int pmuuser_enable(struct pmuuser *head)
{
	return to_set(head)->backend->control(to_set(head), SET_ENABLE);
}

int pmuuser_disable(struct pmuuser *head)
{
	return to_set(head)->backend->control(to_set(head), SET_DISABLE);
}

int pmuuser_reset(struct pmuuser *head)
{
	struct set *set = to_set(head);
	int ret;

	/* Twice, so that an interval which overlaps either end of this call sees a change. */
	__atomic_add_fetch(&set->resets, 1, __ATOMIC_SEQ_CST);
	ret = set->backend->control(set, SET_RESET);
	__atomic_add_fetch(&set->resets, 1, __ATOMIC_SEQ_CST);
	return ret;
}

int pmuuser_read_split(const struct pmuuser *head, uint64_t counts[][PMUUSER_MAX_CORE_TYPES])
{
	const struct set *set = to_set(head);
	int ret;

	memset(counts, 0, set->events->count * sizeof(counts[0]));
	ret = set->backend->read_split(set, counts);
	mark_unsplit(set, counts);
	return ret;
}

int pmuuser_read_sched(const struct pmuuser *head, struct pmuuser_sched *sched)
{
	memset(sched, 0, sizeof(*sched));
	return to_set(head)->backend->read_sched(to_set(head), sched);
}
