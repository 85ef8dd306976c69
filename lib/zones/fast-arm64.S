/* SPDX-License-Identifier: MIT */
/*
 * The fast way to begin and end a zone, which thread.h describes. An entry jumps to the stub
 * for the thread's registers, and that to a body. Each body has one way out to the slow way,
 * before it has changed anything, so that a detour always costs the same.
 *
 * As far as that, the first five registers are the arguments of a step_fn:
 *	x0	the set's page. If a vfork() child's mrs traps, the module looks for it there.
 *	x1	the site, or the token
 *	x2	the thread
 *	x3	the seat's stack. A busy thread runs no body, so a body may use it.
 *	x4	the node that the thread is in
 *	x5, x6	the two counters
 */
#include "base/arm64.h"
#include "zones/fast.h"

#if defined(__aarch64__) && defined(__AARCH64EL__)

.macro	function name
	.balign	16
	.globl	\name
	.hidden	\name
	.type	\name, %function
\name:
.endm

/* x0 is the place of pmuuser__zone_thread in the TLS. */
.macro	occupy
	LANDING_PAD
	mrs	x2, tpidr_el0
	ldr	x2, [x2, x0]
	ldp	x3, x4, [x2, #THREAD_SEAT]
	mov	x5, sp
	stp	x5, x2, [x2, #THREAD_SEAT]
.endm

	.text
function pmuuser__zone_begin
	occupy
	ldp	x16, x0, [x4, #NODE_BEGIN]
	br	x16

.Lbegin:
	fmov	d0, x5
	mov	v0.d[1], x6
.Lbegin_v0:
	ldr	x3, [x0, #PAGE_STAMP]
	ldp	x7, x8, [x1]			// the site's key and slot
	ldr	x0, [x4, x8]
	ldp	x9, x10, [x0, #NODE_TAG]	// and the state
	add	x3, x3, x7
	cmp	x3, x9
	b.ne	1f

	ldp	q1, q2, [x2, #THREAD_CLOCKS]
	add	v0.2d, v0.2d, v1.2d
	stp	q0, q2, [x0]			// VECTOR_START and VECTOR_DONE
	strb	w7, [x10]			// STATE_OPEN
	str	x0, [x2, #THREAD_AT]
	ret
	/* A conditional branch may not reach it in a large static program. */
1:	b	pmuuser__zone_begin_slowly
	.size	pmuuser__zone_begin, . - pmuuser__zone_begin

function pmuuser__zone_end
	occupy
	mov	x1, x4
	ldp	x0, x16, [x4, #NODE_PAGE]
	br	x16
	.size	pmuuser__zone_end, . - pmuuser__zone_end

function pmuuser__zone_leave
	occupy
	ldp	x0, x16, [x4, #NODE_PAGE]
	br	x16

.Lend:
	fmov	d0, x5
	mov	v0.d[1], x6
.Lend_v0:
	ldr	x3, [x0, #PAGE_STAMP]
	ldp	x7, x8, [x4, #NODE_STAMP]	// and the parent
	cmp	x3, x7
	ccmp	x1, x4, #0, eq
	b.ne	1f

	ldp	q1, q2, [x2, #THREAD_CLOCKS]
	ld1	{v4.2d-v7.2d}, [x4]		// start, done, inside and outside
	add	v0.2d, v0.2d, v1.2d
	sub	v0.2d, v0.2d, v4.2d
	sub	v0.2d, v0.2d, v6.2d		// the call's count, with FIGURE_BIAS
	sub	v1.2d, v1.2d, v7.2d
	add	v5.2d, v5.2d, v0.2d
	sub	v2.2d, v5.2d, v2.2d		// its self count
	stp	q1, q5, [x2, #THREAD_CLOCKS]

	/* Bit 8 of the state is bit 6 of the address of the cell's half. */
	ldp	x9, x10, [x4, #NODE_STATE]	// and the cell
	ldr	x11, [x9]
	bfxil	x10, x11, #2, #7
	ld1	{v4.2d-v7.2d}, [x10]		// total, self, min and max
	add	v4.2d, v4.2d, v0.2d
	add	v5.2d, v5.2d, v2.2d
	fmin	v6.2d, v6.2d, v0.2d
	fmax	v7.2d, v7.2d, v0.2d
	eor	x10, x10, #64
	add	x11, x11, #255			// STATE_CALL less STATE_OPEN
	dmb	ishst
	st1	{v4.2d-v7.2d}, [x10]
	stlr	x11, [x9]

	stp	x8, x4, [x2, #THREAD_AT]	// and the last
	ret
1:	b	pmuuser__zone_end_slowly
	.size	pmuuser__zone_leave, . - pmuuser__zone_leave

/* As pmuuser_uapi.h says, but for the offset, which is in the thread's clocks. */
.macro	read to, register, width
	mrs	x\to, \register
.if \width == 32
	sxtw	x\to, w\to
.elseif \width == 48
	and	x\to, x\to, #(1 << 48) - 1
.endif
.endm

.macro	stub op, body, register, width, cycles, cycle_width
1:	LANDING_PAD
	isb
.if \width == 32
	mrs	x5, \register
.else
	read	5, \register, \width
.endif
	ldr	x17, [x2, #THREAD_SECOND + 8 * \op]
	br	x17

	.org	1b + STUB_AFTER_CYCLES
	LANDING_PAD
	isb
	read	5, \cycles, \cycle_width
	read	6, \register, \width
	b	\body

	.org	1b + STUB_BEFORE_CYCLES
	LANDING_PAD
	isb
	read	5, \register, \width
	read	6, \cycles, \cycle_width
	b	\body

	.org	1b + STUB_SECOND
	LANDING_PAD
	read	6, \register, \width
	b	\body

	.org	1b + STUB_AFTER_32
	LANDING_PAD
.if \width == 32
	mrs	x6, \register
	fmov	s0, w5
	mov	v0.s[1], w6
	sxtl	v0.2d, v0.2s
	b	\body\()_v0
.else
	read	6, \register, \width
	sxtw	x5, w5
	b	\body
.endif
	.org	1b + STUB_SIZE
.endm

.macro	stubs register, width, cycles, cycle_width
	stub	0, .Lbegin, \register, \width, \cycles, \cycle_width
	stub	1, .Lend, \register, \width, \cycles, \cycle_width
.endm

.macro	numbered prefix, number, suffix, width, cycles, cycle_width
	stubs	\prefix\number\suffix, \width, \cycles, \cycle_width
.endm

.macro	pmuv3_stubs name, width
function \name
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	numbered pmevcntr, \n, _el0, \width, pmccntr_el0, 64
.endr
	stubs	pmccntr_el0, \width, pmccntr_el0, 64
	stubs	s3_3_c9_c4_0, \width, pmccntr_el0, 64	// pmicntr_el0
	.size	\name, . - \name
.endm

/* The encodings skip CRm 8. */
.macro	apple_stubs name, width
function \name
.irp crm, 0,1,2,3,4,5,6,7,9,10
	numbered s3_2_c15_c, \crm, _0, \width, s3_2_c15_c0_0, \width
.endr
	.size	\name, . - \name
.endm

	pmuv3_stubs pmuuser__zone_pmuv3_32, 32
	pmuv3_stubs pmuuser__zone_pmuv3_64, 64
	apple_stubs pmuuser__zone_apple_48, 48
	apple_stubs pmuuser__zone_apple_64, 64

#endif

#ifdef __aarch64__
	PROPERTY_NOTE
#endif
	.section .note.GNU-stack, "", %progbits
