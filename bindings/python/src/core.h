/* SPDX-License-Identifier: MIT */
/* What the files of pmuuser._core share. */
#ifndef PMUUSER_PYTHON_CORE_H
#define PMUUSER_PYTHON_CORE_H

#include "common.h"

#include <stdbool.h>

#include <pmuuser.h>

/**
 * struct set_object - a set
 * @base: Python's
 * @set: or NULL
 * @direct: a bit for each event that pmuuser_read() reads with no syscall
 * @size: its number of events
 * @names: a tuple of theirs
 * @keys: the same, at hand
 * @attached: it counts something other than the thread that opened it
 * @calibrating: how many regions are in a call of the library that may run Python
 * @closing: the library's set, if it was closed during such a call
 * @spare: a list of its regions that nobody uses, kept for their calibration
 */
struct set_object {
	PyObject base;
	struct pmuuser *set;
	uint32_t direct;
	unsigned int size;
	PyObject *names;
	PyObject *keys[PMUUSER_MAX_EVENTS];
	bool attached;
	unsigned int calibrating;
	struct pmuuser *closing;
	struct region_object *spare;
};

static inline struct set_object *to_object(PyObject *self)
{
	return (struct set_object *)self;
}

/* Raise the library's last failure. Returns NULL. */
static inline PyObject *fail(int ret)
{
	return raise_errno(ret, pmuuser_error());
}

#pragma GCC visibility push(hidden)

/* NULL with an exception if it is closed. */
struct pmuuser *set_of(PyObject *set);

/* A dictionary from the name of each event of @set to its place in @counts. */
PyObject *counts_by_name(PyObject *set, const uint64_t *counts);

/* These add to @module, and return 0, or -1 with an exception. */
int regions_init(PyObject *module);
int harness_init(PyObject *module);

PyObject *set_region(PyObject *set, PyObject *args);
void free_spare_regions(struct set_object *set);

#pragma GCC visibility pop

#endif /* PMUUSER_PYTHON_CORE_H */
