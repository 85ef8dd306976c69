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

TEXT ·Thread(SB), NOSPLIT, $0-8
	MRS	TPIDR_EL0, R0
	MOVD	R0, ret+0(FP)
	RET
