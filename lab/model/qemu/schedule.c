// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cores take turns on one host thread.
 *
 * QEMU ends a turn at every timer. Here neither a timer nor a PMU's deadline
 * does, or a core that is being sampled often would starve beside a busy one.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "accel/tcg/tcg-accel-ops.h"
#include "accel/tcg/tcg-accel-ops-icount.h"
#include "system/cpu-timers.h"
#include "system/cpus.h"
#include "model/model.h"

/* Instructions in a turn, and so the most nanoseconds that a core waits for each other one. */
#define TURN 100000

static void attend_to_pmu(struct model_core *core)
{
	CPUState *cs = CPU(core->cpu);

	BQL_LOCK_GUARD();
	model_sync(cs);
	if (cs->halted)
		model_settle_irq(core);
	model_plan(cs);
}

/* Called without QEMU's big lock. Returns what tcg_cpu_exec() does. */
int model_run_turn(CPUState *cs)
{
	struct model_core *core = cpu_core(cs);
	uint64_t end = core->retired + TURN;
	int reason;

	if (cs->halted && !cpu_has_work(cs))
		return EXCP_HALTED;
	if (cs->halted && core->powered_down)
		model_power_up(core);
	do {
		icount_prepare_for_run(cs, end - core->retired);
		model_stop_at_deadline(core);
		reason = tcg_cpu_exec(cs);
		icount_process_data(cs);
		if (core->retired >= core->deadline || (cs->halted && core->irq_due != NEVER))
			attend_to_pmu(core);
	} while (reason == EXCP_INTERRUPT && core->retired < end && !cs->stop &&
		 cpu_work_list_empty(cs));
	return reason;
}

/*
 * When every core sleeps, leap to the timer that wakes one. QEMU leaves this to
 * its main thread, and on a busy host the two hand-overs take milliseconds.
 */
void model_skip_idle_time(void)
{
	/* Timers may wake nobody, and the main thread needs the lock in the end. */
	for (int tries = 0; tries < 16 && all_cpu_threads_idle(); tries++) {
		icount_start_warp_timer();
		icount_handle_deadline();
	}
}
