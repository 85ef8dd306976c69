/* SPDX-License-Identifier: MIT */
/* The things that code is mapped from: files, the vDSO, a JIT's memory and the kernel. */
#ifndef PMUUSER_LIB_PROFILE_OBJECT_H
#define PMUUSER_LIB_PROFILE_OBJECT_H

#include <sys/types.h>

#include "profile/image.h"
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
 * @image: for a file that could be trusted, and the vDSO
 * @symbols: for the kernel and a JIT
 * @taken: how much of a JIT's map has been read
 */
struct object {
	struct object_key key;
	const char *name;
	uint64_t mapped;
	uint64_t read_in;
	pid_t read_for;
	struct image *image;
	struct symbols symbols;
	off_t taken;
};

/* @starved is set once an object has gone unread for want of descriptors. */
struct objects {
	void *tree;
	struct object kernel;
	struct object unknown;
	bool starved;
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

/* Describe what @record maps, in a process that began at @born, or 0 if that is unknown. */
int objects_map(struct objects *objects, const struct mmap_record *record, uint64_t born,
		struct mapping *mapping);

/* Read what is new in the object of @mapping, which process @pid has. Call it once a @round. */
int object_read(struct objects *objects, const struct mapping *mapping, pid_t pid, uint64_t round);

/* Turn a @place in @object into its address, and find its symbol or NULL. */
struct symbol *object_find(struct object *object, uint64_t place, uint64_t *address);

#endif /* PMUUSER_LIB_PROFILE_OBJECT_H */
