// SPDX-License-Identifier: MIT
/* A process in a container has its own root directory, and its own number. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "profile/common.h"
#include "profile/roots.h"

#define START_TIME_FIELD 22

int open_root(pid_t pid)
{
	char path[32];

	(void)snprintf(path, sizeof(path), "/proc/%d/root", pid);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* A container's symbolic links must lead to its files, and not to ours. */
static int open_under(int root, const char *path, int flags)
{
	struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int fd;

	if (root < 0)
		return open(path, flags | O_CLOEXEC);
	fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	/* An older container's own filter of syscalls may refuse that one. */
	if (fd < 0 && (errno == ENOSYS || errno == EPERM))
		return openat(root, path + strspn(path, "/"), flags | O_CLOEXEC | O_NOFOLLOW);
	return fd;
}

int open_directory(int root, const char *path)
{
	return open_under(root, path, O_PATH | O_DIRECTORY);
}

static int if_regular(int fd, struct stat *status)
{
	if (fd < 0 || (!fstat(fd, status) && S_ISREG(status->st_mode)))
		return fd;
	close(fd);
	return -1;
}

/* Merely opening a device can set it going, so the type is looked at first. */
int open_regular(int root, const char *path, int flags, struct stat *status)
{
	int fd = if_regular(open_under(root, path, flags | O_PATH), status);

	if (fd < 0)
		return -1;
	close(fd);
	return if_regular(open_under(root, path, flags | O_RDONLY | O_NONBLOCK | O_NOCTTY), status);
}

/* What follows @key in @text. */
static const char *value_of(const char *text, const char *key)
{
	text = strstr(text, key);
	return text ? text + strlen(key) : NULL;
}

bool parse_identity(const char *stat, const char *status, struct identity *identity)
{
	const char *field = strrchr(stat, ')'), *users = value_of(status, "\nUid:");
	const char *numbers = value_of(status, "\nNSpid:") ?: value_of(status, "\nPid:");
	char *next;

	if (!field || !field[1] || !users || !numbers)
		return false;
	identity->stopped = field[2] == 'T' || field[2] == 't';
	for (int i = 2; field && i < START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return false;
	identity->began = strtoull(field, NULL, 10);
	identity->real = strtoul(users, &next, 10);
	identity->effective = strtoul(next, NULL, 10);
	identity->caught = strtoull(value_of(status, "\nSigCgt:") ?: "", NULL, 16);
	/* The innermost namespace's is the last. */
	do {
		identity->own_pid = (pid_t)strtol(numbers, &next, 10);
		numbers = next;
	} while (*numbers == '\t' && *++numbers);
	return true;
}

bool identify(pid_t pid, struct identity *identity)
{
	char path[32], stat[1024], status[8192];

	if (!pmuuser__proc_is_ours())
		return false;
	(void)snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	pmuuser__read_file(AT_FDCWD, path, stat, sizeof(stat));
	(void)snprintf(path, sizeof(path), "/proc/%d/status", pid);
	pmuuser__read_file(AT_FDCWD, path, status, sizeof(status));
	return parse_identity(stat, status, identity);
}
