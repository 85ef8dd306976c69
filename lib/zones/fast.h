/* SPDX-License-Identifier: MIT */
/* What fast-arm64.S and the C beside it agree on. fast.c checks the offsets. */
#ifndef PMUUSER_LIB_ZONES_FAST_H
#define PMUUSER_LIB_ZONES_FAST_H

#define THREAD_BUSY 0
#define THREAD_AT 8
#define THREAD_SECOND 24
#define THREAD_CLOCKS 48

#define NODE_BEGIN 320
#define NODE_PAGE 328
#define NODE_TAG 344
#define NODE_STATE 352
#define NODE_STAMP 368

#define PAGE_STAMP 40

/*
 * Each register has a stub for begins and one for ends. A stub can be entered to read its
 * register first, to read it after the cycle counter, or to read it second.
 */
#define STUB_FIRST 0
#define STUB_AFTER_CYCLES 24
#define STUB_SECOND 52
#define STUB_SIZE 68

#endif /* PMUUSER_LIB_ZONES_FAST_H */
