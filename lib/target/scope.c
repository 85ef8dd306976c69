// SPDX-License-Identifier: MIT
/* The CPUs and the cgroup that a user names. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/machine.h"
#include "target/event.h"

/* After pmuuser_prepare() and chroot(), the machine's description can still say. */
static int remember_cpus(cpu_set_t *cpus)
{
	const struct pmuuser__machine *machine;
	int ret = pmuuser__machine(&machine);

	if (ret)
		return ret;
	*cpus = machine->driverless;
	for (unsigned int type = 0; type < machine->nr_types; type++)
		CPU_OR(cpus, cpus, &machine->types[type].cpus);
	return 0;
}

int pmuuser__choose_cpus(const char *list, bool offline_too, cpu_set_t *cpus)
{
	char all[1024], asked[1024] = "";
	cpu_set_t online;
	size_t length = 0;

	pmuuser__read_text(AT_FDCWD,
			   offline_too ? "/sys/devices/system/cpu/present" :
					 "/sys/devices/system/cpu/online",
			   all, sizeof(all));
	if (!pmuuser__parse_cpus(all, cpus) || !CPU_COUNT(cpus))
		return offline_too && !list ?
			       remember_cpus(cpus) :
			       pmuuser__fail(ENOENT, "cannot list the CPUs; is /sys mounted?");
	if (!list)
		return 0;

	for (const char *c = list; *c && length < sizeof(asked) - 1; c++)
		if (!strchr(BLANKS, *c) || (length && asked[length - 1] >= '0' && c[1] >= '0'))
			asked[length++] = strchr(BLANKS, *c) ? ',' : *c;
	online = *cpus;
	if (pmuuser__parse_cpus(asked, cpus) && CPU_COUNT(cpus)) {
		CPU_AND(&online, &online, cpus);
		if (CPU_EQUAL(&online, cpus))
			return 0;
	}
	return pmuuser__fail(EINVAL, "'%s' is not a list of CPUs that are online, which are %s",
			     list, all);
}

/* perf uses the controller of the first version if that is mounted. */
static void find_cgroup_mount(char *path, size_t size)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char strings[2 * PATH_MAX];
	struct mntent mount;

	while (mounts && getmntent_r(mounts, &mount, strings, sizeof(strings)))
		if ((!strcmp(mount.mnt_type, "cgroup2") && !*path) ||
		    (!strcmp(mount.mnt_type, "cgroup") && hasmntopt(&mount, "perf_event")))
			(void)snprintf(path, size, "%s", mount.mnt_dir);
	if (mounts)
		endmntent(mounts);
}

/* Blame the cgroup if perf refuses it even an event that needs no PMU. */
static int check_cgroup(struct perf_scope scope, const char *name)
{
	int fd;

	scope.cpu = sched_getcpu();
	fd = pmuuser__perf_try(&(struct perf_event_attr){ DUMMY_EVENT, .disabled = 1 }, scope, -1);
	if (fd >= 0)
		pmuuser__close_file(fd);
	if (fd == -EBADF)
		return pmuuser__fail(ENOENT, "'%s' is not a cgroup", name);
	if (fd == -ENOENT)
		return pmuuser__fail(
			EOPNOTSUPP,
			"perf cannot watch the cgroup '%s' until some controller is enabled in the root's cgroup.subtree_control; as root, write one such as +cpu there",
			name);
	if (fd == -EINVAL)
		return pmuuser__fail(EOPNOTSUPP, "watching a cgroup takes CONFIG_CGROUP_PERF");
	return 0;
}

/* @path gets the one that was opened. */
static int open_cgroup(struct perf_scope *scope, const char *name, char path[2 * PATH_MAX])
{
	char mount[PATH_MAX] = "";
	int fd;

	find_cgroup_mount(mount, sizeof(mount));
	if (!*mount)
		return pmuuser__fail(EOPNOTSUPP,
				     "no cgroups are mounted; as root: mount -t cgroup2 "
				     "none /sys/fs/cgroup");
	(void)snprintf(path, 2UL * PATH_MAX, "%s/%s", mount, name);
	fd = pmuuser__open_file(AT_FDCWD, path, O_DIRECTORY);
	if (fd < 0 && *name == '/') {
		(void)snprintf(path, 2UL * PATH_MAX, "%s", name);
		fd = pmuuser__open_file(AT_FDCWD, name, O_DIRECTORY);
	}
	if (fd < 0)
		return pmuuser__fail(-fd, "cannot open the cgroup '%s' under %s: %s", name, mount,
				     strerror(-fd));
	scope->tid = fd;
	scope->in_cgroup = true;
	return check_cgroup(*scope, name);
}

int pmuuser__scope_open(struct perf_scope *scope, const char *name)
{
	char path[2 * PATH_MAX];

	*scope = on_thread(EVERY_THREAD);
	return name ? open_cgroup(scope, name, path) : 0;
}

void pmuuser__scope_close(const struct perf_scope *scope)
{
	if (scope->in_cgroup)
		pmuuser__close_file(scope->tid);
}

int pmuuser_cgroup_path(const char *cgroup, char *path, size_t size)
{
	struct perf_scope scope = on_thread(EVERY_THREAD);
	char opened[2 * PATH_MAX], real[PATH_MAX];
	int ret = cgroup ? open_cgroup(&scope, cgroup, opened) :
			   pmuuser__fail(EINVAL, "the cgroup's name is NULL");

	pmuuser__scope_close(&scope);
	if (ret)
		return ret;
	if (!realpath(opened, real))
		return pmuuser__fail(errno, "cannot find the path of the cgroup '%s': %m", cgroup);
	if ((size_t)snprintf(path, size, "%s", real) >= size)
		return pmuuser__fail(ERANGE,
				     "the path of the cgroup '%s' needs more than %zu bytes",
				     cgroup, size);
	return 0;
}
