// SPDX-License-Identifier: MIT
/*
 * Asking HotSpot, through jattach, to write its perf-PID.map. jattach wakes it
 * with SIGQUIT, which would end another program, so much is checked first.
 *
 * The map holds only the methods that are compiled at that moment, and the JVM
 * may end at any time, so it is asked again and again, ever less often.
 */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profile/jit.h"
#include "target/event.h"

#define MS 1000000ULL
#define LEAST_PAUSE (250 * MS)
#define LONGEST_PAUSE (30000 * MS)
#define PATIENCE (10000 * MS)
#define MAX_FAILURES 3
#define MAX_COUNTERS (256 << 10)

/* The JVM's counters are in a file that it maps. The first character of this one is for attach. */
static bool allows_attach(pid_t pid, const char *path)
{
	static const char allowed[] = "sun.rt.jvmCapabilities\0001";
	int root = open_root(pid);
	struct stat file;
	int fd = root < 0 ? -1 : open_regular(root, path, O_NOFOLLOW, &file);
	char *bytes = fd < 0 ? NULL : malloc(MAX_COUNTERS);
	ssize_t size = bytes ? read(fd, bytes, MAX_COUNTERS) : 0;
	bool found = size > 0 && memmem(bytes, size, allowed, sizeof(allowed) - 1);

	free(bytes);
	if (fd >= 0)
		close(fd);
	if (root >= 0)
		close(root);
	return found;
}

/* Whether it has libjvm.so. *@allows says whether that has said that it may be attached to. */
static bool is_jvm(pid_t pid, bool *allows)
{
	char name[32], *line = NULL;
	bool found = false;
	size_t room = 0;
	FILE *maps;

	(void)snprintf(name, sizeof(name), "/proc/%d/maps", pid);
	maps = fopen(name, "re");
	if (!maps)
		return false;
	while (!(found && *allows) && getline(&line, &room, maps) > 0) {
		char *path = strchr(line, '/');

		found |= path && strstr(path, "/libjvm.so");
		if (path && strstr(path, "/hsperfdata_"))
			*allows |= allows_attach(pid, trimmed(path));
	}
	free(line);
	(void)fclose(maps);
	return found;
}

/* With -Xrs there is no such thread, and a handler of SIGQUIT is not the JVM's. */
static bool handles_signals(pid_t pid)
{
	struct pids threads;
	bool found = false;

	if (pmuuser__list_pids(pid, &threads))
		threads.count = 0;
	for (size_t i = 0; !found && i < threads.count; i++) {
		char path[48], comm[32];

		(void)snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", pid, threads.all[i]);
		pmuuser__read_file(AT_FDCWD, path, comm, sizeof(comm));
		found = !strcmp(comm, "Signal Dispatch\n");
	}
	free(threads.all);
	return found;
}

/* One that is listening already needs no signal. */
static bool is_listening(pid_t pid, const struct identity *identity)
{
	struct stat file;
	char path[64];

	(void)snprintf(path, sizeof(path), "/proc/%d/root/tmp/.java_pid%d", pid, identity->own_pid);
	return !lstat(path, &file) && S_ISSOCK(file.st_mode) && file.st_uid == identity->effective;
}

static bool will_answer(struct jvm *jvm, pid_t pid, const struct identity *known)
{
	struct identity now;
	bool allows = false;

	jvm->refuses = !identify(pid, &now) || now.began != known->began || !is_jvm(pid, &allows);
	if (jvm->refuses || now.stopped)
		return false;
	return is_listening(pid, &now) ||
	       (allows && now.caught >> (SIGQUIT - 1) & 1 && handles_signals(pid));
}

/* In a group of its own, so that a Ctrl-C does not stop it before it has cleaned up. */
static pid_t start_helper(pid_t pid)
{
	char number[16], *argv[] = { "jattach", number, "jcmd", "Compiler.perfmap", NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t helper;

	(void)snprintf(number, sizeof(number), "%d", pid);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&actions);
	if (posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ||
	    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) ||
	    posix_spawnp(&helper, *argv, &actions, &attributes, argv, environ))
		helper = 0;
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return helper;
}

void jvm_ask(struct jvm *jvm, pid_t pid, const struct identity *known, bool last)
{
	uint64_t now = clock_now(CLOCK_MONOTONIC), pause;

	if (jvm->refuses || jvm->failures == MAX_FAILURES || jvm_is_busy(jvm, last) ||
	    (!last && now < jvm->next))
		return;
	jvm->first = jvm->first ?: now;
	pause = LEAST_PAUSE + (now - jvm->first) / 8;
	jvm->next = now + (pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE);
	if (!will_answer(jvm, pid, known))
		return;
	jvm->helper = start_helper(pid);
	jvm->refuses = !jvm->helper;
	if (!jvm->helper)
		return;
	jvm->asked = now;
	jvm->failures++;
}

/* If the program has reaped it for us, waitpid() fails, and its number is no longer ours. */
static bool is_running(struct jvm *jvm)
{
	if (jvm->helper && waitpid(jvm->helper, NULL, WNOHANG))
		jvm->helper = 0;
	return jvm->helper;
}

void jvm_abandon(struct jvm *jvm)
{
	if (is_running(jvm) && !kill(jvm->helper, SIGKILL))
		while (waitpid(jvm->helper, NULL, 0) < 0 && errno == EINTR)
			;
	jvm->helper = 0;
	jvm->refuses = true;
}

bool jvm_is_busy(struct jvm *jvm, bool wait)
{
	while (is_running(jvm)) {
		uint64_t now = clock_now(CLOCK_MONOTONIC), spent = now - jvm->asked;

		/* A JVM with much code is not to spend its time listing it. */
		if (jvm->next < now + 4 * spent)
			jvm->next = now + 4 * spent;
		if (spent > PATIENCE)
			jvm_abandon(jvm);
		else if (wait)
			usleep(2000);
		else
			return true;
	}
	return false;
}
