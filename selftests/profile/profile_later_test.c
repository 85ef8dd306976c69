// SPDX-License-Identifier: GPL-2.0-only
/* What libpmuuser-profile does to frames and stacks after it has given them out. */
#include <malloc.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "sampling.h"

static inline __attribute__((__always_inline__)) void inlined(void)
{
	work(MILLION);
	NO_TAIL_CALL();
}

static const int work_line = __LINE__ - 4, inlined_line = __LINE__ + 3;
KEPT void has_inlined(void)
{
	inlined();
}

static const struct pmuuser_stack *stack_in(const char *function)
{
	const struct pmuuser_stack *stack = NULL;

	while (next())
		if (is_in(0, function))
			stack = sample->stack;
	return stack;
}

TEST(inlined_frames_come_with_their_lines)
{
	const struct pmuuser_stack *stack;
	const char *file;
	uint32_t depth;

	OPEN(EVERY_PERIOD, .flags = PMUUSER_PROFILE_INLINED);
	has_inlined();
	stack = stack_in("work");
	ASSERT_NE(NULL, stack);
	EXPECT_STREQ("has_inlined", stack->frames[1]->function);
	depth = stack->depth;

	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, pmuuser_profile_name(profile));
		ASSERT_LT(depth, stack->depth);
		EXPECT_STREQ("inlined", stack->frames[1]->function);
		EXPECT_EQ(PMUUSER_FRAME_INLINED, stack->frames[1]->flags);
		EXPECT_EQ(work_line, pmuuser_profile_source(profile, stack->frames[1], &file));
		EXPECT_STREQ("has_inlined", stack->frames[2]->function);
		EXPECT_EQ(0, stack->frames[2]->flags);
		EXPECT_EQ(inlined_line, pmuuser_profile_source(profile, stack->frames[2], &file));
		EXPECT_NE(stack->frames[1]->id, stack->frames[2]->id);
	}
}

TEST(a_map_that_comes_late_names_earlier_frames)
{
	const struct pmuuser_frame *frame = NULL;
	jit_fn *code = jit_compile();

	OPEN(EVERY_PERIOD);
	code(10 * PERIOD);
	while (next())
		if (sample->stack->frames[0]->flags & PMUUSER_FRAME_JIT)
			frame = sample->stack->frames[0];
	ASSERT_NE(NULL, frame);
	EXPECT_EQ(NULL, frame->function);
	jit_name(code, "at last");
	ASSERT_EQ(0, pmuuser_profile_name(profile));
	EXPECT_STREQ("at last", frame->function ?: "");
}

/* The bits of @path choose the calls, so each has a stack of its own. */
KEPT void wander(unsigned int path)
{
	if (path <= 1) {
		work(PERIOD / STRIDE);
	} else if (path & 1) {
		wander(path >> 1);
		__asm__ __volatile__("nop");
	} else {
		wander(path >> 1);
	}
	NO_TAIL_CALL();
}

/* A stray sample may load a library's symbols, so one level stretch of five rounds will do. */
TEST(forgetting_keeps_memory_level)
{
	bool level = false;
	size_t before = 0;

	OPEN(THIS_THREAD, EVERY_PERIOD);
	for (unsigned int round = 0; round < 18; round++) {
		uint32_t highest = 0, count = 0;

		for (unsigned int i = 0; i < 64; i++)
			wander(1024 + 64 * round + i);
		while (next()) {
			highest = sample->stack->id > highest ? sample->stack->id : highest;
			count++;
		}
		EXPECT_LE(32, highest);
		EXPECT_GT(count, highest);
		ASSERT_EQ(0, pmuuser_profile_forget(profile));
		if (round % 5 == 2) {
			level |= mallinfo2().uordblks < before + 16384;
			before = mallinfo2().uordblks;
		}
	}
	EXPECT_TRUE(level);
}

KEPT void *waits_for_a_byte(void *fd)
{
	char byte;

	syscall(SYS_read, *(int *)fd, &byte, 1);
	NO_TAIL_CALL();
	return NULL;
}

TEST(a_wait_outlasts_forgetting_and_the_kernel_is_named_later)
{
	const struct pmuuser_stack *stack = NULL;
	pthread_t thread;
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	OPEN(.kind = PMUUSER_PROFILE_OFF_CPU, .flags = PMUUSER_PROFILE_NAME_LATER);
	pthread_create(&thread, NULL, waits_for_a_byte, &ends[0]);
	usleep(100000);
	while (next())
		;
	mallopt(M_PERTURB, 0x55);
	ASSERT_EQ(0, pmuuser_profile_forget(profile));
	ASSERT_EQ(1, write(ends[1], "", 1));
	pthread_join(thread, NULL);
	while (next())
		for (unsigned int depth = 0; depth < sample->stack->depth; depth++)
			if (is_in(depth, "waits_for_a_byte"))
				stack = sample->stack;
	ASSERT_NE(NULL, stack);
	EXPECT_EQ(PMUUSER_FRAME_KERNEL, stack->frames[0]->flags);
	EXPECT_EQ(NULL, stack->frames[0]->function);
	ASSERT_EQ(0, pmuuser_profile_disable(profile) ?: pmuuser_profile_name(profile));
	EXPECT_NE(NULL, stack->frames[0]->function);
}

TEST_HARNESS_MAIN
