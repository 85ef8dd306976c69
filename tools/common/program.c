// SPDX-License-Identifier: MIT
/* Finding a program, and telling before it starts whether it would lose its counters. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/child.h"
#include "common/cli.h"

/* The kernel's limits on a "#!" line, and on scripts that name scripts. */
#define MAX_FIRST_LINE 256
#define MAX_SCRIPTS 5
/* The bit does nothing unless the group may execute. */
#define SETGID_PROGRAM (S_ISGID | 0010)

union file_start {
	Elf64_Ehdr elf;
	char text[MAX_FIRST_LINE + 1];
};

static int why_not_executable(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		return -errno;
	if (S_ISDIR(file.st_mode))
		return -EISDIR;
	return S_ISREG(file.st_mode) && !eaccess(path, X_OK) ? 0 : -EACCES;
}

int find_program(const char *name, char *path)
{
	const char *dirs = getenv("PATH") ?: "/bin:/usr/bin";
	int err = -ENOENT;

	if (!*name || strchr(name, '/'))
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? why_not_executable(path) :
									 -ENAMETOOLONG;
	for (const char *end; dirs; dirs = *end ? end + 1 : NULL) {
		int length, ret;

		end = strchrnul(dirs, ':');
		length = (int)(end - dirs);
		if (snprintf(path, PATH_MAX, "%.*s/%s", length ?: 1, length ? dirs : ".", name) >=
		    PATH_MAX)
			continue;
		ret = why_not_executable(path);
		if (!ret)
			return 0;
		if (ret == -EACCES && !access(path, F_OK))
			err = ret;
	}
	return err;
}

int find_own_file(const char *name, const char *cure, char *path)
{
	static const char *const places[] = { "", "../lib/pmuuser/" };
	char dir[PATH_MAX];

	if (!realpath("/proc/self/exe", dir))
		return complain("cannot find %s without /proc: %m", name);
	*strrchr(dir, '/') = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (snprintf(path, PATH_MAX, "%s/%s%s", dir, places[i], name) < PATH_MAX &&
		    !access(path, F_OK))
			return 0;
	return complain("there is no %s in %s or %s/%s; %s", name, dir, dir, places[1], cure);
}

static int status_of_exec(int err)
{
	return err == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

int cannot_run(const char *name, int err)
{
	complain("cannot run '%s': %s", name, strerror(err));
	return status_of_exec(err);
}

const char *privilege_gained(int fd)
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

/* The kernel takes every perf event from a process that gains privileges at exec. */
static int check_elf(int fd, const char *path, const Elf64_Ehdr *header, elf_check_t *check)
{
	const char *privilege = privilege_gained(fd);

	if (privilege)
		return complain(
			"'%s' %s, so the kernel would take its counters away; run a plain copy, "
			"or run it as its owner",
			path, privilege);
	return check ? check(path, header) : 0;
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

	if (err == EACCES && !eaccess(path, X_OK))
		return complain("'%s' is not readable, so the kernel would take its counters away; "
				"give it read permission",
				path);
	complain("cannot run %s'%s': %s", interpreter ? "the interpreter " : "", path,
		 strerror(err));
	return status_of_exec(err);
}

int check_program(const char *path, elf_check_t *check)
{
	/* Two, because each path after the first lies in the previous one. */
	union file_start starts[2];

	if (getuid() != geteuid() || getgid() != getegid())
		return complain("the real and effective IDs differ, so the kernel would take the "
				"program's counters away; make them the same");

	for (unsigned int depth = 0; depth <= MAX_SCRIPTS; depth++) {
		union file_start *start = &starts[depth % 2];
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		int ret = 0;

		if (fd < 0)
			return cannot_read(path, depth);
		memset(start, 0, sizeof(*start));
		if (read(fd, start, MAX_FIRST_LINE) >= SELFMAG && !memcmp(start, ELFMAG, SELFMAG))
			ret = check_elf(fd, path, &start->elf, check);
		close(fd);
		if (strncmp(start->text, "#!", 2) != 0)
			return ret;
		path = interpreter_of(start->text);
		if (!*path)
			break;
	}
	/* What else is wrong, exec will say. */
	return STATUS_OK;
}
