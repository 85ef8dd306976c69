// SPDX-License-Identifier: MIT
/* pmuuser asm: from text to machine code. */
#include <ctype.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "asm/code.h"
#include "common/child.h"
#include "common/cli.h"

#define SEPARATORS " \t\r\n,;:"

static int parse_hex(const char *text, struct code *code)
{
	while (*(text += strspn(text, SEPARATORS))) {
		const char *rest = pmuuser__after(text, "0x") ?: pmuuser__after(text, "\\x");

		/* A disassembler shows an instruction as a number, whose bytes are the other way round. */
		if (rest && strspn(rest, "0123456789abcdefABCDEF") > 2)
			return complain(
				"--hex takes bytes in memory order, not numbers: nop is 1f2003d5");
		text = rest ?: text;
		if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
			return complain(
				"--hex takes pairs of hexadecimal digits, and byte %zu is not one",
				code->size + 1);
		code->bytes[code->size++] = strtoul((char[]){ text[0], text[1], '\0' }, NULL, 16);
		text += 2;
	}
	return 0;
}

/* @arg is the descriptors of the source and of the object. */
static int be_assembler(const void *arg)
{
	const char *chosen = getenv("AS"), *program = chosen && *chosen ? chosen : "as";
	const int *files = arg;
	char object[32];

	dup2(files[0], STDIN_FILENO);
	(void)snprintf(object, sizeof(object), "/proc/self/fd/%d", files[1]);
	execlp(program, program, "-march=all", "-o", object, NULL);
	complain("cannot run the assembler, '%s': %m; %s, or give the bytes with --hex", program,
		 strchr(program, ' ') ? "leave the options out of $AS" : "install binutils");
	return STATUS_CANNOT_EXECUTE;
}

/* The first section of code is .text. */
static int read_object(int object, struct code *code)
{
	Elf64_Ehdr header;
	Elf64_Shdr section;

	if (pread(object, &header, sizeof(header), 0) != sizeof(header) ||
	    header.e_machine != EM_AARCH64)
		return complain("the assembler did not write an arm64 object");
	for (unsigned int i = 0; i < header.e_shnum; i++) {
		if (pread(object, &section, sizeof(section),
			  (off_t)(header.e_shoff + i * sizeof(section))) != sizeof(section))
			return complain("the assembler's object is truncated");
		if (section.sh_type == SHT_RELA)
			return complain(
				"the snippet names a symbol that only a linker could resolve; use its own labels");
		if (code->size || !(section.sh_flags & SHF_EXECINSTR))
			continue;
		if (section.sh_size > MAX_CODE)
			return complain("the snippet is too long: the limit is %d bytes", MAX_CODE);
		code->size = section.sh_size;
		if (pread(object, code->bytes, code->size, (off_t)section.sh_offset) !=
		    (ssize_t)code->size)
			return complain("the assembler's object is truncated");
	}
	return 0;
}

/* Both files are in memory, so that no way of ending can leave one behind. */
static int from_text(const char *text, const char *what, struct code *code)
{
	int files[] = { memfd_create("snippet", MFD_CLOEXEC), memfd_create("object", 0) }, ret;

	if (files[1] < 0 || dprintf(files[0], "%s\n", text) < 0 || lseek(files[0], 0, SEEK_SET))
		return complain("cannot pass the snippet to the assembler: %m");
	ret = child_call(be_assembler, files, NEVER);
	if (ret < 0)
		ret = complain("cannot start the assembler: %s", strerror(-ret));
	else if (WEXITSTATUS(ret) == STATUS_CANNOT_EXECUTE)
		ret = STATUS_FAILED;
	else
		ret = ret ? complain("%s does not assemble", what) : read_object(files[1], code);
	close(files[0]);
	close(files[1]);
	return ret;
}

int make_code(const char *text, const char *what, bool hex, struct code *code)
{
	int ret;

	*code = (struct code){ .bytes = must(malloc(MAX_CODE)) };
	ret = hex ? parse_hex(text, code) : from_text(text, what, code);
	if (!ret && code->size % 4)
		return complain("the code has %zu bytes, and an instruction has 4", code->size);
	return ret;
}
