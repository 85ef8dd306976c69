// SPDX-License-Identifier: MIT

#include "go_asm.h"
#include "textflag.h"

// The runtime never preempts assembly or C, so this stays on the thread that it
// checked. The reader changes only R0 to R7, which leaves R9 for the way back.
TEXT ·Read(SB), NOSPLIT|NOFRAME, $0-32
	MOVD	r+0(FP), R0
	MRS	TPIDR_EL0, R1
	LDP	Reader_Owner(R0), (R2, R3)
	CMP	R1, R2
	BNE	refused
	MOVD	Reader_Arg(R0), R0
	MOVD	LR, R9
	BL	(R3)
	MOVD	R9, LR
	TBNZ	$63, R0, refused
	MOVD	R0, count+8(FP)
	STP	(ZR, ZR), err_itable+16(FP)
	RET

refused:
	JMP	·retry(SB)

// R10 is the next step, and R11 the next count.
TEXT ·ReadAll(SB), NOSPLIT|NOFRAME, $0-48
	MOVD	a+0(FP), R0
	MRS	TPIDR_EL0, R1
	LDP	All_Owner(R0), (R2, R10)
	CMP	R1, R2
	BNE	refused
	MOVD	(All_Steps+8)(R0), R1
	MOVD	counts_base+8(FP), R11
	MOVD	counts_len+16(FP), R2
	SUB	$1, R1
	CMP	R1, R2
	BLT	refused
	MOVD	LR, R9
	LDP.P	Step__size(R10), (R3, R0)

next:
	BL	(R3)
	TBNZ	$63, R0, failed
	MOVD.P	R0, 8(R11)
	LDP.P	Step__size(R10), (R3, R0)
	CBNZ	R3, next
	MOVD	R9, LR
	STP	(ZR, ZR), err_itable+32(FP)
	RET

failed:
	MOVD	R9, LR

refused:
	JMP	·retryAll(SB)

TEXT ·Thread(SB), NOSPLIT, $0-8
	MRS	TPIDR_EL0, R0
	MOVD	R0, ret+0(FP)
	RET
