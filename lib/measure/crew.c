// SPDX-License-Identifier: MIT
/*
 * The other threads of the process, and whether a measured function puts them to work.
 *
 * Nothing says whom a thread waits for, so this is found by experiment. The caller
 * sleeps until the others are quiet, and then makes a call. A thread that the call
 * wakes is the function's, and one that never becomes quiet has work of its own.
 * The evidence is CPU time, which takes no counter and no privilege. For brief
 * threads, see struct offspring.
 */
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include <pmuuser_uapi.h>

#include "base/util.h"
#include "measure/crew.h"
#include "set/set.h"
#include "target/event.h"

#define MICROSECOND 1000LL
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

#define TRIALS 4
#define TRIALS_TO_CONVINCE 2
/* Short calls are repeated, since a brief thread may take less time than reading the clocks. */
#define CALLS_IN_A_TRIAL 16
/* A rest is this many calls long, so that what it misses is too rare to move a median. */
#define CALLS_IN_A_REST 4
#define LEAST_REST (10 * MILLISECOND)
/* An idle worker may spin before it sleeps: LLVM's OpenMP does for 200 ms. */
#define PATIENCE (300 * MILLISECOND)
/* A thread is quiet if it runs for less than one part in this many. */
#define QUIET_PART 16
/* It has been woken if it runs this many times as much as it does at rest. */
#define WOKEN_FACTOR 4

/* pthread_getcpuclockid(), for a thread that is known by its number. */
#define CPU_CLOCK_OF(tid) ((clockid_t)(~(unsigned int)(tid) << 3 | 6))

static int64_t read_clock(clockid_t clock, int64_t otherwise)
{
	struct timespec now;

	return clock_gettime(clock, &now) ? otherwise : now.tv_sec * SECOND + now.tv_nsec;
}

static void nap(int64_t time)
{
	struct timespec left = { time / SECOND, time % SECOND };

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}

static int64_t time_of_children(void)
{
	struct rusage usage = { 0 };

	(void)getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * MICROSECOND;
}

static int64_t time_of_known_threads(struct crew *crew)
{
	int64_t sum = crew->departed;

	for (size_t i = 0; i < crew->count; i++) {
		struct effort *effort = &crew->members[i].effort;

		effort->most = read_clock(CPU_CLOCK_OF(crew->members[i].tid), effort->most);
		effort->least = effort->most;
		sum += effort->most;
	}
	return sum + read_clock(CLOCK_THREAD_CPUTIME_ID, 0);
}

/* The threads run on meanwhile, so what is left of the process's time has two bounds. */
static void look(struct crew *crew)
{
	int64_t children = time_of_children(), before = time_of_known_threads(crew);
	int64_t all = children + read_clock(CLOCK_PROCESS_CPUTIME_ID, 0);

	crew->passing.least = all - time_of_known_threads(crew);
	crew->passing.most = all - before;
}

/* Each member's, and then that of the passing threads. */
static struct effort *effort_of(struct crew *crew, size_t n)
{
	return n < crew->count ? &crew->members[n].effort : &crew->passing;
}

static void mark(struct crew *crew)
{
	look(crew);
	for (size_t n = 0; n <= crew->count; n++)
		effort_of(crew, n)->mark = effort_of(crew, n)->most;
}

static int64_t gain(const struct effort *effort)
{
	return effort->independent ? 0 : MAX(effort->least - effort->mark, 0);
}

static struct member newcomer(const struct crew *crew, pid_t tid)
{
	struct member member = { .tid = tid };

	member.moved = CPU_COUNT(&crew->bound) &&
		       !sched_getaffinity(tid, sizeof(member.own), &member.own) &&
		       CPU_EQUAL(&member.own, &crew->bound);
	member.own = crew->allowed;
	return member;
}

static int merge(struct crew *crew, const struct pids *pids)
{
	struct member *members = calloc(pids->count + 1, sizeof(*members));
	size_t count = 0, old = 0;
	pid_t self = gettid();

	if (!members)
		return no_memory();
	for (size_t i = 0; i < pids->count; i++) {
		while (old < crew->count && crew->members[old].tid < pids->all[i])
			crew->departed += crew->members[old++].effort.most;
		if (old < crew->count && crew->members[old].tid == pids->all[i])
			members[count++] = crew->members[old++];
		else if (pids->all[i] != self)
			members[count++] = newcomer(crew, pids->all[i]);
	}
	while (old < crew->count)
		crew->departed += crew->members[old++].effort.most;
	free(crew->members);
	crew->members = members;
	crew->count = count;
	return 0;
}

/* Bring the list up to date. With none, every other thread counts as passing. */
static int muster(struct crew *crew)
{
	struct pids pids;
	int ret = 0;

	crew->unlisted = pmuuser__list_pids(getpid(), &pids);
	if (!crew->unlisted)
		ret = merge(crew, &pids);
	free(pids.all);
	return ret;
}

int pmuuser__crew_watch(struct crew *crew)
{
	int ret = muster(crew);

	crew->forked = false;
	mark(crew);
	return ret;
}

static bool has_stirred(struct crew *crew)
{
	look(crew);
	for (size_t n = 0; n <= crew->count; n++)
		if (gain(effort_of(crew, n)))
			return true;
	return crew->forked;
}

/* Sleep until every thread has been quiet for @length, or has shown that it never will be. */
static void rest(struct crew *crew, int64_t length)
{
	bool busy = true;

	for (int64_t waited = 0; busy; waited += length) {
		mark(crew);
		nap(length);
		look(crew);
		busy = false;
		for (size_t n = 0; n <= crew->count; n++) {
			struct effort *effort = effort_of(crew, n);

			effort->at_rest = gain(effort);
			if (effort->at_rest <= length / QUIET_PART)
				continue;
			effort->independent = waited >= PATIENCE;
			busy |= !effort->independent;
		}
	}
}

static bool was_woken(const struct effort *effort, int64_t time, int64_t rested)
{
	return (double)gain(effort) / (double)time >
	       WOKEN_FACTOR * (double)effort->at_rest / (double)rested;
}

static int64_t time_call(void (*call)(void *arg), void *arg)
{
	int64_t start = read_clock(CLOCK_MONOTONIC, 0);

	call(arg);
	return MAX(read_clock(CLOCK_MONOTONIC, 0) - start, 1);
}

static long sleeps_so_far(void)
{
	struct rusage usage = { 0 };

	(void)getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static bool count_forks(struct pmuuser **set)
{
	struct pmuuser__event forks = { .name = "forks",
					.software = true,
					.config = { PMUUSER_SOFTWARE_FORKS } };
	struct pmuuser__events *events = NULL;
	int ret = pmuuser__events_add(&events, &forks) ?:
			  pmuuser__open(set, events, ALL_EVENTS, PMUUSER_NEED_MODULE);

	pmuuser__events_free(events);
	return !ret;
}

static void watch_offspring(struct offspring *offspring)
{
	if (count_forks(&offspring->forks) || pmuuser_attach(&offspring->own, "task-clock", 0, 0) ||
	    pmuuser_attach(&offspring->all, "task-clock", 0, PMUUSER_INHERIT))
		return;
	offspring->own_before = pmuuser_read(offspring->own, 0);
	offspring->all_before = pmuuser_read(offspring->all, 0);
}

static void forget_offspring(struct offspring *offspring)
{
	pmuuser_close(offspring->all);
	pmuuser_close(offspring->own);
	pmuuser_close(offspring->forks);
	*offspring = (struct offspring){ 0 };
}

static bool had_offspring(struct offspring *offspring)
{
	uint64_t all, own, forks;
	bool some = offspring->all && !pmuuser_read_all(offspring->all, &all) &&
		    !pmuuser_read_all(offspring->own, &own) &&
		    all - offspring->all_before > own - offspring->own_before;

	some |= offspring->forks && !pmuuser_read_all(offspring->forks, &forks) && forks;
	forget_offspring(offspring);
	return some;
}

void pmuuser__crew_begin_pass(struct crew *crew)
{
	watch_offspring(&crew->offspring);
}

void pmuuser__crew_end_pass(struct crew *crew)
{
	crew->forked |= had_offspring(&crew->offspring);
}

static bool call_wakes_some(struct crew *crew, void (*call)(void *arg), void *arg, int64_t rested)
{
	unsigned int calls, slept = 0;
	int64_t time = 0;
	bool some;

	watch_offspring(&crew->offspring);
	mark(crew);
	for (calls = 0; calls < CALLS_IN_A_TRIAL && time < LEAST_REST; calls++) {
		long sleeps = sleeps_so_far();

		time += time_call(call, arg);
		slept += sleeps_so_far() != sleeps;
	}
	some = had_offspring(&crew->offspring);
	if (crew->only_if_awaited && 2 * slept <= calls)
		return false;
	look(crew);
	for (struct member *member = crew->members; member < crew->members + crew->count;
	     member++) {
		bool woken = was_woken(&member->effort, time, rested);

		member->woken |= woken;
		some |= woken;
	}
	/* A thread can be joined just before its time is added to the process's. */
	nap(MILLISECOND);
	look(crew);
	return some || was_woken(&crew->passing, time + MILLISECOND, rested);
}

int pmuuser__crew_review(struct crew *crew, void (*call)(void *arg), void *arg)
{
	unsigned int hits = 0;
	int64_t length;
	int ret;

	if (!has_stirred(crew))
		return 0;
	length = time_call(call, arg);
	length = MAX(CALLS_IN_A_REST * length, LEAST_REST);
	ret = muster(crew);
	for (unsigned int i = 0; !ret && i < TRIALS && hits < TRIALS_TO_CONVINCE; i++) {
		rest(crew, length);
		hits += call_wakes_some(crew, call, arg, length);
	}
	crew->helps = hits == TRIALS_TO_CONVINCE;
	mark(crew);
	return ret;
}

/* A thread that has chosen its own CPUs keeps them, unless it is known to be the function's. */
static void move(const struct crew *crew, struct member *member)
{
	if (member->effort.independent ||
	    sched_getaffinity(member->tid, sizeof(member->own), &member->own))
		return;
	if (member->woken || CPU_EQUAL(&member->own, &crew->allowed))
		member->moved = !sched_setaffinity(member->tid, sizeof(crew->bound), &crew->bound);
}

int pmuuser__crew_bind(struct crew *crew, const cpu_set_t *cpus)
{
	int ret = muster(crew) ?: pmuuser__set_affinity(cpus);

	if (ret)
		return ret;
	/* The kernel leaves out the CPUs that are offline. */
	ret = pmuuser__get_affinity(&crew->bound);
	for (size_t i = 0; !ret && crew->helps && i < crew->count; i++)
		move(crew, &crew->members[i]);
	return ret;
}

int pmuuser__crew_release(struct crew *crew)
{
	int ret = CPU_COUNT(&crew->bound) ? muster(crew) : 0;

	for (struct member *member = crew->members; member < crew->members + crew->count;
	     member++) {
		/* It may have ended. */
		if (member->moved)
			(void)sched_setaffinity(member->tid, sizeof(member->own), &member->own);
		member->moved = false;
	}
	CPU_ZERO(&crew->bound);
	return pmuuser__set_affinity(&crew->allowed) ?: ret;
}

int pmuuser__crew_attach(struct crew *crew, const struct pmuuser__events *events, uint32_t chosen,
			 unsigned int flags)
{
	int ret = muster(crew);

	if (!ret && crew->unlisted)
		return -ENOENT;
	for (struct member *member = crew->members; !ret && member < crew->members + crew->count;
	     member++) {
		if (!member->effort.independent)
			ret = pmuuser__attach(&member->set, events, chosen, member->tid, flags);
		ret = ret == -ESRCH ? 0 : ret;
	}
	return ret;
}

int pmuuser__crew_read(const struct crew *crew, uint64_t *sums)
{
	uint64_t counts[PMUUSER_MAX_EVENTS];

	for (size_t i = 0; i < crew->count; i++) {
		const struct pmuuser *set = crew->members[i].set;
		int ret = set ? pmuuser_read_all(set, counts) : 0;

		if (ret)
			return ret;
		for (unsigned int event = 0; set && event < pmuuser_size(set); event++)
			sums[event] += counts[event];
	}
	return 0;
}

void pmuuser__crew_detach(struct crew *crew)
{
	for (size_t i = 0; i < crew->count; i++) {
		pmuuser_close(crew->members[i].set);
		crew->members[i].set = NULL;
	}
}

void pmuuser__crew_free(struct crew *crew)
{
	forget_offspring(&crew->offspring);
	free(crew->members);
}
