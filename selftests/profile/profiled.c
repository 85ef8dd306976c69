// SPDX-License-Identifier: GPL-2.0-only
/*
 * profiled MODE [ROUNDS]: workloads whose profiles are known. It is built
 * with frame pointers and without.
 *
 *   split   a quarter of its instructions in light(), and the rest in heavy()
 *   tour    the same, moving itself to another cluster for each round, or for 50 even shares of many
 *   tree    a tour in each of a thread and a child
 *   waits   known syscalls, and sleeps from two places
 *   calls   calls of nap(), nested and from a thread and a child
 *   returns calls of two_returns(); fails if an unwinder could not find their caller
 *   tail    a call of tail_call() that ends in one, and another that does not; fails likewise
 *   blind   a call of jump_to()
 *   escape  a call of tail_call() that never returns, and then one of two_returns()
 *   exec    a thread that is not the leader starts this program again
 *   jit     time in generated code with an awkward name
 *   other   time in neighbour()
 *   moves   the same on the last CPU, in the cgroup whose cgroup.procs is $JOIN if that is set
 *   deep    the same, under 40 KiB of stack
 *
 * A round is a million instructions.
 */
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "jit.h"

#define MS 1000000
/* Stacks are to show it neither as a call nor as an inlined frame. */
#define PART_OF_MAIN static inline __attribute__((__always_inline__, __artificial__))

static unsigned long rounds = 40;
static bool touring;

/* Leaves, so that their callers are in LR alone. */
KEPT void light(void)
{
	stride(250000 / STRIDE);
}

KEPT void heavy(void)
{
	stride(750000 / STRIDE);
}

KEPT void via_light(void)
{
	light();
	NO_TAIL_CALL();
}

KEPT void via_heavy(void)
{
	heavy();
	NO_TAIL_CALL();
}

KEPT void *split(void *unused)
{
	/* Sampling by time is short of light() after each move, by half of an interrupt's cost. */
	unsigned long stay = rounds / 50 ?: 1;

	for (unsigned long i = 0; i < rounds; i++) {
		if (touring && i % stay == 0)
			pin(0, tour_cpu(i / stay));
		via_light();
		via_heavy();
	}
	return NULL;
}

static int in_thread_and_child(void *(*work)(void *))
{
	pid_t child = fork();
	pthread_t thread;

	if (!child)
		_exit(!!work(NULL));
	return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL) ||
	       reap(child);
}

KEPT void long_waits(void)
{
	for (int i = 0; i < 5; i++)
		syscall(SYS_nanosleep, &(struct timespec){ 0, 60 * MS }, NULL);
}

KEPT void short_waits(void)
{
	for (int i = 0; i < 10; i++)
		syscall(SYS_ppoll, NULL, 0, &(struct timespec){ 0, 10 * MS }, NULL, 0);
}

KEPT void in_a_wrapper(void)
{
	sleep(1000);
	NO_TAIL_CALL();
}

KEPT void in_a_leaf(void)
{
	syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
	NO_TAIL_CALL();
}

KEPT void *stuck_too(void *unused)
{
	in_a_leaf();
	return NULL;
}

KEPT void stuck(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, stuck_too, NULL);
	in_a_wrapper();
	NO_TAIL_CALL();
}

PART_OF_MAIN void waits(void)
{
	for (int i = 0; i < 300; i++)
		syscall(SYS_getppid);
	for (int i = 0; i < 7; i++)
		syscall(SYS_fchdir, -1);
	long_waits();
	short_waits();
}

/* 10 ms of its own, around @depth more calls. */
KEPT void nap(int depth)
{
	if (depth)
		nap(depth - 1);
	usleep(10000);
	NO_TAIL_CALL();
}

static void *naps(void *unused)
{
	nap(0);
	nap(2);
	return NULL;
}

extern const char __executable_start[], etext[];

/* 10 ms, and a jump as of a switch statement. It gives its return address. */
const char *two_returns(int first);
/* The same, unless @taken is 0. */
const char *tail_call(int taken);
void jump_to(int argument, const char *(*function)(int));
__asm__(".pushsection .text\n .balign 4\n .type two_returns, %function\n"
	"two_returns: .cfi_startproc\n"
	"stp x0, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n .cfi_offset x30, -8\n"
	"mov x0, 10000\n bl usleep\n adr x0, 1f\n br x0\n"
	"1: ldp x1, x30, [sp], 16\n .cfi_def_cfa_offset 0\n .cfi_restore x30\n"
	"mov x0, x30\n cbz w1, 2f\n ret\n"
	"2: ret\n .cfi_endproc\n .size two_returns, . - two_returns\n"
	".type tail_call, %function\n"
	"tail_call: cbz w0, 3f\n b two_returns\n"
	"3: ret\n .size tail_call, . - tail_call\n"
	".type jump_to, %function\n"
	"jump_to: br x1\n .size jump_to, . - jump_to\n .popsection");

static bool is_ours(const char *code)
{
	return code >= __executable_start && code < etext;
}

static int tails(void)
{
	tail_call(0);
	return !is_ours(tail_call(1));
}

static int returns(void)
{
	return !is_ours(two_returns(0)) || !is_ours(two_returns(1));
}

static sigjmp_buf way_out;

static void leave(int signal)
{
	siglongjmp(way_out, 1);
}

static int escape(void)
{
	signal(SIGALRM, leave);
	if (!sigsetjmp(way_out, 1)) {
		ualarm(5000, 0);
		tail_call(1);
		return 1;
	}
	return !is_ours(two_returns(0));
}

static void *start_again(void *unused)
{
	execl("/proc/self/exe", "profiled", "other", "1", NULL);
	exit(1);
}

static int exec_in_thread(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, start_again, NULL) || pause();
}

KEPT void neighbour(void)
{
	stride(rounds * (1000000 / STRIDE));
}

KEPT void deep(int levels)
{
	char room[4096];

	/* The kernel's copy of a stack ends at the first page that was never touched. */
	memset(room, 0, sizeof(room));
	if (levels)
		deep(levels - 1);
	else
		neighbour();
	__asm__ __volatile__("" : : "r"(room) : "memory");
}

PART_OF_MAIN int moves(void)
{
	if (pin(0, nr_cpus() - 1) || (getenv("JOIN") && write_file(getenv("JOIN"), "0")))
		return 1;
	neighbour();
	return 0;
}

static void jit(void)
{
	jit_fn *code = jit_compile();

	jit_name(code, "a<b>&\"c\";\001d\377\303\251");
	code(rounds * 500000);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (argc > 2)
		rounds = strtoul(argv[2], NULL, 10);
	touring = !strcmp(mode, "tour") || !strcmp(mode, "tree");
	if (!strcmp(mode, "tree"))
		return in_thread_and_child(split);
	if (!strcmp(mode, "calls"))
		return in_thread_and_child(naps);
	if (!strcmp(mode, "returns"))
		return returns();
	if (!strcmp(mode, "tail"))
		return tails();
	if (!strcmp(mode, "escape"))
		return escape();
	if (!strcmp(mode, "exec"))
		return exec_in_thread();
	if (!strcmp(mode, "moves"))
		return moves();
	if (touring || !strcmp(mode, "split"))
		split(NULL);
	else if (!strcmp(mode, "blind"))
		jump_to(0, two_returns);
	else if (!strcmp(mode, "waits"))
		waits();
	else if (!strcmp(mode, "stuck"))
		stuck();
	else if (!strcmp(mode, "jit"))
		jit();
	else if (!strcmp(mode, "other"))
		neighbour();
	else if (!strcmp(mode, "deep"))
		deep(9);
	else
		return 2;
	return 0;
}
