// SPDX-License-Identifier: GPL-2.0-only

#include "textflag.h"

TEXT ·spin(SB), NOSPLIT, $0-8
	MOVD	rounds+0(FP), R0
again:
	SUBS	$1, R0
	BNE	again
	RET
