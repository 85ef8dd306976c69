// SPDX-License-Identifier: MIT
/*
 * A begin or an end that finds its thread busy is in a signal handler that has interrupted
 * another, or else that handler has jumped out. The stack tells which.
 */
#include "zones/thread.h"

/* The kernel puts more than this between a handler and the code that it interrupts. */
#ifdef __aarch64__
#define SIGNAL_FRAME 4096
#else
#define SIGNAL_FRAME 512
#endif

bool pmuuser__zone_abandoned(const struct thread *thread, uintptr_t stack)
{
	stack_t alternate = { 0 };
	int saved_errno = errno;
	bool is_on, was_on;

	sigaltstack(NULL, &alternate);
	errno = saved_errno;
	is_on = alternate.ss_flags & SS_ONSTACK;
	was_on = stack - (uintptr_t)alternate.ss_sp < alternate.ss_size;
	/* A handler may move to the alternate stack, but only a jump or a return leaves it. */
	if (is_on != was_on)
		return was_on;
	return thread->seat.stack + SIGNAL_FRAME > stack;
}

static bool is_open(const struct node *node)
{
	return node->uncounted || (node->state && READ_ONCE(*node->state) & STATE_OPEN);
}

/* The node that it was at has been lost with the registers. */
struct node *pmuuser__zone_innermost(struct thread *thread)
{
	struct node *at = thread->root;

	for (size_t i = 0; i < NR_BUCKETS; i++)
		for (struct node *node = thread->buckets[i]; node; node = node->older)
			if (node->depth > at->depth && is_open(node))
				at = node;
	if (!thread->dropped)
		return at;
	thread->beyond->parent = at;
	return thread->beyond;
}
