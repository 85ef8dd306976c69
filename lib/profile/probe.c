// SPDX-License-Identifier: MIT
/*
 * uprobes, defined in tracefs. perf's "uprobe" PMU would leave nothing to clean
 * up, but the kernel reads its path again from the memory of each process that
 * inherits the event, and so fails the target's fork().
 */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "profile/image.h"
#include "profile/plan.h"

#define PREFIX "pmuuser_"
#define OR_REPLACE \
	"or if nothing throws through it, give --replace-return (PMUUSER_PROFILE_REPLACE_RETURN)"

/**
 * struct places - where a function's probes go
 * @entry: its offset in the file
 * @nr_returns: entries in @returns; with none, the kernel replaces the return address
 * @returns: their offsets in the file
 */
struct places {
	uint64_t entry;
	unsigned int nr_returns;
	uint64_t returns[MAX_RETURNS];
};

/* Returns 0 or -errno alone. Without O_APPEND, opening the file would delete every probe. */
static __printf(2, 3) int command(const char *root, const char *format, ...)
{
	char text[PATH_MAX];
	va_list args;
	int fd, ret;

	(void)snprintf(text, sizeof(text), "%s/uprobe_events", root);
	fd = open(text, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	va_start(args, format);
	ret = vdprintf(fd, format, args) < 0 ? -errno : 0;
	va_end(args);
	close(fd);
	return ret;
}

void probes_remove(const char *root, const char *group)
{
	command(root, "-:%s/enter\n", group);
	command(root, "-:%s/leave\n", group);
}

/* Those of a profiler that was killed. They do nothing, but would pile up. */
static void remove_orphans(const char *root)
{
	char line[PATH_MAX], *group = line + strlen("p:");
	FILE *file;

	(void)snprintf(line, sizeof(line), "%s/uprobe_events", root);
	file = fopen(line, "re");
	while (file && fgets(line, sizeof(line), file)) {
		if (strncmp(line, "p:" PREFIX, strlen("p:" PREFIX)) != 0)
			continue;
		group[strcspn(group, "/")] = '\0';
		if (kill((pid_t)strtol(group + strlen(PREFIX), NULL, 10), 0) && errno == ESRCH)
			probes_remove(root, group);
	}
	if (file)
		(void)fclose(file);
}

static int find_places(struct image *image, const struct symbol *function, const char *name,
		       bool may_replace, struct places *places)
{
	struct returns returns;

	returns_find(image, function, &returns);
	if (returns.loops)
		return pmuuser__fail(EOPNOTSUPP,
				     "'%s' begins with a loop, so its rounds cannot be told from "
				     "its calls; name its caller",
				     name);
	for (unsigned int i = 0; i < returns.count; i++)
		returns.hidden |= !image_offset_of(image, returns.at[i], &places->returns[i]);
	if (returns.authenticates && !may_replace)
		return pmuuser__fail(
			EOPNOTSUPP,
			"timing '%s' would make an exception fatal, since it returns "
			"by 'retaa' or 'retab', which the kernel cannot probe; compile "
			"it with -march=armv8.2-a or -mbranch-protection=bti, " OR_REPLACE,
			name);
	if (returns.hidden && !may_replace)
		return pmuuser__fail(EOPNOTSUPP,
				     "timing '%s' would make an exception fatal, since not all of "
				     "its exits lead to arm64's plain 'ret' in a named function of "
				     "its file; name the function that it jumps to, " OR_REPLACE,
				     name);
	places->nr_returns = returns.hidden ? 0 : returns.count;
	return 0;
}

static int find_function(struct image *image, const char *path, const char *name, bool may_replace,
			 struct places *places)
{
	const struct symbols *symbols = image_symbols(image);
	struct symbol *found = NULL;
	enum naming best = NAMES_NOT;
	bool several = false;

	for (size_t i = 0; i < symbols->count; i++) {
		struct symbol *symbol = &symbols->all[i];
		enum naming naming = naming_of(name, symbol->name, symbol_name(symbol));

		if (!strcmp(symbol->name, "runtime.morestack_noctxt") ||
		    !strcmp(symbol->name, "runtime.morestack_noctxt.abi0"))
			return pmuuser__fail(EOPNOTSUPP,
					     "'%s' is a Go program, which a probe on a return "
					     "would crash",
					     path);
		if (naming == NAMES_NOT || naming < best)
			continue;
		several = found && naming == best && (several || found->start != symbol->start);
		found = symbol;
		best = naming;
	}
	if (several)
		return pmuuser__fail(EINVAL,
				     "'%s' has several functions called '%s'; give one in full, "
				     "such as '%s'",
				     path, name, symbol_name(found));
	if (!found || !image_offset_of(image, found->start, &places->entry))
		return pmuuser__fail(ENOENT,
				     "'%s' has no function '%s'; it may be inlined or stripped, or "
				     "in a library, which must be named",
				     path, name);
	if (found->indirect)
		return pmuuser__fail(EOPNOTSUPP,
				     "'%s' only chooses among several versions as the program "
				     "loads; name one of those",
				     name);
	return find_places(image, found, name, may_replace, places);
}

/* The kernel would split a path at its spaces, so it gets a descriptor's. */
static int define(const char *root, int fd, const struct places *places, char *group)
{
	static const char format[] = "%c:%s/%s /proc/self/fd/%d:%#" PRIx64 "\n";
	static unsigned int serial;
	int ret;

	remove_orphans(root);
	(void)snprintf(group, PROBE_GROUP_SIZE, PREFIX "%d_%u_%" PRIx64, getpid(),
		       __atomic_fetch_add(&serial, 1, __ATOMIC_RELAXED),
		       clock_now(CLOCK_MONOTONIC) & UINT32_MAX);
	ret = command(root, format, 'p', group, "enter", fd, places->entry);
	if (!ret && !places->nr_returns)
		ret = command(root, format, 'r', group, "leave", fd, places->entry);
	for (unsigned int i = 0; !ret && i < places->nr_returns; i++)
		ret = command(root, format, 'p', group, "leave", fd, places->returns[i]);
	if (ret == -ENOENT)
		return pmuuser__fail(EOPNOTSUPP, "this kernel cannot probe a function; build it "
						 "with CONFIG_UPROBE_EVENTS");
	if (ret == -EACCES || ret == -EPERM)
		return pmuuser__fail(EACCES, "only root may probe a function");
	return ret ? pmuuser__fail(-ret, "cannot probe the function: %s", strerror(-ret)) : 0;
}

int probes_add(const char *root, const char *path, const char *function, bool *replace, char *group)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct places places = { 0 };
	struct image *image;
	int ret;

	if (fd < 0)
		return pmuuser__fail(errno, "cannot read '%s': %s", path, strerror(errno));
	image = image_open(fd, path);
	if (!image)
		return pmuuser__fail(ENOEXEC, "'%s' is not a program or library in ELF", path);
	ret = image_load(image) ?: find_function(image, path, function, *replace, &places);
	*replace = !places.nr_returns;
	if (!ret)
		ret = define(root, fd, &places, group);
	image_close(image);
	return ret;
}
