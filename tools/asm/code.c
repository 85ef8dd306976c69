// SPDX-License-Identifier: MIT
/* pmuuser asm: from text to machine code. */
#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "asm/code.h"
#include "common/cli.h"

#define SEPARATORS " \t\r\n,;:"

static bool parse_hex(const char *text, struct code *code)
{
	while (*(text += strspn(text, SEPARATORS))) {
		const char *rest = pmuuser__after(text, "0x") ?: pmuuser__after(text, "\\x");

		/* A disassembler shows an instruction as a number, whose bytes are the other way round. */
		if (rest && strspn(rest, "0123456789abcdefABCDEF") > 2)
			return !complain(
				"--hex takes bytes in memory order, not numbers: nop is 1f2003d5");
		text = rest ?: text;
		if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
			return !complain(
				"--hex takes pairs of hexadecimal digits, and byte %zu is not one",
				code->size + 1);
		code->bytes[code->size++] = strtoul((char[]){ text[0], text[1], '\0' }, NULL, 16);
		text += 2;
	}
	return true;
}

static bool run_assembler(int source, const char *object, const char *what)
{
	char *chosen = getenv("AS"), *program = chosen && *chosen ? chosen : "as";
	char *const argv[] = { program, "-march=all", "-o", (char *)object, NULL };
	posix_spawn_file_actions_t actions;
	int status, err;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, source, STDIN_FILENO);
	err = posix_spawnp(&child, program, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (err)
		return !complain(
			"cannot run the assembler, '%s': %s; %s, or give the bytes with --hex",
			program, strerror(err),
			strchr(program, ' ') ? "leave the options out of $AS" : "install binutils");
	return (waitpid(child, &status, 0) == child && !status) ||
	       !complain("%s does not assemble", what);
}

/* The first section of code is .text. */
static bool read_object(int object, struct code *code)
{
	Elf64_Ehdr header;
	Elf64_Shdr section;

	if (pread(object, &header, sizeof(header), 0) != sizeof(header) ||
	    header.e_machine != EM_AARCH64)
		return !complain("the assembler did not write an arm64 object");
	for (unsigned int i = 0; i < header.e_shnum; i++) {
		if (pread(object, &section, sizeof(section),
			  (off_t)(header.e_shoff + i * sizeof(section))) != sizeof(section))
			return !complain("the assembler's object is truncated");
		if (section.sh_type == SHT_RELA)
			return !complain(
				"the snippet names a symbol that only a linker could resolve; use its own labels");
		if (code->size || !(section.sh_flags & SHF_EXECINSTR))
			continue;
		if (section.sh_size > MAX_CODE)
			return !complain("the snippet is too long: the limit is %d bytes",
					 MAX_CODE);
		code->size = section.sh_size;
		if (pread(object, code->bytes, code->size, (off_t)section.sh_offset) !=
		    (ssize_t)code->size)
			return !complain("the assembler's object is truncated");
	}
	return true;
}

static bool assemble(const char *text, const char *what, struct code *code)
{
	int source = memfd_create("snippet", MFD_CLOEXEC), object;
	char path[PATH_MAX];
	bool fine;

	(void)snprintf(path, sizeof(path), "%s/pmuuser-asm.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (source < 0 || dprintf(source, "%s\n", text) < 0 || lseek(source, 0, SEEK_SET))
		return !own_failure("pass the snippet to the assembler");
	object = mkostemp(path, O_CLOEXEC);
	if (object < 0)
		return !own_failure("make a temporary file");
	close(object);
	fine = run_assembler(source, path, what);
	close(source);

	/* The assembler may have replaced the file. */
	object = open(path, O_RDONLY | O_CLOEXEC);
	unlink(path);
	fine = fine && read_object(object, code);
	if (object >= 0)
		close(object);
	return fine;
}

bool make_code(const char *text, const char *what, bool hex, struct code *code)
{
	*code = (struct code){ .bytes = malloc(MAX_CODE) };
	if (!code->bytes)
		return !own_failure("hold the code");
	if (!(hex ? parse_hex(text, code) : assemble(text, what, code)))
		return false;
	return code->size % 4 == 0 ||
	       !complain("the code has %zu bytes, and an instruction has 4", code->size);
}
