/* SPDX-License-Identifier: MIT */
/* pmuuser asm: from text to machine code. */
#ifndef PMUUSER_TOOLS_ASM_CODE_H
#define PMUUSER_TOOLS_ASM_CODE_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_CODE (1 << 20) /* bytes, of a snippet or of its source */

struct code {
	unsigned char *bytes;
	size_t size;
};

/* Assemble @text, or with @hex take it as bytes. */
int make_code(const char *text, const char *what, bool hex, struct code *code);

#endif /* PMUUSER_TOOLS_ASM_CODE_H */
