// SPDX-License-Identifier: MIT
/* Telling, before it starts, whether a program would lose its counter. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "run.h"
#include "tools.h"

/* The kernel's limits on a "#!" line, and on scripts that name scripts. */
#define MAX_FIRST_LINE 256
#define MAX_SCRIPTS 5
/* The bit does nothing unless the group may execute. */
#define SETGID_PROGRAM (S_ISGID | 0010)

union file_start {
	Elf64_Ehdr elf;
	char text[MAX_FIRST_LINE + 1];
};

/* The kernel takes every perf event from a process that gains privileges at exec. */
static const char *privilege_gained(int fd)
{
	struct statvfs mount;
	struct stat file;

	if (fstat(fd, &file) || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0 ||
	    (!fstatvfs(fd, &mount) && mount.f_flag & ST_NOSUID))
		return NULL;
	if (file.st_mode & S_ISUID && file.st_uid != geteuid())
		return "is set-user-ID";
	if ((file.st_mode & SETGID_PROGRAM) == SETGID_PROGRAM && file.st_gid != getegid())
		return "is set-group-ID";
	if (geteuid() && fgetxattr(fd, "security.capability", NULL, 0) > 0)
		return "has file capabilities";
	return NULL;
}

static bool check_elf(int fd, const char *path, const Elf64_Ehdr *header, bool scan)
{
	const char *privilege = privilege_gained(fd);

	if (header->e_ident[EI_CLASS] == ELFCLASS32)
		complain("'%s' is a 32-bit program, and only 64-bit ones can read a counter; "
			 "build it for arm64",
			 path);
	else if (header->e_machine != EM_AARCH64)
		complain("'%s' is not an arm64 program", path);
	else if (privilege)
		complain("'%s' %s, so the kernel would take its counter away; run a plain copy, "
			 "or run it as its owner",
			 path, privilege);
	else
		return !scan || (run_scan_code(fd, path) && run_scan_libraries(fd, path));
	return false;
}

static char *interpreter_of(char *first_line)
{
	char *name = first_line + strlen("#!");

	name += strspn(name, " \t");
	name[strcspn(name, " \t\n")] = '\0';
	return name;
}

static int cannot_read(const char *path, bool interpreter)
{
	int err = errno;

	if (err == EACCES && !eaccess(path, X_OK)) {
		complain("'%s' is not readable, so the kernel would take its counter away; "
			 "give it read permission",
			 path);
		return STATUS_OWN_FAILURE;
	}
	complain("cannot run %s'%s': %s", interpreter ? "the interpreter " : "", path,
		 strerror(err));
	return status_of_exec(err);
}

int run_check_program(const char *path, bool scan)
{
	/* Two, because each path after the first lies in the previous one. */
	union file_start starts[2];

	if (getuid() != geteuid() || getgid() != getegid()) {
		complain("the real and effective IDs differ, so the kernel would take the "
			 "program's counter away; make them the same");
		return STATUS_OWN_FAILURE;
	}

	for (unsigned int depth = 0; depth <= MAX_SCRIPTS; depth++) {
		union file_start *start = &starts[depth % 2];
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		bool served = true;

		if (fd < 0)
			return cannot_read(path, depth);
		memset(start, 0, sizeof(*start));
		if (read(fd, start, MAX_FIRST_LINE) >= SELFMAG && !memcmp(start, ELFMAG, SELFMAG))
			served = check_elf(fd, path, &start->elf, scan);
		close(fd);
		if (strncmp(start->text, "#!", 2) != 0)
			return served ? STATUS_OK : STATUS_OWN_FAILURE;
		path = interpreter_of(start->text);
		if (!*path)
			break;
	}
	/* What else is wrong, exec will say. */
	return STATUS_OK;
}
