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

void objects_init(struct objects *objects)
{
	objects->kernel = (struct object){ .key.type = OBJECT_KERNEL, .name = "[kernel]" };
	objects->unknown = (struct object){ .key.type = OBJECT_UNKNOWN, .name = "[unknown]" };
}

static void free_object(void *node)
{
	struct object *object = node;

	image_close(object->image);
	jit_free(object->jit);
	free(object);
}

void objects_free(struct objects *objects)
{
	tdestroy(objects->tree, free_object);
	symbols_free(&objects->kallsyms);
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

static void leave_idle(struct objects *objects, struct object *object)
{
	struct object **link = &objects->idle;

	if (!object->idle_since)
		return;
	while (*link != object)
		link = &(*link)->next_idle;
	*link = object->next_idle;
	object->idle_since = 0;
}

void object_get(struct objects *objects, struct object *object)
{
	leave_idle(objects, object);
	object->users++;
}

void object_release(struct objects *objects, struct object *object)
{
	leave_idle(objects, object);
	image_close(object->image);
	jit_free(object->jit);
	object->image = NULL;
	object->jit = NULL;
	object->read_in = 0;
	if (!object->frames) {
		tdelete(object, &objects->tree, by_identity);
		free(object);
	}
}

void object_put(struct objects *objects, struct object *object)
{
	if (--object->users)
		return;
	if (!object->image && !object->jit) {
		object_release(objects, object);
		return;
	}
	object->idle_since = clock_now(CLOCK_MONOTONIC);
	object->next_idle = objects->idle;
	objects->idle = object;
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

static void identify_file(const struct objects *objects, const struct mmap_record *record,
			  struct object *object)
{
	struct object_key *key = &object->key;
	struct stat file;

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		key->build_id_size = record->build_id_size <= MAX_BUILD_ID ? record->build_id_size :
									     0;
		memcpy(key->build_id, record->build_id, key->build_id_size);
		return;
	}
	object->mapped = objects->recorded ?: real_time(record_end(&record->header)->time);
	key->inode = record->inode;
	if (!stat(record->path, &file) && file.st_ino == record->inode) {
		key->changed = last_change(&file);
		key->rewritten = key->changed > object->mapped;
	}
}

static int make_jit(const struct objects *objects, struct object *object)
{
	uint64_t born = objects->recorded ? 0 : object->key.changed;

	if (!object->jit)
		object->jit = jit_new((pid_t)object->key.inode, born ? real_time(born) : 0);
	if (object->jit && objects->recorded)
		object->jit->looked = true;
	return object->jit ? 0 : no_memory();
}

int objects_map(struct objects *objects, const struct mmap_record *record, uint64_t born,
		struct mapping *mapping)
{
	bool has_id = record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
	bool dump = !has_id && is_jitdump(record->path);
	struct object wanted = { .name = record->path };
	int ret = 0;

	*mapping = (struct mapping){ record->start, record->start + record->length, record->offset,
				     NULL };
	if (dump || (!has_id && is_anonymous(record->path))) {
		wanted.key = (struct object_key){ .type = OBJECT_JIT,
						  .inode = record->pid,
						  .changed = born };
		wanted.name = "[jit]";
		mapping->offset = record->start;
	} else if (record->path[0] == '/') {
		identify_file(objects, record, &wanted);
	} else {
		/* A 32-bit program has another vDSO than ours. */
		bool vdso = !strcmp(record->path, "[vdso]") && record->start > UINT32_MAX;

		wanted.key.type = vdso ? OBJECT_VDSO : OBJECT_UNKNOWN;
		mapping->offset = 0;
	}
	mapping->object = intern(objects, &wanted);
	if (!mapping->object)
		return no_memory();
	object_get(objects, mapping->object);
	if (dump)
		ret = make_jit(objects, mapping->object) ?:
			      jit_note_dump(mapping->object->jit, record->path, record->inode);
	if (ret)
		object_put(objects, mapping->object);
	return ret;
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

	if (try_file(object, object->name) || !pid)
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

/* An object takes up to three: its own, that of its debugging information, and a root. */
static bool out_of_descriptors(struct objects *objects)
{
	int fds[3], count = 0;
	bool out;

	while (count < 3 && (fds[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
		count++;
	out = count < 3 && (errno == EMFILE || errno == ENFILE);
	while (count--)
		close(fds[count]);
	objects->starved |= out;
	return out;
}

int objects_read_kernel(struct objects *objects)
{
	FILE *file;
	int ret;

	if (objects->has_kallsyms || out_of_descriptors(objects))
		return 0;
	objects->has_kallsyms = true;
	file = fopen("/proc/kallsyms", "re");
	if (!file)
		return 0;
	ret = symbols_read_kallsyms(&objects->kallsyms, file);
	(void)fclose(file);
	return ret;
}

static int read_image(struct objects *objects, const struct mapping *mapping, pid_t pid)
{
	struct object *object = mapping->object;
	int root, ret;

	if (object->key.type != OBJECT_VDSO && out_of_descriptors(objects))
		return 0;
	if (object->key.type == OBJECT_VDSO)
		object->image = image_open_vdso();
	else
		open_file(mapping, pid);
	object->read_for = pid;
	if (!object->image)
		return 0;
	root = pid ? open_root(pid) : -1;
	ret = image_load_under(object->image, root);
	if (root >= 0)
		close(root);
	object->lacks_dwarf = !image_debug_size(object->image);
	return ret;
}

/* A file that was missing may be back, or another process may still have it. */
int object_read_image(struct objects *objects, const struct mapping *mapping, pid_t pid)
{
	const struct object *object = mapping->object;

	if (object->image || (object->read_in && object->read_for == pid))
		return 0;
	return read_image(objects, mapping, pid);
}

int object_reopen(struct objects *objects, struct object *object)
{
	int ret;

	if (object->image)
		return 0;
	object_get(objects, object);
	ret = read_image(objects, &(struct mapping){ .object = object }, 0);
	object_put(objects, object);
	return ret;
}

int object_read_jit(struct objects *objects, struct object *object, uint64_t time, bool in_parts)
{
	return make_jit(objects, object)	   ?:
		       out_of_descriptors(objects) ? 0 :
						     jit_read(object->jit, time, in_parts);
}

struct symbol *object_find(struct objects *objects, struct object *object, uint64_t place,
			   uint64_t *address)
{
	*address = place;
	if (object->key.type == OBJECT_KERNEL)
		return symbols_find(&objects->kallsyms, place);
	if (object->jit)
		return jit_find(object->jit, place);
	if (!object->image || !image_address_of(object->image, place, address))
		return NULL;
	return image_find(object->image, *address);
}
