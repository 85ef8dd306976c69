// SPDX-License-Identifier: MIT
/* pmuuser unload: remove the module, or say who is using it. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "commands.h"
#include "common/facts.h"
#include "common/options.h"

/* The kernel lets go of a closed set a little later, from deferred work. */
#define TRIES 50
#define PAUSE_US 20000

static const char usage[] = "Usage: pmuuser unload\n\n"
			    "Unload the module. Nothing may be counting through it.\n";

static bool is_ours(const char *link)
{
	char target[64];
	ssize_t length = readlink(link, target, sizeof(target) - 1);

	if (length < 0)
		return false;
	target[length] = '\0';
	return !strcmp(target, PMUUSER_DEVICE) ||
	       (pmuuser__after(target, "anon_inode:") && strstr(target, MODULE_NAME));
}

/* The processes that have the device or a set open. */
static void list_users(char *text, size_t size)
{
	long last = 0;
	glob_t links;

	text[0] = '\0';
	if (glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links))
		return;
	for (size_t i = 0; i < links.gl_pathc; i++) {
		long pid = strtol(links.gl_pathv[i] + strlen("/proc/"), NULL, 10);

		if (pid == last || !is_ours(links.gl_pathv[i]))
			continue;
		pmuuser__append(text, size, "%s%s (pid %ld)", last ? ", " : "",
				process_name((pid_t)pid, SCRATCH, SCRATCH_SIZE), pid);
		last = pid;
	}
	globfree(&links);
}

static int explain(int err)
{
	char users[SENTENCE_SIZE];

	if (err == EPERM && modules_are_frozen())
		return complain(
			"kernel.modules_disabled is set, so nothing can be unloaded until the next boot");
	if (err == EPERM)
		return complain(
			"only root may unload a module; run 'sudo pmuuser unload', on the host if this is a container");
	if (err != EAGAIN)
		return complain("cannot unload the module: %s", strerror(err));
	list_users(users, sizeof(users));
	if (users[0])
		return complain("the module is in use by %s; stop that first", users);
	return complain(
		"the module is in use by a perf event or a mapping; stop any perf, rr, 'pmuuser stat' or 'pmuuser run' first");
}

static int remove_module(void)
{
	return syscall(SYS_delete_module, MODULE_NAME, O_NONBLOCK) ? errno : 0;
}

int cmd_unload(int argc, char **argv)
{
	int err;

	parse_options(argc, argv, usage, &(struct opt){}, NO_OPERANDS);
	if (!module_is_loaded())
		return STATUS_OK;
	err = remove_module();
	for (int tries = 1; err == EAGAIN && tries < TRIES; tries++) {
		usleep(PAUSE_US);
		err = remove_module();
	}
	return !err || err == ENOENT ? STATUS_OK : explain(err);
}
