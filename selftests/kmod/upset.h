/* SPDX-License-Identifier: GPL-2.0-only */
/* What root can do to a lab guest. Each int is 0, or a descriptor, or -errno. */
#ifndef SELFTESTS_UPSET_H
#define SELFTESTS_UPSET_H

#include <pmuuser_uapi.h>

#include "workload.h"
#include "support.h"

#define USER_ACCESS "/proc/sys/kernel/perf_user_access"
#define NMI_WATCHDOG "/proc/sys/kernel/nmi_watchdog"
#define FAIL_NTH "/proc/thread-self/fail-nth"

/* In perf_event_attr::config1, these ask Arm's driver for 64 bits and for EL0 access. */
#define STOCK_LONG 0x1
#define STOCK_RDPMC 0x2

int open_cpu_switch(int cpu);
int set_cpu_online(int cpu, bool online);
int set_cluster_online(const struct cluster *cluster, bool online);
const struct cluster *cluster_of(int cpu);

/* Set an alarm, and return a descriptor to which "mem" suspends the machine until then. */
int prepare_suspend(void);

/* As the lab does, this gives the device to the group pmuuser. */
int load_module(const char *parameters);
/* Waits a few seconds for the last user to go. */
int unload_module(void);
int module_info(struct pmuuser_ioc_info *info);
bool uses_notifiers(void);
/* Whether the module holds no counter and has no user, once deferred work is done. */
bool module_is_idle(void);
/* A user-only event on the pmuuser PMU, for perf_open(). */
struct perf_event_attr pmuuser_event(unsigned int generic);
/* The first count of the set with this descriptor, or UINT64_MAX. */
uint64_t read_by_ioctl(int fd);

/*
 * A throttled stock event stops counting, and slow interrupts make perf lower
 * its limit for good. Lift both, or go back to the kernel's defaults.
 */
int set_perf_throttle(bool on);

/* Let FAIL_NTH fail any allocation, and quietly. */
int prepare_fault_injection(void);

/* A stock event on @cluster's PMU that counts its cycles at every level. */
struct perf_event_attr stock_cycles(const struct cluster *cluster);

#endif /* SELFTESTS_UPSET_H */
