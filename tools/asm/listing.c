// SPDX-License-Identifier: MIT
/* pmuuser asm: showing the instructions that are run. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "asm/code.h"
#include "common/child.h"

/* @arg is the descriptors of the code and of the listing. */
static int be_disassembler(const void *arg)
{
	const char *chosen = getenv("OBJDUMP"), *program = chosen && *chosen ? chosen : "objdump";
	const int *files = arg;

	dup2(files[0], STDIN_FILENO);
	dup2(files[1], STDOUT_FILENO);
	execlp(program, program, "-D", "-z", "-b", "binary", "-m", "aarch64", "/proc/self/fd/0",
	       NULL);
	return STATUS_CANNOT_EXECUTE;
}

/* objdump's lines are such as "   4:\t9b007c00 \tmul\tx0, x0, x0". */
static void read_listing(FILE *file, struct code *code)
{
	char *line = NULL, *rest;
	size_t size = 0;

	while (getline(&line, &size, file) > 0) {
		size_t i = strtoul(line, &rest, 16) / INSTRUCTION_SIZE;

		if (*rest++ != ':' || i >= nr_instructions(code) ||
		    strtoul(rest, &rest, 16) != instruction(code, i))
			continue;
		*(strstr(rest, "//") ?: strchr(rest, '\0')) = '\0';
		for (char *tab = rest; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		pmuuser__append(code->lines[i], sizeof(code->lines[i]), "  %s", trim(rest));
	}
	free(line);
}

void list_code(struct code *code)
{
	int files[] = { memfd_create("code", MFD_CLOEXEC), memfd_create("listing", MFD_CLOEXEC) };
	FILE *listing = fdopen(files[1], "r");

	code->lines = must(calloc(nr_instructions(code) + 1, sizeof(*code->lines)));
	for (size_t i = 0; i < nr_instructions(code); i++)
		(void)snprintf(code->lines[i], sizeof(code->lines[i]), "0x%08x",
			       instruction(code, i));
	if (listing && code->size &&
	    write(files[0], code->bytes, code->size) == (ssize_t)code->size &&
	    !child_call(be_disassembler, files, NEVER) && !fseek(listing, 0, SEEK_SET))
		read_listing(listing, code);
	close(files[0]);
	if (listing)
		fclose(listing);
}

void print_listing(const char *title, const struct code *code)
{
	if (!code->size)
		return;
	printf("%s:\n", title);
	for (size_t i = 0; i < nr_instructions(code); i++)
		printf("  %s\n", code->lines[i]);
	putchar('\n');
}

void json_listing(struct pmuuser__json *json, const char *key, const struct code *code)
{
	pmuuser__json(json, "%s: [", key);
	for (size_t i = 0; i < nr_instructions(code); i++)
		pmuuser__json(json, "%s", code->lines[i]);
	pmuuser__json(json, "]");
}
