// SPDX-License-Identifier: MIT
/*
 * Finding a process's perf-PID.map and its jitdump, and following them as they
 * change. Anybody may write to /tmp, so each is believed only for its owner.
 */
#include <fcntl.h>
#include <unistd.h>

#include "profile/jit.h"

#define MAX_MAP (64L << 20)
#define MAP_PART (2L << 20)

struct jit *jit_new(pid_t pid, uint64_t born)
{
	struct jit *jit = calloc(1, sizeof(*jit));

	if (!jit)
		return NULL;
	jit->pid = pid;
	jit->born = born;
	jit->identity.own_pid = pid;
	jit->identity.real = geteuid();
	jit->tmp = -1;
	return jit;
}

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	jvm_abandon(&jit->jvm);
	if (jit->tmp >= 0)
		close(jit->tmp);
	if (jit->dump.file)
		(void)fclose(jit->dump.file);
	symbols_free(&jit->dump.symbols);
	symbols_free(&jit->map);
	free(jit->dump_path);
	free(jit);
}

bool is_jitdump(const char *path)
{
	const char *name = strrchr(path, '/');

	if (!name || strncmp(name, "/jit-", strlen("/jit-")) != 0)
		return false;
	name += strlen("/jit-");
	return !strcmp(name + strspn(name, "0123456789"), ".dump");
}

int jit_note_dump(struct jit *jit, const char *path, uint64_t inode)
{
	if (jit->dump_inode == inode)
		return 0;
	free(jit->dump_path);
	jit->dump_path = strdup(path);
	jit->dump_inode = inode;
	return jit->dump_path ? 0 : no_memory();
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* When a process began, by the clock that stamps files. */
static uint64_t birth_of(const struct identity *identity)
{
	return clock_now(CLOCK_REALTIME) - clock_now(CLOCK_BOOTTIME) +
	       identity->began * (1000000000 / sysconf(_SC_CLK_TCK));
}

static void look_at_process(struct jit *jit)
{
	struct stat theirs, ours;
	int root;

	jit->looked = true;
	if (!identify(jit->pid, &jit->identity))
		return;
	jit->born = jit->born ?: birth_of(&jit->identity);
	root = open_root(jit->pid);
	if (root < 0)
		return;
	jit->tmp = open_directory(root, "/tmp");
	close(root);
	if (jit->tmp >= 0 && !fstat(jit->tmp, &theirs) && !stat("/tmp", &ours) &&
	    is_same_file(&theirs, &ours)) {
		close(jit->tmp);
		jit->tmp = -1;
	}
}

static bool owns(const struct identity *identity, const struct stat *file)
{
	return !file->st_uid || file->st_uid == identity->real ||
	       file->st_uid == identity->effective;
}

/*
 * Takes @fd. A file that is older than the process was left by another with the
 * same number. The process may have changed its user since it was looked at.
 */
static int if_believed(struct jit *jit, int fd, const struct stat *file)
{
	struct identity now;

	if (fd < 0)
		return -1;
	if (!owns(&jit->identity, file) && identify(jit->pid, &now) &&
	    now.began == jit->identity.began)
		jit->identity = now;
	if (owns(&jit->identity, file) && nanoseconds(file->st_mtim) + STAMP_LAG_NS >= jit->born)
		return fd;
	close(fd);
	return -1;
}

/* In @tmp, or -1 for ours. */
static int try_map(struct jit *jit, int tmp, pid_t pid, struct stat *file)
{
	char path[48];

	(void)snprintf(path, sizeof(path), "%s/perf-%d.map", tmp < 0 ? "/tmp" : "", pid);
	return if_believed(jit, open_regular(tmp, path, O_NOFOLLOW, file), file);
}

/* An agent may have copied a container's map out to our /tmp, under our number for it. */
static int open_map(struct jit *jit, struct stat *file)
{
	int fd = try_map(jit, jit->tmp, jit->identity.own_pid, file);

	if (fd < 0 && (jit->tmp >= 0 || jit->identity.own_pid != jit->pid))
		return try_map(jit, -1, jit->pid, file);
	return fd;
}

static void read_tail(const struct jit *jit, int fd, char tail[sizeof(jit->tail)])
{
	off_t size = jit->taken < (off_t)sizeof(jit->tail) ? jit->taken : (off_t)sizeof(jit->tail);

	memset(tail, 0, sizeof(jit->tail));
	if (pread(fd, tail, size, jit->taken - size) < 0)
		*tail = '\0';
}

/* Whether a map that has changed has only had lines added. A JVM writes all of its own again. */
static bool has_grown(const struct jit *jit, int fd, const struct stat *file)
{
	char tail[sizeof(jit->tail)];

	if (!is_same_file(file, &jit->seen) || file->st_size <= jit->seen.st_size || jit->jvm.asked)
		return false;
	read_tail(jit, fd, tail);
	return !memcmp(tail, jit->tail, sizeof(tail));
}

/* The last line for an address wins, so the end of a map that is too long is right by itself. */
static void start_again(struct jit *jit, int fd, const struct stat *file)
{
	char byte = '\0';

	symbols_free(&jit->map);
	jit->taken = file->st_size > MAX_MAP ? file->st_size - MAX_MAP / 2 : 0;
	for (int i = 0; jit->taken && i < 4096 && byte != '\n'; i++)
		if (pread(fd, &byte, 1, jit->taken++) != 1)
			break;
	if (jit->taken && byte != '\n')
		jit->taken = file->st_size;
	jit->first = jit->taken;
}

static int read_map(struct jit *jit, bool in_parts)
{
	struct stat now;
	int fd = open_map(jit, &now), ret = 0;
	bool changed, anew;
	FILE *file;
	off_t end;

	if (fd < 0)
		return 0;
	changed = !is_same_file(&now, &jit->seen) || now.st_size != jit->seen.st_size ||
		  nanoseconds(now.st_mtim) != nanoseconds(jit->seen.st_mtim);
	file = changed || jit->behind ? fdopen(fd, "r") : NULL;
	if (!file) {
		close(fd);
		return changed || jit->behind ? no_memory() : 0;
	}
	anew = changed && !has_grown(jit, fd, &now);
	if (anew || now.st_size - jit->first > MAX_MAP)
		start_again(jit, fd, &now);
	end = in_parts && now.st_size - jit->taken > MAP_PART ? jit->taken + MAP_PART : now.st_size;
	if (!fseeko(file, jit->taken, SEEK_SET))
		ret = symbols_read_perf_map(&jit->map, file, &jit->taken, end);
	read_tail(jit, fd, jit->tail);
	(void)fclose(file);
	jit->behind = jit->taken >= end && jit->taken < now.st_size;
	jit->seen = now;
	jit->written += anew;
	jit->version++;
	jit->jvm.failures = 0;
	return ret;
}

static int try_dump(struct jit *jit, int root, const char *path)
{
	struct stat file;
	int fd = if_believed(jit, open_regular(root, path, O_NOFOLLOW, &file), &file);

	if (fd < 0 || file.st_ino == jit->dump_inode)
		return fd;
	close(fd);
	return -1;
}

static void open_dump(struct jit *jit)
{
	int root = open_root(jit->pid), fd = try_dump(jit, root, jit->dump_path);

	if (root >= 0)
		close(root);
	if (fd < 0 && root >= 0)
		fd = try_dump(jit, -1, jit->dump_path);
	free(jit->dump_path);
	jit->dump_path = NULL;
	if (fd < 0)
		return;
	if (jit->dump.file)
		(void)fclose(jit->dump.file);
	jit->dump.file = fdopen(fd, "r");
	jit->dump.taken = 0;
	if (!jit->dump.file)
		close(fd);
}

static int read_dump(struct jit *jit, uint64_t time)
{
	off_t taken = jit->dump.taken;
	struct stat file;
	int ret;

	if (jit->dump_path)
		open_dump(jit);
	if (!jit->dump.file || fstat(fileno(jit->dump.file), &file))
		return 0;
	ret = jitdump_read(&jit->dump, file.st_size, time);
	jit->version += jit->dump.taken != taken;
	return ret;
}

int jit_advance(struct jit *jit, uint64_t time)
{
	if (jit->looked && (jit->dump_path || (jit->dump.file && time >= jit->dump.due)))
		return read_dump(jit, time);
	return 0;
}

int jit_read(struct jit *jit, uint64_t time, bool in_parts)
{
	if (!jit->looked)
		look_at_process(jit);
	return read_dump(jit, time) ?: jvm_is_busy(&jit->jvm, false) ? 0 : read_map(jit, in_parts);
}

struct symbol *jit_find(const struct jit *jit, uint64_t address)
{
	struct symbol *symbol = symbols_find(&jit->dump.symbols, address);

	return symbol || jit->behind ? symbol : symbols_find(&jit->map, address);
}
