// SPDX-License-Identifier: MIT
/*
 * pmuuser doctor: real counts of known work.
 *
 * Each figure is a long run less a short one through the same code, so the
 * cost of reading drops out. Real cores add an instruction now and then, as
 * around an interrupt: the best of a few tries counts, and need only be close.
 */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "doctor/report.h"

#define WORK 2000000 /* instructions in each check */
#define MOVES 20
#define TRIES 5
#define TOLERANCE (WORK / 100)
#define LONGEST_SKID (50 * (uint64_t)WORK)

#define BUG_CURE "report this as a bug, with this output"
#define STOPPED_CURE \
	"the firmware or hypervisor keeps the PMU from counting; update it, or " BUG_CURE

enum { INSTRUCTIONS, CYCLES };

/* Run an even number of instructions, at least 2, and a constant few more. */
static __attribute__((__noinline__)) void work(uint64_t instructions)
{
#if defined(__aarch64__)
	__asm__ __volatile__("1: subs %0, %0, #2\n b.ne 1b\n isb"
			     : "+r"(instructions)
			     :
			     : "cc", "memory");
#elif defined(__x86_64__)
	__asm__ __volatile__("1: sub $2, %0\n jnz 1b" : "+r"(instructions) : : "cc", "memory");
#else
#error "pmuuser runs on arm64 and x86-64"
#endif
}

static bool enter_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return !sched_setaffinity(0, sizeof(cpus), &cpus);
}

/* Pin the caller to the first of @cpus that will have it, and return that or -1. */
static int enter_first(const cpu_set_t *cpus)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus) && enter_cpu(cpu))
			return cpu;
	return -1;
}

bool enter_type(const struct core_type *type)
{
	return enter_first(&type->cpus) >= 0;
}

/* Open and close a set that takes @count general counters on the core type. */
static int try_counters(const struct trial *trial, unsigned int count)
{
	const struct facts *facts = trial->facts;
	char list[PMUUSER_MAX_LIST + 1] = "";
	struct pmuuser *set;
	int ret;

	while (count--)
		pmuuser__append(list, sizeof(list), "%s/%s/ ", core_of(trial)->name,
				facts->machine->family->plain_event);
	ret = pmuuser_open(&set, list,
			   facts->path == PMUUSER_PATH_MODULE ? PMUUSER_NEED_MODULE : 0);
	pmuuser_close(set);
	return ret;
}

void check_counters(const struct trial *trial)
{
	const struct facts *facts = trial->facts;
	unsigned int offered = facts->device_error ? facts->pmus[trial->type].counters :
						     usable_counters(facts);
	unsigned int free = offered;
	int ret = 0;

	if (!offered) {
		finding(trial, SKIP, "their number is not known");
		return;
	}
	while (free && (ret = try_counters(trial, free)) == -EBUSY)
		free--;

	if (ret && ret != -EBUSY) {
		finding(trial, FAIL, "%s", pmuuser_error());
	} else if (free == offered) {
		finding(trial, PASS, "a thread can have %u general counters", free);
	} else {
		finding(trial, free ? WARN : FAIL, "%u of %u are taken by perf's pinned events",
			offered - free, offered);
		cure("stop the profiler or monitoring agent that holds them%s",
		     strcmp(FILE_TEXT("/proc/sys/kernel/nmi_watchdog"), "1") ?
			     "" :
			     "; 'sudo sysctl kernel.nmi_watchdog=0' frees one");
	}
}

/**
 * struct run - one way to do the work
 * @set: of INSTRUCTIONS and CYCLES
 * @cpus: the work is split evenly over MOVES visits to these two, unless NULL
 * @near_wrap: start so that the counter overflows half-way
 */
struct run {
	struct pmuuser *set;
	const int *cpus;
	bool near_wrap;
};

static __attribute__((__noinline__)) int64_t count_once(const struct run *run, uint64_t extra)
{
	uint64_t before;

	/* Whatever its width, a counter holds the count's low bits. */
	if (run->near_wrap && pmuuser__module_preset(run->set, (1ULL << 63) - WORK / 2))
		return 0;
	before = pmuuser_read(run->set, INSTRUCTIONS);
	for (int move = 0; move < MOVES; move++) {
		if (run->cpus && !enter_cpu(run->cpus[move % 2]))
			return 0;
		work(2 + extra / MOVES);
	}
	return (int64_t)(pmuuser_read(run->set, INSTRUCTIONS) - before);
}

/* Open the set, and count WORK instructions. If that is far off, report it and return false. */
static bool count_work(const struct trial *trial, struct run *run, int64_t *best)
{
	if (pmuuser_open(&run->set, "instructions,cycles", 0)) {
		finding(trial, FAIL, "%s", pmuuser_error());
		return false;
	}
	*best = 0;
	count_once(run, 0);
	for (int try = 0; try < TRIES && *best != WORK; try++) {
		int64_t overhead = count_once(run, 0);
		int64_t count = count_once(run, WORK) - overhead;

		if (!try || llabs(count - WORK) < llabs(*best - WORK))
			*best = count;
	}
	if (llabs(*best - WORK) <= TOLERANCE)
		return true;
	finding(trial, FAIL, "counted %" PRId64 " of %d instructions", *best, WORK);
	cure("%s", *best ? BUG_CURE : STOPPED_CURE);
	return false;
}

void check_count(const struct trial *trial)
{
	struct run run = { 0 };
	int64_t count;

	if (count_work(trial, &run, &count)) {
		bool ticks = pmuuser_read(run.set, CYCLES);

		finding(trial, ticks ? PASS : FAIL, "%" PRId64 " of %d instructions%s", count, WORK,
			ticks ? "" : ", but no cycles");
		if (!ticks)
			cure(BUG_CURE);
	}
}

/* With no instructions to count. No core runs 16 of these in a cycle. */
void check_cycles(const struct trial *trial)
{
	struct pmuuser *set;
	uint64_t cycles;

	if (pmuuser_open(&set, "cycles", 0)) {
		finding(trial, FAIL, "%s", pmuuser_error());
		return;
	}
	work(WORK);
	cycles = pmuuser_read(set, 0);
	finding(trial, cycles < WORK / 16 ? FAIL : PASS, "%" PRIu64 " cycles for %d instructions",
		cycles, WORK);
	if (cycles < WORK / 16)
		cure(STOPPED_CURE);
}

/* PMCR_EL0.D slows the cycle counter, but not a general counter that counts cycles. */
void check_divider(const struct trial *trial)
{
	uint64_t first, second;
	struct pmuuser *set;

	if (pmuuser_open(&set, "cycles,r11", PMUUSER_RAW_CYCLES)) {
		finding(trial, SKIP, "%s", pmuuser_error());
		return;
	}
	work(WORK);
	first = pmuuser_read(set, 0);
	second = pmuuser_read(set, 1);

	if (first >= second / 8 && second >= first / 8) {
		finding(trial, PASS, "the cycle counter is not divided");
		return;
	}
	finding(trial, FAIL,
		"two counters saw %" PRIu64 " and %" PRIu64 " cycles, so PMCR_EL0.D is set", first,
		second);
	cure("a module that opens the PMU to EL0 has left it so; stop that from loading, and reboot");
}

void check_wrap(const struct trial *trial)
{
	struct run run = { .near_wrap = true };
	int64_t count;

	if (count_work(trial, &run, &count))
		finding(trial, PASS, "%" PRId64 " of %d instructions across the counter's top bit",
			count, WORK);
}

/* Another CPU to visit from @home: of the next type if possible, or -1. */
static int find_partner(const struct machine *machine, unsigned int type, int home)
{
	int cpu = -1;

	for (unsigned int i = 1; cpu < 0 && i <= machine->nr_types; i++) {
		cpu_set_t cpus = machine->types[(type + i) % machine->nr_types].cpus;

		CPU_CLR(home, &cpus);
		cpu = enter_first(&cpus);
	}
	return cpu;
}

/* Whether each of the two CPUs' core types was credited with its half. */
static bool split_is_even(const struct run *run)
{
	uint64_t split[CYCLES + 1][PMUUSER_MAX_CORE_TYPES];

	if (pmuuser_reset(run->set) || !count_once(run, WORK) ||
	    pmuuser_read_split(run->set, split))
		return false;
	for (int i = 0; i < 2; i++)
		if (split[INSTRUCTIONS][pmuuser_core_type_of(run->cpus[i])] < WORK / 2 - TOLERANCE)
			return false;
	return true;
}

void check_migration(const struct trial *trial)
{
	int cpus[2] = { enter_first(&core_of(trial)->cpus) };
	struct run run = { .cpus = cpus };
	int64_t count;

	cpus[1] = cpus[0] < 0 ? -1 : find_partner(trial->facts->machine, trial->type, cpus[0]);
	if (cpus[1] < 0) {
		finding(trial, SKIP, "there is no second CPU to move to");
		return;
	}
	enter_cpu(cpus[0]);
	if (count_work(trial, &run, &count)) {
		bool even = split_is_even(&run);

		finding(trial, even ? PASS : FAIL,
			"%" PRId64 " of %d instructions over %d moves between CPUs %d and %d%s",
			count, WORK, MOVES, cpus[0], cpus[1],
			even ? "" : ", but split wrongly between the core types");
		if (!even)
			cure(BUG_CURE);
	}
}

static volatile sig_atomic_t signals;

static void on_overflow(int signo)
{
	(void)signo;
	signals++;
}

static void judge_overflow(const struct trial *trial, uint64_t count)
{
	if (!signals) {
		finding(trial, FAIL, "no interrupt came after %d instructions", WORK);
		cure("the device tree or firmware gives the wrong interrupt for this PMU; see whether 'perf record' takes samples, and if it does, " BUG_CURE);
	} else if (signals > 1 || count < WORK) {
		finding(trial, FAIL, "%d signals in %" PRIu64 " instructions, for one after %d",
			signals, count, WORK);
		cure(BUG_CURE);
	} else {
		finding(trial, PASS, "one signal after %d instructions, %" PRIu64 " late", WORK,
			count - WORK);
	}
}

void check_overflow(const struct trial *trial)
{
	struct pmuuser_alarm *alarm;
	uint64_t count = 0;
	int ret;

	signal(SIGRTMIN, on_overflow);
	ret = pmuuser_alarm_open(&alarm, "instructions", 0, 0, SIGRTMIN, 0);
	if (!ret)
		ret = pmuuser_alarm_arm(alarm, WORK);
	if (!ret) {
		for (uint64_t done = 0; !signals && done < LONGEST_SKID; done += WORK)
			work(WORK);
		/* Long enough for a second signal, which must not come. */
		work(2 * (uint64_t)WORK);
		ret = pmuuser_alarm_read(alarm, &count);
	}
	if (ret)
		finding(trial, FAIL, "%s", pmuuser_error());
	else
		judge_overflow(trial, count);
}
