// SPDX-License-Identifier: GPL-2.0-only
/* replace_prog OLD NEW <FILE: print a binary file with each OLD made NEW, of the same length. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
	size_t length = argc == 3 ? strlen(argv[1]) : 0;
	struct stat status;
	char *file, *at;

	if (!length || length != strlen(argv[2]) || fstat(0, &status))
		errx(2, "bad arguments");
	file = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, 0, 0);
	if (file == MAP_FAILED)
		err(1, "mmap");
	for (at = file; (at = memmem(at, file + status.st_size - at, argv[1], length));
	     at += length)
		memcpy(at, argv[2], length);
	return fwrite(file, status.st_size, 1, stdout) != 1;
}
