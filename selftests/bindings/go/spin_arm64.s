// SPDX-License-Identifier: GPL-2.0-only

#include "textflag.h"

TEXT ·spin(SB), NOSPLIT, $0-8
	MOVD	rounds+0(FP), R0
again:
	SUBS	$1, R0
	BNE	again
	RET

TEXT ·meter(SB), NOSPLIT, $0-8
	WORD	$0xd53b9fa0 // mrs x0, s3_3_c9_c15_5
	MOVD	R0, ret+0(FP)
	RET
