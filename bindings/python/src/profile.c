// SPDX-License-Identifier: MIT
/* pmuuser._profile: opening, reading and closing libpmuuser-profile's profiles. */
#include "profile.h"

#include <stdbool.h>
#include <stddef.h>

static const struct constant open_flags[] = {
	{ "disabled", PMUUSER_PROFILE_DISABLED },
	{ "from_exec", PMUUSER_PROFILE_FROM_EXEC },
	{ "branches", PMUUSER_PROFILE_BRANCHES },
	{ "replace_return", PMUUSER_PROFILE_REPLACE_RETURN },
	{ "once", PMUUSER_PROFILE_ONCE },
	{ "waiting", PMUUSER_PROFILE_WAITING },
	{ "name_later", PMUUSER_PROFILE_NAME_LATER },
	{ "inlined", PMUUSER_PROFILE_INLINED },
	{ "ask_jvm", PMUUSER_PROFILE_ASK_JVM },
	{ 0 },
};

static const struct constant kinds[] = {
	{ "event", PMUUSER_PROFILE_EVENT },	  { "off-cpu", PMUUSER_PROFILE_OFF_CPU },
	{ "syscalls", PMUUSER_PROFILE_SYSCALLS }, { "calls", PMUUSER_PROFILE_CALLS },
	{ "wall", PMUUSER_PROFILE_WALL },	  { 0 },
};

static const struct constant stacks[] = {
	{ "fp", PMUUSER_STACKS_FRAME_POINTER },
	{ "dwarf", PMUUSER_STACKS_DWARF },
	{ "none", PMUUSER_STACKS_NONE },
	{ 0 },
};

/**
 * struct profile_object - a profile, which one thread at a time may read
 * @base: Python's
 * @profile: or NULL
 * @busy: a thread is reading it, and may have let others run
 * @closed: it was closed meanwhile, and that thread is to free it
 * @maker: of its samples
 */
struct profile_object {
	PyObject base;
	struct pmuuser_profile *profile;
	bool busy;
	bool closed;
	struct maker maker;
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

static void free_profile(struct profile_object *object)
{
	pmuuser_profile_close(object->profile);
	object->profile = NULL;
	clear_maker(&object->maker);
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

/* Take the @profile that an open has given, unless that returned a failure in @ret. */
static PyObject *adopt(PyObject *self, struct pmuuser_profile *profile, int ret)
{
	if (ret < 0)
		return fail(ret);
	if (to_object(self)->profile) {
		pmuuser_profile_close(profile);
		return PyErr_Format(PyExc_ValueError, "the profile is open already");
	}
	to_object(self)->profile = profile;
	return none();
}

static PyObject *profile_open(PyObject *self, PyObject *args)
{
	struct pmuuser_profile_options options = { .size = sizeof(options) };
	long long period, frequency;
	struct pmuuser_profile *profile;
	int ring_bytes, stack_bytes, ret;
	PyThreadState *thread;
	Py_ssize_t pid_bytes;

	if (!PyArg_ParseTuple(args, "zLLIy#IIzzzzzzziiI", &options.event, &period, &frequency,
			      &options.target, &options.pids, &pid_bytes, &options.kind,
			      &options.stacks, &options.cpus, &options.cgroup, &options.function,
			      &options.object, &options.syscalls, &options.branch_filter,
			      &options.perf_data, &ring_bytes, &stack_bytes, &options.flags))
		return NULL;
	if (period < 0 || frequency < 0 || ring_bytes < 0 || stack_bytes < 0)
		return PyErr_Format(PyExc_ValueError,
				    "a period, frequency or size cannot be negative");
	options.period = period;
	options.frequency = frequency;
	options.ring_bytes = ring_bytes;
	options.stack_bytes = stack_bytes;
	options.nr_pids = pid_bytes / sizeof(*options.pids);
	if (options.nr_pids <= 1) {
		options.pid = options.nr_pids ? options.pids[0] : 0;
		options.pids = NULL;
		options.nr_pids = 0;
	}
	thread = PyEval_SaveThread();
	ret = pmuuser_profile_open(&profile, &options);
	PyEval_RestoreThread(thread);
	return adopt(self, profile, ret);
}

static PyObject *profile_open_file(PyObject *self, PyObject *args)
{
	struct pmuuser_profile *profile;
	PyThreadState *thread;
	unsigned int flags;
	const char *path;
	int ret;

	if (!PyArg_ParseTuple(args, "yI", &path, &flags))
		return NULL;
	thread = PyEval_SaveThread();
	ret = pmuuser_profile_open_file(&profile, path, flags);
	PyEval_RestoreThread(thread);
	return adopt(self, profile, ret);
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
	return end_reading(self,
			   ret ? make_sample(&to_object(self)->maker, profile, sample) : none());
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

static PyObject *profile_source(PyObject *self, PyObject *frame)
{
	struct pmuuser_profile *profile = begin_reading(self);
	const struct pmuuser_frame *place;
	PyThreadState *thread;
	const char *file;
	int line;

	if (!profile)
		return NULL;
	place = frame_behind(&to_object(self)->maker, frame);
	if (!place)
		return end_reading(self, NULL);
	thread = PyEval_SaveThread();
	line = pmuuser_profile_source(profile, place, &file);
	PyEval_RestoreThread(thread);
	return end_reading(self, line > 0 ? Py_BuildValue("Ni", text_of(file), line) : none());
}

static PyObject *profile_name(PyObject *self, PyObject *Py_UNUSED(args))
{
	struct pmuuser_profile *profile = begin_reading(self);
	PyThreadState *thread;
	int ret;

	if (!profile)
		return NULL;
	thread = PyEval_SaveThread();
	ret = pmuuser_profile_name(profile);
	PyEval_RestoreThread(thread);
	return end_reading(self, ret < 0 ? fail(ret) : remake_stacks(&to_object(self)->maker));
}

static PyObject *profile_forget(PyObject *self, PyObject *Py_UNUSED(args))
{
	struct pmuuser_profile *profile = begin_reading(self);
	int ret;

	if (!profile)
		return NULL;
	ret = pmuuser_profile_forget(profile);
	if (ret < 0)
		return end_reading(self, fail(ret));
	clear_maker(&to_object(self)->maker);
	return end_reading(self, none());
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

static PyObject *profile_missed_returns(PyObject *self, void *Py_UNUSED(closure))
{
	struct pmuuser_profile *profile = begin_reading(self);
	struct pmuuser_profile_status status;
	int ret;

	if (!profile)
		return NULL;
	ret = pmuuser_profile_read_status(profile, &status);
	return end_reading(self, ret < 0 ? fail(ret) : number_of(status.missed_returns));
}

/* @offset is that of a 64-bit figure in the status. */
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

static PyObject *profile_left_out(PyObject *self, void *Py_UNUSED(closure))
{
	struct pmuuser_profile *profile = begin_reading(self);
	PyObject *reasons;

	if (!profile)
		return NULL;
	reasons = PyList_New(0);
	for (unsigned int i = 0; reasons && pmuuser_profile_left_out(profile, i); i++)
		append(&reasons, text_of(pmuuser_profile_left_out(profile, i)));
	return end_reading(self, reasons);
}

static PyMethodDef methods[] = {
	{ "enable", profile_enable, METH_NOARGS, "Go on sampling." },
	{ "disable", profile_disable, METH_NOARGS, "Stop sampling, which ends an iteration." },
	{ "close", profile_close, METH_NOARGS, "Stop sampling, and drop what has not been read." },
	{ "forget", profile_forget, METH_NOARGS, "Free the frames and stacks of past samples." },
	{ "_open", profile_open, METH_VARARGS, NULL },
	{ "_open_file", profile_open_file, METH_VARARGS, NULL },
	{ "_source", profile_source, METH_O, NULL },
	{ "_name", profile_name, METH_NOARGS, NULL },
	{ "_next", profile_next, METH_NOARGS, NULL },
	{ "_wait", profile_wait, METH_O, NULL },
	{ 0 },
};

static PyGetSetDef properties[] = {
	{ "lost", profile_figure, NULL, "How many samples have found a ring full.",
	  (void *)offsetof(struct pmuuser_profile_status, lost) },
	{ "left_out", profile_left_out, NULL,
	  "A sentence for each function that a wildcard matched, and that is not timed.", NULL },
	{ "missed_returns", profile_missed_returns, NULL,
	  "How many returns of its functions the kernel has had no room to report.", NULL },
	{ "throttled", profile_figure, NULL, "How often the kernel has paused the sampling.",
	  (void *)offsetof(struct pmuuser_profile_status, throttled) },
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

static PyMethodDef functions[] = {
	{ "use_types", use_types, METH_VARARGS, NULL },
	{ 0 },
};

static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "pmuuser._profile",
				  .m_methods = functions };

PyMODINIT_FUNC PyInit__profile(void);

PyMODINIT_FUNC PyInit__profile(void)
{
	PyObject *module = module_with(&definition, "Profile", &spec);

	if (module &&
	    (add_constants(module, "FLAGS", open_flags) || add_constants(module, "KINDS", kinds) ||
	     add_constants(module, "STACKS", stacks)))
		Py_CLEAR(module);
	return module;
}
