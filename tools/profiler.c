// SPDX-License-Identifier: MIT
/* pmuuser profile is a program of its own, so that the rest needs none of its libraries. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "common/cli.h"

int cmd_profile(int argc, char **argv)
{
	/* In the build tree, and once installed. */
	static const char *const places[] = { "", "../lib/pmuuser/" };
	char self[PATH_MAX], path[PATH_MAX + 64];
	const char *dir;

	(void)argc;
	if (!realpath("/proc/self/exe", self)) {
		complain("cannot find the profiler without /proc: %s", strerror(errno));
		return STATUS_OWN_FAILURE;
	}
	dir = dirname(self);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		(void)snprintf(path, sizeof(path), "%s/%spmuuser-profile", dir, places[i]);
		execv(path, argv);
	}
	complain("the profiler is not installed; install pmuuser-profile, or build with "
		 "libdw-dev and libtraceevent-dev");
	return STATUS_OWN_FAILURE;
}
