// SPDX-License-Identifier: MIT
/* Checking a caller's options. */
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "profile/plan.h"

#define NAMING_FLAGS \
	(PMUUSER_PROFILE_NAME_LATER | PMUUSER_PROFILE_INLINED | PMUUSER_PROFILE_ASK_JVM)
#define KNOWN_FLAGS                                                                        \
	(PMUUSER_PROFILE_DISABLED | PMUUSER_PROFILE_FROM_EXEC | PMUUSER_PROFILE_BRANCHES | \
	 PMUUSER_PROFILE_REPLACE_RETURN | PMUUSER_PROFILE_ONCE | PMUUSER_PROFILE_WAITING | \
	 NAMING_FLAGS)
#define DEFAULT_STACK_BYTES 16384
#define MAX_STACK_BYTES 65528
#define MAX_RING_BYTES (1U << 30)

static int refuse(const char *why)
{
	return pmuuser__fail(EINVAL, "%s", why);
}

static int not_a_pid(int32_t number)
{
	return pmuuser__fail(EINVAL, "%d is not the number of a thread or process", number);
}

static int check_list(const struct pmuuser_profile_options *options)
{
	if (!options->nr_pids)
		return 0;
	if (!options->pids || options->pid || options->target == PMUUSER_TARGET_CPUS)
		return refuse(
			"a list of processes or threads is given in the place of the one pid");
	for (uint64_t i = 0; i < options->nr_pids; i++)
		if (options->pids[i] <= 0)
			return not_a_pid(options->pids[i]);
	return 0;
}

static int check_target(const struct pmuuser_profile_options *options)
{
	bool cpus = options->target == PMUUSER_TARGET_CPUS;

	if (options->pid < 0)
		return not_a_pid(options->pid);
	if (!cpus && options->cgroup)
		return refuse("a cgroup needs PMUUSER_TARGET_CPUS");
	if (cpus && (options->pid || options->flags & PMUUSER_PROFILE_FROM_EXEC))
		return refuse("a profile of CPUs has no pid, and no exec to wait for");
	if (options->cpus && options->kind != PMUUSER_PROFILE_EVENT)
		return refuse(
			"a wait or a call can end on any CPU, so it cannot be timed on only some");
	if (options->flags & PMUUSER_PROFILE_DISABLED && options->flags & PMUUSER_PROFILE_FROM_EXEC)
		return refuse("a profile cannot both wait for an exec and wait to be enabled");
	if (options->flags & PMUUSER_PROFILE_DISABLED && options->flags & PMUUSER_PROFILE_ONCE)
		return refuse("a profile that runs once cannot wait to be enabled");
	return 0;
}

static int check_kind(const struct pmuuser_profile_options *options)
{
	bool calls = options->kind == PMUUSER_PROFILE_CALLS;
	bool wall = options->kind == PMUUSER_PROFILE_WALL;
	bool chooses = options->event || options->flags & PMUUSER_PROFILE_BRANCHES;

	if (wall && chooses)
		return refuse("the elapsed time is sampled by the clock, so there is no event or "
			      "branch record to choose");
	if (options->kind != PMUUSER_PROFILE_EVENT && !wall &&
	    (chooses || options->period || options->frequency))
		return refuse(
			"every wait or call is timed, so there is no event, period, frequency "
			"or branch record to choose");
	if (options->flags & PMUUSER_PROFILE_WAITING && options->kind != PMUUSER_PROFILE_OFF_CPU &&
	    !wall)
		return refuse(
			"threads that are waiting already are found only for time off the CPU");
	if (calls && !options->function)
		return refuse("name the function whose calls are to be timed");
	if (!calls && (options->function || options->object))
		return refuse("a function or its object is named only to time its calls");
	if (!calls && options->flags & PMUUSER_PROFILE_REPLACE_RETURN)
		return refuse("a return address is replaced only to time a function's calls");
	if (options->syscalls && options->kind != PMUUSER_PROFILE_SYSCALLS)
		return refuse("syscalls are named only to time them");
	return 0;
}

static int check_sizes(const struct pmuuser_profile_options *options)
{
	long most = pmuuser__read_number("/proc/sys/kernel/perf_event_max_sample_rate", LONG_MAX);

	if (options->period && options->frequency)
		return refuse("give a period or a frequency, not both");
	if (options->period > INT64_MAX)
		return refuse("a period must be below 2^63");
	if (options->frequency > (uint64_t)most)
		return pmuuser__fail(EINVAL,
				     "a frequency of %" PRIu64
				     " is above the kernel's limit of %ld; "
				     "ask for less, or raise kernel.perf_event_max_sample_rate",
				     options->frequency, most);
	if (options->ring_bytes > MAX_RING_BYTES)
		return refuse("a ring holds at most 1 GiB");
	if (options->stack_bytes > MAX_STACK_BYTES)
		return pmuuser__fail(EINVAL, "a sample holds at most %d bytes of the stack",
				     MAX_STACK_BYTES);
	return 0;
}

int options_take(struct pmuuser_profile_options *options,
		 const struct pmuuser_profile_options *from)
{
	int ret = from ? copy_options(options, from, reserved) : 0;

	if (ret)
		return ret;
	if (options->flags & ~KNOWN_FLAGS || options->kind > PMUUSER_PROFILE_WALL ||
	    options->target > PMUUSER_TARGET_CPUS || options->stacks > PMUUSER_STACKS_NONE)
		return refuse("the options have a flag, kind, target or way of finding stacks that "
			      "this release does not know");
	if (options->branch_filter)
		options->flags |= PMUUSER_PROFILE_BRANCHES;
	ret = check_list(options)	    ?:
		      check_target(options) ?:
		      check_kind(options)   ?:
					      check_sizes(options);
	if (!ret && options->nr_pids)
		options->pid = options->pids[0];
	if (!options->pid && options->target != PMUUSER_TARGET_CPUS)
		options->pid = options->target == PMUUSER_TARGET_THREAD ? gettid() : getpid();
	options->stack_bytes = ((options->stack_bytes ?: DEFAULT_STACK_BYTES) + 7) & ~7U;
	return ret;
}
