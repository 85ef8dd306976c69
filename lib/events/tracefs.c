// SPDX-License-Identifier: MIT
/* Finding a tracepoint. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "events/pmus.h"

int pmuuser__tracefs_root(const char **root)
{
	static const char *const roots[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	char path[64];

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		*root = roots[i];
		(void)snprintf(path, sizeof(path), "%s/events", *root);
		if (!eaccess(path, R_OK | X_OK))
			return 0;
		if (errno == EACCES && !i)
			return pmuuser__fail(EACCES,
					     "this user may not read the tracepoints in %s; run as "
					     "root, or: mount -o remount,mode=750,gid=GROUP %s",
					     *root, *root);
	}
	if (access(roots[0], F_OK))
		return pmuuser__fail(EOPNOTSUPP, "there are no tracepoints: the kernel lacks "
						 "CONFIG_FTRACE, or a container hides /sys");
	return pmuuser__fail(EOPNOTSUPP,
			     "tracefs is not mounted; as root: mount -t tracefs none %s", roots[0]);
}

/* Replace @name with tracefs's own spelling of that entry of events/@system. */
static bool spell(const char *root, const char *system, char *name)
{
	char path[PATH_MAX], found[NAME_MAX + 1];

	(void)snprintf(path, sizeof(path), "%s/events/%s", root, system);
	return pmuuser__find_entry(AT_FDCWD, path, name, found) && stpcpy(name, found);
}

int pmuuser__tracepoint_id(char *system, char *name, uint64_t *id)
{
	char path[PATH_MAX], text[32];
	const char *root;
	int ret = pmuuser__tracefs_root(&root);

	if (ret)
		return ret;
	if (!spell(root, "", system) && strcasestr(system, "syscalls"))
		return pmuuser__fail(EOPNOTSUPP, "this kernel has no tracepoints for syscalls; "
						 "build it with CONFIG_FTRACE_SYSCALLS");
	if (!spell(root, system, name))
		return pmuuser__fail(ENOENT,
				     "there is no tracepoint '%s:%s'; see %s/available_events",
				     system, name, root);
	(void)snprintf(path, sizeof(path), "%s/events/%s/%s/id", root, system, name);
	ret = pmuuser__read_text(AT_FDCWD, path, text, sizeof(text));
	if (ret == -EACCES)
		return pmuuser__fail(
			EACCES,
			"this user may not read %s; run as root, or: mount -o remount,mode=750,gid=GROUP %s",
			path, root);
	if (ret || !pmuuser__parse_u64(text, 10, id))
		return pmuuser__fail(ENOENT, "'%s:%s' cannot be counted: %s holds no number",
				     system, name, path);
	return 0;
}
