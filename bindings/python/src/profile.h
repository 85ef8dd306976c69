/* SPDX-License-Identifier: MIT */
/* What the files of pmuuser._profile share. */
#ifndef PMUUSER_PYTHON_PROFILE_H
#define PMUUSER_PYTHON_PROFILE_H

#include "common.h"

#include <pmuuser/profile.h>

/* The last text that was asked for. The library's last as long as the profile. */
struct kept_text {
	const char *text;
	PyObject *object;
};

/* One of the library's frames or stacks, and the tuple that was made of it. */
struct made {
	const void *source;
	PyObject *object;
};

/* Those of one kind, by the library's numbers. */
struct numbered {
	struct made *all;
	size_t room;
};

/**
 * struct maker - what turns one profile's samples into Python's objects, each part only once
 * @frames: each Frame that has been made
 * @stacks: each tuple of them
 * @numbers: a dictionary from a Frame to its number, or NULL
 * @fields: a tuple of the names of the tracepoint's fields, or NULL before the first sample
 * @comm: the last sample's
 * @name: likewise
 */
struct maker {
	struct numbered frames;
	struct numbered stacks;
	PyObject *numbers;
	PyObject *fields;
	struct kept_text comm;
	struct kept_text name;
};

/* Raise the library's last failure. Returns NULL. */
static inline PyObject *fail(int ret)
{
	return raise_errno(ret, pmuuser_profile_error());
}

#pragma GCC visibility push(hidden)

/* Takes the classes Frame, Sample, Branch and Spe. */
PyObject *use_types(PyObject *module, PyObject *args);

/* @sample must be the last that @profile gave. */
PyObject *make_sample(struct maker *maker, struct pmuuser_profile *profile,
		      const struct pmuuser_sample *sample);

/* After pmuuser_profile_name(): a list of pairs, each of a stack as it was and as it is. */
PyObject *remake_stacks(struct maker *maker);

/* What a Frame was made of, or NULL with an exception. */
const struct pmuuser_frame *frame_behind(const struct maker *maker, PyObject *frame);

void clear_maker(struct maker *maker);

#pragma GCC visibility pop

#endif /* PMUUSER_PYTHON_PROFILE_H */
