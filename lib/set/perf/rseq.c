// SPDX-License-Identifier: MIT
/*
 * A thread has one rseq area. glibc registers it from 2.35 on, and may have been
 * told not to. With a C library that knows nothing of rseq, we register our own,
 * for no longer than it is needed, since that keeps others from doing so.
 */
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "set/perf/state.h"

#ifdef __aarch64__

#define AREA_SIZE 32 /* and its alignment */
#define FLAG_UNREGISTER 1

extern const ptrdiff_t libc_rseq_offset __asm__("__rseq_offset") __attribute__((__weak__));
extern const unsigned int libc_rseq_size __asm__("__rseq_size") __attribute__((__weak__));

/* Aligned by hand, since an older dlopen() refuses static TLS that asks for so much. */
static __thread uint64_t space[(2 * AREA_SIZE - 8) / 8]
	__attribute__((__tls_model__("initial-exec")));
static __thread unsigned int users __attribute__((__tls_model__("initial-exec")));

static struct rseq_area *own_area(void)
{
	return (struct rseq_area *)((char *)space + -(uintptr_t)space % AREA_SIZE);
}

struct rseq_area *pmuuser__rseq_get(void)
{
	struct rseq_area *area = own_area();

	if (&libc_rseq_size) {
		area = (struct rseq_area *)((char *)__builtin_thread_pointer() + libc_rseq_offset);
		return area->cpu_id < 0 || !libc_rseq_size ? NULL : area;
	}
	if (users == 0 && syscall(SYS_rseq, area, AREA_SIZE, 0, RSEQ_SIGNATURE))
		return NULL;
	users++;
	return area;
}

void pmuuser__rseq_put(struct rseq_area *area)
{
	if (area == own_area() && !--users)
		(void)syscall(SYS_rseq, area, AREA_SIZE, FLAG_UNREGISTER, RSEQ_SIGNATURE);
}

#endif /* __aarch64__ */
