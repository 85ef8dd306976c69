// SPDX-License-Identifier: MIT
/* The CPUs and the cgroup that a user names. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>

#include "base/file.h"
#include "target/scope.h"
#include "base/text.h"
#include "base/trim.h"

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
		return pmuuser__fail(ENOENT, "cannot list the CPUs; is /sys mounted?");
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

int pmuuser__open_cgroup(const char *name, int *fd)
{
	char mount[PATH_MAX] = "", path[2 * PATH_MAX];

	find_cgroup_mount(mount, sizeof(mount));
	if (!*mount)
		return pmuuser__fail(EOPNOTSUPP,
				     "no cgroups are mounted; as root: mount -t cgroup2 "
				     "none /sys/fs/cgroup");
	(void)snprintf(path, sizeof(path), "%s/%s", mount, name);
	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd < 0 && *name == '/')
		*fd = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd < 0)
		return pmuuser__fail(errno, "cannot open the cgroup '%s' under %s: %s", name, mount,
				     strerror(errno));
	return 0;
}
