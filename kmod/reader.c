// SPDX-License-Identifier: GPL-2.0-only
/*
 * Direct reads of stock events, by perf's mapped page. The driver allows them under
 * kernel.perf_user_access. Under "pmuuser run" we do, and cpu.c gives the access.
 */
#include "adopt.h"
#include "compat.h"
#include "machine.h"
#include "perf_core.h"
#include "thread.h"

static bool is_reader(const struct perf_event *event)
{
	return pmuuser_type_of_pmu(event->pmu) && event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT;
}

/* For the page of @event, whose offset perf is about to work out from prev_count. */
int pmuuser_reader_index(struct perf_event *event, int stock_index)
{
	s64 prev = local64_read(&event->hw.prev_count);

	if (!(event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT))
		return stock_index;
	/* A reader extends the sign of a 32-bit counter, and the driver's read() does not. */
	if (pmuuser_is_adopted(event) && !(event->hw.flags & ARMPMU_EVT_64BIT))
		local64_cmpxchg(&event->hw.prev_count, prev, (s32)prev);
	if (stock_index || !pmuuser_thread_is_under_run(event->hw.target))
		return stock_index;
	return event->hw.idx < 0 ? 0 : fls64(pmuuser_driver_slots(BIT(event->hw.idx)));
}

/* The driver shows kernel.perf_user_access only in whether it gives an event an index. */
static bool driver_allows_reads(void)
{
	static struct perf_event reader = { .hw.flags = PERF_EVENT_FLAG_USER_READ_CNT };
	struct pmu *pmu = &pmuuser_machine.types[0].pmu->pmu;

	WRITE_ONCE(reader.pmu, pmu);
	return pmu->event_idx(&reader);
}

/*
 * A reader traps if it loses its counter, or moves to a core that lacks it, between
 * the index and the mrs. If the current thread may be such a reader, of @cycles or of
 * any event, return true. Any value will do then, since its page tells it to start again.
 */
bool pmuuser_reader_restart(bool cycles)
{
	u16 cycles_code = pmuuser_machine.family->generic[PMUUSER_GENERIC_CYCLES];
	bool under_run = pmuuser_thread_is_under_run(current), found = false;
	struct pmu *active = NULL;
	struct list_head *events;
	struct perf_event *event;
	unsigned long flags;
	LIST_HEAD(none);

	if ((cycles && pmuuser_machine.shunned) || !(under_run || driver_allows_reads()))
		return false;
	local_irq_save(flags);
	events = pmuuser_perf_own_events() ?: &none;
	pmuuser_for_each_event(event, events) {
		if (!is_reader(event) || !(under_run || pmuuser_is_adopted(event)) ||
		    event->state < PERF_EVENT_STATE_INACTIVE ||
		    (cycles && pmuuser_code(event) != cycles_code))
			continue;
		perf_event_update_userpage(event);
		found = true;
		if (event->state == PERF_EVENT_STATE_ACTIVE)
			active = event->pmu;
	}
	/* If it was only the access that was lost, this gives it back. */
	if (active) {
		pmuuser_perf_disable(active);
		pmuuser_perf_enable(active);
	}
	local_irq_restore(flags);
	return found;
}
