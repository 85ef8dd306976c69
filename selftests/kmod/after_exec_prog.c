// SPDX-License-Identifier: GPL-2.0-only
/* after_exec_prog FD: run as a setuid program, check that the caller's set has no hold on it. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "upset.h"

int main(int argc, char **argv)
{
	int fd = argc > 1 ? atoi(argv[1]) : -1;
	uint64_t count = read_by_ioctl(fd);

	if (geteuid() == getuid())
		errx(1, "not setuid");
	if (count == UINT64_MAX)
		err(1, "cannot read the set");
	for (int i = 0; i < 4; i++) {
		if (can_mrs())
			errx(1, "access has outlived exec");
		pin(0, tour_cpu(i));
	}
	return !is_exactly("the count after exec", read_by_ioctl(fd), count);
}
