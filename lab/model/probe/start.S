/* SPDX-License-Identifier: GPL-2.0-only */
/* The probe's entry points, and its ways out of EL2 and back. The MMU stays off. */

#define HCR_HOST	(1 << 34 | 1 << 31 | 1 << 27)	/* E2H, RW, TGE */

	.macro	function name
	.global	\name
\name:
	.endm

	/* Keep what a C caller relies on, for return_to_caller. */
	.macro	save_caller
	adr	x9, caller
	mov	x10, sp
	stp	x19, x20, [x9]
	stp	x21, x22, [x9, #16]
	stp	x23, x24, [x9, #32]
	stp	x25, x26, [x9, #48]
	stp	x27, x28, [x9, #64]
	stp	x29, x30, [x9, #80]
	str	x10, [x9, #96]
	.endm

	.macro	become_host
	ldr	x9, =HCR_HOST
	msr	hcr_el2, x9
	adr	x9, vectors
	msr	vbar_el2, x9
	isb
	.endm

	.text
function _start
	become_host
	adr	x9, stack_top
	mov	sp, x9
	bl	scene
	b	power_off

/* PSCI starts a second core here, with the function that it is to run. */
function second_start
	become_host
	adr	x9, second_stack_top
	mov	sp, x9
	br	x0

/* run_below(x0, code, spsr): run code until its first exception; return the syndrome. */
function run_below
	save_caller
	msr	elr_el2, x1
	msr	spsr_el2, x2
	eret

/* suspend(function, a, b, c): a PSCI call that comes back at resume, and then returns 1. */
function suspend
	save_caller
	smc	#0
	ret

function resume
	mov	x0, #1
	b	return_to_caller

	.balign	2048
vectors:
	.rept	16
	.balign	128
	adr	x9, last_x0
	str	x0, [x9]
	mrs	x0, esr_el2
	b	return_to_caller
	.endr

return_to_caller:
	become_host
	adr	x9, caller
	ldp	x19, x20, [x9]
	ldp	x21, x22, [x9, #16]
	ldp	x23, x24, [x9, #32]
	ldp	x25, x26, [x9, #48]
	ldp	x27, x28, [x9, #64]
	ldp	x29, x30, [x9, #80]
	ldr	x10, [x9, #96]
	mov	sp, x10
	ret

/* Code for run_below(). Each of these makes one access, and then a call that ends it. */
	.macro	access name, instruction:vararg
function \name
	\instruction
	svc	#0
	.endm

	access	read_pmccntr, mrs x0, pmccntr_el0
	access	read_pmevcntr0, mrs x0, pmevcntr0_el0
	access	write_pmevcntr0, msr pmevcntr0_el0, x0
	access	read_pmevcntr5, mrs x0, pmevcntr5_el0
	access	read_pmcr, mrs x0, pmcr_el0
	access	read_pmceid0, mrs x0, pmceid0_el0
	access	read_pmcntenset, mrs x0, pmcntenset_el0
	access	write_pmcntenclr, msr pmcntenclr_el0, x0
	access	write_pmzr, msr s3_3_c9_c13_4, x0
	access	read_pmicntr, mrs x0, s3_3_c9_c4_0
	access	write_pmicntr, msr s3_3_c9_c4_0, x0
	access	read_pmc0, mrs x0, s3_2_c15_c0_0
	access	write_pmc0, msr s3_2_c15_c0_0, x0
	access	write_pmc2, msr s3_2_c15_c2_0, x0
	access	read_pmsr, mrs x0, s3_1_c15_c13_0

/* A round is 7 instructions and 5 branches: a call, a return, and three that test. */
	.macro	work name, call
function \name
1:	bl	2f
	cbz	x0, 2f
	tbnz	x0, #63, 2f
	nop
	subs	x0, x0, #1
	b.ne	1b
	\call	#0
2:	ret
	.endm

	work	work_at_el0, svc
	work	work_at_el1, hvc

/* Two instructions retire. The access traps, in the middle of one of QEMU's blocks. */
function trap_midway
	nop
	nop
	mrs	x0, ctr_el0
	nop
	nop
	svc	#0

	.bss
	.balign	16
caller:
	.skip	104
function last_x0
	.skip	8
	.skip	8192
stack_top:
	.skip	4096
second_stack_top:
