// SPDX-License-Identifier: MIT
/* Finding the symbols of what was mapped, and of nothing that has since taken its name. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <search.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/object.h"

#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
/* Files are stamped by a clock that lags by up to a tick. */
#define STAMP_LAG_NS 10000000

void objects_init(struct objects *objects)
{
	objects->kernel = (struct object){ .key.type = OBJECT_KERNEL, .name = "[kernel]" };
	objects->unknown = (struct object){ .key.type = OBJECT_UNKNOWN, .name = "[unknown]" };
}

static void free_object(void *node)
{
	struct object *object = node;

	image_close(object->image);
	symbols_free(&object->symbols);
	free(object);
}

void objects_free(struct objects *objects)
{
	tdestroy(objects->tree, free_object);
	symbols_free(&objects->kernel.symbols);
}

static int by_identity(const void *a, const void *b)
{
	const struct object *x = a, *y = b;

	return memcmp(&x->key, &y->key, sizeof(x->key)) ?: strcmp(x->name, y->name);
}

static struct object *intern(struct objects *objects, const struct object *wanted)
{
	struct object **found = tfind(wanted, &objects->tree, by_identity), *object;
	size_t size = strlen(wanted->name) + 1;

	if (found)
		return *found;
	object = malloc(sizeof(*object) + size);
	if (!object)
		return NULL;
	*object = *wanted;
	object->name = memcpy(object + 1, wanted->name, size);
	if (tsearch(object, &objects->tree, by_identity))
		return object;
	free(object);
	return NULL;
}

/* A record's time by the clock that stamps files. One that came from /proc has none. */
static uint64_t real_time(uint64_t time)
{
	return clock_now(CLOCK_REALTIME) - (time ? clock_now(CLOCK_MONOTONIC) - time : 0);
}

static bool is_anonymous(const char *path)
{
	static const char *const starts[] = { "//anon",	 "[anon", "[heap",	    "[stack",
					      "/memfd:", "/SYSV", "/anon_hugepage", "/dev/zero" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(path, starts[i], strlen(starts[i])))
			return true;
	return false;
}

/* Unlinking a file sets its ctime too, and leaves its contents alone. */
static uint64_t last_change(const struct stat *file)
{
	return nanoseconds(file->st_nlink ? file->st_ctim : file->st_mtim);
}

static void identify_file(const struct mmap_record *record, struct object *object)
{
	struct object_key *key = &object->key;
	struct stat file;

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		key->build_id_size = record->build_id_size <= MAX_BUILD_ID ? record->build_id_size :
									     0;
		memcpy(key->build_id, record->build_id, key->build_id_size);
		return;
	}
	object->mapped = real_time(record_end(&record->header)->time);
	key->inode = record->inode;
	if (!stat(record->path, &file) && file.st_ino == record->inode) {
		key->changed = last_change(&file);
		key->rewritten = key->changed > object->mapped;
	}
}

int objects_map(struct objects *objects, const struct mmap_record *record, uint64_t born,
		struct mapping *mapping)
{
	struct object wanted = { .name = record->path };

	*mapping = (struct mapping){ record->start, record->start + record->length, record->offset,
				     NULL };
	if (is_anonymous(record->path) && !(record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		wanted.key = (struct object_key){ .type = OBJECT_JIT,
						  .inode = record->pid,
						  .changed = born };
		wanted.name = "[jit]";
		mapping->offset = record->start;
	} else if (record->path[0] == '/') {
		identify_file(record, &wanted);
	} else {
		/* A 32-bit program has another vDSO than ours. */
		bool vdso = !strcmp(record->path, "[vdso]") && record->start > UINT32_MAX;

		wanted.key.type = vdso ? OBJECT_VDSO : OBJECT_UNKNOWN;
		mapping->offset = 0;
	}
	mapping->object = intern(objects, &wanted);
	return mapping->object ? 0 : no_memory();
}

/* Overlays and btrfs give stat() another device than they give perf, so that is no test. */
static bool try_file(struct object *object, const char *path)
{
	const struct object_key *key = &object->key;
	struct image *image;
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return false;
	if (!key->build_id_size &&
	    (file.st_ino != key->inode || last_change(&file) > object->mapped))
		return false;
	image = image_open(open(path, READ_FLAGS), object->name);
	if (image &&
	    (!key->build_id_size || image_has_build_id(image, key->build_id, key->build_id_size)))
		object->image = image;
	else
		image_close(image);
	return object->image;
}

/* While the process lives, /proc has files that are in a container or have been deleted. */
static void open_file(const struct mapping *mapping, pid_t pid)
{
	struct object *object = mapping->object;
	char path[PATH_MAX + 32];

	if (try_file(object, object->name))
		return;
	(void)snprintf(path, sizeof(path), "/proc/%d/root%s", pid, object->name);
	if (try_file(object, path))
		return;
	(void)snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	if (try_file(object, path))
		return;
	(void)snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
		       mapping->start, mapping->end);
	try_file(object, path);
}

static int read_kernel(struct object *object)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	int ret = file ? symbols_read_kallsyms(&object->symbols, file) : 0;

	if (file)
		(void)fclose(file);
	return ret;
}

/* A map that is older than the process was left by another with the same number. */
static int read_jit(struct object *object)
{
	uint64_t born = object->key.changed;
	struct stat status;
	char path[48];
	FILE *file;
	int fd, ret;

	(void)snprintf(path, sizeof(path), "/tmp/perf-%" PRIu64 ".map", object->key.inode);
	if (lstat(path, &status) || !S_ISREG(status.st_mode) || status.st_size <= object->taken ||
	    (born && nanoseconds(status.st_mtim) + STAMP_LAG_NS < real_time(born)))
		return 0;
	fd = open(path, READ_FLAGS | O_NOFOLLOW);
	if (fd < 0)
		return 0;
	file = fdopen(fd, "r");
	if (!file) {
		close(fd);
		return no_memory();
	}
	ret = fseeko(file, object->taken, SEEK_SET) ?
		      0 :
		      symbols_read_perf_map(&object->symbols, file, &object->taken);
	(void)fclose(file);
	return ret;
}

/* An object takes up to two: its own, and that of its debugging information. */
static bool out_of_descriptors(void)
{
	int first = open("/", O_PATH | O_CLOEXEC);
	int second = first < 0 ? -1 : fcntl(first, F_DUPFD_CLOEXEC, 0);
	bool out = second < 0 && (errno == EMFILE || errno == ENFILE);

	if (first >= 0)
		close(first);
	if (second >= 0)
		close(second);
	return out;
}

static bool needs_reading(const struct object *object, pid_t pid)
{
	if (object->key.type == OBJECT_JIT)
		return true;
	/* A file that was missing may be back, or another process may still have it. */
	if (object->key.type == OBJECT_FILE)
		return !object->read_in || (!object->image && object->read_for != pid);
	return object->key.type != OBJECT_UNKNOWN && !object->read_in;
}

int object_read(struct objects *objects, const struct mapping *mapping, pid_t pid, uint64_t round)
{
	struct object *object = mapping->object;
	bool needed = needs_reading(object, pid);

	object->read_in = round;
	if (!needed)
		return 0;
	if (object->key.type != OBJECT_VDSO && out_of_descriptors()) {
		objects->starved = true;
		return 0;
	}
	object->read_for = pid;
	if (object->key.type == OBJECT_JIT)
		return read_jit(object);
	if (object->key.type == OBJECT_KERNEL)
		return read_kernel(object);
	if (object->key.type == OBJECT_VDSO)
		object->image = image_open_vdso();
	else
		open_file(mapping, pid);
	return object->image ? image_load(object->image) : 0;
}

struct symbol *object_find(struct object *object, uint64_t place, uint64_t *address)
{
	*address = place;
	if (!object->image)
		return symbols_find(&object->symbols, place);
	if (!image_address_of(object->image, place, address))
		return NULL;
	return symbols_find(image_symbols(object->image), *address);
}
