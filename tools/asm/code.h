/* SPDX-License-Identifier: MIT */
/* pmuuser asm: from text to machine code, and running that in a child. */
#ifndef PMUUSER_TOOLS_ASM_CODE_H
#define PMUUSER_TOOLS_ASM_CODE_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "common/cli.h"

#define MAX_CODE (1 << 20) /* bytes, of a snippet or of its source */
#define INSTRUCTION_SIZE 4

struct code {
	unsigned char *bytes;
	size_t size;
	char (*lines)[96]; /* one for each instruction, from list_code() */
};

static inline size_t nr_instructions(const struct code *code)
{
	return code->size / INSTRUCTION_SIZE;
}

/* As a disassembler shows it. */
static inline uint32_t instruction(const struct code *code, size_t index)
{
	uint32_t word;

	memcpy(&word, code->bytes + index * INSTRUCTION_SIZE, sizeof(word));
	return le32toh(word);
}

/* Assemble @text, or with @hex take it as words and bytes. */
int make_code(const char *text, const char *what, bool hex, struct code *code);

#define MAX_UNROLLED (64UL << 20) /* bytes */

/* Fill in @code's lines: each instruction's number, and its text if objdump can be run. */
void list_code(struct code *code);

void print_listing(const char *title, const struct code *code);
void json_listing(struct pmuuser__json *json, const char *key, const struct code *code);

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
