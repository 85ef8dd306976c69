// SPDX-License-Identifier: MIT
/* Reading the small files of /sys and /proc. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

ssize_t pmuuser__read_file(int dir, const char *path, char *data, size_t size)
{
	int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t length;

	data[0] = '\0';
	if (fd < 0)
		return -errno;
	length = TEMP_FAILURE_RETRY(read(fd, data, size - 1));
	if (length < 0)
		length = -errno;
	else
		data[length] = '\0';
	close(fd);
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
