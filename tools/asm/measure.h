/* SPDX-License-Identifier: MIT */
/* pmuuser asm: running a snippet, in a child. */
#ifndef PMUUSER_TOOLS_ASM_MEASURE_H
#define PMUUSER_TOOLS_ASM_MEASURE_H

#include "asm/code.h"
#include "common/cli.h"

#define MAX_UNROLLED (64UL << 20) /* bytes */

struct trial {
	struct code snippet;
	struct code init;
	char events[PMUUSER_MAX_LIST + 1];
	char metrics[PMUUSER_MAX_LIST + 1];
	unsigned long unroll;
	unsigned long samples;
	unsigned long timeout_ms;
	bool json;
};

/* Print what each repetition counts, or why it could not be run. Returns an exit status. */
int measure_snippet(const struct trial *trial);

#endif /* PMUUSER_TOOLS_ASM_MEASURE_H */
