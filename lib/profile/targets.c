// SPDX-License-Identifier: MIT
/* Lists of processes, threads or cgroups, in which nothing is sampled twice. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/record.h"
#include "profile/targets.h"

bool targets_have(const struct targets *targets, pid_t pid)
{
	for (size_t i = 0; i < targets->nr_pids; i++)
		if (targets->pids[i] == pid)
			return true;
	return false;
}

static int take_pids(struct targets *targets, const struct pmuuser_profile_options *options)
{
	size_t count = options->nr_pids ?: 1;

	targets->pids = calloc(count, sizeof(*targets->pids));
	if (!targets->pids)
		return no_memory();
	for (size_t i = 0; i < count; i++) {
		pid_t pid = options->nr_pids ? options->pids[i] : options->pid;

		if (count > 1 && options->target == PMUUSER_TARGET_PROCESS)
			pid = procfs_process_of(pid) ?: pid;
		if (!targets_have(targets, pid))
			targets->pids[targets->nr_pids++] = pid;
	}
	return 0;
}

/* Whether the directory @inner is @outer, or lies under it in one file system. */
static bool lies_in(int inner, int outer)
{
	struct stat top, here, below = { 0 };
	char path[PATH_MAX] = ".";

	if (fstat(outer, &top))
		return false;
	while (!fstatat(inner, path, &here, 0) && here.st_dev == top.st_dev &&
	       here.st_ino != below.st_ino) {
		if (here.st_ino == top.st_ino)
			return true;
		below = here;
		pmuuser__append(path, sizeof(path), "/..");
	}
	return false;
}

static void close_cgroup(struct cgroup *cgroup)
{
	pmuuser__scope_close(&cgroup->scope);
	free(cgroup->name);
}

/* perf samples a cgroup with all that is under it. */
static int add_cgroup(struct targets *targets, const char *name)
{
	struct perf_scope scope;
	struct cgroup *all;
	bool covered = false;
	size_t kept = 0;
	int ret;

	all = with_room(targets->cgroups, &targets->room, targets->nr_cgroups, sizeof(*all));
	if (!all)
		return no_memory();
	targets->cgroups = all;
	ret = pmuuser__scope_open(&scope, name);
	for (size_t i = 0; !ret && i < targets->nr_cgroups; i++)
		covered |= lies_in(scope.tid, all[i].scope.tid);
	if (ret || covered) {
		pmuuser__scope_close(&scope);
		return ret;
	}
	for (size_t i = 0; i < targets->nr_cgroups; i++) {
		if (lies_in(all[i].scope.tid, scope.tid))
			close_cgroup(&all[i]);
		else
			all[kept++] = all[i];
	}
	all[kept] = (struct cgroup){ scope, strdup(name) };
	targets->nr_cgroups = kept + 1;
	return all[kept].name ? 0 : no_memory();
}

/* One cgroup's name may have a comma in it. */
static int take_cgroups(struct targets *targets, const char *list)
{
	int ret = add_cgroup(targets, list);
	char *copy, *rest;

	if (ret != -ENOENT || !list[strspn(list, ", \t")] || !strchr(list, ','))
		return ret;
	copy = strdup(list);
	ret = copy ? 0 : no_memory();
	for (rest = copy; !ret && rest;) {
		const char *name = trimmed(strsep(&rest, ","));

		ret = *name ? add_cgroup(targets, name) : 0;
	}
	free(copy);
	return ret;
}

int targets_take(struct targets *targets, const struct pmuuser_profile_options *options)
{
	if (options->target != PMUUSER_TARGET_CPUS)
		return take_pids(targets, options);
	return options->cgroup ? take_cgroups(targets, options->cgroup) : 0;
}

void targets_free(struct targets *targets)
{
	for (size_t i = 0; i < targets->nr_cgroups; i++)
		close_cgroup(&targets->cgroups[i]);
	free(targets->cgroups);
	free(targets->pids);
}

/* The second version of cgroups has the first of these files, and the first the second. */
static int visit_members(int dir, thread_fn *visit, void *data)
{
	int fd = openat(dir, "cgroup.threads", O_RDONLY | O_CLOEXEC), ret = 0;
	char line[32];
	FILE *file;

	if (fd < 0)
		fd = openat(dir, "tasks", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	file = fdopen(fd, "r");
	if (!file) {
		close(fd);
		return no_memory();
	}
	while (!ret && fgets(line, sizeof(line), file))
		ret = visit((pid_t)strtol(line, NULL, 10), data);
	(void)fclose(file);
	return ret;
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the cgroups do */
static int visit_cgroup(int parent, const char *name, thread_fn *visit, void *data)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC), ret;
	const struct dirent *entry;
	DIR *dir;

	if (fd < 0)
		return 0;
	dir = fdopendir(fd);
	if (!dir) {
		close(fd);
		return no_memory();
	}
	ret = visit_members(fd, visit, data);
	while (!ret && (entry = readdir(dir)))
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			ret = visit_cgroup(fd, entry->d_name, visit, data);
	closedir(dir);
	return ret;
}

int cgroup_visit(const struct cgroup *cgroup, thread_fn *visit, void *data)
{
	return visit_cgroup(cgroup->scope.tid, ".", visit, data);
}
