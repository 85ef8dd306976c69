/* SPDX-License-Identifier: MIT */
/* Cleaning up when an exception or a cancellation passes through the library. */
#ifndef PMUUSER_LIB_MEASURE_UNWIND_H
#define PMUUSER_LIB_MEASURE_UNWIND_H

/* Return @work(@arg). If the stack is unwound out of it instead, call @undo(@arg). */
int pmuuser__guarded(int (*work)(void *arg), void (*undo)(void *arg), void *arg);

#endif /* PMUUSER_LIB_MEASURE_UNWIND_H */
