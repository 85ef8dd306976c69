// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes the calls of the script on STAGE_FD, and writes the answers there.
 *
 * It must run the same instructions in every play, through exec too. So it has
 * no C library, never tries again, and takes no branch on a count or a counter.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "stage.h"
#include "support.h"

/* A whole number of pages, of 4K or of 16K. */
#define RING_SIZE 16384
#define SAMPLE_SIZE 16

/* The arguments that are left out are zero. */
#define sys(name, ...) system_call(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0)

static struct stage *stage;
static volatile struct perf_event_mmap_page *pages[MAX_EVENTS];

static long system_call(long number, long a0, long a1, long a2, long a3, long a4, long a5, ...)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a0;
	register long x1 __asm__("x1") = a1;
	register long x2 __asm__("x2") = a2;
	register long x3 __asm__("x3") = a3;
	register long x4 __asm__("x4") = a4;
	register long x5 __asm__("x5") = a5;

	__asm__ __volatile__("svc #0"
			     : "+r"(x0)
			     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			     : "memory");
	return x0;
}

/* The counter that a mapped page calls @index, or zero for zero, by paths of one length. */
static uint64_t read_counter(uint64_t index)
{
	uint64_t value;

	__asm__ __volatile__("	adr	%0, 1f\n"
			     "	add	%0, %0, %1, lsl #3\n"
			     "	ret	%0\n"
			     "1:	mov	%0, #0\n"
			     "	b	2f\n"
			     "	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, "
			     "16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n"
			     "	mrs	%0, pmevcntr\\n\\()_el0\n"
			     "	b	2f\n"
			     "	.endr\n"
			     "	mrs	%0, pmccntr_el0\n"
			     "	b	2f\n"
			     "2:"
			     : "=&r"(value)
			     : "r"(index)
			     : "memory");
	return value;
}

static long peek(volatile struct perf_event_mmap_page *page, struct peek *peek)
{
	uint64_t head, unused_bits;
	uint32_t lock;

	if (!page)
		return -EFAULT;
	lock = page->lock;
	unused_bits = (64 - page->pmc_width) % 64;
	peek->index = page->index * page->cap_user_rdpmc;
	peek->count =
		page->offset + ((int64_t)(read_counter(peek->index) << unused_bits) >> unused_bits);
	peek->torn = lock ^ page->lock;

	head = page->data_head;
	peek->samples = head / SAMPLE_SIZE;
	peek->last_ip = *(volatile uint64_t *)((uintptr_t)page + page->data_offset +
					       (head - sizeof(uint64_t)) % RING_SIZE);
	return 0;
}

static long open_event(int index)
{
	const struct event *event = &stage->script.event[index];
	long fd = sys(perf_event_open, (long)&event->attr, 0, event->cpu,
		      event->leader == NONE ? -1 : EVENT_FD(event->leader));

	if (fd < 0)
		return fd;
	sys(dup3, fd, EVENT_FD(index));
	sys(close, fd);
	if (event->signals) {
		sys(fcntl, EVENT_FD(index), F_SETOWN, stage->listener);
		sys(fcntl, EVENT_FD(index), F_SETSIG, OVERFLOW_SIGNAL);
		sys(fcntl, EVENT_FD(index), F_SETFL, O_ASYNC);
	}
	return sys(ioctl, EVENT_FD(index), PERF_EVENT_IOC_ID, (long)&stage->id[index]);
}

/* Not for writing, so that new samples overwrite old ones. */
static long map_event(int index)
{
	long address =
		sys(mmap, 0, stage->page_size + RING_SIZE, PROT_READ, MAP_SHARED, EVENT_FD(index));

	if (address < 0)
		return address;
	pages[index] = (void *)address;
	return 0;
}

static long close_event(int index)
{
	if (pages[index])
		sys(munmap, (long)pages[index], stage->page_size + RING_SIZE);
	return sys(close, EVENT_FD(index));
}

static void play(int first, int end) __attribute__((__noreturn__));

static long play_in_child(int first, int end)
{
	long child = sys(clone, SIGCHLD);
	int status = 0;

	if (child < 0)
		return child;
	if (!child)
		play(first, end);
	sys(wait4, child, (long)&status);
	return status;
}

static long play_after_exec(int first, int end)
{
	static const char *const argv[] = { "/proc/self/exe", NULL };

	stage->first = first;
	stage->end = end;
	return sys(execve, (long)argv[0], (long)argv);
}

static long make_call(int n, int end)
{
	const struct call *call = &stage->script.call[n];
	struct answer *answer = &stage->answer[n];

	switch (call->op) {
	case SPIN:
		return 0;
	case MOVE:
		return sys(sched_setaffinity, 0, sizeof(long), (long)&(long){ 1L << call->arg });
	case NAP:
		return sys(nanosleep, (long)&(struct timespec){ .tv_nsec = call->arg });
	case OPEN:
		return open_event(call->event);
	case CLOSE:
		return close_event(call->event);
	case IOCTL:
		return sys(ioctl, EVENT_FD(call->event), call->request,
			   call->request == PERF_EVENT_IOC_PERIOD ? (long)&call->arg : call->arg);
	case PRCTL:
		return sys(prctl, call->request);
	case READ:
		return sys(read, EVENT_FD(call->event), (long)answer->words, sizeof(answer->words));
	case MAP:
		return map_event(call->event);
	case PEEK:
		return peek(pages[call->event], &answer->peek);
	case FORK:
		return play_in_child(n + 1, n + 1 + call->arg);
	default:
		return play_after_exec(n + 1, end);
	}
}

static void play(int first, int end)
{
	for (int n = first; n < end; n++) {
		const struct call *call = &stage->script.call[n];

		stage->answer[n].status = make_call(n, end);
		if (call->strides)
			stride(call->strides);
		if (call->op == FORK)
			n += call->arg;
	}
	for (;;)
		sys(exit, 0);
}

static void on_trap(int signo)
{
	stage->traps++;
}

void player_main(void)
{
	/* The kernel's struct sigaction: handler, flags, restorer and mask. */
	const long action[4] = { (long)on_trap, SA_RESTART };

	stage = (void *)sys(mmap, 0, sizeof(*stage), PROT_READ | PROT_WRITE, MAP_SHARED, STAGE_FD);
	sys(rt_sigaction, SIGTRAP, (long)action, 0, sizeof(long));
	play(stage->first, stage->end);
}
