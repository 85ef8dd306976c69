/* SPDX-License-Identifier: MIT */
/* The things that code is mapped from: files, the vDSO, a JIT's memory and the kernel. */
#ifndef PMUUSER_LIB_PROFILE_OBJECT_H
#define PMUUSER_LIB_PROFILE_OBJECT_H

#include <sys/types.h>

#include "profile/image.h"
#include "profile/jit.h"
#include "profile/record.h"

enum object_type {
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_JIT,
	OBJECT_KERNEL,
	OBJECT_UNKNOWN,
};

/**
 * struct object_key - what tells one object from another of the same name
 * @type: an enum object_type
 * @build_id_size: or 0, and then the next two identify a file
 * @inode: of the file, or a JIT's process
 * @changed: when the file was last changed, or a JIT's process began
 * @rewritten: that was after it was mapped
 * @build_id: the file's
 */
struct object_key {
	uint32_t type;
	uint32_t build_id_size;
	uint64_t inode;
	uint64_t changed;
	uint32_t rewritten;
	uint8_t build_id[MAX_BUILD_ID];
};

/**
 * struct object - one of them, which is read when a sample first lands in it
 * @key: its identity
 * @name: its path, or a name in brackets
 * @mapped: when it was first mapped, by the clock that stamps files
 * @read_in: the round in which it was last read, or 0
 * @read_for: the process that it was last looked for in
 * @users: how many mappings have it
 * @lacks_dwarf: its image has been seen to have no debugging information
 * @idle_since: when it lost the last of them while it had been read, or 0
 * @next_idle: the next such object
 * @image: for a file that could be trusted, and the vDSO
 * @jit: for a JIT
 * @frames: a list of those in it, which keep it in being
 * @pending: a list of those of a JIT whose names may yet change
 * @next_sampled: the next object that has frames
 */
struct object {
	struct object_key key;
	const char *name;
	uint64_t mapped;
	uint64_t read_in;
	pid_t read_for;
	unsigned int users;
	bool lacks_dwarf;
	uint64_t idle_since;
	struct object *next_idle;
	struct image *image;
	struct jit *jit;
	struct frame *frames;
	struct frame *pending;
	struct object *next_sampled;
};

/**
 * struct objects - all of them
 * @tree: but for the next two
 * @kernel: that
 * @unknown: whatever lies outside the mappings
 * @idle: a list of those that have been read and are no longer mapped, the latest first
 * @kallsyms: the kernel's symbols
 * @has_kallsyms: they have been read
 * @starved: an object has gone unread for want of descriptors
 * @recorded: when the file that the records come from was written, by the clock that
 *	stamps files, or 0. Its processes are gone, and their numbers may be others'.
 */
struct objects {
	void *tree;
	struct object kernel;
	struct object unknown;
	struct object *idle;
	struct symbols kallsyms;
	bool has_kallsyms;
	bool starved;
	uint64_t recorded;
};

/* Addresses from @start to @end are the places in @object from @offset on. */
struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct object *object;
};

void objects_init(struct objects *objects);
void objects_free(struct objects *objects);

/*
 * Describe what @record maps, in a process that began at @born, or 0 if that is
 * unknown. The object gains a user.
 */
int objects_map(struct objects *objects, const struct mmap_record *record, uint64_t born,
		struct mapping *mapping);
void object_get(struct objects *objects, struct object *object);
void object_put(struct objects *objects, struct object *object);
/* Forget what has been read of an object that has no users, and free it if it has no frames. */
void object_release(struct objects *objects, struct object *object);

/* These four leave an object as it is if it cannot be read. */
int objects_read_kernel(struct objects *objects);
/* Read the image of @mapping, which process @pid has. Call it before setting @read_in. */
int object_read_image(struct objects *objects, const struct mapping *mapping, pid_t pid);
/* The same with no process, for one that has frames. It may become idle. */
int object_reopen(struct objects *objects, struct object *object);
/* Read what is new of a JIT, as jit_read() does. */
int object_read_jit(struct objects *objects, struct object *object, uint64_t time, bool in_parts);

/* Turn a @place in @object into its address, and find its symbol or NULL. */
struct symbol *object_find(struct objects *objects, struct object *object, uint64_t place,
			   uint64_t *address);

#endif /* PMUUSER_LIB_PROFILE_OBJECT_H */
