/* SPDX-License-Identifier: MIT */
/* The names of code that a process makes as it runs. */
#ifndef PMUUSER_LIB_PROFILE_JIT_H
#define PMUUSER_LIB_PROFILE_JIT_H

#include "profile/image.h"
#include "profile/roots.h"

/* Files are stamped by a clock that lags by up to a tick, and processes more coarsely still. */
#define STAMP_LAG_NS 20000000

/**
 * struct jitdump - a file that tells of each function as it is made; zero is none
 * @file: open, or NULL
 * @taken: how much of it has been read
 * @timed: its records are stamped by the samples' clock
 * @due: when the next was written, or UINT64_MAX if there is none yet
 * @symbols: what it has told of
 * @bytes: about how much memory those take
 */
struct jitdump {
	FILE *file;
	off_t taken;
	bool timed;
	uint64_t due;
	struct symbols symbols;
	size_t bytes;
};

/* Read the records that were written by @time, in a file that is @size long. */
int jitdump_read(struct jitdump *dump, off_t size, uint64_t time);

/**
 * struct jvm - the asking of a JVM for its map; zero is the start
 * @refuses: it is no JVM, or there is no way to ask it
 * @failures: how many requests in a row have brought no map
 * @first: when it was first thought of
 * @asked: when it was last asked
 * @next: the earliest that it will be again
 * @helper: the jattach that is asking, or 0
 */
struct jvm {
	bool refuses;
	unsigned int failures;
	uint64_t first;
	uint64_t asked;
	uint64_t next;
	pid_t helper;
};

/* Start to ask, if it is time or this is the @last chance, and if the process will answer. */
void jvm_ask(struct jvm *jvm, pid_t pid, const struct identity *known, bool last);
/* Whether a request is still under way. With @wait, it never is. */
bool jvm_is_busy(struct jvm *jvm, bool wait);
void jvm_abandon(struct jvm *jvm);

/**
 * struct jit - what is known of one process's generated code
 * @pid: the process
 * @born: when it began, by the clock that stamps files, or 0
 * @looked: it has been looked for in /proc
 * @identity: what that said; if it had ended, our own user stands for its
 * @tmp: its /tmp, if that is not ours, or -1. This outlasts its container.
 * @dump_path: where its jitdump is, until that is open, or NULL
 * @dump_inode: of that file
 * @dump: its jitdump
 * @map: what its perf-PID.map has told of
 * @seen: the status of that file, when it was last read
 * @first: where in the file that reading began
 * @taken: and where it has got to
 * @tail: the bytes just before there
 * @behind: there is more, so that @map may be out of date
 * @written: how many times the file has been found written from its start
 * @version: this changes whenever a name may have
 * @jvm: the asking
 */
struct jit {
	pid_t pid;
	uint64_t born;
	bool looked;
	struct identity identity;
	int tmp;
	char *dump_path;
	uint64_t dump_inode;
	struct jitdump dump;
	struct symbols map;
	struct stat seen;
	off_t first;
	off_t taken;
	char tail[256];
	bool behind;
	uint32_t written;
	uint32_t version;
	struct jvm jvm;
};

/* NULL for want of memory. */
struct jit *jit_new(pid_t pid, uint64_t born);
void jit_free(struct jit *jit);

/* A runtime maps its jitdump, so that a profiler will hear of it. */
bool is_jitdump(const char *path);
int jit_note_dump(struct jit *jit, const char *path, uint64_t inode);

/* Read what is new as of @time. @in_parts leaves most of a large map for the next calls. */
int jit_read(struct jit *jit, uint64_t time, bool in_parts);
/* The same for the jitdump alone, which is cheap enough to do for each sample. */
int jit_advance(struct jit *jit, uint64_t time);

struct symbol *jit_find(const struct jit *jit, uint64_t address);

#endif /* PMUUSER_LIB_PROFILE_JIT_H */
