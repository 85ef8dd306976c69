// SPDX-License-Identifier: MIT
/* Reading the small files of /sys and /proc. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

struct kernel_dirent {
	uint64_t inode;
	int64_t next;
	uint16_t size;
	uint8_t type;
	char name[];
};

int pmuuser__open_file(int dir, const char *path, int flags)
{
	int fd = (int)syscall(SYS_openat, dir, path, O_RDONLY | O_CLOEXEC | flags, 0);

	return fd < 0 ? -errno : fd;
}

void pmuuser__close_file(int fd)
{
	(void)syscall(SYS_close, fd);
}

DIR *pmuuser__open_dir(int dir, const char *path)
{
	int fd = pmuuser__open_file(dir, path, O_DIRECTORY);
	DIR *stream = fd < 0 ? NULL : fdopendir(fd);

	if (!stream && fd >= 0)
		pmuuser__close_file(fd);
	return stream;
}

/* opendir() takes a buffer from the heap, and three more syscalls. */
int pmuuser__visit_dir(int dir, int (*visit)(void *arg, const char *name), void *arg)
{
	char buffer[2048] __attribute__((__aligned__(8)));
	long length;

	while ((length = syscall(SYS_getdents64, dir, buffer, sizeof(buffer))) > 0) {
		for (const char *at = buffer; at < buffer + length;) {
			const struct kernel_dirent *entry = (const void *)at;
			int ret = visit(arg, entry->name);

			if (ret)
				return ret;
			at += entry->size;
		}
	}
	return length ? -errno : 0;
}

bool pmuuser__find_entry(int dir, const char *path, const char *name, char found[NAME_MAX + 1])
{
	DIR *stream = *name == '.' ? NULL : pmuuser__open_dir(dir, path);
	struct dirent *entry;

	if (!stream)
		return false;
	do
		entry = readdir(stream);
	while (entry && pmuuser__compare_names(entry->d_name, name));
	if (entry)
		stpcpy(found, entry->d_name);
	closedir(stream);
	return entry;
}

ssize_t pmuuser__read_file(int dir, const char *path, char *data, size_t size)
{
	int fd = pmuuser__open_file(dir, path, O_NONBLOCK);
	ssize_t length;

	data[0] = '\0';
	if (fd < 0)
		return fd;
	length = TEMP_FAILURE_RETRY(syscall(SYS_read, fd, data, size - 1));
	if (length < 0)
		length = -errno;
	else
		data[length] = '\0';
	pmuuser__close_file(fd);
	return length;
}

int pmuuser__read_text(int dir, const char *path, char *text, size_t size)
{
	ssize_t length = pmuuser__read_file(dir, path, text, size);

	if (length < 0)
		return (int)length;
	if ((size_t)length == size - 1 || strlen(text) != (size_t)length) {
		text[0] = '\0';
		return -EBADMSG;
	}
	while (length && strchr(" \t\r\n", text[length - 1]))
		text[--length] = '\0';
	return 0;
}

long pmuuser__read_number(const char *path, long otherwise)
{
	char text[32], *end;
	long value;

	pmuuser__read_file(AT_FDCWD, path, text, sizeof(text));
	value = strtol(text, &end, 10);
	return end == text ? otherwise : value;
}

bool pmuuser__proc_is_ours(void)
{
	static const char label[] = "\nNSpid:\t";
	char text[4096];
	const char *pids, *end;

	/* An outer namespace lists its number for us as well as ours, even if they are the same. */
	pmuuser__read_file(AT_FDCWD, "/proc/self/status", text, sizeof(text));
	pids = strstr(text, label);
	end = pids ? strpbrk(pids + strlen(label), "\t\n") : NULL;
	return end ? *end == '\n' : pmuuser__read_number("/proc/self/stat", 0) == getpid();
}
