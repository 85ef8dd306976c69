// SPDX-License-Identifier: MIT
/* pmuuser._profile: libpmuuser-profile's samples. */
#include "common.h"

#include <stdbool.h>
#include <stddef.h>

#include <pmuuser/profile.h>

/* The last text that was asked for. The library's last as long as the profile. */
struct kept_text {
	const char *text;
	PyObject *object;
};

/**
 * struct profile_object - a profile, which one thread at a time may read
 * @base: Python's
 * @profile: or NULL
 * @busy: a thread is reading it, and may have let others run
 * @closed: it was closed meanwhile, and that thread is to free it
 * @frames: a list of each Frame that has been made, by the library's number, and None between
 * @stacks: the same of the tuples of them
 * @comm: the last sample's
 * @name: likewise
 */
struct profile_object {
	PyObject base;
	struct pmuuser_profile *profile;
	bool busy;
	bool closed;
	PyObject *frames;
	PyObject *stacks;
	struct kept_text comm;
	struct kept_text name;
};

static PyObject *frame_type, *sample_type;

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

static void free_profile(struct profile_object *object)
{
	pmuuser_profile_close(object->profile);
	object->profile = NULL;
	Py_CLEAR(object->frames);
	Py_CLEAR(object->stacks);
	Py_CLEAR(object->comm.object);
	Py_CLEAR(object->name.object);
}

static void free_if_closed(struct profile_object *object)
{
	if (object->closed && !object->busy)
		free_profile(object);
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
	free_profile(to_object(self));
	free_object(self);
}

/* Entry @id of *@list, which @make makes of @source the first time. */
static PyObject *numbered(struct profile_object *object, PyObject **list, uint32_t id,
			  PyObject *(*make)(struct profile_object *object, const void *source),
			  const void *source)
{
	PyObject *entry;

	if (!*list)
		*list = PyList_New(0);
	while (*list && PyList_Size(*list) <= (Py_ssize_t)id)
		append(list, none());
	if (!*list)
		return NULL;
	entry = PyList_GetItem(*list, id);
	if (entry != Py_None)
		return held(entry);
	entry = make(object, source);
	if (entry)
		PyList_SetItem(*list, id, held(entry));
	return entry;
}

static PyObject *make_frame(struct profile_object *Py_UNUSED(object), const void *source)
{
	const struct pmuuser_frame *frame = source;

	return PyObject_CallFunction(frame_type, "NNK", text_of(frame->function),
				     text_of(frame->object), (unsigned long long)frame->address);
}

static PyObject *make_stack(struct profile_object *object, const void *source)
{
	const struct pmuuser_stack *stack = source;
	PyObject *frames = PyTuple_New(stack->depth);

	for (unsigned int i = 0; frames && i < stack->depth; i++)
		fill(&frames, i,
		     numbered(object, &object->frames, stack->frames[i]->id, make_frame,
			      stack->frames[i]));
	return frames;
}

static PyObject *kept_text(struct kept_text *kept, const char *text)
{
	if (!kept->object || kept->text != text) {
		Py_XDECREF(kept->object);
		*kept = (struct kept_text){ text, text_of(text) };
	}
	return held(kept->object);
}

static PyObject *make_sample(struct profile_object *object, const struct pmuuser_sample *sample)
{
	PyObject *stack =
		numbered(object, &object->stacks, sample->stack->id, make_stack, sample->stack);
	PyObject *tuple = stack ? named_tuple(sample_type, 9) : NULL;

	fill(&tuple, 0, stack);
	if (!tuple)
		return NULL;
	fill(&tuple, 1, number_of(sample->time));
	fill(&tuple, 2, number_of(sample->weight));
	fill(&tuple, 3, PyLong_FromLong(sample->pid));
	fill(&tuple, 4, PyLong_FromLong(sample->tid));
	fill(&tuple, 5, PyLong_FromUnsignedLong(sample->cpu));
	fill(&tuple, 6, PyLong_FromUnsignedLong(sample->core_type));
	fill(&tuple, 7, kept_text(&object->comm, sample->comm));
	fill(&tuple, 8, kept_text(&object->name, sample->name));
	return tuple;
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
	return end_reading(self, ret ? make_sample(to_object(self), sample) : none());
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
	return end_reading(self, ret < 0 ? fail(ret) : number_of(*figure));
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

static PyObject *use_types(PyObject *Py_UNUSED(module), PyObject *args)
{
	PyObject *frame, *sample;

	if (!PyArg_ParseTuple(args, "OO", &frame, &sample))
		return NULL;
	frame_type = held(frame);
	sample_type = held(sample);
	return none();
}

static PyMethodDef functions[] = {
	{ "use_types", use_types, METH_VARARGS, NULL },
	{ 0 },
};

static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "pmuuser._profile",
				  .m_methods = functions };

PyMODINIT_FUNC PyInit__profile(void);

PyMODINIT_FUNC PyInit__profile(void)
{
	return module_with(&definition, "Profile", &spec);
}
