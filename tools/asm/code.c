// SPDX-License-Identifier: MIT
/* pmuuser asm: from text to machine code. */
#include <byteswap.h>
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
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define WORD_DIGITS 8
/* Hints such as nop, barriers, mrs and msr. */
#define IS_SYSTEM_INSTRUCTION(word) ((word) >> 22 == 0x354)

static uint32_t hex_value(const char *text, size_t digits)
{
	char number[WORD_DIGITS + 1] = "";

	return strtoul(memcpy(number, text, digits), NULL, 16);
}

/*
 * Eight bare digits are bytes, yet are also how a disassembler shows a word, and both orders
 * are often instructions. The bytes of other code seldom spell a system instruction.
 */
static int doubt_order(const char *text)
{
	uint32_t word = hex_value(text, WORD_DIGITS);
	static bool warned;

	if (IS_SYSTEM_INSTRUCTION(word))
		return complain(
			"'%.8s' looks like a word from objdump, and --hex would take it as bytes; write 0x%08x, or put spaces between the bytes",
			text, word);
	if (!warned)
		complain(
			"warning: '%.8s' is taken as bytes in memory order, which is the word 0x%08x; a word from objdump needs 0x before it",
			text, bswap_32(word));
	warned = true;
	return 0;
}

static int add_word(const char *text, size_t digits, struct code *code)
{
	uint32_t word;

	if (digits != WORD_DIGITS)
		return complain(
			"--hex takes 0x before 8 digits for a word, or 2 for a byte, not %zu",
			digits);
	if (code->size % INSTRUCTION_SIZE)
		return complain("the word 0x%.8s starts within an instruction", text);
	word = htole32(hex_value(text, digits));
	memcpy(code->bytes + code->size, &word, sizeof(word));
	code->size += sizeof(word);
	return 0;
}

static int add_bytes(const char *text, size_t digits, struct code *code)
{
	for (size_t i = 0; i + 1 < digits; i += 2)
		code->bytes[code->size++] = hex_value(text + i, 2);
	if (!digits || digits % 2)
		return complain("--hex takes pairs of hexadecimal digits, and byte %zu is not one",
				code->size + 1);
	return 0;
}

static int parse_hex(const char *text, struct code *code)
{
	int ret = 0;

	while (!ret && *(text += strspn(text, SEPARATORS))) {
		const char *number = pmuuser__after(text, "0x");
		const char *start = number ?: pmuuser__after(text, "\\x") ?: text;
		size_t digits = strspn(start, HEX_DIGITS);

		/* The next byte's 0x may follow at once. */
		digits -= digits > 1 && pmuuser__after(start + digits - 1, "0x");
		if (number && digits != 2)
			ret = add_word(start, digits, code);
		else
			ret = (digits == WORD_DIGITS ? doubt_order(start) : 0) ?:
				      add_bytes(start, digits, code);
		text = start + digits;
	}
	return ret;
}

/* Refuse what would be run though it was not meant as code. */
static int check_text(const char *text, const char *what)
{
	bool has_pool = strcasestr(text, ".ltorg") || strcasestr(text, ".pool");
	char *copy = must(strdup(text)), *rest = copy;
	int ret = 0;

	for (unsigned int number = 1; !ret && rest; number++) {
		char *line = strsep(&rest, "\n"), *comment = strstr(line, "//");

		if (comment)
			*comment = '\0';
		line = trim(line);
		if (*line == ';' && line[strspn(line, ";" BLANKS)])
			ret = complain(
				"line %u of %s starts with ';', which separates instructions and is no comment; remove the line, or in assembly use //",
				number, what);
		for (; !ret && !has_pool && (line = strchr(line, ',')); line++)
			if (line[1 + strspn(line + 1, BLANKS)] == '=')
				ret = complain(
					"line %u of %s has 'ldr =', whose constant would be run as code; use mov and movk",
					number, what);
	}
	free(copy);
	return ret;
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

/* As opposed to the assembler's own tables, and the text of .ident. */
static bool has_contents(const Elf64_Shdr *section)
{
	return section->sh_size && (section->sh_flags & SHF_ALLOC ||
				    (section->sh_type == SHT_PROGBITS && !section->sh_flags));
}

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
		if (!has_contents(&section))
			continue;
		if (code->size || !(section.sh_flags & SHF_EXECINSTR))
			return complain(
				"the snippet has a second section, which would be left out; keep it all in .text");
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
	ret = check_text(text, what) ?: (hex ? parse_hex(text, code) : from_text(text, what, code));
	if (!ret && code->size % INSTRUCTION_SIZE)
		return complain("the code has %zu bytes, and an instruction has 4", code->size);
	return ret;
}
