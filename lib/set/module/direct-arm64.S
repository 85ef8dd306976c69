/* SPDX-License-Identifier: MIT */
/*
 * The readers. An mrs names its register in the opcode, so there is a block of
 * code for each register, and a set points at those that it needs. They follow
 * the protocol in pmuuser_uapi.h.
 *
 * At each mrs, x0 points at the event in the page. That is for the module, if a
 * signal handler forks in mid-read and the child's mrs traps.
 */
#include "base/arm64.h"
#include "set/module/direct.h"

#ifdef __aarch64__

.macro	landing_pad
	LANDING_PAD
.endm

.macro	function name
	.balign	BLOCK_SIZE
	.globl	\name
	.hidden	\name
	.type	\name, %function
\name:
.endm

/*
 * The low half of an owner word is where each thread keeps its own, relative
 * to the thread pointer. Only the owner finds the same word there.
 */
.macro	unless_owner word, label
	mrs	x5, tpidr_el0
	ldr	x5, [x5, w\word, uxtw]
	cmp	x5, x\word
	b.ne	\label
.endm

/* \sum = x3 + the low \width bits of x4 */
.macro	add_counter sum, width
.if \width == 32
	add	\sum, x3, w4, sxtw
.elseif \width == 48
	and	x4, x4, #(1 << 48) - 1
	add	\sum, x3, x4
.else
	add	\sum, x3, x4
.endif
.endm

/* With the page in x9. The epoch comes first, so that it is of the page that was checked. */
.macro	begin_all
	ldr	w10, [x9, #PAGE_EPOCH]
	ldr	x2, [x9, #PAGE_FIRST_OWNER]
	unless_owner 2, refused_all
.endm

.macro	next_step
	ldp	x16, x0, [x11], #16
	br	x16
.endm

/*
 * A read may miss any instruction since the last isb. So the fenced entry of a step
 * leaves nothing between the two but a landing pad.
 */
.macro	step_entries block
	.org	\block + BLOCK_FENCED_STEP
	landing_pad
	isb
	.org	\block + BLOCK_STEP
	landing_pad
.endm

.macro	block register, width
	.balign	BLOCK_SIZE
	/* uint64_t read(const struct pmuuser_page_event *event) */
1:	landing_pad
	ldp	x2, x3, [x0]
	unless_owner 2, refused
	mrs	x4, \register
	ldr	x2, [x0, #EVENT_OFFSET]
	cmp	x2, x3
	b.ne	1b
	add_counter x0, \width
	ret

	/* uint64_t raw(const void *unused) */
	.org	1b + BLOCK_RAW
	landing_pad
	mrs	x0, \register
	ret

	/* A step of pmuuser__read_all_direct */
	step_entries 1b
	mrs	x4, \register
	ldr	x3, [x0, #EVENT_OFFSET]
	add_counter x3, \width
	str	x3, [x12], #8
	next_step
.endm

/* The same for a register that holds the whole count, and so has no offset to race with. */
.macro	whole_block register
	.balign	BLOCK_SIZE
1:	landing_pad
	ldr	x2, [x0]
	unless_owner 2, refused
	mrs	x0, \register
	ret

	.org	1b + BLOCK_RAW
	landing_pad
	mrs	x0, \register
	ret

	step_entries 1b
	mrs	x4, \register
	str	x4, [x12], #8
	next_step
.endm

.macro	pmuv3_block register, width
.if \width == 64
	whole_block \register
.else
	block	\register, \width
.endif
.endm

.macro	numbered what, prefix, number, suffix, width
	\what	\prefix\number\suffix, \width
.endm

.macro	pmuv3_blocks name, width
function \name
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	numbered pmuv3_block, pmevcntr, \n, _el0, \width
.endr
	pmuv3_block pmccntr_el0, \width
	pmuv3_block s3_3_c9_c4_0, \width	// pmicntr_el0
	.size	\name, . - \name
.endm

/* The encodings skip CRm 8. */
.macro	apple_blocks name, width
function \name
.irp crm, 0,1,2,3,4,5,6,7,9,10
	numbered block, s3_2_c15_c, \crm, _0, \width
.endr
	.size	\name, . - \name
.endm

	.text
	pmuv3_blocks pmuuser__pmuv3_32, 32
	pmuv3_blocks pmuuser__pmuv3_64, 64
	apple_blocks pmuuser__apple_48, 48
	apple_blocks pmuuser__apple_64, 64

/* An event with no register, whose offset is its count. */
function pmuuser__page_only
1:	landing_pad
	ldp	x2, x3, [x0]
	unless_owner 2, refused
	mov	x0, x3
	ret

	.org	1b + BLOCK_RAW
	landing_pad
	ldr	x0, [x0, #EVENT_OFFSET]
	ret

	.org	1b + BLOCK_STEP
	landing_pad
	ldr	x3, [x0, #EVENT_OFFSET]
	str	x3, [x12], #8
	next_step
	.size	pmuuser__page_only, . - pmuuser__page_only

/* x4 = what stands for a clock's register. Without the isb, the timer could be read early. */
.macro	read_timer
	ldr	w6, [x0, #EVENT_SCALE]
	isb
	mrs	x4, cntvct_el0
	umulh	x5, x4, x6
	mul	x4, x4, x6
	extr	x4, x5, x4, #CLOCK_SHIFT
.endm

/* A debugger's every step changes a clock's offset, so this reader never starts again. */
function pmuuser__read_clock
	landing_pad
	ldp	x2, x3, [x0]
	unless_owner 2, refused
	read_timer
	ldr	x5, [x0, #EVENT_OFFSET]
	cmp	x5, x3
	b.ne	1f
	add	x0, x3, x4
	ret
	/* A signal handler may have forked, and then the page is another. */
1:	ldr	x3, [x0, #EVENT_SAVED]
	ldr	x5, [x0]
	cmp	x5, x2
	b.ne	refused
	mov	x0, x3
	ret
	.size	pmuuser__read_clock, . - pmuuser__read_clock

function pmuuser__clock_step
	landing_pad
	ldr	x3, [x0, #EVENT_OFFSET]
	read_timer
	add	x3, x3, x4
	str	x3, [x12], #8
	next_step
	.size	pmuuser__clock_step, . - pmuuser__clock_step

/*
 * int pmuuser__read_all_direct(const struct pmuuser *set, uint64_t *counts)
 *
 * Runs the set's steps, each of which jumps to the next. They share:
 *	x9	the page
 *	w10	its epoch before the first step
 *	x11	the next step
 *	x12	the next count
 *	x0	this step's struct pmuuser_page_event
 */
.macro	read_by_steps name, steps
function \name
	landing_pad
	ldr	x9, [x0, #SET_PAGE]
	begin_all
	add	x11, x0, #\steps
	mov	x12, x1
	next_step
	.size	\name, . - \name
.endm

	read_by_steps pmuuser__read_all_direct, SET_STEPS
	read_by_steps pmuuser__read_all_fenced, SET_FENCED_STEPS

function pmuuser__last_step
	landing_pad
	ldr	w2, [x9, #PAGE_EPOCH]
	subs	w0, w2, w10
	b.ne	again
	ret

	/* A conditional branch may not reach these in a large static program. */
refused:
	tbnz	x0, #LEAF_TAG_BIT, 1f
	b	pmuuser__direct_refused
1:	mov	x0, #-1
	ret
refused_all:
	mov	x0, x9
	b	pmuuser__direct_all_refused
again:	mov	x0, x9
	b	pmuuser__direct_again
	.size	pmuuser__last_step, . - pmuuser__last_step

/*
 * The same for a set whose slots are a run: PMUv3's general counters from some
 * slot downwards, perhaps after the cycle and instruction counters. The steps of
 * a run fall through to each other, and the one whose bit is set in x11 is the last.
 */
.macro	begin_run
	landing_pad
	ldp	x16, x11, [x0, #SET_RUN]
	ldp	x9, x0, [x0, #SET_RUN + 16]
	begin_all
.endm

function pmuuser__read_cycles_and_run
	begin_run
	mrs	x4, pmccntr_el0
	str	x4, [x1], #8
	br	x16
	.size	pmuuser__read_cycles_and_run, . - pmuuser__read_cycles_and_run

function pmuuser__read_fixed_and_run
	begin_run
	sub	x0, x0, #EVENT_SIZE
	mrs	x3, pmccntr_el0
	add	x0, x0, #EVENT_SIZE
	mrs	x4, s3_3_c9_c4_0
	stp	x3, x4, [x1], #16
	br	x16
	.size	pmuuser__read_fixed_and_run, . - pmuuser__read_fixed_and_run

function pmuuser__read_run
	begin_run
	br	x16
	.size	pmuuser__read_run, . - pmuuser__read_run

.macro	run_step number, width
	landing_pad
.if \width == 32
	ldp	x2, x3, [x0, #EVENT_SIZE]!
	mrs	x4, pmevcntr\number\()_el0
	add_counter x4, 32
.else
	add	x0, x0, #EVENT_SIZE
	mrs	x4, pmevcntr\number\()_el0
.endif
	str	x4, [x1], #8
	tbnz	x11, #\number, 1f
.endm

.macro	run_steps width, step_size
2:
.irp n, 30,29,28,27,26,25,24,23,22,21,20,19,18,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0
	.org	2b + (RUN_TOP_SLOT - \n) * \step_size
	run_step \n, \width
.endr
.endm

function pmuuser__run_32
	run_steps 32, RUN_STEP_32
1:	ldr	w2, [x9, #PAGE_EPOCH]
	subs	w0, w2, w10
	b.ne	3f
	ret
3:	mov	x0, x9
	b	pmuuser__direct_run_again
	.size	pmuuser__run_32, . - pmuuser__run_32

function pmuuser__run_64
	run_steps 64, RUN_STEP_64
1:	mov	w0, #0
	ret
	.size	pmuuser__run_64, . - pmuuser__run_64

	PROPERTY_NOTE

#endif /* __aarch64__ */

	.section .note.GNU-stack, "", %progbits
