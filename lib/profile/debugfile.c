// SPDX-License-Identifier: MIT
/*
 * Finding the symbols that were stripped from a file. The libraries that this
 * takes are loaded when they are first needed, and may be missing.
 */
#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <unistd.h>

#include "profile/binary.h"
#include "profile/roots.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define MAX_UNPACKED (256 << 20)
#define XZ_NO_ROOM 10

typedef unsigned long crc_fn(unsigned long crc, const void *bytes, unsigned int size);
typedef int unpack_fn(uint64_t *memory, uint32_t flags, const void *allocator, const void *in,
		      size_t *in_at, size_t in_size, void *out, size_t *out_at, size_t out_size);
typedef void *begin_fn(void);
typedef int fetch_fn(void *client, const void *id, int size, char **path);
typedef void end_fn(void *client);

static void *optional_function(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_NOW | RTLD_NODELETE);
	void *function = handle ? dlsym(handle, name) : NULL;

	if (handle)
		dlclose(handle);
	return function;
}

static bool has_checksum(int fd, uint32_t wanted)
{
	crc_fn *crc32 = optional_function("libz.so.1", "crc32");
	unsigned long sum = 0;
	char bytes[16384];
	ssize_t size;

	if (!crc32)
		return false;
	for (off_t at = 0; (size = pread(fd, bytes, sizeof(bytes), at)) > 0; at += size)
		sum = crc32(sum, bytes, size);
	return !size && sum == wanted;
}

/* Takes @fd. The build-id vouches for it, or if there is none the debuglink's checksum. */
static struct image *if_belongs(struct image *image, int fd, const char *path)
{
	struct image *debug = image_open(fd, path);
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(image->elf, &id);
	GElf_Word crc;

	/* A debuglink may have the program's own name. */
	if (debug &&
	    (debug->opened.st_ino != image->opened.st_ino ||
	     debug->opened.st_dev != image->opened.st_dev) &&
	    (size > 0 ? image_has_build_id(debug, id, size) :
			dwelf_elf_gnu_debuglink(image->elf, &crc) && has_checksum(fd, crc)))
		return debug;
	image_close(debug);
	return NULL;
}

static __printf(3, 4) struct image *try_path(struct image *image, int root, const char *format, ...)
{
	char path[PATH_MAX];
	struct stat status;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return if_belongs(image, open_regular(root, path, 0, &status), path);
}

/* Where gdb looks. */
static struct image *find_under(struct image *image, int root)
{
	const char *slash = image->path ? strrchr(image->path, '/') : NULL, *link;
	int dir = slash ? (int)(slash + 1 - image->path) : 0;
	struct image *debug = NULL;
	char hex[128] = "";
	const uint8_t *id;
	ssize_t size = dwelf_elf_gnu_build_id(image->elf, (const void **)&id);
	GElf_Word crc;

	for (ssize_t i = 0; i < size && i < (ssize_t)sizeof(hex) / 2; i++)
		pmuuser__append(hex, sizeof(hex), "%02x", id[i]);
	if (size > 0)
		debug = try_path(image, root, DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex, hex + 2);
	link = dwelf_elf_gnu_debuglink(image->elf, &crc);
	if (debug || !link || !slash)
		return debug;
	debug = try_path(image, root, "%.*s%s", dir, image->path, link);
	debug = debug ?: try_path(image, root, "%.*s.debug/%s", dir, image->path, link);
	return debug ?: try_path(image, root, DEBUG_ROOT "%.*s%s", dir, image->path, link);
}

struct image *debugfile_find(struct image *image, int root)
{
	return (root < 0 ? NULL : find_under(image, root)) ?: find_under(image, -1);
}

/* MiniDebugInfo is an ELF file of symbols, compressed by xz. */
struct image *debugfile_unpack(struct image *image)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(image_section(image, ".gnu_debugdata", &header), NULL);
	unpack_fn *unpack = data && data->d_size ?
				    optional_function("liblzma.so.5", "lzma_stream_buffer_decode") :
				    NULL;
	int ret = XZ_NO_ROOM;

	for (size_t room = 1 << 20; unpack && ret == XZ_NO_ROOM && room <= MAX_UNPACKED;
	     room *= 4) {
		uint64_t memory = MAX_UNPACKED;
		size_t taken = 0, size = 0;
		void *bytes = malloc(room);

		if (!bytes)
			break;
		ret = unpack(&memory, 0, NULL, data->d_buf, &taken, data->d_size, bytes, &size,
			     room);
		if (!ret)
			return image_open_memory(bytes, size);
		free(bytes);
	}
	return NULL;
}

/* A descriptor, or a negative errno. */
static int fetch(const void *id, int size)
{
	static const char library[] = "libdebuginfod.so.1";
	begin_fn *begin = optional_function(library, "debuginfod_begin");
	fetch_fn *find = optional_function(library, "debuginfod_find_debuginfo");
	end_fn *end = optional_function(library, "debuginfod_end");
	void *client = begin && find && end ? begin() : NULL;
	int fd;

	if (!client)
		return -EOPNOTSUPP;
	fd = find(client, id, size, NULL);
	end(client);
	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

bool debuginfod_is_set(void)
{
	return *(secure_getenv("DEBUGINFOD_URLS") ?: "");
}

int image_fetch_debug_file(struct image *image, bool *give_up)
{
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(image->elf, &id);
	int fd;

	if (size <= 0 || image->debug || image_debug_size(image))
		return 0;
	fd = fetch(id, (int)size);
	/* A server that is out of reach would cost its time-out for each file. */
	*give_up = fd < 0 && fd != -ENOENT;
	image->debug = if_belongs(image, fd, "");
	return image->debug ? functions_read(image) : 0;
}
