// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling periods that follow a thread.
 *
 * A period has ended when the count says so, whether or not an interrupt came,
 * so one that races a context switch is neither lost nor doubled.
 * perf_event_overflow() is not exported, so frequency mode and throttling are
 * done here.
 */
#include <linux/math64.h>
#include <linux/sched/clock.h>
#include <linux/sched/task_stack.h>

#include "counts.h"
#include "perf_core.h"

/* perf's default limits: 100,000 samples a second, and a quarter of the CPU. */
#define MIN_INTERVAL_NS (10 * NSEC_PER_USEC)
#define MIN_GAP_PER_COST 3
#define MAX_OVERSHOOT_PART 8
/* One slow interrupt proves nothing: a hypervisor may have taken the CPU away. */
#define MAX_STRIKES 8
#define MAX_AUTO_PERIOD BIT_ULL(33)

/* When this CPU last entered and left the interrupt, and whether it came back too soon. */
struct irq_pace {
	u64 entered;
	u64 left;
	bool crowded;
};

static DEFINE_PER_CPU(struct irq_pace, irq_pace);

void pmuuser_sample_irq_enter(void)
{
	struct irq_pace *pace = this_cpu_ptr(&irq_pace);
	u64 now = local_clock();

	pace->crowded = now - pace->left < MIN_GAP_PER_COST * (pace->left - pace->entered);
	pace->entered = now;
}

void pmuuser_sample_irq_exit(void)
{
	struct irq_pace *pace = this_cpu_ptr(&irq_pace);

	pace->left = local_clock();
	pace->crowded = false;
}

/* How many events from now the next interrupt is wanted. */
u64 pmuuser_sample_distance(struct pmuuser_sampler *sampler)
{
	struct hw_perf_event *hw = &sampler->event->hw;

	if (local64_read(&hw->period_left) <= 0) {
		if (!sampler->event->attr.freq) {
			sampler->floor = 0;
			sampler->strikes = 0;
			sampler->spent = false;
		}
		hw->last_period = max(hw->sample_period, sampler->floor);
		local64_set(&hw->period_left, hw->last_period);
	}
	/* A sample needs the thread's registers, so it waits for an interrupt. */
	return sampler->owed ? 1 : local64_read(&hw->period_left);
}

/* perf's tick steers the period too, but from its start at 1 that takes too long. */
static void follow_frequency(struct perf_event *event, u64 interval)
{
	struct hw_perf_event *hw = &event->hw;
	u64 wanted = div64_u64(NSEC_PER_SEC, event->attr.sample_freq);
	s64 error;

	/* After a longer time the thread has probably slept. */
	if (!interval || interval >= 2 * TICK_NSEC)
		return;
	error = div64_u64(min(hw->last_period, MAX_AUTO_PERIOD) * wanted, interval);
	error -= hw->sample_period;
	hw->sample_period += (error + (error < 0 ? -7 : 7)) / 8;
	hw->sample_period = clamp_t(u64, hw->sample_period, 1, MAX_AUTO_PERIOD);
}

/*
 * An event that counts the kernel is fed by its own interrupts. The clock shows
 * what the handler costs, and the overshoot what the way there does.
 */
static bool feeds_itself(const struct perf_event *event, u64 overshoot)
{
	return !event->attr.exclude_kernel &&
	       (__this_cpu_read(irq_pace.crowded) ||
		overshoot > event->hw.last_period / MAX_OVERSHOOT_PART);
}

/* Lengthen the periods rather than stop the counter, so that the count stays whole. */
static void throttle(struct pmuuser_sampler *sampler, u64 interval, u64 overshoot)
{
	struct perf_event *event = sampler->event;

	if (interval >= MIN_INTERVAL_NS && !feeds_itself(event, overshoot)) {
		sampler->strikes = 0;
		sampler->floor -= DIV_ROUND_UP_ULL(sampler->floor, 4);
	} else if (++sampler->strikes > MAX_STRIKES) {
		sampler->floor = 2 * min(event->hw.last_period, MAX_AUTO_PERIOD);
	}
}

/*
 * An interrupt can come late, or be another counter's. If it finds the thread
 * in the kernel, a user-only event must show where the thread entered it.
 */
static struct pt_regs *regs_to_show(const struct perf_event *event, struct pt_regs *regs)
{
	return event->attr.exclude_kernel && !user_mode(regs) ? task_pt_regs(current) : regs;
}

/* Pay what is owed. With no @regs there is only the signal. Returns whether to count on. */
bool pmuuser_sample_deliver(struct pmuuser_sampler *sampler, struct pt_regs *regs)
{
	struct perf_event *event = sampler->event;
	u64 period = sampler->owed;

	sampler->owed = 0;
	sampler->spent = sampler->once;
	return pmuuser_perf_overflow(event, period, regs ? regs_to_show(event, regs) : NULL,
				     sampler->spent);
}

static bool end_period(struct pmuuser_sampler *sampler, u64 overshoot)
{
	struct perf_event *event = sampler->event;
	int limit = pmuuser_perf_shots_left(event);
	struct hw_perf_event *hw = &event->hw;
	u64 now = local_clock();

	sampler->owed += hw->last_period;
	if (event->attr.freq)
		follow_frequency(event, now - sampler->last);
	throttle(sampler, now - sampler->last, overshoot);
	sampler->last = now;

	/* The last shot before a refresh cannot start a storm, and must be on time. */
	hw->last_period = hw->sample_period;
	if (limit <= 0 || limit > 2)
		hw->last_period = max(hw->last_period, sampler->floor);
	/* After a late interrupt, the sample also stands for the periods that passed unseen. */
	sampler->owed += overshoot - overshoot % hw->last_period;
	local64_set(&hw->period_left, hw->last_period - overshoot % hw->last_period);

	return pmuuser_perf_has_ring(event) || pmuuser_sample_deliver(sampler, NULL);
}

/* The event's counter has gained @gain. Returns whether to count on. */
bool pmuuser_sample_account(struct pmuuser_sampler *sampler, u64 gain)
{
	s64 left = local64_sub_return(gain, &sampler->event->hw.period_left);

	return left > 0 || end_period(sampler, -left);
}
