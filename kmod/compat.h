/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every difference between the kernels that the module builds for. Version
 * numbers decide none, since distributions backport: features.c has the tests.
 *
 * One has no shim: before 6.16 the loader does not relocate a module's per-CPU
 * data, so no per-CPU variable may have an initialiser. "make lint" checks.
 */
#ifndef PMUUSER_COMPAT_H
#define PMUUSER_COMPAT_H

#include <linux/irq_work.h>
#include <linux/perf/arm_pmu.h>
#include <linux/perf_event.h>
#include <linux/sched/coredump.h>

#include <all.probe>

#ifdef HAVE_ONE_CONTEXT
/* A task has one context, in which perf schedules each PMU's events by themselves. */
#define COMPAT_PMU_CONTEXTS true
#define COMPAT_TASK_CONTEXTS 1
#define compat_task_context(task, n) rcu_dereference_raw((&(task)->perf_event_ctxp)[n])

#define compat_lacks_context(task) ((void)(task), false)
#define compat_context_keeps_pmu(event) ((void)(event), false)

/* There is only one context, so this just makes perf schedule a group's other members with ours. */
#define COMPAT_OUR_CONTEXT perf_hw_context
#define compat_group_pmu(leader) ((leader)->pmu_ctx->pmu)
#define compat_rotation(event) ((event)->pmu_ctx)

#define compat_mux_state perf_cpu_pmu_context

/* What has the timer that multiplexes @pmu on @cpu. It became a pointer in 6.15. */
static inline struct compat_mux_state *compat_mux(const struct pmu *pmu, unsigned int cpu)
{
	void *mux = per_cpu_ptr((char __percpu *)pmu->cpu_pmu_context, cpu);

	return sizeof(*pmu->cpu_pmu_context) == sizeof(mux) ? *(struct compat_mux_state **)mux :
							      mux;
}

#define compat_filter filter
#define compat_filter_match(pmu, event) ((void)(pmu), (void)(event), true)
#else
/* One for hardware events, and one for software events unless grouped with those. */
#define COMPAT_PMU_CONTEXTS false
#define COMPAT_TASK_CONTEXTS perf_nr_task_contexts
#define compat_task_context(task, n) READ_ONCE((task)->perf_event_ctxp[n])

/* A context points for life at the PMU of the event that created it, and ours may go. */
#define compat_lacks_context(task) (!compat_task_context(task, perf_sw_context))

#define COMPAT_OUR_CONTEXT perf_sw_context
#define compat_group_pmu(leader) ((leader)->ctx->pmu)
#define compat_rotation(event) ((event)->ctx)

#define compat_mux_state perf_cpu_context
#define compat_mux(pmu, cpu) per_cpu_ptr((pmu)->pmu_cpu_context, cpu)

#define compat_filter filter_match
#define compat_filter_match(pmu, event) ((pmu)->filter_match(event))

/* It can happen even so, if the target execs a setuid program while @event is opened. */
static inline bool compat_context_keeps_pmu(struct perf_event *event)
{
	struct perf_event_context *ctx;
	bool keeps;

	rcu_read_lock();
	ctx = compat_task_context(event->hw.target, perf_sw_context);
	keeps = (ctx && ctx->pmu == event->pmu) || (event->ctx && event->ctx->pmu == event->pmu);
	rcu_read_unlock();
	return keeps;
}
#endif

/* Before Linux 6.5 only a PMU of the software type goes first in perf's list. */
#define COMPAT_FIRST_TYPE (__is_defined(HAVE_ORIG_TYPE) ? -1 : PERF_TYPE_SOFTWARE)

#ifdef HAVE_PMU_NR_FREQ
#define compat_drop_freq(event) ((event)->ctx->nr_freq--, (event)->pmu_ctx->nr_freq--)
#else
#define compat_drop_freq(event) ((event)->ctx->nr_freq--)
#endif

/* A context's time when it was last brought up to date, and local_clock() then. */
#ifdef HAVE_TIME_CTX
#define compat_context_time(ctx) ((ctx)->time.time)
#define compat_context_stamp(ctx) ((ctx)->time.stamp)
#else
#define compat_context_time(ctx) ((ctx)->time)
#define compat_context_stamp(ctx) ((ctx)->timestamp)
#endif

#ifdef HAVE_TASK_STATE
#define compat_task_state(task) READ_ONCE((task)->__state)
#else
#define compat_task_state(task) READ_ONCE((task)->state)
#endif

/* Whether the exec that the current thread has just made leaves it open to its user. */
#ifdef SUID_DUMP_USER
#define compat_is_dumpable() (get_dumpable(current->mm) == SUID_DUMP_USER)
#else
#include <linux/sched/exec_state.h>

#define compat_is_dumpable() \
	(READ_ONCE(rcu_dereference_raw(current->exec_state)->dumpable) == TASK_DUMPABLE_OWNER)
#endif

/* Whether the current thread has asked, with PR_SET_TSC, for SIGSEGV when it reads the timer. */
#ifdef TIF_TSC_SIGSEGV
#define compat_timer_traps() test_thread_flag(TIF_TSC_SIGSEGV)
#else
#define compat_timer_traps() false
#endif

#ifndef HAVE_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#ifndef HAVE_VM_FLAGS_SET
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#define vm_flags_clear(vma, flags) ((vma)->vm_flags &= ~(flags))
#endif

/* Whether the PMUv3 driver's writes of PMUSERENR_EL0 go to KVM's copy while it has one. */
#define COMPAT_DRIVER_KNOWS_KVM __is_defined(HAVE_SET_PMUSERENR)

/* Whether, on PMUv3p9, it gives access with PMUSERENR_EL0.UEN and PMUACR_EL1. */
#define COMPAT_DRIVER_USES_UEN __is_defined(HAVE_USERENR_UEN)

/* Whether it gives EL0 access at all. If not, it never writes PMUSERENR_EL0. */
#ifdef PERF_EVENT_FLAG_USER_READ_CNT
#define COMPAT_DRIVER_GRANTS true
#define compat_readers(ctx) ((ctx)->nr_user)
#else
#define COMPAT_DRIVER_GRANTS false
#define compat_readers(ctx) 0
#define PERF_EVENT_FLAG_USER_READ_CNT 0
#endif

/* Whether it counts cycles in a general counter. */
#if defined(HAVE_AVOID_PMCCNTR)
#define compat_avoids_pmccntr(pmu) ((pmu)->avoid_pmccntr)
#elif defined(HAVE_HAS_SMT)
#define compat_avoids_pmccntr(pmu) ((pmu)->has_smt)
#else
#define compat_avoids_pmccntr(pmu) ((void)(pmu), false)
#endif

/* Whether it is recording branches on this CPU. */
#ifdef HAVE_BRANCH_USERS
#define compat_records_branches(pmu) (this_cpu_ptr((pmu)->hw_events)->branch_users)
#else
#define compat_records_branches(pmu) ((void)(pmu), false)
#endif

#ifndef PERF_PMU_CAP_EXTENDED_HW_TYPE
#define PERF_PMU_CAP_EXTENDED_HW_TYPE 0
#endif

#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) })
#endif

/* The first is false if perf cannot end an event at an exec. */
#ifdef HAVE_REMOVE_ON_EXEC
#define compat_remove_on_exec(attr) ((attr)->remove_on_exec = 1)
#define compat_wants_sigtrap(attr) ((attr)->sigtrap)
#else
#define compat_remove_on_exec(attr) ((void)(attr), false)
#define compat_wants_sigtrap(attr) ((void)(attr), false)
#endif

#ifdef HAVE_PENDING_IRQ
#define compat_pending_irq(event) (&(event)->pending_irq)
#else
#define compat_pending_irq(event) (&(event)->pending)
#endif

/* perf_event_disable_inatomic(), which is not exported. Its flag was once a CPU's number. */
static inline void compat_disable_inatomic(struct perf_event *event)
{
	WRITE_ONCE(event->pending_disable, __is_defined(HAVE_PENDING_IRQ) ? 1 : smp_processor_id());
#ifdef HAVE_PENDING_DISABLE_IRQ
	irq_work_queue(&event->pending_disable_irq);
#else
	irq_work_queue(compat_pending_irq(event));
#endif
}

/* The driver's indices of the counters that @pmu has, and that of PMUv3's counter 0. */
#ifdef HAVE_CNTR_MASK
#define compat_driver_counters(pmu) ((pmu)->cntr_mask[0])
#define COMPAT_PMUV3_FIRST_INDEX 0
#else
#define compat_driver_counters(pmu) (BIT((pmu)->num_events) - 1)
#define COMPAT_PMUV3_FIRST_INDEX 1
#endif

/* Whether KVM can take counters from the driver while a vCPU is loaded, as has been proposed. */
#define COMPAT_PARTITIONS_PMU \
	(__is_defined(HAVE_RESCHED_UPDATE) || __is_defined(HAVE_CPU_CNTR_MASK))

#ifdef HAVE_ALLOW_KERNEL
/* It lost its argument in 6.15, and in the middle of some stable series. */
static inline int compat_allow_kernel(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	void *allow = perf_allow_kernel;

	if (__same_type(&perf_allow_kernel, int (*)(void)))
		return ((int (*)(void))allow)();
	return ((int (*)(struct perf_event_attr *))allow)(&attr);
}
#else
/* A module cannot see kernel.perf_event_paranoid, so assume the strictest. */
static inline int compat_allow_kernel(void)
{
	return perfmon_capable() ? 0 : -EACCES;
}
#endif

#endif /* PMUUSER_COMPAT_H */
