/* SPDX-License-Identifier: MIT */
/* What fast-arm64.S and the C beside it agree on. fast.c checks the offsets. */
#ifndef PMUUSER_LIB_ZONES_FAST_H
#define PMUUSER_LIB_ZONES_FAST_H

#define THREAD_SEAT 464
#define THREAD_AT 472
#define THREAD_SECOND 488
#define THREAD_CLOCKS 512

#define NODE_BEGIN 320
#define NODE_PAGE 328
#define NODE_TAG 344
#define NODE_STATE 352
#define NODE_STAMP 368

#define PAGE_STAMP 40

/*
 * Each register has a stub for begins and one for ends. A stub can be entered to read its
 * register first, to read it after or before the cycle counter, or to read it second. A first
 * read of 32 bits is left for the second to extend, since two can be extended at once.
 */
#define STUB_FIRST 0
#define STUB_AFTER_CYCLES 24
#define STUB_BEFORE_CYCLES 52
#define STUB_SECOND 80
#define STUB_AFTER_32 96
#define STUB_SIZE 120

#endif /* PMUUSER_LIB_ZONES_FAST_H */
