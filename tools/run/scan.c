// SPDX-License-Identifier: MIT
/*
 * Looking through a program's code for what "pmuuser run" does not grant.
 *
 * Programs written for the enable-EL0 modules often set the PMU up themselves.
 * They would die of SIGILL there, or read a counter that is not theirs.
 */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "run/scan.h"

/* MRS and MSR of a register with op0 = 3 and op1 = 3, as all of the PMU's at EL0 are. */
#define MOVE_MASK 0xffdf0000U
#define MOVE_EL0 0xd51b0000U
#define MOVE_READS BIT(21)
#define MOVE_REGISTER(instruction) ((instruction) >> 5 & 0x7ff)
#define REGISTER(crn, crm, op2) ((crn) << 7 | (crm) << 3 | (op2))

#define PMCCNTR REGISTER(9, 13, 0)
#define PMUSERENR REGISTER(9, 14, 0)
#define PMEVCNTR0 REGISTER(14, 8, 0)
#define PMEVTYPER0 REGISTER(14, 12, 0)
#define EVENT_COUNTERS 31

#define NAME_SIZE 24
#define CHUNK 4096

static const struct {
	unsigned int number;
	const char *name;
} registers[] = {
	{ REGISTER(9, 4, 0), "pmicntr" },
	{ REGISTER(9, 6, 0), "pmicfiltr" },
	{ REGISTER(9, 12, 0), "pmcr" },
	{ REGISTER(9, 12, 1), "pmcntenset" },
	{ REGISTER(9, 12, 2), "pmcntenclr" },
	{ REGISTER(9, 12, 3), "pmovsclr" },
	{ REGISTER(9, 12, 4), "pmswinc" },
	{ REGISTER(9, 12, 5), "pmselr" },
	{ REGISTER(9, 12, 6), "pmceid0" },
	{ REGISTER(9, 12, 7), "pmceid1" },
	{ PMCCNTR, "pmccntr" },
	{ REGISTER(9, 13, 1), "pmxevtyper" },
	{ REGISTER(9, 13, 2), "pmxevcntr" },
	{ REGISTER(9, 13, 4), "pmzr" },
	{ PMUSERENR, "pmuserenr" },
	{ REGISTER(9, 14, 3), "pmovsset" },
	{ REGISTER(14, 15, 7), "pmccfiltr" },
};

/* Whether @number is a PMU register; if so, @name gets its name. */
static bool name_register(unsigned int number, char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		if (registers[i].number == number)
			return snprintf(name, NAME_SIZE, "%s", registers[i].name) > 0;
	if (number - PMEVCNTR0 < EVENT_COUNTERS)
		return snprintf(name, NAME_SIZE, "pmevcntr%u", number - PMEVCNTR0) > 0;
	if (number - PMEVTYPER0 < EVENT_COUNTERS)
		return snprintf(name, NAME_SIZE, "pmevtyper%u", number - PMEVTYPER0) > 0;
	return false;
}

static bool check_move(uint32_t instruction, const char *path, uint64_t address)
{
	unsigned int number = MOVE_REGISTER(instruction);
	bool reads = instruction & MOVE_READS;
	char name[NAME_SIZE];

	if ((reads && (number == PMCCNTR || number == PMUSERENR)) || !name_register(number, name))
		return true;
	complain("'%s' %s %s_el0 at %#" PRIx64 ", and 'pmuuser run' serves only reads of "
		 "pmccntr_el0; remove that code, or add --force if it never runs",
		 path, reads ? "reads" : "writes", name, address);
	return false;
}

/* A range that runs past the end of the file is scanned as far as it goes. */
static bool scan_range(int fd, const char *path, uint64_t offset, uint64_t size, uint64_t address)
{
	uint32_t code[CHUNK];

	for (uint64_t done = 0; done < size; done += sizeof(code)) {
		ssize_t got = pread(fd, code,
				    size - done < sizeof(code) ? size - done : sizeof(code),
				    (off_t)(offset + done));

		if (got <= 0)
			break;
		for (size_t i = 0; i < got / sizeof(code[0]); i++)
			if ((code[i] & MOVE_MASK) == MOVE_EL0 &&
			    !check_move(code[i], path, address + done + i * sizeof(code[0])))
				return false;
	}
	return true;
}

static bool read_entry(int fd, uint64_t table, unsigned int index, void *entry, size_t size)
{
	return pread(fd, entry, size, (off_t)(table + index * size)) == (ssize_t)size;
}

bool run_scan_code(int fd, const char *path)
{
	bool has_sections = false;
	Elf64_Shdr section;
	Elf64_Phdr segment;
	Elf64_Ehdr header;

	if (!read_entry(fd, 0, 0, &header, sizeof(header)))
		return true;

	/* Sections come first because an executable segment holds constants too. */
	for (unsigned int i = 0; i < header.e_shnum; i++) {
		if (!read_entry(fd, header.e_shoff, i, &section, sizeof(section)))
			break;
		if (section.sh_type != SHT_PROGBITS || !(section.sh_flags & SHF_EXECINSTR))
			continue;
		has_sections = true;
		if (!scan_range(fd, path, section.sh_offset, section.sh_size, section.sh_addr))
			return false;
	}
	for (unsigned int i = 0; i < header.e_phnum && !has_sections; i++) {
		if (!read_entry(fd, header.e_phoff, i, &segment, sizeof(segment)))
			break;
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    !scan_range(fd, path, segment.p_offset, segment.p_filesz, segment.p_vaddr))
			return false;
	}
	return true;
}

/* Get the program's dynamic linker into PATH_MAX bytes, unless it is static. */
static bool find_linker(int fd, char *linker)
{
	Elf64_Phdr segment;
	Elf64_Ehdr header;

	if (!read_entry(fd, 0, 0, &header, sizeof(header)))
		return false;
	for (unsigned int i = 0; i < header.e_phnum; i++) {
		if (!read_entry(fd, header.e_phoff, i, &segment, sizeof(segment)))
			break;
		if (segment.p_type != PT_INTERP || segment.p_filesz >= PATH_MAX)
			continue;
		linker[segment.p_filesz] = '\0';
		return read_entry(fd, segment.p_offset, 0, linker, segment.p_filesz);
	}
	return false;
}

/* Only the dynamic linker knows where it will find each library, so ask it as ldd does. */
static FILE *list_libraries(char *linker, char *program, pid_t *pid)
{
	char *const argv[] = { linker, "--list", program, NULL };
	posix_spawn_file_actions_t actions;
	FILE *list = NULL;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return NULL;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	if (!posix_spawn(pid, linker, &actions, NULL, argv, environ))
		list = fdopen(ends[0], "r");
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (!list)
		close(ends[0]);
	return list;
}

/* A line is "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". */
static bool scan_listed(char *line)
{
	char *arrow = strstr(line, " => "), *address = strrchr(line, '(');
	char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, " \t");
	bool served;
	int fd;

	if (!address || address <= path)
		return true;
	address[-1] = '\0';
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return true;
	served = run_scan_code(fd, path);
	close(fd);
	return served;
}

bool run_scan_libraries(int fd, const char *path)
{
	char linker[PATH_MAX], program[PATH_MAX], *line = NULL;
	bool served = true;
	size_t size = 0;
	FILE *list;
	pid_t pid;

	/* If the libraries cannot be listed then the program cannot start, and will say so. */
	if (!find_linker(fd, linker) || !realpath(path, program))
		return true;
	list = list_libraries(linker, program, &pid);
	if (!list)
		return true;
	while (getline(&line, &size, list) > 0)
		served = served && scan_listed(line);
	free(line);
	(void)fclose(list);
	waitpid(pid, NULL, 0);
	return served;
}
