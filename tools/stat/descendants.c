// SPDX-License-Identifier: MIT
/* pmuuser stat: finding those of a command's processes whose work is not counted. */
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/machine.h"
#include "stat/descendants.h"

/* perf does not say when it leaves a process, so we look: ever less often, and at little cost. */
#define FIRST_PAUSE_NS (2 * NS_PER_MS)
#define LAST_PAUSE_NS (100 * NS_PER_MS)
#define PAUSE_FOR_EACH_NS_SPENT 50

#define PATH_SIZE 64
#define STATUS_SIZE 4096

static void add_pid(struct pids *list, pid_t pid)
{
	if (!(list->count & (list->count - 1)))
		list->pids = must(reallocarray(list->pids, 2 * list->count + 1, sizeof(pid)));
	list->pids[list->count++] = pid;
}

static bool has_pid(const struct pids *list, pid_t pid)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->pids[i] == pid)
			return true;
	return false;
}

static void add_children(struct pids *list, pid_t parent)
{
	char pattern[PATH_SIZE], *word = NULL;
	glob_t threads = { 0 };
	size_t size = 0;

	(void)snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/children", parent);
	(void)glob(pattern, GLOB_NOSORT, NULL, &threads);
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		FILE *file = fopen(threads.gl_pathv[i], "re");

		if (!file)
			continue;
		while (getdelim(&word, &size, ' ', file) > 1)
			add_pid(list, (pid_t)strtol(word, NULL, 10));
		fclose(file);
	}
	globfree(&threads);
	free(word);
}

/* The kernel may not list children, and /proc may be another PID namespace's. */
void descendants_watch(struct descendants *descendants, const struct child *child, bool inherit)
{
	*descendants = (struct descendants){ .inherit = inherit };
	if (strtol(FILE_TEXT("/proc/self/stat"), NULL, 10) != getpid())
		return;
	add_children(&descendants->strangers, getpid());
	if (!has_pid(&descendants->strangers, child->pid) ||
	    (inherit && prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)))
		return;
	descendants->child = child;
	descendants->pause = FIRST_PAUSE_NS;
	descendants->next_look = now() + FIRST_PAUSE_NS;
}

static void add_usage(struct rusage *sum, const struct rusage *usage)
{
	timeradd(&sum->ru_utime, &usage->ru_utime, &sum->ru_utime);
	timeradd(&sum->ru_stime, &usage->ru_stime, &sum->ru_stime);
}

pid_t descendants_reap(struct descendants *descendants)
{
	bool again = descendants->child && descendants->inherit;
	pid_t running = 0;

	/* One that ends may leave us its own children. */
	while (again) {
		struct pids ours = { 0 };

		again = false;
		running = 0;
		add_children(&ours, getpid());
		for (size_t i = 0; i < ours.count; i++) {
			bool is_orphan = !has_pid(&descendants->strangers, ours.pids[i]);
			struct rusage usage;

			if (ours.pids[i] == descendants->child->pid)
				continue;
			if (wait4(ours.pids[i], NULL, WNOHANG | __WALL, &usage) <= 0) {
				running = is_orphan ? ours.pids[i] : running;
			} else if (is_orphan) {
				add_usage(&descendants->orphans, &usage);
				again = true;
			}
		}
		free(ours.pids);
	}
	return running;
}

/* What follows @label in a process's @status, up to the end of the line. */
static const char *field(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	return line ? line + strlen(label) : "";
}

/* The real ID comes first, and then the effective one. */
static bool has_two_ids(const char *ids)
{
	char *rest;
	unsigned long real = strtoul(ids, &rest, 10);

	return real != strtoul(rest, NULL, 10);
}

static bool is_unlike_ours(const char *status)
{
	static const char *const labels[] = { "\nUid:", "\nGid:", "\nCapPrm:" };
	char ours[STATUS_SIZE];

	pmuuser__read_file(AT_FDCWD, "/proc/self/status", ours, sizeof(ours));
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		const char *theirs = field(status, labels[i]);

		if (strncmp(theirs, field(ours, labels[i]), strcspn(theirs, "\n")) != 0)
			return true;
	}
	return false;
}

/*
 * A process may hide itself from us, or give up root's privileges, and still be counted.
 * But an ordinary user's can be both hidden and someone else only by way of an exec.
 */
static bool gained_privileges(pid_t pid)
{
	char path[PATH_SIZE], status[STATUS_SIZE];
	struct stat program;
	int err;

	(void)snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	err = stat(path, &program) ? errno : 0;
	if (err ? err != EACCES || !geteuid() : !(program.st_mode & (S_ISUID | S_ISGID)))
		return false;
	(void)snprintf(path, sizeof(path), "/proc/%d/status", pid);
	pmuuser__read_file(AT_FDCWD, path, status, sizeof(status));
	if (strtol(FILE_TEXT("/proc/sys/fs/suid_dumpable"), NULL, 10) == 1)
		return false;
	if (err)
		return is_unlike_ours(status);
	return has_two_ids(field(status, "\nUid:")) || has_two_ids(field(status, "\nGid:"));
}

pid_t descendants_find_privileged(struct descendants *descendants)
{
	uint64_t start = now();
	struct pids tree = { 0 };
	pid_t found = 0;

	if (!descendants->child || start < descendants->next_look)
		return 0;
	add_children(&tree, getpid());
	for (size_t i = 0; !found && i < tree.count; i++) {
		pid_t pid = tree.pids[i];

		if (pid != descendants->child->pid && has_pid(&descendants->strangers, pid))
			continue;
		found = gained_privileges(pid) ? pid : 0;
		if (descendants->inherit)
			add_children(&tree, pid);
	}
	free(tree.pids);
	descendants->pause = MIN(2 * descendants->pause, LAST_PAUSE_NS);
	descendants->next_look =
		found ? NEVER :
			now() + MAX(descendants->pause, PAUSE_FOR_EACH_NS_SPENT * (now() - start));
	return found;
}

void descendants_free(struct descendants *descendants)
{
	free(descendants->strangers.pids);
}
