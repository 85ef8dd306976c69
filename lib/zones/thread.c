// SPDX-License-Identifier: MIT
/*
 * The life of a thread's zones: its first, its set, a fork and its end. A first zone may be
 * in a signal handler, so nothing on that path takes a lock or calls malloc().
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "set/set.h"
#include "zones/thread.h"

/* A set is opened again after this many failures, as when a daemon closes every descriptor. */
#define MAX_FAILURES 8

#define SLOW_NODE                                                                     \
	{                                                                             \
		.begin = pmuuser__zone_begin_slowly, .end = pmuuser__zone_end_slowly, \
		.tag = NEVER_MATCHES                                                  \
	}

struct node pmuuser__no_zone = SLOW_NODE;
const struct detour pmuuser__no_detour;

/* The entries write to this, and do not care that every new thread shares it. */
static struct {
	struct node busy;
	struct seat seat __attribute__((__aligned__(16)));
} unborn = { SLOW_NODE, { .at = &unborn.busy } };

#define UNBORN ((struct thread *)&unborn)

__thread struct thread *pmuuser__zone_thread
	__attribute__((__tls_model__("initial-exec"))) = UNBORN;

static struct pmuuser__events *events;
static pthread_key_t key;
static bool have_key;
/* In a page that any fork clears, even one that libc knows nothing of. */
static uint64_t *generation;

static __attribute__((__noinline__)) uint64_t new_generation(void)
{
	static uint64_t serials;
	uint64_t fresh = __atomic_add_fetch(&serials, 1, __ATOMIC_RELAXED), found = 0;

	__atomic_compare_exchange_n(generation, &found, fresh, false, __ATOMIC_RELAXED,
				    __ATOMIC_RELAXED);
	return found ?: fresh;
}

void pmuuser__zone_hush(struct quiet *quiet)
{
	sigset_t all;

	quiet->saved_errno = errno;
	quiet->error = pmuuser_error();
	sigfillset(&all);
	/* A sandbox may answer syscalls that way. */
	sigdelset(&all, SIGSYS);
	pthread_sigmask(SIG_BLOCK, &all, &quiet->mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &quiet->cancel);
}

void pmuuser__zone_resume(const struct quiet *quiet)
{
	pthread_setcancelstate(quiet->cancel, NULL);
	pthread_sigmask(SIG_SETMASK, &quiet->mask, NULL);
	pmuuser__fail_safely(0, quiet->error);
	errno = quiet->saved_errno;
}

static void keep_error(struct thread *thread)
{
	const char *error = pmuuser_error();
	size_t length = strnlen(error, sizeof(thread->record->error) - 1);

	*(char *)mempcpy(thread->record->error, error, length) = '\0';
}

static void close_set(struct thread *thread)
{
	pmuuser__arena_lend(&thread->arena);
	pmuuser_close(thread->set);
	pmuuser__arena_lend(NULL);
	thread->set = NULL;
}

/* The calls that are open at @at began on another set. */
static void replace_set(struct thread *thread, struct node *at)
{
	close_set(thread);
	pmuuser__arena_lend(&thread->arena);
	if (thread->record && thread->failures < MAX_FAILURES &&
	    pmuuser__open(&thread->set, events, UINT32_MAX, 0))
		keep_error(thread);
	pmuuser__arena_lend(NULL);

	pmuuser__zone_choose_code(thread);
	memset(thread->offsets, 0, sizeof(thread->offsets));
	thread->costs = NULL;
	thread->detour = &pmuuser__no_detour;
	pmuuser__zone_rearm(thread, thread->root);
	pmuuser__zone_rearm(thread, thread->beyond);
	for (size_t i = 0; i < NR_BUCKETS; i++)
		for (struct node *node = thread->buckets[i]; node; node = node->older)
			pmuuser__zone_rearm(thread, node);
	for (; at; at = at->parent)
		at->uncounted = true;
}

static void discard_open_calls(struct thread *thread, struct node *at, enum mishap mishap)
{
	for (; at->parent; at = at->parent)
		if (at != thread->beyond)
			pmuuser__zone_discard(thread, at, mishap);
}

void pmuuser__zone_thread_recover(struct thread *thread, struct node *at)
{
	struct quiet quiet;

	pmuuser__zone_hush(&quiet);
	keep_error(thread);
	discard_open_calls(thread, at, MISHAP_FAILED);
	thread->failures++;
	replace_set(thread, at);
	pmuuser__zone_resume(&quiet);
}

static struct thread *new_thread(void)
{
	struct arena arena = { 0 };
	struct thread *thread = pmuuser__arena_take(&arena, sizeof(*thread));

	if (!thread)
		return NULL;
	/* These fit in the first chunk. */
	thread->arena = arena;
	thread->root = pmuuser__zone_node(thread, NULL);
	thread->beyond = pmuuser__zone_node(thread, NULL);
	thread->busy = pmuuser__no_zone;
	thread->seat.at = thread->root;
	if (READ_ONCE(have_key))
		pthread_setspecific(key, thread);
	return thread;
}

static __attribute__((__noinline__)) struct node *start_thread(struct thread **result,
							       struct node *at)
{
	struct thread *thread;
	struct quiet quiet;

	pmuuser__zone_hush(&quiet);
	/* A signal handler may have come first. */
	if (pmuuser__zone_thread == UNBORN)
		pmuuser__zone_thread = new_thread() ?: UNBORN;
	thread = pmuuser__zone_thread;
	if (at == &unborn.busy)
		at = thread == UNBORN ? NULL : occupy(thread).at;
	/* Another may have jumped out of that one's begin or end. */
	if (at == &thread->busy)
		at = pmuuser__zone_innermost(thread);

	if (at && thread->generation != (READ_ONCE(*generation) ?: new_generation())) {
		thread->generation = READ_ONCE(*generation);
		thread->pid = getpid();
		thread->tid = (pid_t)syscall(SYS_gettid);
		thread->failures = 0;
		pmuuser__zone_record_claim(thread);
		replace_set(thread, at);
	}
	*result = at ? thread : NULL;
	pmuuser__zone_resume(&quiet);
	return at;
}

/* The thread was busy already, with a begin or an end at @stack. */
static __attribute__((__noinline__)) struct node *take_over(struct thread **thread, uintptr_t stack)
{
	bool forked = (*thread)->generation != READ_ONCE(*generation);
	struct node *at;

	if (!pmuuser__zone_abandoned(*thread, stack)) {
		WRITE_ONCE((*thread)->seat.stack, stack);
		if (forked)
			*thread = NULL;
		return NULL;
	}
	at = pmuuser__zone_innermost(*thread);
	if (forked)
		return start_thread(thread, at);
	/* The clocks may have been stopped, or half set. */
	discard_open_calls(*thread, at, MISHAP_JUMPED);
	return at;
}

struct node *pmuuser__zone_thread_ready(struct thread **thread, struct seat seat)
{
	if (seat.at == &unborn.busy)
		return start_thread(thread, seat.at);
	if (seat.at == &(*thread)->busy)
		return take_over(thread, seat.stack);
	if ((*thread)->generation != READ_ONCE(*generation))
		return start_thread(thread, seat.at);
	return seat.at;
}

static void end_thread(void *arg)
{
	struct thread *thread = arg;
	struct quiet quiet;

	pmuuser__zone_hush(&quiet);
	pmuuser__zone_thread = UNBORN;
	if (thread->generation == READ_ONCE(*generation))
		pmuuser__zone_record_leave(thread);
	close_set(thread);
	pmuuser__arena_free(&thread->arena);
	pmuuser__zone_resume(&quiet);
}

/* The child has no counters, so the fast way's mrs would need the module's help. */
static void after_fork(void)
{
	struct node *at = pmuuser__zone_thread->seat.at;

	at->begin = pmuuser__zone_begin_slowly;
	at->end = pmuuser__zone_end_slowly;
}

int pmuuser__zone_threads_init(const char *list, unsigned int nr_events)
{
	size_t size = sysconf(_SC_PAGESIZE);
	int ret = pmuuser__events_parse(NULL, list, FOR_A_SET, &events);

	if (ret)
		return ret;
	if (events->count != nr_events)
		return pmuuser__fail(EBADMSG, "the zones' list of events has been overwritten");
	generation = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (generation == MAP_FAILED || madvise(generation, size, MADV_WIPEONFORK))
		ret = errno;
	ret = ret ?: pthread_atfork(NULL, NULL, after_fork) ?: pthread_key_create(&key, end_thread);
	if (ret)
		return pmuuser__fail(ret, "cannot follow threads and forks: %s", strerror(ret));
	WRITE_ONCE(have_key, true);
	return 0;
}

/* A plugin that has the static library in it is about to be unmapped, end_thread() and all. */
void pmuuser__zone_threads_exit(void)
{
	if (__atomic_exchange_n(&have_key, false, __ATOMIC_RELAXED))
		pthread_key_delete(key);
}
