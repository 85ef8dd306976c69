/* SPDX-License-Identifier: MIT */
/* The program that a subcommand is about to run. */
#ifndef PMUUSER_TOOLS_COMMON_PROGRAM_H
#define PMUUSER_TOOLS_COMMON_PROGRAM_H

#include <elf.h>

/* Find the file that execvp() would run, into PATH_MAX bytes. Returns 0 or -errno. */
int find_program(const char *name, char *path);

/* Find one of our own, such as the profiler, in the build tree or where it is installed. */
int find_own_file(const char *name, const char *cure, char *path);

/* Complain that exec fails with @err, and return the status that a shell would. */
int cannot_run(const char *name, int err);

/* Refuse the ELF file @path if it will not do. */
typedef int elf_check_t(const char *path, const Elf64_Ehdr *header);

/*
 * Refuse the program at @path unless it, or its interpreter, would keep its perf
 * events through exec, and passes any @check.
 */
int check_program(const char *path, elf_check_t *check);

#endif /* PMUUSER_TOOLS_COMMON_PROGRAM_H */
