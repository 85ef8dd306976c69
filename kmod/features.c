// SPDX-License-Identifier: GPL-2.0-only
/*
 * What this kernel has, whatever its version number says. This is no part of the
 * module: Kbuild compiles it once for each PROBE_X, and defines HAVE_X if it can.
 */
#include <linux/perf/arm_pmu.h>

#define MEMBER(type, name) (sizeof(((struct type *)NULL)->name + 0))

#if defined(PROBE_ONE_CONTEXT) /* 6.2 */
#define FEATURE MEMBER(perf_event, pmu_ctx)

#elif defined(PROBE_ORIG_TYPE) /* 6.5, when new PMUs began to go first in perf's list */
#define FEATURE MEMBER(perf_event, orig_type)

#elif defined(PROBE_PMU_NR_FREQ) /* 6.10 */
#define FEATURE MEMBER(perf_event_pmu_context, nr_freq)

#elif defined(PROBE_TIME_CTX) /* 7.0 */
#define FEATURE MEMBER(perf_event_context, time.stamp)

#elif defined(PROBE_REMOVE_ON_EXEC) /* 5.13, with sigtrap */
#define FEATURE (MEMBER(perf_event_attr, remove_on_exec) + MEMBER(perf_event_attr, sigtrap))

#elif defined(PROBE_PENDING_IRQ) /* 6.1, and late in 5.15 */
#define FEATURE MEMBER(perf_event, pending_irq.func)

#elif defined(PROBE_PENDING_DISABLE_IRQ) /* 6.11, and earlier with PREEMPT_RT */
#define FEATURE MEMBER(perf_event, pending_disable_irq.func)

#elif defined(PROBE_CNTR_MASK) /* 6.12 */
#define FEATURE MEMBER(arm_pmu, cntr_mask)

#elif defined(PROBE_TASK_STATE) /* 5.14 */
#include <linux/sched.h>
#define FEATURE MEMBER(task_struct, __state)

#elif defined(PROBE_VMA_LOOKUP) /* 5.14 */
#include <linux/mm.h>
#define FEATURE sizeof(typeof(vma_lookup) *)

#elif defined(PROBE_VM_FLAGS_SET) /* 6.3 */
#include <linux/mm.h>
#define FEATURE sizeof(typeof(vm_flags_set) *)

#elif defined(PROBE_SET_PMUSERENR) /* 6.4 */
#include <linux/perf/arm_pmuv3.h>
#define FEATURE sizeof(typeof(kvm_set_pmuserenr) *)

#elif defined(PROBE_USERENR_UEN) /* 6.13 */
#include <linux/perf/arm_pmuv3.h>
#define FEATURE ARMV8_PMU_USERENR_UEN

#elif defined(PROBE_BRANCH_USERS) /* 6.17 */
#define FEATURE MEMBER(pmu_hw_events, branch_users)

#elif defined(PROBE_DFL_WQ) /* 6.17 */
#define FEATURE sizeof(system_dfl_wq)

#elif defined(PROBE_HAS_SMT) /* 6.19 */
#define FEATURE MEMBER(arm_pmu, has_smt)

#elif defined(PROBE_AVOID_PMCCNTR) /* later, in its place */
#define FEATURE MEMBER(arm_pmu, avoid_pmccntr)

#elif defined(PROBE_APPLE_PMU) /* 5.18, with the driver */
#include <asm/apple_m1_pmu.h>
#define FEATURE 1

#elif defined(PROBE_COMPILER) /* If this fails, the other failures mean nothing. */
#define FEATURE MEMBER(perf_event_attr, type)
#endif

const unsigned long pmuuser_feature = FEATURE;
