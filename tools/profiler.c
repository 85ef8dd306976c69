// SPDX-License-Identifier: MIT
/* pmuuser profile is a program of its own, so that the rest needs none of its libraries. */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "commands.h"
#include "common/child.h"

int cmd_profile(int argc, char **argv)
{
	char path[PATH_MAX];
	int ret = find_own_file("pmuuser-profile",
				"the profiler is not installed; install pmuuser-profile, "
				"or build with libdw-dev and libtraceevent-dev",
				path);

	(void)argc;
	if (ret)
		return ret;
	execv(path, argv);
	return cannot_run(path, errno);
}
