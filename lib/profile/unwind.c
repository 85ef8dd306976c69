// SPDX-License-Identifier: MIT
/*
 * Unwinding. Each frame keeps its rule from the unwind tables, so a step by
 * DWARF costs little more than one by frame pointer.
 */
#include <signal.h>
#include <ucontext.h>

#include "profile/arch.h"
#include "profile/stacks.h"

#define MAX_DEPTH 512

struct walk {
	struct stacks *stacks;
	struct process *process;
	const struct raw_sample *raw;
	bool failed;
	bool truncated;
	size_t depth;
	const struct pmuuser_frame *frames[MAX_DEPTH];
};

/* Zero is a value that has been lost. */
struct registers {
	uint64_t pc, sp, fp, lr;
};

/* Each of these returns NULL if the walk has to end. */
static struct frame *push(struct walk *walk, uint64_t address)
{
	struct frame *frame;

	if (walk->depth == MAX_DEPTH) {
		walk->truncated = true;
		return NULL;
	}
	frame = stacks_frame(walk->stacks, walk->process, address);
	if (frame)
		walk->frames[walk->depth++] = &frame->public;
	else
		walk->failed = true;
	return frame;
}

/* What does not return into code is not a return address, and nothing after it is. */
static bool returns_to_code(const struct walk *walk, uint64_t address)
{
	return address && (!walk->process || process_mapping(walk->process, address - 1));
}

static struct frame *push_caller(struct walk *walk, uint64_t address)
{
	return returns_to_code(walk, address) ? push(walk, address - 1) : NULL;
}

static struct registers sampled_registers(const struct raw_sample *raw)
{
	return (struct registers){
		.pc = sampled_register(raw, SAMPLED_PC),
		.sp = sampled_register(raw, SAMPLED_SP),
		.fp = sampled_register(raw, SAMPLED_FP),
		.lr = ON_ARM64 ? without_signature(sampled_register(raw, SAMPLED_LR)) : 0,
	};
}

static uint64_t cfa_of(const struct unwind_rule *rule, const struct registers *regs)
{
	uint64_t base = rule->cfa_from_fp ? regs->fp : regs->sp;

	return base ? base + rule->cfa_offset : 0;
}

/*
 * The kernel's walk starts from FP, and so misses the caller of a function that
 * has not pointed FP at a record of its own. LR has that caller, unless the
 * function has made a call since, which leaves LR pointing into itself.
 */
static void push_missed_caller(struct walk *walk, struct frame *leaf)
{
	struct registers regs = sampled_registers(walk->raw);
	const struct unwind_rule *rule;
	struct frame *caller;

	if (walk->raw->compat || !returns_to_code(walk, regs.lr))
		return;
	rule = frame_rule(leaf);
	if (rule->return_address == SAVED_IN_PLACE) {
		push_caller(walk, regs.lr);
		return;
	}
	/* perf record samples LR alone. */
	if (!regs.sp)
		return;
	/* A record has the return address in its second word. Go's tables tell only of that. */
	if (rule->return_address != SAVED_ON_STACK || rule->cfa_from_fp ||
	    regs.fp + sizeof(uint64_t) == cfa_of(rule, &regs) + rule->return_offset)
		return;
	caller = push_caller(walk, regs.lr);
	if (caller && caller->object == leaf->object &&
	    caller->public.address - caller->public.offset ==
		    leaf->public.address - leaf->public.offset)
		walk->depth--;
}

/* The kernel's part, and then the user's, each after a marker. */
static void walk_chain(struct walk *walk)
{
	const struct raw_sample *raw = walk->raw;
	uint64_t context = 0;
	size_t entries = 0;
	bool first = true;

	for (size_t i = 0; i < raw->chain_length; i++) {
		uint64_t address = raw->chain[i];
		struct frame *frame;

		if (address >= PERF_CONTEXT_MAX) {
			context = address;
			first = true;
			continue;
		}
		/* A software event is placed at a return address, which the walk then finds too. */
		if (context == PERF_CONTEXT_KERNEL && entries == 1 &&
		    address == raw->chain[i - 1]) {
			entries++;
			continue;
		}
		if (context == PERF_CONTEXT_KERNEL)
			frame = push(walk, address - !first);
		else if (context == PERF_CONTEXT_USER)
			frame = first ? push(walk, address) : push_caller(walk, address);
		else
			continue;
		if (!frame)
			return;
		if (first && context == PERF_CONTEXT_USER)
			push_missed_caller(walk, frame);
		else if (first && raw->kernel_lr && !push(walk, raw->kernel_lr - 1))
			return;
		first = false;
		entries++;
	}
	walk->truncated |= entries == PERF_MAX_STACK_DEPTH;
}

/* A word of the sample's copy of the stack, or 0. */
static uint64_t stack_word(struct walk *walk, uint64_t address)
{
	const struct raw_sample *raw = walk->raw;
	uint64_t offset = address - sampled_register(raw, SAMPLED_SP), word = 0;

	if (offset < raw->stack_size && raw->stack_size - offset >= sizeof(word))
		memcpy(&word, raw->stack + offset, sizeof(word));
	return word;
}

/* Move @regs to the caller. Where there is no rule, FP is the best that there is. */
static void step(struct walk *walk, const struct unwind_rule *rule, struct registers *regs)
{
	uint64_t cfa = rule->known ? cfa_of(rule, regs) : 0;
	struct registers caller = { .sp = cfa };

	if (rule->known && rule->return_address == SAVED_NOWHERE) {
		/* The outermost frame. */
	} else if (cfa) {
		caller.pc = regs->lr;
		if (rule->return_address == SAVED_ON_STACK) {
			caller.pc = stack_word(walk, cfa + rule->return_offset);
			walk->truncated |= cfa - sampled_register(walk->raw, SAMPLED_SP) >
					   walk->raw->stack_size;
		}
		if (rule->fp == SAVED_ON_STACK)
			caller.fp = stack_word(walk, cfa + rule->fp_offset);
		else if (rule->fp == SAVED_IN_PLACE)
			caller.fp = regs->fp;
	} else if (regs->fp) {
		caller.pc = stack_word(walk, regs->fp + sizeof(uint64_t));
		caller.fp = stack_word(walk, regs->fp);
		if (caller.fp <= regs->fp)
			caller.fp = 0;
	}
	caller.pc = without_signature(caller.pc);
	*regs = caller;
}

/*
 * The vDSO calls nothing outside itself, so a return into it is a signal handler's.
 * @regs then become those that the signal interrupted, which the kernel left at SP.
 */
static bool cross_signal(struct walk *walk, const struct frame *callee, struct registers *regs)
{
#ifdef __aarch64__
	const struct mapping *to = walk->process ? process_mapping(walk->process, regs->pc) : NULL;
	uint64_t saved = regs->sp + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext);

	if (!to || to->object->key.type != OBJECT_VDSO || callee->object == to->object || !regs->sp)
		return false;
	*regs = (struct registers){
		.pc = stack_word(walk, saved + offsetof(mcontext_t, pc)),
		.sp = stack_word(walk, saved + offsetof(mcontext_t, sp)),
		.fp = stack_word(walk, saved + offsetof(mcontext_t, regs[29])),
		.lr = stack_word(walk, saved + offsetof(mcontext_t, regs[30])),
	};
	walk->truncated |= !regs->pc;
	return true;
#else
	(void)walk, (void)callee, (void)regs;
	return false;
#endif
}

static void walk_stack(struct walk *walk)
{
	struct registers regs = sampled_registers(walk->raw);
	struct frame *frame = push(walk, regs.pc);

	while (frame && !walk->raw->compat) {
		step(walk, frame_rule(frame), &regs);
		/* An interrupted instruction is no return address, so make it one. */
		frame = push_caller(
			walk, cross_signal(walk, frame, &regs) && regs.pc ? regs.pc + 1 : regs.pc);
	}
}

int unwind(struct stacks *stacks, struct process *process, const struct raw_sample *raw,
	   struct pmuuser_sample *sample)
{
	struct walk walk;

	/* An initialiser would clear all of the frames. */
	memset(&walk, 0, offsetof(struct walk, frames));
	walk.stacks = stacks;
	walk.process = process;
	walk.raw = raw;

	walk_chain(&walk);
	if (raw->stack && raw->regs)
		walk_stack(&walk);
	if (!walk.depth)
		push(&walk, sample->ip);
	if (walk.truncated)
		sample->flags |= PMUUSER_SAMPLE_TRUNCATED;
	sample->stack = walk.failed ? NULL : stacks_intern(stacks, walk.frames, walk.depth);
	return sample->stack ? 0 : no_memory();
}
