/* SPDX-License-Identifier: GPL-2.0-only */
/* What the processes of one stress run share. */
#ifndef SELFTESTS_STRESS_H
#define SELFTESTS_STRESS_H

#include <stdatomic.h>

#include "../kmod/random.h"
#include "../kmod/upset.h"

#define SERVE "/sys/module/pmuuser/parameters/serve"

#define NR_WORKERS 10
#define NR_UNMODIFIED 2

enum total {
	MIGRATIONS,
	HOTPLUGS,
	PERF_STARTS,
	RELOADS,
	WORKLOADS,
	STOCK_PERF,
	PERF_PMU,
	FULL_GROUPS,
	PLAIN_WHOLE,
	PLAIN_SHARED,
	PLAIN_RELOADS,
	RUN_WORKLOADS,
	SERVED_WORKLOADS,
	BYSTANDERS,
	SETS,
	OVERFLOWS,
	CLUSTERS_OFF,
	SUSPENDS,
	PERF_TOOLS,
	SYSCTL_FLIPS,
	WATCHDOG_FLIPS,
	KILLS,
	STOPS,
	PTRACES,
	FOREIGN_READS,
	FOREIGN_CLOSES,
	FORKS,
	THREADS,
	EXECS,
	VCPU_RUNS,
	FAILED_OPENS,
	NR_TOTALS,
};

/**
 * struct run - the state of a run, in shared memory
 * @cpus: nr_cpus(), which reads sysfs each time
 * @total: what has happened so far
 * @reload: odd while the module is wanted out, or is out
 * @watching: odd while CPU-wide events may take counters from plain ones
 * @serving: the module has serve=1, and there are registers to serve
 * @upsetting: CPUs or the watchdog are coming or going
 * @over: the workers may end
 * @stock_rdpmc: workers ask the driver for access too. It then leaves access on
 *	for other tasks, with or without the module, so bystanders prove nothing.
 * @faults: allocations can be made to fail
 * @worker: each one's process, and its set's descriptor or -1
 */
struct run {
	int cpus;
	atomic_ulong total[NR_TOTALS];
	atomic_uint reload;
	atomic_uint watching;
	atomic_bool serving;
	atomic_uint upsetting;
	atomic_bool over;
	bool stock_rdpmc;
	bool faults;
	struct {
		_Atomic pid_t pid;
		atomic_int fd;
	} worker[NR_WORKERS];
};

extern struct run *run;

/* Whether a count that is odd during an upset has been even since it was @before. */
static inline bool steady(unsigned int now, unsigned int before)
{
	return now == before && !(now % 2);
}

/**
 * struct hazard - a process that upsets the machine
 * @name: for messages
 * @every: the mean number of migrations between two upsets
 * @upset: does one
 */
struct hazard {
	const char *name;
	unsigned int every;
	void (*upset)(void);
};

extern const struct hazard hazards[];
extern const unsigned int nr_hazards;

void prepare_hazards(void);
void worker_main(unsigned int index);
void unmodified_main(unsigned int index);
void check_no_access(void);
void await_migrations(unsigned long total);

/* End the process, and so the run. */
void fail(const char *format, ...) __attribute__((__noreturn__, __format__(printf, 1, 2)));
/* Fail if @result is -errno, and otherwise return it. */
int must(int result, const char *what);

#endif /* SELFTESTS_STRESS_H */
