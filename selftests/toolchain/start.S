/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stands in for the start files, for programs and shared libraries alike. Debian 12's
 * have no landing pads, so nothing that is linked with them can have BTI enforced.
 */
	.text
	.weak	main
	.globl	_start
	.hidden	_start
_start:	hint	#34			// bti c
	mov	x29, #0
	mov	x30, #0
	mov	x5, x0			// the loader's exit handler
	adrp	x0, :got:main
	ldr	x0, [x0, :got_lo12:main]
	ldr	x1, [sp]
	add	x2, sp, #8
	mov	x3, #0
	mov	x4, #0
	mov	x6, sp
	bl	__libc_start_main

	.data
	.balign	8
	.globl	__dso_handle
	.hidden	__dso_handle
__dso_handle:
	.quad	__dso_handle

	.section .note.GNU-stack, "", %progbits
