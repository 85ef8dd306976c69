// SPDX-License-Identifier: MIT
/*
 * Probes, defined in tracefs. perf's "uprobe" and "kprobe" PMUs would leave nothing
 * to clean up, but the kernel reads their names again from the memory of each process
 * that inherits the event, and so fails the target's fork(). They also fetch no
 * arguments, and take a descriptor for each probe.
 *
 * An event with several uprobes must not be removed while perf has it. Older kernels free
 * all but the last before they refuse, and go on using them. To have closed it is not enough:
 * a forked child, another tracer or a target that is just exiting may have it still.
 *
 * So the kernel is asked. It registers an event's uprobes for its first user alone, and
 * refuses one that lies past the end of its file. Each event has such a probe, in a file
 * called the latch, which is empty except while we open the event. At any other time the event
 * opens only if it is in use. Once it has failed to, nobody can begin to use it.
 */
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "profile/arch.h"
#include "profile/probe.h"
#include "target/event.h"

#define PREFIX "pmuuser_"
#define ALL_GROUPS PREFIX "[0-9]*"
#define KERNEL "kernel_"
#define LATCH_OFFSET 4
#define ALL_PROBES "dynamic_events"

/* The kernel sets aside room for each function's unfinished calls, those of every thread. */
#define MAX_ACTIVE 4096U
#define ALL_ACTIVE 16384U

/* How long a target that is exiting gets to let go of the events. Any that stay are orphans. */
#define PAUSE_US 10000
#define MAX_PAUSES 100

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

/* An event that waits for an exec sets no breakpoint. */
static bool is_unused(const char *id_path)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_TRACEPOINT,
					.config = pmuuser__read_number(id_path, 0),
					.disabled = 1,
					.enable_on_exec = 1 };
	int fd;

	if (!attr.config)
		return false;
	fd = pmuuser__perf_try(&attr, on_thread(0), -1);
	if (fd < 0)
		return fd == -EINVAL;
	close(fd);
	return false;
}

/* Those of the groups that match @groups. Returns whether all went. A busy kprobe cannot oops. */
static bool remove_events(const char *root, const char *groups)
{
	char pattern[PATH_MAX];
	bool all = true;
	glob_t ids;

	(void)snprintf(pattern, sizeof(pattern), "%s/events/%s/*/id", root, groups);
	if (glob(pattern, 0, NULL, &ids))
		return true;
	for (char **path = ids.gl_pathv; *path; path++) {
		const char *event = *path + strlen(root) + strlen("/events/");
		int length = (int)(strlen(event) - strlen("/id"));

		all &= (strstr(event, KERNEL) || is_unused(*path)) &&
		       !command(root, ALL_PROBES, "-:%.*s\n", length, event);
	}
	globfree(&ids);
	return all;
}

/*
 * Each profile with probes holds a shared lock, and so do its forked children. Whoever gets
 * it alone knows that every event of ours is an orphan, in any PID namespace.
 */
static bool remove_orphans(struct probes *probes)
{
	probes->lock = open(probes->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (flock(probes->lock, LOCK_EX | LOCK_NB))
		return false;
	remove_events(probes->root, ALL_GROUPS);
	return true;
}

int probes_prepare(struct probes *probes)
{
	static const char *const names[] = { "enter", "leave", "return", KERNEL "enter" };
	const struct perf_event_attr dummy = { DUMMY_EVENT, .disabled = 1 };
	static unsigned int serial;
	int fd;

	/* Without perf, there would be no telling when a probe can be removed. */
	fd = pmuuser__perf_try(&dummy, on_thread(0), -1);
	if (fd < 0)
		return pmuuser__perf_explain(fd, "calls", &dummy, on_thread(0));
	close(fd);
	probes->latch = memfd_create("pmuuser-latch", MFD_CLOEXEC);
	if (probes->latch < 0)
		return pmuuser__fail(errno, "cannot make a file in memory: %s", strerror(errno));
	/* A forked child does not get this lock, and finds it gone once we have died. */
	(void)!lockf(probes->latch, F_TLOCK, 0);
	remove_orphans(probes);
	while (flock(probes->lock, LOCK_SH) && errno == EINTR)
		;
	(void)snprintf(probes->group, PROBE_GROUP_SIZE, PREFIX "%d_%u_%" PRIx64, getpid(),
		       __atomic_fetch_add(&serial, 1, __ATOMIC_RELAXED),
		       clock_now(CLOCK_MONOTONIC) & UINT32_MAX);
	for (size_t kind = 0; kind < ARRAY_SIZE(names); kind++)
		stpcpy(probes->events[kind], names[kind]);
	/* The kernel's list of misses leaves out the group. */
	(void)snprintf(probes->events[PROBE_KERNEL_RETURN], PROBE_EVENT_SIZE, "%s_" KERNEL "return",
		       probes->group);
	return 0;
}

void probes_unlatch(const struct probes *probes, bool unlatched)
{
	/* If this fails, so does the opening. */
	if (probes->defined)
		(void)!ftruncate(probes->latch, unlatched ? LATCH_OFFSET : 0);
}

void probes_remove(struct probes *probes)
{
	if (!probes->group[0])
		return;
	if (!lockf(probes->latch, F_TEST, 0))
		remove_events(probes->root, probes->group);
	close(probes->latch);
	close(probes->lock);
	if (remove_orphans(probes))
		for (int i = 0; i < MAX_PAUSES && !remove_events(probes->root, probes->group); i++)
			usleep(PAUSE_US);
	/* Another thread may have forked meanwhile. */
	flock(probes->lock, LOCK_UN);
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
#define UPROBE \
	"%c:%s/%s /proc/self/fd/%d:%#" PRIx64 " goroutine=%s:x64 stack_top=%s:x64 tag=\\%u:x32\n"

/* The latch comes second, since early 5.10 gives a running process only an event's first probe. */
static int add_uprobe(struct probes *probes, enum probe_kind kind, uint32_t tag,
		      const struct places *places, uint64_t offset)
{
	char type = kind == PROBE_RETURN ? 'r' : 'p', latch[256] = "";
	const char *event = probes->events[kind];
	int ret;

	if (!(probes->defined & BIT(kind)))
		(void)snprintf(latch, sizeof(latch), UPROBE, type, probes->group, event,
			       probes->latch, (uint64_t)LATCH_OFFSET, "\\0", "\\0", 0);
	ret = command(probes->root, "uprobe_events", UPROBE "%s", type, probes->group, event,
		      places->fd, offset, places->go ? FETCH_GOROUTINE : "\\0",
		      places->go ? "+8(" FETCH_GOROUTINE ")" : "\\0", tag, latch);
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
	char path[PATH_MAX], line[256];
	FILE *file;

	if (!(probes->defined & BIT(PROBE_KERNEL_RETURN)))
		return 0;
	(void)snprintf(path, sizeof(path), "%s/kprobe_profile", probes->root);
	file = fopen(path, "re");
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
