/* SPDX-License-Identifier: MIT */
/* The calling thread's area for restartable sequences, with any C library. */
#ifndef PMUUSER_LIB_SET_PERF_RSEQ_H
#define PMUUSER_LIB_SET_PERF_RSEQ_H

#include <stdint.h>

/* What comes before an abort handler on arm64: glibc's choice, a brk. */
#define RSEQ_SIGNATURE 0xd428bc00

/* The start of the kernel's struct rseq, whose header has changed from release to release. */
struct rseq_area {
	uint32_t cpu_id_start;
	int32_t cpu_id;
	uint64_t rseq_cs;
};

/* NULL if the thread can have none. */
struct rseq_area *pmuuser__rseq_get(void);
/* Only from the thread that got it. */
void pmuuser__rseq_put(struct rseq_area *area);

#endif /* PMUUSER_LIB_SET_PERF_RSEQ_H */
