// SPDX-License-Identifier: MIT
/* pmuuser stat: finding those of a command's processes whose work is not counted. */
#include <elf.h>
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

/* It may be missing, or be another PID namespace's. */
static bool has_proc(void)
{
	return strtol(FILE_TEXT("/proc/self/stat"), NULL, 10) == getpid();
}

static void add_root(struct descendants *descendants, pid_t pid)
{
	add_pid(&descendants->roots, pid);
	descendants->pause = FIRST_PAUSE_NS;
	descendants->next_look = now() + FIRST_PAUSE_NS;
}

void descendants_watch(struct descendants *descendants, const struct child *child, bool inherit)
{
	*descendants = (struct descendants){ .inherit = inherit };
	if (!has_proc())
		return;
	add_root(descendants, child->pid);
	add_children(&descendants->strangers, getpid());
	/* Not every kernel lists children. */
	if (inherit && has_pid(&descendants->strangers, child->pid) &&
	    !prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
		descendants->child = child;
}

static void add_usage(struct rusage *sum, const struct rusage *usage)
{
	timeradd(&sum->ru_utime, &usage->ru_utime, &sum->ru_utime);
	timeradd(&sum->ru_stime, &usage->ru_stime, &sum->ru_stime);
	if (usage->ru_maxrss > sum->ru_maxrss)
		sum->ru_maxrss = usage->ru_maxrss;
}

pid_t descendants_reap(struct descendants *descendants)
{
	bool again = descendants->child;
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

/* Its IDs may have changed since, but the kernel told its loader. */
static bool had_secure_exec(pid_t pid)
{
	Elf64_auxv_t vector[64] = { 0 };
	char path[PATH_SIZE];

	(void)snprintf(path, sizeof(path), "/proc/%d/auxv", pid);
	pmuuser__read_file(AT_FDCWD, path, (char *)vector, sizeof(vector));
	for (size_t i = 0; i < ARRAY_SIZE(vector); i++)
		if (vector[i].a_type == AT_SECURE)
			return vector[i].a_un.a_val == 1;
	return false;
}

static bool is_unlike_ours(pid_t pid)
{
	static const char *const labels[] = { "\nUid:", "\nGid:", "\nCapPrm:" };
	char path[PATH_SIZE], status[STATUS_SIZE], ours[STATUS_SIZE];

	(void)snprintf(path, sizeof(path), "/proc/%d/status", pid);
	pmuuser__read_file(AT_FDCWD, path, status, sizeof(status));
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
	char path[PATH_SIZE];
	struct stat program;
	bool gained;

	(void)snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	if (stat(path, &program))
		gained = errno == EACCES && geteuid() && is_unlike_ours(pid);
	else
		gained = program.st_mode & (S_ISUID | S_ISGID) && had_secure_exec(pid);
	return gained && strtol(FILE_TEXT("/proc/sys/fs/suid_dumpable"), NULL, 10) != 1;
}

/* One that has its privileges already is counted, and its children could not be told apart. */
void descendants_attach(struct descendants *descendants, const pid_t *pids, size_t count,
			bool inherit)
{
	*descendants = (struct descendants){ .inherit = inherit };
	for (size_t i = 0; i < count && has_proc(); i++) {
		if (gained_privileges(pids[i]))
			continue;
		add_root(descendants, pids[i]);
		add_children(&descendants->strangers, pids[i]);
	}
}

pid_t descendants_find_privileged(struct descendants *descendants)
{
	uint64_t start = now();
	struct pids tree = { 0 };
	pid_t found = 0;

	if (!descendants->next_look || start < descendants->next_look)
		return 0;
	if (descendants->child)
		add_children(&tree, getpid());
	for (size_t i = 0; !descendants->child && i < descendants->roots.count; i++)
		add_pid(&tree, descendants->roots.pids[i]);
	for (size_t i = 0; !found && i < tree.count; i++) {
		pid_t pid = tree.pids[i];

		if (has_pid(&descendants->strangers, pid) && !has_pid(&descendants->roots, pid))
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
	free(descendants->roots.pids);
	free(descendants->strangers.pids);
}
