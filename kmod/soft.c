// SPDX-License-Identifier: GPL-2.0-only
/*
 * The software events of the device's sets.
 *
 * The clocks are made from the generic timer, by the same sum here as in the
 * owner's direct read. So the two agree to the nanosecond, and neither runs backwards.
 */
#include <linux/cpu_pm.h>
#include <linux/delay.h>
#include <linux/math64.h>
#include <linux/sched/clock.h>

#include <asm/arch_timer.h>

#include "compat.h"
#include "hook.h"
#include "soft.h"

/* Added to a place in pmuuser_device_set::faults, this is the code of a counter that reads it. */
#define FAULTS_OF_ONE_MODE (PERF_COUNT_SW_PAGE_FAULTS_MAJ + 1)

/* As in struct pmuuser_page_event, or zero if the timer's rate is not known. */
static u32 scale __ro_after_init;
/* What the timer has gained, or lost, while the machine was suspended. */
static u64 slept;

/* A brief thread can leave no other trace for a user whom perf refuses. */
static DEFINE_PER_CPU(u64, forks);

static void count_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	this_cpu_inc(forks);
}

static struct pmuuser_hook fork_hook = { "sched_process_fork", count_fork };

static u64 timer_ns(void)
{
	return mul_u64_u32_shr(__arch_counter_get_cntvct_stable(), scale, PMUUSER_CLOCK_SHIFT);
}

static bool is_clock(u16 code)
{
	return code == PERF_COUNT_SW_CPU_CLOCK || code == PERF_COUNT_SW_TASK_CLOCK;
}

/* These change only while the thread is switched out, so its page is always current. */
static bool is_the_schedulers(u16 code)
{
	return code == PERF_COUNT_SW_CONTEXT_SWITCHES || code == PERF_COUNT_SW_CPU_MIGRATIONS;
}

/* @levels has the event's other flags. */
bool pmuuser_soft_exists(u16 code, u32 levels)
{
	if (code == PMUUSER_SOFTWARE_FORKS)
		return !levels && fork_hook.tracepoint;
	if (code > PERF_COUNT_SW_PAGE_FAULTS_MAJ)
		return false;
	if (is_clock(code) || is_the_schedulers(code))
		return !levels;
	return !levels || levels == PMUUSER_EVENT_USER || levels == PMUUSER_EVENT_KERNEL;
}

static int open_faults(struct pmuuser_set *set, struct pmuuser_counter *counter)
{
	bool kernel = counter->filter == PMUUSER_EVENT_KERNEL;
	unsigned int place = 2 * counter->code[0] + kernel;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = counter->code[0],
		.exclude_user = kernel,
		.exclude_kernel = !kernel,
	};
	struct perf_event *event = set->device.faults[place];

	if (!event)
		event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	set->device.faults[place] = event;
	counter->code[0] = FAULTS_OF_ONE_MODE + place;
	return 0;
}

/* Choose how the current thread is to read each of the software events of its new @set. */
int pmuuser_soft_prepare(struct pmuuser_set *set)
{
	struct pmuuser_counter *counter;
	int err;

	for_each_counter(counter, set) {
		if (!pmuuser_is_soft(counter) || is_the_schedulers(counter->code[0]))
			continue;
		err = counter->filter ? open_faults(set, counter) : 0;
		if (err)
			return err;
		if (is_clock(counter->code[0]) && scale && !compat_timer_traps())
			counter->slot = PMUUSER_SLOT_CLOCK;
		else
			counter->slot = PMUUSER_SLOT_REFRESHED;
		counter->format.page_width = 64;
	}
	return 0;
}

/* Undo that, even if it failed. No CPU may have @set again. */
void pmuuser_soft_release(struct pmuuser_set *set)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(set->device.faults); i++) {
		if (set->device.faults[i])
			perf_event_release_kernel(set->device.faults[i]);
		set->device.faults[i] = NULL;
	}
}

static u64 source(const struct pmuuser_set *set, u16 code)
{
	switch (code) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return scale ? timer_ns() - slept : local_clock();
	case PERF_COUNT_SW_PAGE_FAULTS:
		return current->min_flt + current->maj_flt;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return current->min_flt;
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return current->maj_flt;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return set->sched.switches;
	case PERF_COUNT_SW_CPU_MIGRATIONS:
		return set->sched.migrations;
	case PMUUSER_SOFTWARE_FORKS:
		return __this_cpu_read(forks);
	default:
		return local64_read(&set->device.faults[code - FAULTS_OF_ONE_MODE]->count);
	}
}

/* The timer is a clock's register, which holds no bit of its count. */
static void show_clock(struct pmuuser_set *set, struct pmuuser_counter *counter)
{
	if (counter->slot != PMUUSER_SLOT_CLOCK)
		return;
	counter->format.fill = set->counting ? counter->start + slept : 0;
	WRITE_ONCE(set->device.page->event[counter - set->counters].scale,
		   set->counting ? scale : 0);
}

/* After @set has been enabled or disabled, and before it is published. */
void pmuuser_soft_show_clocks(struct pmuuser_set *set)
{
	struct pmuuser_counter *counter;

	for_each_counter(counter, set)
		show_clock(set, counter);
}

/* Bring the software events up to date. The set's thread is current, or has just become so. */
notrace void pmuuser_soft_update(struct pmuuser_set *set, bool was_running_here)
{
	struct pmuuser_counter *counter;

	for_each_counter(counter, set) {
		u16 code = counter->code[0];
		u64 now;

		if (!pmuuser_is_soft(counter))
			continue;
		now = source(set, code);
		if (set->counting && (was_running_here || is_the_schedulers(code)))
			pmuuser_counter_add(counter, set->sched.type, now - counter->start);
		counter->start = now;
		show_clock(set, counter);
	}
}

/* A thread that suspends the machine is not switched out. No other CPU is online then. */
static int skip_sleep(struct notifier_block *block, unsigned long action, void *data)
{
	static u64 entered;

	if (is_idle_task(current))
		return NOTIFY_DONE;
	if (action == CPU_PM_ENTER)
		entered = timer_ns();
	else if (action == CPU_PM_EXIT)
		slept += timer_ns() - entered;
	return NOTIFY_OK;
}

/* It goes first, so that nothing reads a clock between the waking and this. */
static struct notifier_block pm_notifier = { .notifier_call = skip_sleep, .priority = INT_MAX };

/* Firmware may leave CNTFRQ_EL0 wrong. The delay loop has the rate that the kernel trusts. */
void __init pmuuser_soft_init(void)
{
	u32 rate = arch_timer_get_cntfrq();

	if (rate >= USEC_PER_SEC && rate / HZ == loops_per_jiffy)
		scale = DIV_ROUND_CLOSEST_ULL((u64)NSEC_PER_SEC << PMUUSER_CLOCK_SHIFT, rate);
	cpu_pm_register_notifier(&pm_notifier);
	pmuuser_hook(&fork_hook);
}

void pmuuser_soft_exit(void)
{
	pmuuser_unhook(&fork_hook);
	cpu_pm_unregister_notifier(&pm_notifier);
	/* The chain is walked under RCU, for which that does not always wait. */
	synchronize_rcu();
}
