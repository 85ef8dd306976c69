/* SPDX-License-Identifier: MIT */
/* pmuuser asm: from text to machine code, and running that in a child. */
#ifndef PMUUSER_TOOLS_ASM_CODE_H
#define PMUUSER_TOOLS_ASM_CODE_H

#include <stdbool.h>
#include <stddef.h>

#include "common/cli.h"

#define MAX_CODE (1 << 20) /* bytes, of a snippet or of its source */

struct code {
	unsigned char *bytes;
	size_t size;
};

/* Assemble @text, or with @hex take it as bytes. */
int make_code(const char *text, const char *what, bool hex, struct code *code);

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

#endif /* PMUUSER_TOOLS_ASM_CODE_H */
