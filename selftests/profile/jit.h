/* SPDX-License-Identifier: GPL-2.0-only */
/* Functions that stay as they are written, and code that is made at run time. */
#ifndef SELFTESTS_PROFILE_JIT_H
#define SELFTESTS_PROFILE_JIT_H

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support.h"

#define KEPT __attribute__((__noipa__))
#define NO_TAIL_CALL() __asm__ __volatile__("")

/* It does what spin() does. */
typedef void jit_fn(uint64_t rounds);

static inline jit_fn *jit_compile(void)
{
	static const uint32_t loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
	char *code = mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	return (jit_fn *)code;
}

static inline void jit_name(jit_fn *code, const char *name)
{
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "ae");
	fprintf(map, "%lx c %s\n", (unsigned long)code, name);
	fclose(map);
}

#endif /* SELFTESTS_PROFILE_JIT_H */
