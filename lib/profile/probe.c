// SPDX-License-Identifier: MIT
/*
 * Probes, defined in tracefs. perf's "uprobe" and "kprobe" PMUs would leave nothing
 * to clean up, but the kernel reads their names again from the memory of each process
 * that inherits the event, and so fails the target's fork().
 *
 * An event must not be removed while any descriptor for it is open. If it has several
 * uprobes, older kernels then free all but the last, which they go on using.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/file.h>
#include <unistd.h>

#include "profile/arch.h"
#include "profile/probe.h"

#define PREFIX "pmuuser_"
#define ALL_PROBES "dynamic_events"

/* The kernel sets aside room for each function's unfinished calls, those of every thread. */
#define MAX_ACTIVE 4096U
#define ALL_ACTIVE 16384U

/* Returns 0 or -errno alone. Without O_APPEND, opening the file would delete every probe. */
static __printf(3, 4) int command(const char *root, const char *file, const char *format, ...)
{
	char text[PATH_MAX];
	va_list args;
	int fd, ret;

	(void)snprintf(text, sizeof(text), "%s/%s", root, file);
	fd = open(text, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? -ENOSYS : -errno;
	va_start(args, format);
	ret = vdprintf(fd, format, args) < 0 ? -errno : 0;
	va_end(args);
	close(fd);
	return ret;
}

static FILE *open_list(const char *root, const char *file)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/%s", root, file);
	return fopen(path, "re");
}

/* Those of a profiler that was killed together with its janitor. A line is "TYPE:GROUP/EVENT ...". */
static void remove_orphans(const char *root)
{
	FILE *file = open_list(root, ALL_PROBES);
	char line[PATH_MAX];

	while (file && fgets(line, sizeof(line), file)) {
		char *event = line + strcspn(line, ":");

		if (strncmp(event, ":" PREFIX, strlen(":" PREFIX)) != 0)
			continue;
		event[strcspn(event, " ")] = '\0';
		if (!kill((pid_t)strtol(event + strlen(":" PREFIX), NULL, 10), 0) || errno != ESRCH)
			continue;
		/* The lines after it have moved up. */
		if (!command(root, ALL_PROBES, "-%s\n", event)) {
			(void)fclose(file);
			file = open_list(root, ALL_PROBES);
		}
	}
	if (file)
		(void)fclose(file);
}

/*
 * Each profile with probes holds a shared lock, and so do its forked children. Whoever
 * gets it alone knows that no event of ours is open, in any PID namespace.
 */
static void lock_probes(struct probes *probes)
{
	probes->lock = open(probes->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (!flock(probes->lock, LOCK_EX | LOCK_NB))
		remove_orphans(probes->root);
	while (flock(probes->lock, LOCK_SH) && errno == EINTR)
		;
}

/* The pause lets a profiler that was killed finish closing its events. */
static void hire_janitor(struct probes *probes)
{
	char script[1024] = "for event in";

	for (int kind = 0; kind < NR_PROBE_KINDS; kind++)
		pmuuser__append(script, sizeof(script), " %s/%s", probes->group,
				probes->events[kind]);
	pmuuser__append(script, sizeof(script),
			"; do while [ -d %s/events/$event ]; do sleep 1 || exit"
			"; echo -:$event >>%s/" ALL_PROBES "; done; done",
			probes->root, probes->root);
	janitor_hire(&probes->janitor, script);
}

void probes_prepare(struct probes *probes)
{
	static const char *const names[] = { "enter", "leave", "return", "kernel_enter" };
	static unsigned int serial;

	lock_probes(probes);
	(void)snprintf(probes->group, PROBE_GROUP_SIZE, PREFIX "%d_%u_%" PRIx64, getpid(),
		       __atomic_fetch_add(&serial, 1, __ATOMIC_RELAXED),
		       clock_now(CLOCK_MONOTONIC) & UINT32_MAX);
	for (size_t kind = 0; kind < ARRAY_SIZE(names); kind++)
		stpcpy(probes->events[kind], names[kind]);
	/* The kernel's list of misses leaves out the group. */
	(void)snprintf(probes->events[PROBE_KERNEL_RETURN], PROBE_EVENT_SIZE, "%s_return",
		       probes->group);
	hire_janitor(probes);
}

void probes_remove(struct probes *probes, bool forked)
{
	bool idle;

	if (!probes->group[0])
		return;
	idle = janitor_dismiss(&probes->janitor) && !forked;
	for (int kind = 0; idle && kind < NR_PROBE_KINDS; kind++)
		if (probes->defined & BIT(kind))
			command(probes->root, ALL_PROBES, "-:%s/%s\n", probes->group,
				probes->events[kind]);
	close(probes->lock);
}

static int explain(int ret, const char *option)
{
	if (ret == -ENOSYS)
		return pmuuser__fail(EOPNOTSUPP,
				     "this kernel cannot probe such a function; build it with %s",
				     option);
	if (ret == -EPERM && !geteuid())
		return pmuuser__fail(EACCES, "the kernel is in lockdown, which forbids probes");
	if (ret == -EACCES || ret == -EPERM)
		return pmuuser__fail(EACCES, "only root may probe a function");
	return ret ? pmuuser__fail(-ret, "cannot probe the function: %s", strerror(-ret)) : 0;
}

/* The kernel would split a path at its spaces, so it gets a descriptor's. */
static int add_uprobe(struct probes *probes, enum probe_kind kind, uint32_t tag,
		      const struct places *places, uint64_t offset)
{
	int ret = command(probes->root, "uprobe_events",
			  "%c:%s/%s /proc/self/fd/%d:%#" PRIx64
			  " goroutine=%s:x64 stack_top=%s:x64 tag=\\%u:x32\n",
			  kind == PROBE_RETURN ? 'r' : 'p', probes->group, probes->events[kind],
			  places->fd, offset, places->go ? FETCH_GOROUTINE : "\\0",
			  places->go ? "+8(" FETCH_GOROUTINE ")" : "\\0", tag);

	probes->defined |= ret ? 0 : BIT(kind);
	return ret;
}

int probes_add(struct probes *probes, uint32_t function, const struct places *places)
{
	uint32_t tag = function | (places->go ? TAG_GO : 0);
	int ret = add_uprobe(probes, PROBE_ENTER, tag, places, places->entry);

	if (!ret && !places->nr_returns)
		ret = add_uprobe(probes, PROBE_RETURN, tag | TAG_REPLACED, places, places->entry);
	for (unsigned int i = 0; !ret && i < places->nr_returns; i++)
		ret = add_uprobe(probes, PROBE_LEAVE, tag, places, places->returns[i]);
	return explain(ret, "CONFIG_UPROBE_EVENTS");
}

static int add_kprobe(struct probes *probes, enum probe_kind kind, const char *type, uint32_t tag,
		      uint64_t address)
{
	int ret = command(probes->root, "kprobe_events",
			  "%s:%s/%s %#" PRIx64 " sp=$stack:x64 %s:x64 tag=\\%u:x32\n", type,
			  probes->group, probes->events[kind], address,
			  kind == PROBE_KERNEL_ENTER ? "lr=" FETCH_LR : "result=" FETCH_RESULT,
			  tag);

	probes->defined |= ret ? 0 : BIT(kind);
	return ret;
}

/* The last probe on an address runs first, and the entry's must see LR before it is replaced. */
int probes_add_kernel(struct probes *probes, uint32_t function, uint64_t address,
		      unsigned int count)
{
	unsigned int active = ALL_ACTIVE / count + 2 * sysconf(_SC_NPROCESSORS_CONF);
	uint32_t tag = function | TAG_KERNEL;
	char type[16];
	int ret;

	(void)snprintf(type, sizeof(type), "r%u", active < MAX_ACTIVE ? active : MAX_ACTIVE);
	ret = add_kprobe(probes, PROBE_KERNEL_RETURN, type, tag, address);
	if (ret == -EINVAL || ret == -EILSEQ || ret == -ENOENT || ret == -EBUSY)
		return -ENOEXEC;
	return explain(ret ?: add_kprobe(probes, PROBE_KERNEL_ENTER, "p", tag, address),
		       "CONFIG_KPROBE_EVENTS");
}

/* A line is "EVENT HITS MISSES", for each probe. */
uint32_t probes_missed(const struct probes *probes)
{
	const char *event = probes->events[PROBE_KERNEL_RETURN];
	uint64_t missed = 0;
	char line[256];
	FILE *file;

	if (!(probes->defined & BIT(PROBE_KERNEL_RETURN)))
		return 0;
	file = open_list(probes->root, "kprobe_profile");
	while (file && fgets(line, sizeof(line), file))
		if (strstr(line, event) && strrchr(line, ' '))
			missed += strtoull(strrchr(line, ' '), NULL, 10);
	if (file)
		(void)fclose(file);
	return missed < UINT32_MAX ? missed : UINT32_MAX;
}

/*
 * It follows the common fields and an address, or for a return two. The samples
 * in a perf.data of release 1.0.0 end there, but for four bytes of padding.
 */
struct probe_data probe_data_of(const uint8_t *data, size_t size)
{
	const size_t first = 2 * sizeof(uint64_t);
	struct probe_data found = { .tag = size > first + sizeof(uint32_t) ? TAG_REPLACED : 0 };

	if (size >= first + sizeof(found))
		memcpy(&found, data + size - sizeof(found), sizeof(found));
	return found;
}
