// SPDX-License-Identifier: MIT
/*
 * The command's half of the ledger; ledger.bpf.c is the kernel's. It has a row for each cgroup
 * or target, and a column for each CPU. Where each thread has a row, the CPUs of one type share
 * a column instead, since those rows may be many.
 */
#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <linux/perf_event.h>

#include "stat/bpf/programs.h"
#include "stat/ledger.h"

/* The live threads that there is room for, beyond those that have rows. */
#define MORE_THREADS 65536
#define MAX_SUMS_MB 1024UL

static_assert(LEDGER_MAX_EVENTS == PMUUSER_MAX_EVENTS, "a whole set must fit");

/**
 * struct ledger - one pass's
 * @job: what it is for
 * @targets: those of the pass
 * @settings: as the programs have them
 * @programs: in the kernel
 * @on: the counting is
 * @by_type: a column is a core type
 * @nr_cpus: how many are counted
 * @cpus: the number and the core type of each, which is past the last if it has none
 * @nr_columns: either of the two
 * @nr_sums: entries in each of the next two
 * @live: the kernel's sums, in which a cgroup lacks those below it that have rows
 * @settled: a copy, in which it has them
 */
struct ledger {
	const struct stat_job *job;
	const struct target *targets;
	struct ledger_settings settings;
	struct programs programs;
	bool on;
	bool by_type;
	unsigned int nr_cpus;
	struct {
		unsigned int number, type;
	} cpus[CPU_SETSIZE];
	unsigned int nr_columns;
	size_t nr_sums;
	const struct ledger_sum *live;
	struct ledger_sum *settled;
};

int ledger_prepare(void)
{
	return programs_find_libbpf();
}

static size_t place_of(const struct ledger *ledger, unsigned int column, size_t row)
{
	return ((size_t)column * ledger->settings.nr_rows + row) * ledger->settings.nr_events;
}

static int explain(uint32_t faults)
{
	if (faults & FAULT_TOO_MANY)
		return complain("BPF has room to follow only %d more threads at once; count their "
				"cgroup instead",
				MORE_THREADS);
	if (faults & FAULT_TOO_DEEP)
		return complain("BPF cannot follow cgroups that are nested more than %d deep",
				LEDGER_MAX_DEPTH);
	if (faults & FAULT_NEW_CPU)
		return complain("a thread ran on a CPU that came online later, and BPF has no "
				"counters there; start counting again");
	if (faults & FAULT_MISSED)
		return complain("BPF missed a switch, so the counts are not exact; try again");
	return 0;
}

int ledger_turn(struct ledger *ledger, bool on)
{
	uint32_t faults = 0;
	int ret = 0;

	ledger->on = on;
	for (unsigned int i = 0; !ret && i < ledger->nr_cpus; i++) {
		struct ledger_visit visit = { on, ledger->by_type ? ledger->cpus[i].type : i };

		ret = programs_visit(&ledger->programs, ledger->cpus[i].number, visit, &faults);
	}
	if (ledger->settings.by_thread && programs_lost_threads(&ledger->programs))
		faults |= FAULT_MISSED;
	return ret ?: explain(faults);
}

static int lay_out(struct ledger *ledger, size_t nr_targets, uint32_t events)
{
	struct ledger_settings *settings = &ledger->settings;
	const struct stat_job *job = ledger->job;

	for (; events; events &= events - 1, settings->nr_events++) {
		const struct pmuuser_event *event = &job->events[__builtin_ctz(events)];

		if (event->source == PMUUSER_SOURCE_UNCORE)
			return complain("'%s' is an uncore event, and cannot follow a cgroup",
					event->name);
		if (event->source == PMUUSER_SOURCE_SOFTWARE &&
		    event->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES)
			settings->switch_events |= BIT(settings->nr_events);
	}
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		int type;

		if (!CPU_ISSET(cpu, &job->cpus))
			continue;
		type = pmuuser_core_type_of(cpu);
		ledger->cpus[ledger->nr_cpus].number = cpu;
		ledger->cpus[ledger->nr_cpus++].type = type < 0 ? job->machine->nr_types :
								  (unsigned int)type;
	}
	settings->by_thread = job->nr_pids > 0;
	settings->with_times = job->estimate;
	settings->nr_rows = settings->by_thread ? nr_targets : job->cgroups.count;
	ledger->by_type = settings->by_thread && (job->per_thread || job->no_inherit);
	ledger->nr_columns = ledger->by_type ? job->machine->nr_types + 1 : ledger->nr_cpus;
	ledger->nr_sums = place_of(ledger, ledger->nr_columns, 0);
	if (ledger->nr_sums * sizeof(struct ledger_sum) > MAX_SUMS_MB << 20)
		return complain(
			"so many counts would take more than %lu MB of the kernel's memory; "
			"count fewer events or cgroups",
			MAX_SUMS_MB);
	return 0;
}

static int load(struct ledger *ledger)
{
	const struct ledger_settings *settings = &ledger->settings;
	const uint32_t sizes[NR_MAPS] = {
		[MAP_COUNTERS] =
			(ledger->cpus[ledger->nr_cpus - 1].number + 1) * settings->nr_events,
		[MAP_SUMS] = ledger->nr_sums,
		[MAP_WANTED] = 2 * settings->nr_rows,
		[MAP_THREADS] = settings->by_thread ? settings->nr_rows + MORE_THREADS : 1,
	};
	int ret = programs_load(&ledger->programs, settings, sizes);
	void *sums;

	if (ret)
		return ret;
	sums = mmap(NULL, ledger->nr_sums * sizeof(*ledger->live), PROT_READ, MAP_SHARED,
		    ledger->programs.maps[MAP_SUMS], 0);
	if (sums == MAP_FAILED)
		return complain("cannot map the sums of the BPF program: %m");
	ledger->live = sums;
	ledger->settled = must(calloc(ledger->nr_sums, sizeof(*ledger->settled)));
	return 0;
}

static int put_counters(const struct ledger *ledger)
{
	unsigned int nr_events = ledger->settings.nr_events;
	int ret = 0;

	for (unsigned int i = 0; !ret && i < ledger->nr_cpus * nr_events; i++) {
		unsigned int cpu = ledger->cpus[i / nr_events].number, event = i % nr_events;
		int fd = pmuuser_cpu_fd(ledger->targets->set, event, cpu);

		if (fd >= 0)
			ret = programs_put(&ledger->programs, MAP_COUNTERS, cpu * nr_events + event,
					   fd);
		else if (fd != -ENOENT)
			ret = check_library(fd);
	}
	return ret;
}

static int put_rows(const struct ledger *ledger)
{
	const struct programs *programs = &ledger->programs;
	const struct stat_job *job = ledger->job;
	int ret = 0;

	for (size_t row = 0; !ret && row < job->cgroups.count; row++)
		ret = programs_put(programs, MAP_WANTED, job->cgroups.all[row].id, row);
	for (size_t row = 0; !ret && job->nr_pids && row < ledger->settings.nr_rows; row++) {
		const struct target *target = &ledger->targets[row];

		if (job->by_tid && kill(target->tid, 0) && errno == ESRCH)
			return complain("there is no thread %d", target->tid);
		if (target->tid)
			ret = programs_put(programs, MAP_WANTED, target->tid, row);
		if (!ret && target->pid)
			ret = programs_put(programs, MAP_WANTED, WHOLE_PROCESS | target->pid, row);
	}
	return ret;
}

int ledger_open(struct counters *counters, const struct stat_job *job, uint32_t events)
{
	struct ledger *ledger = must(calloc(1, sizeof(*ledger)));
	struct programs *programs = &ledger->programs;
	int ret;

	counters->ledger = ledger;
	ledger->job = job;
	ledger->targets = counters->targets;
	ret = lay_out(ledger, counters->count, events) ?: load(ledger);
	ret = ret ?: put_counters(ledger) ?: put_rows(ledger) ?: programs_begin(programs, false);
	ret = ret ?: programs_hook(programs, ledger->settings.by_thread, !job->no_inherit);
	return ret ?: ledger_turn(ledger, false) ?: programs_begin(programs, true);
}

static void add_sums(const struct ledger *ledger, size_t to, size_t from)
{
	for (unsigned int column = 0; column < ledger->nr_columns; column++) {
		const struct ledger_sum *live = &ledger->live[place_of(ledger, column, from)];
		struct ledger_sum *sum = &ledger->settled[place_of(ledger, column, to)];

		for (unsigned int i = 0; i < ledger->settings.nr_events; i++) {
			sum[i].count += __atomic_load_n(&live[i].count, __ATOMIC_RELAXED);
			sum[i].enabled += __atomic_load_n(&live[i].enabled, __ATOMIC_RELAXED);
			sum[i].running += __atomic_load_n(&live[i].running, __ATOMIC_RELAXED);
		}
	}
}

int ledger_settle(struct ledger *ledger)
{
	const struct cgroups *cgroups = &ledger->job->cgroups;
	int ret = ledger_turn(ledger, ledger->on);

	memset(ledger->settled, 0, ledger->nr_sums * sizeof(*ledger->settled));
	for (size_t row = 0; row < ledger->settings.nr_rows; row++) {
		const struct cgroup *above = cgroups->count ? cgroups->all[row].above : NULL;

		add_sums(ledger, row, row);
		for (; above; above = above->above)
			add_sums(ledger, above - cgroups->all, row);
	}
	return ret;
}

int ledger_read(const struct ledger *ledger, const struct target *target, uint64_t *counts,
		uint64_t split[][PMUUSER_MAX_CORE_TYPES], double *coverage)
{
	size_t row = target->cgroup ? target->cgroup - ledger->job->cgroups.all :
				      target - ledger->targets;

	for (unsigned int i = 0; i < ledger->settings.nr_events; i++) {
		struct pmuuser_estimate total = { 0 };

		memset(split[i], 0, sizeof(split[i]));
		for (unsigned int column = 0; column < ledger->nr_columns; column++) {
			struct ledger_sum sum = ledger->settled[place_of(ledger, column, row) + i];
			unsigned int type = ledger->by_type ? column : ledger->cpus[column].type;

			if (target->cgroup &&
			    !CPU_ISSET(ledger->cpus[column].number, &target->cpus))
				continue;
			sum.count =
				pmuuser_estimate_add(&total, sum.count, sum.enabled, sum.running);
			if (type < ledger->job->machine->nr_types)
				split[i][type] += sum.count;
		}
		coverage[i] = pmuuser_estimate_finish(&total, &counts[i], split[i]);
		if (!coverage[i])
			return complain(
				"an event has not had a counter while '%s' ran, so there is "
				"nothing to estimate from; count for longer, or fewer events",
				target->cgroup ? target->cgroup->name : target->name);
	}
	return 0;
}

void ledger_close(struct ledger *ledger)
{
	if (!ledger)
		return;
	if (ledger->live)
		munmap((void *)ledger->live, ledger->nr_sums * sizeof(*ledger->live));
	programs_close(&ledger->programs);
	free(ledger->settled);
	free(ledger);
}
