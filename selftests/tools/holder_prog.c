// SPDX-License-Identifier: GPL-2.0-only
/* holder_prog EVENTS COMMAND...: hold a set while the command runs. */
#include <err.h>
#include <unistd.h>

#include <pmuuser.h>

#include "support.h"

int main(int argc, char **argv)
{
	struct pmuuser *set;
	pid_t child;

	if (argc < 3 || pmuuser_open(&set, argv[1], 0) < 0)
		errx(2, "%s", pmuuser_error());
	child = fork();
	if (child)
		return reap(child);
	execvp(argv[2], argv + 2);
	err(2, "%s", argv[2]);
}
