// SPDX-License-Identifier: MIT
/* pmuuser._profile: libpmuuser-profile's samples, as tuples. */
#include "common.h"

#include <stdbool.h>
#include <stddef.h>

#include <pmuuser/profile.h>

/**
 * struct profile_object - a profile, which one thread at a time may read
 * @base: Python's
 * @profile: or NULL
 * @busy: a thread is reading it, and may have let others run
 * @closed: it was closed meanwhile, and that thread is to free it
 */
struct profile_object {
	PyObject base;
	struct pmuuser_profile *profile;
	bool busy;
	bool closed;
};

static struct profile_object *to_object(PyObject *self)
{
	return (struct profile_object *)self;
}

/* NULL with an exception if it is closed. */
static struct pmuuser_profile *profile_of(PyObject *self)
{
	if (to_object(self)->profile && !to_object(self)->closed)
		return to_object(self)->profile;
	PyErr_SetString(PyExc_ValueError, "the profile is closed");
	return NULL;
}

static struct pmuuser_profile *begin_reading(PyObject *self)
{
	if (!profile_of(self))
		return NULL;
	if (to_object(self)->busy) {
		PyErr_SetString(PyExc_RuntimeError, "another thread is reading the profile");
		return NULL;
	}
	to_object(self)->busy = true;
	return profile_of(self);
}

static void free_if_closed(struct profile_object *object)
{
	if (object->closed && !object->busy) {
		pmuuser_profile_close(object->profile);
		object->profile = NULL;
	}
}

static PyObject *end_reading(PyObject *self, PyObject *result)
{
	to_object(self)->busy = false;
	free_if_closed(to_object(self));
	return result;
}

static PyObject *fail(int ret)
{
	return raise_errno(ret, pmuuser_profile_error());
}

static PyObject *profile_open(PyObject *self, PyObject *args)
{
	struct pmuuser_profile_options options = { .size = sizeof(options) };
	struct pmuuser_profile *profile;
	long long period, frequency;
	PyThreadState *thread;
	int ret;

	if (!PyArg_ParseTuple(args, "zLLIiIIzzzI", &options.event, &period, &frequency,
			      &options.target, &options.pid, &options.kind, &options.stacks,
			      &options.cpus, &options.function, &options.object, &options.flags))
		return NULL;
	if (period < 0 || frequency < 0)
		return PyErr_Format(PyExc_ValueError, "a period or frequency cannot be negative");
	options.period = period;
	options.frequency = frequency;
	thread = PyEval_SaveThread();
	ret = pmuuser_profile_open(&profile, &options);
	PyEval_RestoreThread(thread);
	if (ret < 0)
		return fail(ret);
	if (to_object(self)->profile) {
		pmuuser_profile_close(profile);
		return PyErr_Format(PyExc_ValueError, "the profile is open already");
	}
	to_object(self)->profile = profile;
	return none();
}

static PyObject *profile_close(PyObject *self, PyObject *Py_UNUSED(args))
{
	struct profile_object *object = to_object(self);

	if (object->busy)
		pmuuser_profile_disable(object->profile);
	object->closed = true;
	free_if_closed(object);
	return none();
}

static void profile_dealloc(PyObject *self)
{
	pmuuser_profile_close(to_object(self)->profile);
	free_object(self);
}

static PyObject *tuple_of(const struct pmuuser_sample *sample)
{
	PyObject *frames = PyList_New(0);

	for (unsigned int i = 0; frames && i < sample->stack->depth; i++) {
		const struct pmuuser_frame *frame = sample->stack->frames[i];

		append(&frames,
		       Py_BuildValue("NNK", text_of(frame->function), text_of(frame->object),
				     (unsigned long long)frame->address));
	}
	if (!frames)
		return NULL;
	return Py_BuildValue("N(KKiiIINN)", frames, (unsigned long long)sample->time,
			     (unsigned long long)sample->weight, sample->pid, sample->tid,
			     sample->cpu, sample->core_type, text_of(sample->comm),
			     text_of(sample->name));
}

static PyObject *profile_next(PyObject *self, PyObject *Py_UNUSED(args))
{
	struct pmuuser_profile *profile = begin_reading(self);
	const struct pmuuser_sample *sample;
	int ret;

	if (!profile)
		return NULL;
	ret = pmuuser_profile_next(profile, &sample);
	if (ret < 0)
		return end_reading(self, fail(ret));
	return end_reading(self, ret ? tuple_of(sample) : none());
}

static PyObject *profile_wait(PyObject *self, PyObject *timeout)
{
	struct pmuuser_profile *profile;
	PyThreadState *thread;
	int ms, ret;

	if (!PyArg_Parse(timeout, "i", &ms))
		return NULL;
	profile = begin_reading(self);
	if (!profile)
		return NULL;
	thread = PyEval_SaveThread();
	ret = pmuuser_profile_wait(profile, ms);
	PyEval_RestoreThread(thread);
	return end_reading(self, ret < 0 ? fail(ret) : PyBool_FromLong(ret));
}

static PyObject *control(PyObject *self, int (*operation)(struct pmuuser_profile *profile))
{
	int ret;

	if (!profile_of(self))
		return NULL;
	ret = operation(profile_of(self));
	if (ret < 0)
		return fail(ret);
	return none();
}

static PyObject *profile_enable(PyObject *self, PyObject *Py_UNUSED(args))
{
	return control(self, pmuuser_profile_enable);
}

static PyObject *profile_disable(PyObject *self, PyObject *Py_UNUSED(args))
{
	return control(self, pmuuser_profile_disable);
}

/* @offset is that of a figure in the status. */
static PyObject *profile_figure(PyObject *self, void *offset)
{
	struct pmuuser_profile *profile = begin_reading(self);
	struct pmuuser_profile_status status;
	const uint64_t *figure = (void *)((char *)&status + (size_t)offset);
	int ret;

	if (!profile)
		return NULL;
	ret = pmuuser_profile_read_status(profile, &status);
	return end_reading(self, ret < 0 ? fail(ret) : PyLong_FromUnsignedLongLong(*figure));
}

static PyMethodDef methods[] = {
	{ "enable", profile_enable, METH_NOARGS, "Go on sampling." },
	{ "disable", profile_disable, METH_NOARGS, "Stop sampling, which ends an iteration." },
	{ "close", profile_close, METH_NOARGS, "Stop sampling, and drop what has not been read." },
	{ "_open", profile_open, METH_VARARGS, NULL },
	{ "_next", profile_next, METH_NOARGS, NULL },
	{ "_wait", profile_wait, METH_O, NULL },
	{ 0 },
};

static PyGetSetDef properties[] = {
	{ "lost", profile_figure, NULL, "How many samples have found a ring full.",
	  (void *)offsetof(struct pmuuser_profile_status, lost) },
	{ "missed_ns", profile_figure, NULL, "How long other events have had the counters.",
	  (void *)offsetof(struct pmuuser_profile_status, missed_ns) },
	{ 0 },
};

static PyType_Slot slots[] = {
	{ Py_tp_dealloc, profile_dealloc },
	{ Py_tp_methods, methods },
	{ Py_tp_getset, properties },
	{ 0 },
};

static PyType_Spec spec = {
	.name = "pmuuser._profile.Profile",
	.basicsize = sizeof(struct profile_object),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.slots = slots,
};

static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "pmuuser._profile" };

PyMODINIT_FUNC PyInit__profile(void);

PyMODINIT_FUNC PyInit__profile(void)
{
	return module_with(&definition, "Profile", &spec);
}
