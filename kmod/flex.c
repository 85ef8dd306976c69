// SPDX-License-Identifier: GPL-2.0-only
/*
 * Flexible events: those that were written for a stock PMU, and so may be more
 * than fit. They borrow nothing. Each takes a free counter when its thread gets
 * a CPU, as a stock event does, and perf multiplexes them if there are too few.
 * Those that asked to be flexible are spare: they get only what all others leave.
 *
 * What places them runs with interrupts off, for the current thread.
 */
#include <linux/jiffies.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "cpu.h"
#include "flex.h"
#include "machine.h"
#include "perf_core.h"
#include "thread.h"

/* In hw_perf_event::flags, since a walk of the context may outlive the set. */
#define EVENT_FLEXIBLE 0x8000
static_assert(EVENT_FLEXIBLE & PERF_EVENT_FLAG_ARCH);

#define TURN_JIFFIES 4

/* The slots that this CPU's flexible events may have; see pmuuser_flex_share(). */
static DEFINE_PER_CPU(u32, share);
/* What the thread's other events leave for the spare ones; found at the same time. */
static DEFINE_PER_CPU(unsigned int, spare_general);
static DEFINE_PER_CPU(bool, spare_cycles);
/* For which thread, and when, an unpinned event last found no counter. */
static DEFINE_PER_CPU(pid_t, refused_pid);
static DEFINE_PER_CPU(u64, refused_at);
/* Pinned events that have been promised a counter; see wait_for_counter(). */
static DEFINE_PER_CPU(struct list_head, waiting);
static DEFINE_PER_CPU(struct irq_work, nudge_irq);
static DEFINE_PER_CPU(struct work_struct, nudge);

/* How many events, on the whole machine, have asked for direct reads. */
static atomic_t readers;

/**
 * struct demand - what a thread's enabled events of one kind ask for
 * @total: general counters
 * @largest: the most of those that one group needs
 * @leader: of the last one seen
 * @in_group: how many in a row had that leader
 * @cycles: one more is to have the cycle counter
 */
struct demand {
	unsigned int total;
	unsigned int largest;
	const struct perf_event *leader;
	unsigned int in_group;
	bool cycles;
};

struct demands {
	struct demand ours;
	struct demand stock;
	bool cycle_slot_free;
	bool any_cycles;
};

static bool is_flexible(const struct perf_event *event)
{
	return pmuuser_is_our_event(event) && event->hw.flags & EVENT_FLEXIBLE;
}

static bool is_spare(const struct perf_event *event)
{
	return event->attr.type == event->pmu->type && !READ_ONCE(event->group_leader)->attr.pinned;
}

static bool asks_for_cycles(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return attr->config == pmuuser_machine.family->generic[PMUUSER_GENERIC_CYCLES];
}

static void add_demand(const struct perf_event *event, void *data)
{
	struct demands *demands = data;
	struct demand *demand;

	if (event->cpu >= 0 && event->cpu != smp_processor_id())
		return;
	if (event->pmu == &pmuuser_cpu_type()->pmu->pmu)
		demand = &demands->stock;
	else if (is_flexible(event) && !is_spare(event))
		demand = &demands->ours;
	else
		return;

	demands->any_cycles |= asks_for_cycles(&event->attr);
	if (demands->cycle_slot_free && !demand->cycles && asks_for_cycles(&event->attr)) {
		demand->cycles = true;
		return;
	}
	demand->total++;
	demand->in_group = demand->leader == event->group_leader ? demand->in_group + 1 : 1;
	demand->leader = event->group_leader;
	demand->largest = max(demand->largest, demand->in_group);
}

/*
 * perf schedules each PMU by itself, so whichever came first would starve the
 * other. If @thread's stock and flexible events do not all fit, return true, and
 * in *@ours the general counters that are for the flexible ones alone.
 */
bool pmuuser_flex_share(const struct pmuuser_thread *thread, u32 *ours)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	u32 left = pmuuser_cpu_type()->usable & ~READ_ONCE(thread->slots);
	struct demands asked = { .cycle_slot_free = left & BIT(family->cycle_slot) &
						    ~pmuuser_machine.shunned };
	unsigned int room, total, nr;

	left &= ~family->fixed_slots;
	room = hweight32(left);
	pmuuser_perf_walk(add_demand, &asked);
	/* Whichever comes first gets it, so either must be able to do without. */
	if (asked.ours.cycles && asked.stock.cycles) {
		asked.ours.total++;
		asked.ours.largest++;
		asked.stock.largest++;
	}
	total = asked.ours.total + asked.stock.total;
	__this_cpu_write(spare_general, room - min(total, room));
	__this_cpu_write(spare_cycles, !asked.any_cycles);
	if (!asked.ours.largest || !asked.stock.largest || total <= room)
		return false;

	if (asked.ours.largest + asked.stock.largest > room)
		nr = jiffies / TURN_JIFFIES % 2 ? room : 0;
	else
		nr = clamp(DIV_ROUND_CLOSEST(room * asked.ours.total, total), asked.ours.largest,
			   room - asked.stock.largest);
	for (*ours = 0; nr--;)
		*ours |= BIT(family->prefer(left & ~*ours));
	__this_cpu_write(share, *ours | family->fixed_slots);
	return true;
}

/* A reader may be on another core by the time of its mrs, so it needs a slot that all have. */
static u32 slots_for(const struct pmuuser_set *set, const struct pmuuser_type *type)
{
	u32 slots = pmuuser_machine.family->eligible(type, set->counters[0].code[type->index]);

	/* See pmuuser_adopt_translate(). */
	if (!slots)
		slots = ~pmuuser_machine.family->fixed_slots;
	slots &= set->rdpmc ? pmuuser_machine.usable : type->usable;
	if (set->wide)
		slots &= BIT(pmuuser_machine.family->cycle_slot);
	return slots & ~READ_ONCE(set->thread->slots) & ~pmuuser_machine.shunned;
}

/* Otherwise "pmuuser run" would leave a program one counter short. */
static bool can_share_cycles(const struct pmuuser_set *set, const struct pmuuser_type *type)
{
	const struct pmuuser_counter *counter = set->counters;

	return READ_ONCE(set->thread->shares_cycles) && !pmuuser_machine.shunned &&
	       !is_sampling_event(set->event) &&
	       counter->filter == READ_ONCE(set->thread->cycles_filter) &&
	       counter->code[type->index] ==
		       pmuuser_machine.family->generic[PMUUSER_GENERIC_CYCLES];
}

/* One event at a time may, and it is the last of this CPU's sets. */
static bool has_sharer(void)
{
	const struct list_head *sets = &this_cpu_ptr(&pmuuser_cpu)->sets;

	return !list_empty(sets) && list_last_entry(sets, struct pmuuser_set, on_cpu)->shares;
}

/* The slots of the spare events on this CPU. A stock event may take them. */
u32 pmuuser_flex_spare_slots(void)
{
	const struct pmuuser_set *set;
	u32 slots = 0;

	list_for_each_entry(set, &this_cpu_ptr(&pmuuser_cpu)->sets, on_cpu) {
		if (set->flexible && is_spare(set->event))
			slots |= set->slots;
	}
	return slots;
}

/* Some readers never look at the page's index. So give the driver's choice, and keep to it. */
static unsigned int choose_slot(const struct pmuuser_set *set, u32 slots)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	unsigned int last = set->counters[0].slot;

	if (!set->rdpmc || slots & family->fixed_slots || __this_cpu_read(share) != U32_MAX)
		return family->prefer(slots);
	return last < PMUUSER_SLOTS && slots & BIT(last) ? last : __ffs(slots);
}

static bool place(struct pmuuser_set *set, u32 avoid)
{
	u32 slots = slots_for(set, pmuuser_cpu_type()) & pmuuser_cpu_free_slots() & ~avoid;
	struct pmuuser_counter *counter = set->counters;
	struct hw_perf_event *hw = &set->event->hw;

	set->shares = can_share_cycles(set, pmuuser_cpu_type()) && !has_sharer() &&
		      (!is_spare(set->event) || __this_cpu_read(spare_cycles));
	if (!slots && !set->shares)
		return false;
	counter->slot = set->shares ? pmuuser_machine.family->cycle_slot : choose_slot(set, slots);
	counter->format = pmuuser_slot_format(counter->slot);
	set->slots = set->shares ? 0 : BIT(counter->slot);
	hw->flags &= ~ARMPMU_EVT_64BIT;
	if (counter->format.page_width == 64)
		hw->flags |= ARMPMU_EVT_64BIT;
	if (set->shares)
		pmuuser_cpu_add_sharer(set);
	return !pmuuser_cpu_add(set);
}

/* The slots of the flexible events on this CPU, with or without those that are pinned. */
u32 pmuuser_flex_slots(bool pinned)
{
	const struct pmuuser_set *set;
	u32 slots = 0;

	list_for_each_entry(set, &this_cpu_ptr(&pmuuser_cpu)->sets, on_cpu) {
		if (set->flexible && (pinned || !set->event->group_leader->attr.pinned))
			slots |= set->slots;
	}
	return slots;
}

/* The driver shows kernel.perf_user_access only in whether it gives an event an index. */
static bool stock_allows_reads(struct perf_event *event)
{
	return pmuuser_cpu_type()->pmu->pmu.event_idx(event);
}

static void grant_reads(struct pmuuser_set *set)
{
	bool under_run = set->thread->under_run;

	set->grant = under_run || stock_allows_reads(set->event);
	set->scrub = set->grant && !under_run;
	set->selected = set->grant ? &set->thread->selected : NULL;
}

/* The stock event on @slot of this CPU, unless it is pinned. */
static struct perf_event *unpinned_on(unsigned int slot)
{
	struct pmu_hw_events *hw_events = this_cpu_ptr(pmuuser_cpu_type()->pmu->hw_events);
	unsigned int idx = __ffs(pmuuser_machine.family->driver_mask(BIT(slot)));
	struct perf_event *event = hw_events->events[idx];

	return event && !event->group_leader->attr.pinned ? event : NULL;
}

/* Stock events that were placed while they had the thread to themselves must be placed again. */
static void ask_for_share(void)
{
	u32 ours = __this_cpu_read(share) & ~pmuuser_machine.family->fixed_slots;
	unsigned int slot;

	for_each_slot(slot, ours) {
		struct perf_event *event = unpinned_on(slot);

		if (event && event->attach_state & PERF_ATTACH_TASK)
			pmuuser_perf_rotate(event, false);
	}
}

/* The slots that unpinned stock events must leave free when they are next placed. */
u32 pmuuser_flex_promised(void)
{
	const struct pmuuser_set *set;
	u32 slots = 0;

	list_for_each_entry(set, this_cpu_ptr(&waiting), on_cpu)
		slots |= BIT(set->counters[0].slot);
	return slots;
}

/*
 * A pinned event outranks an unpinned one, but perf sees to that only within a
 * PMU. So have the stock events placed again as soon as interrupts are on, which
 * is before the thread runs another instruction of its own.
 */
static bool wait_for_counter(struct pmuuser_set *set)
{
	u32 slots = slots_for(set, pmuuser_cpu_type()) & ~pmuuser_flex_promised();
	unsigned int slot;

	if (!set->event->group_leader->attr.pinned)
		return false;
	for_each_slot(slot, slots) {
		struct perf_event *event = unpinned_on(slot);

		if (!event)
			continue;
		set->counters[0].slot = slot;
		set->slots = 0;
		list_add_tail(&set->on_cpu, this_cpu_ptr(&waiting));
		pmuuser_perf_rotate(event, true);
		return true;
	}
	return false;
}

/*
 * A group is off the PMU wherever one of its members cannot count, as it is with
 * a stock driver. But perf would put an end to a pinned one for that.
 */
static int add_elsewhere(struct pmuuser_set *set)
{
	return set->confines && !set->event->group_leader->attr.pinned ? -EAGAIN : 0;
}

/* The slots that @set must leave to events that perf has yet to add. */
static u32 kept_from(const struct pmuuser_set *set)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	u32 kept = __this_cpu_read(spare_cycles) ? 0 : BIT(family->cycle_slot);

	if (!is_spare(set->event))
		return set->event->group_leader->attr.pinned ? 0 : ~__this_cpu_read(share);
	if (READ_ONCE(set->thread->crowded))
		return U32_MAX;
	if (hweight32(pmuuser_flex_spare_slots() & ~family->fixed_slots) >=
	    __this_cpu_read(spare_general))
		kept |= ~family->fixed_slots;
	return kept;
}

/*
 * @set has found no counter. Counting them is not enough where only some will do, or
 * CPU-wide events have others, so the spare events may yet be why. Returns whether so.
 */
static bool blame_spares(struct pmuuser_set *set)
{
	if (is_spare(set->event)) {
		pmuuser_perf_note_gap(set->event);
		return false;
	}
	if (!(pmuuser_flex_spare_slots() & slots_for(set, pmuuser_cpu_type())))
		return false;
	WRITE_ONCE(set->thread->crowded, true);
	return true;
}

/* perf goes on to offer all the rest after one has failed. Only the first need walk them. */
static bool share_is_known(const struct perf_event *event)
{
	return pmuuser_flex_slots(false) ||
	       (__this_cpu_read(refused_pid) == current->pid &&
		__this_cpu_read(refused_at) == pmuuser_perf_added_at(event));
}

/* pmu::add() of a flexible event. The CPU is paused. */
int pmuuser_flex_add(struct pmuuser_set *set)
{
	const struct pmuuser_type *type = pmuuser_cpu_type();
	u32 ours;

	if (!type || !(set->types & BIT(type->index)))
		return add_elsewhere(set);
	if (set->lost) {
		set->lost = false;
		return -EAGAIN;
	}
	if (!share_is_known(set->event) && !pmuuser_flex_share(set->thread, &ours))
		__this_cpu_write(share, U32_MAX);
	if (set->rdpmc)
		grant_reads(set);
	if (place(set, kept_from(set)))
		return 0;
	if (wait_for_counter(set))
		return 0;
	if (__this_cpu_read(share) != U32_MAX)
		ask_for_share();
	if (!set->event->group_leader->attr.pinned) {
		__this_cpu_write(refused_pid, current->pid);
		__this_cpu_write(refused_at, pmuuser_perf_added_at(set->event));
	}
	pmuuser_perf_skip_turns(set->event, is_flexible);
	pmuuser_perf_rotate(set->event, blame_spares(set));
	return -EAGAIN;
}

/* perf takes it to be counting, so have it try to add the event again, and see that fail. */
static void lose_counter(struct pmuuser_set *set)
{
	perf_event_update_userpage(set->event);
	if (is_spare(set->event))
		pmuuser_perf_note_gap(set->event);
	if (!set->event->group_leader->attr.pinned) {
		pmuuser_perf_rotate(set->event, true);
		return;
	}
	/* Only a context switch does that for a pinned one. */
	set->lost = true;
	irq_work_queue(this_cpu_ptr(&nudge_irq));
}

/* Pinned, then unpinned, then spare. */
static int rank_of(const struct pmuuser_set *set)
{
	return set->event->group_leader->attr.pinned ? 2 : !is_spare(set->event);
}

/* Give @set the counter of the lowest flexible event that it outranks. */
static bool displace(struct pmuuser_set *set, u32 avoid)
{
	u32 slots = slots_for(set, pmuuser_cpu_type()) & ~avoid;
	struct pmuuser_set *lowest = set, *other;

	list_for_each_entry(other, &this_cpu_ptr(&pmuuser_cpu)->sets, on_cpu) {
		if (other->flexible && other->slots & slots && rank_of(other) < rank_of(lowest))
			lowest = other;
	}
	if (lowest == set)
		return false;
	pmuuser_cpu_del(lowest);
	lose_counter(lowest);
	return place(set, avoid);
}

/* The CPU is paused. */
static void place_again(struct list_head *sets, u32 avoid)
{
	struct pmuuser_set *set, *next;

	list_for_each_entry_safe(set, next, sets, on_cpu) {
		list_del_init(&set->on_cpu);
		if (!place(set, avoid) && !displace(set, avoid) && !wait_for_counter(set))
			lose_counter(set);
	}
}

/* Move the flexible events that are on @slots to other counters, or off the PMU. */
void pmuuser_flex_yield(u32 slots)
{
	struct pmuuser_set *set, *next;
	LIST_HEAD(moving);

	pmuuser_cpu_pause();
	list_for_each_entry_safe(set, next, &this_cpu_ptr(&pmuuser_cpu)->sets, on_cpu) {
		if (!set->flexible || !(BIT(set->counters[0].slot) & slots))
			continue;
		pmuuser_cpu_del(set);
		list_add_tail(&set->on_cpu, &moving);
	}
	place_again(&moving, slots);
	pmuuser_cpu_resume();
}

/* The driver has placed its events. The CPU is paused. */
void pmuuser_flex_keep_promises(void)
{
	LIST_HEAD(promised);

	list_splice_init(this_cpu_ptr(&waiting), &promised);
	place_again(&promised, 0);
}

/*
 * Under kernel.perf_user_access the driver takes a reader of ours for its own,
 * and gives access. But perf does not call it when such a thread leaves.
 */
void pmuuser_flex_review_access(void)
{
	if (unlikely(atomic_read(&readers)) && pmuuser_cpu_type())
		pmuuser_machine.family->review_access();
}

/* Sets *@cycles if a member could have used the cycle counter. */
static bool group_fits_on(const struct pmuuser_set *newest, const struct pmuuser_type *type,
			  bool *cycles)
{
	const struct perf_event *leader = newest->event->group_leader;
	const struct pmuuser_set *set;
	bool shared = false;
	u32 used = 0, slots;

	for_each_set_of(set, newest->thread) {
		if (!set->flexible || READ_ONCE(set->event->group_leader) != leader ||
		    !(set->types & BIT(type->index)))
			continue;
		if (!shared && can_share_cycles(set, type)) {
			shared = true;
			continue;
		}
		/* As in the driver, a member that is off does not count. */
		if (set->event != leader && set->event->attr.disabled &&
		    !set->event->attr.enable_on_exec)
			continue;
		*cycles |= !shared && asks_for_cycles(&set->event->attr);
		slots = slots_for(set, type) & ~used;
		if (!slots)
			return false;
		used |= BIT(pmuuser_machine.family->prefer(slots));
	}
	return true;
}

/* Whether the group that @event is joining has a flexible event. */
bool pmuuser_flex_has_group(const struct perf_event *event)
{
	const struct pmuuser_thread *thread;
	const struct pmuuser_set *set;
	bool found = false;

	if (event->group_leader == event)
		return false;
	spin_lock(&pmuuser_threads_lock);
	thread = pmuuser_thread_find(event->hw.target);
	if (thread) {
		for_each_set_of(set, thread)
			found |= set->flexible &&
				 READ_ONCE(set->event->group_leader) == event->group_leader;
	}
	spin_unlock(&pmuuser_threads_lock);
	return found;
}

/* Whether the group that @set is joining could run on some core. */
bool pmuuser_flex_group_fits(const struct pmuuser_set *set)
{
	const struct pmuuser_type *type;
	bool fits = false, cycles = false;

	if (set->event->group_leader == set->event && !set->wide)
		return true;
	spin_lock(&pmuuser_threads_lock);
	for_each_core_type(type)
		fits |= set->types & BIT(type->index) && group_fits_on(set, type, &cycles);
	spin_unlock(&pmuuser_threads_lock);
	if (!fits && cycles)
		pmuuser_thread_blame_run(set->task);
	return fits;
}

/* Tell perf and the driver, which look at these, what kind of event it is. */
void pmuuser_flex_mark(struct pmuuser_set *set)
{
	set->event->hw.idx = PMUUSER_SLOTS;
	set->event->hw.flags = EVENT_FLEXIBLE | (set->rdpmc ? PERF_EVENT_FLAG_USER_READ_CNT : 0);
	atomic_add(set->rdpmc, &readers);
}

void pmuuser_flex_unmark(struct pmuuser_set *set)
{
	atomic_sub(set->rdpmc, &readers);
}

/* Waking the worker is what switches the thread out. */
static void do_nothing(struct work_struct *work)
{
}

static void wake_worker(struct irq_work *work)
{
	queue_work_on(smp_processor_id(), system_highpri_wq, this_cpu_ptr(&nudge));
}

void __init pmuuser_flex_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		INIT_LIST_HEAD(per_cpu_ptr(&waiting, cpu));
		INIT_WORK(per_cpu_ptr(&nudge, cpu), do_nothing);
		per_cpu(nudge_irq, cpu) = IRQ_WORK_INIT_HARD(wake_worker);
	}
}

void pmuuser_flex_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		irq_work_sync(per_cpu_ptr(&nudge_irq, cpu));
		flush_work(per_cpu_ptr(&nudge, cpu));
	}
}
