/* SPDX-License-Identifier: MIT */
/* What the files of pmuuser._core share. */
#ifndef PMUUSER_PYTHON_CORE_H
#define PMUUSER_PYTHON_CORE_H

#include "common.h"

#include <pmuuser.h>

/**
 * struct set_object - a set
 * @base: Python's
 * @set: or NULL
 * @direct: a bit for each event that pmuuser_read() reads with no syscall
 * @size: its number of events
 * @names: a tuple of theirs
 * @owner: thread_token() of the thread that it counts, or 0 if it is attached
 * @resets: how often its counts have started again
 */
struct set_object {
	PyObject base;
	struct pmuuser *set;
	uint32_t direct;
	unsigned int size;
	PyObject *names;
	uint64_t owner;
	uint64_t resets;
};

static inline struct set_object *to_object(PyObject *self)
{
	return (struct set_object *)self;
}

#pragma GCC visibility push(hidden)

/* Returns 0, or -1 with an exception. */
int read_counts(PyObject *set, uint64_t *counts);

/* A number that no other thread, and no forked child, has had. */
uint64_t thread_token(void);

/* Returns 0, or -1 with an exception. */
int regions_init(void);
PyObject *set_region(PyObject *set, PyObject *args);

#pragma GCC visibility pop

#endif /* PMUUSER_PYTHON_CORE_H */
