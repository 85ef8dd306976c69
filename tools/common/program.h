/* SPDX-License-Identifier: MIT */
/* The program that a subcommand is about to run. */
#ifndef PMUUSER_TOOLS_COMMON_PROGRAM_H
#define PMUUSER_TOOLS_COMMON_PROGRAM_H

#include <elf.h>
#include <stdbool.h>

/* Find the file that execvp() would run, into PATH_MAX bytes. Returns 0 or -errno. */
int find_program(const char *name, char *path);

/* Whether the ELF file @path, open as @fd, will do. It says why if not. */
typedef bool elf_check_t(int fd, const char *path, const Elf64_Ehdr *header);

/*
 * Decide whether the program at @path, or its interpreter, would keep its perf
 * events through exec, and passes @check unless that is NULL. Says why if not,
 * and returns an exit status.
 */
int check_program(const char *path, elf_check_t *check);

#endif /* PMUUSER_TOOLS_COMMON_PROGRAM_H */
