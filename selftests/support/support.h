/* SPDX-License-Identifier: GPL-2.0-only */
/* What the test programs share: known work, clusters, and other processes. */
#ifndef SELFTESTS_SUPPORT_H
#define SELFTESTS_SUPPORT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Run 2 * @rounds instructions, of which @rounds are branches. @rounds > 0. */
static inline __attribute__((__always_inline__)) void spin(uint64_t rounds)
{
	__asm__ __volatile__("1: subs %0, %0, #1\n b.ne 1b" : "+r"(rounds) : : "cc", "memory");
}

/* The same with STRIDE instructions to a round, which an emulator runs faster. */
#define STRIDE 250
static inline __attribute__((__always_inline__, __artificial__)) void stride(uint64_t rounds)
{
	__asm__ __volatile__("1: .rept 248\n nop\n .endr\n subs %0, %0, #1\n b.ne 1b"
			     : "+r"(rounds)
			     :
			     : "cc", "memory");
}

/* A core PMU, read from sysfs without the library's help. */
struct cluster {
	char name[64];
	uint32_t perf_type;
	int first_cpu;
	int last_cpu;
};

/* The clusters in the order of their first CPUs. Returns how many. */
int clusters(const struct cluster **list);
/* CPU @n of an endless tour that changes cluster at each step, if it can. */
int tour_cpu(unsigned int n);
int nr_cpus(void);

bool on_apple(void);
bool module_loaded(void);
bool linux_is_before(int major, int minor);
/* In a lab guest, where tests may change the system and upset it. */
bool in_lab(void);
/* On the lab's model, where a nanosecond is an instruction. */
bool on_model(void);
/* Whether counts repeat to the unit: on the model, unless its options say otherwise. */
bool counts_are_exact(void);
/* Whether @count is @expected, as nearly as this machine can count. */
bool agrees(uint64_t count, uint64_t expected);
/* The same for a short stretch between fences, in which there was no exception. */
bool agrees_closely(uint64_t count, uint64_t expected);
/* The fewest cycles, or nanoseconds, that so many instructions can take. */
uint64_t least_cycles(uint64_t instructions);
/* Whether a loop of so many instructions can have taken @cycles. */
bool are_cycles_of(uint64_t cycles, uint64_t instructions);
/* Whether the module is loaded and has no other user, and the PMU counts properly. */
bool module_is_ours(void);
/* What an mrs of a counter adds to instructions: nothing under KVM, where it never retires. */
unsigned int mrs_cost(void);
/* @full if PMUUSER_TEST_FULL is set, else @quick. */
unsigned long scaled(unsigned long quick, unsigned long full);

/* Bind thread @tid, or the caller if 0, to @cpu. Returns 0 or -errno. */
int pin(pid_t tid, int cpu);
void unpin(void);

/* These return 0 (or the number read) or -errno. */
int write_file(const char *path, const char *text);
long read_number(const char *path);
/* Run a shell command and return its exit status, or 128 plus its signal. */
int shell(const char *command);
/* Wait for a child and return the same. */
int reap(pid_t pid);
/* Become the user with this uid and gid, and no other group. */
int become(uid_t uid);

/*
 * Have seccomp answer syscall @number with @action, and the rest with @otherwise.
 * Returns what seccomp() does for @flags, or -errno.
 */
int filter_syscall(int number, uint32_t action, uint32_t otherwise, unsigned int flags);

/* perf_event_open(), returning -errno. Fills in the size and exclude_guest. */
int perf_open(struct perf_event_attr *attr, pid_t tid, int cpu, int group);
/* A user-only instruction count on one cluster's own PMU, for perf_open(). */
struct perf_event_attr stock_instructions(const struct cluster *cluster);
uint64_t perf_count(int fd);

/* Whether mrs of the cycle counter works for the calling thread just now. */
bool can_mrs(void);
/* Put the calling thread under "pmuuser run", with PMUUSER_RUN_* @flags. */
int enter_run(uint32_t flags);

#endif /* SELFTESTS_SUPPORT_H */
