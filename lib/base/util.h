/* SPDX-License-Identifier: MIT */
/*
 * What all of the library shares. Internal names start with "pmuuser__", so
 * that the static library takes no name from a program.
 */
#ifndef PMUUSER_LIB_BASE_UTIL_H
#define PMUUSER_LIB_BASE_UTIL_H

#include "private.h"

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))
#define READ_ONCE(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) __atomic_store_n(&(x), (value), __ATOMIC_RELAXED)

/* Set the thread's message, which may quote pmuuser_error(). Returns -@err. */
__printf(2, 3) int pmuuser__fail(int err, const char *format, ...);

/* The same for a string constant, which is not copied; and async-signal-safe. */
int pmuuser__fail_safely(int err, const char *message);

#endif /* PMUUSER_LIB_BASE_UTIL_H */
