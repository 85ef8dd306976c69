// SPDX-License-Identifier: GPL-2.0-only
/*
 * What this kernel has, whatever its version number says. This is no part of the
 * module: Kbuild compiles it once for each PROBE_X, and defines HAVE_X if it can.
 *
 * A compile can fail for many reasons, so absent.sh then demands proof of each
 * absence. With ABSENT, a probe declares the name itself, and compiles only if
 * the kernel has not.
 */
#include <linux/mm.h>
#include <linux/perf/arm_pmu.h>

#if __has_include("linux/perf/arm_pmuv3.h")
#include <linux/perf/arm_pmuv3.h>

#include <asm/arm_pmuv3.h>
#endif
#if __has_include("asm/apple_m1_pmu.h")
#include <asm/apple_m1_pmu.h>
#endif

#ifndef PERF_EV_CAP_SIBLING
#error "pmuuser needs Linux 5.10 or later"
#endif
#if !defined(CONFIG_ARM64) || !defined(CONFIG_ARM_PMU)
#error "pmuuser needs an arm64 kernel with CONFIG_PERF_EVENTS and CONFIG_ARM_PMU"
#endif

/* clang-format off */
#ifdef ABSENT
#define MEMBER(type, name) sizeof(struct { char name; struct type; })
#define STRUCT(name) sizeof(struct name { char unused; })
#define NAME(name) sizeof(enum { name })
#else
#define MEMBER(type, name) sizeof(((struct type *)NULL)->name, 0)
#define STRUCT(name) sizeof(struct name)
#define NAME(name) sizeof(name, 0)
#endif
/* clang-format on */

/* Oldest first: a struct comes before its members. */
#define PROBE_REMOVE_ON_EXEC MEMBER(perf_event_attr, sigtrap) /* 5.13, just after remove_on_exec */
#define PROBE_TASK_STATE MEMBER(task_struct, __state) /* 5.14 */
#define PROBE_APPLE_PMU NAME(SYS_IMP_APL_PMC0_EL1) /* 5.18, with the driver */
#define PROBE_PENDING_IRQ MEMBER(perf_event, pending_irq) /* 6.1, and late in 5.15 */
#define PROBE_ONE_CONTEXT STRUCT(perf_event_pmu_context) /* 6.2 */
#define PROBE_VM_FLAGS_SET NAME(vm_flags_set) /* 6.3 */
#define PROBE_SET_PMUSERENR NAME(kvm_set_pmuserenr) /* 6.4 */
#define PROBE_ORIG_TYPE MEMBER(perf_event, orig_type) /* 6.5 */
#define PROBE_PMU_NR_FREQ MEMBER(perf_event_pmu_context, nr_freq) /* 6.10 */
#define PROBE_PENDING_DISABLE_IRQ MEMBER(perf_event, pending_disable_irq) /* 6.11, or RT */
#define PROBE_CNTR_MASK MEMBER(arm_pmu, cntr_mask) /* 6.12 */
#define PROBE_USERENR_UEN NAME(ARMV8_PMU_USERENR_UEN) /* 6.13 */
#define PROBE_BRANCH_USERS MEMBER(pmu_hw_events, branch_users) /* 6.17 */
#define PROBE_DFL_WQ NAME(system_dfl_wq) /* 6.17 */
#define PROBE_HAS_SMT MEMBER(arm_pmu, has_smt) /* 6.19 */
#define PROBE_AVOID_PMCCNTR MEMBER(arm_pmu, avoid_pmccntr) /* later, in its place */
#define PROBE_TIME_CTX STRUCT(perf_time_ctx) /* 7.0 */
#define PROBE_RESCHED_UPDATE NAME(perf_pmu_resched_update) /* KVM's partitioned PMU */
#define PROBE_CPU_CNTR_MASK MEMBER(pmu_hw_events, cntr_mask) /* likewise */

const unsigned long pmuuser_feature = FEATURE;
