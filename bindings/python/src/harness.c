// SPDX-License-Identifier: MIT
/*
 * The library's harness, calling Python. pmuuser/harness.py has what is not counted.
 *
 * The harness sleeps to learn which threads a function wakes. A thread that was only waiting for
 * the GIL would look like one of those, so the GIL is free between calls. The setup takes it.
 */
#include "core.h"

#include <sys/personality.h>

#define PARAMETERS 2

static const struct constant formats[] = {
	{ "summary", PMUUSER_FORMAT_SUMMARY },
	{ "table", PMUUSER_FORMAT_TABLE },
	{ "core-types", PMUUSER_FORMAT_CORE_TYPES },
	{ "json", PMUUSER_FORMAT_JSON },
	{ "csv", PMUUSER_FORMAT_CSV },
	{ "samples", PMUUSER_FORMAT_SAMPLES },
	{ 0 },
};

static const struct constant threads[] = {
	{ "auto", PMUUSER_THREADS_AUTO },
	{ "caller", PMUUSER_THREADS_CALLER },
	{ "all", PMUUSER_THREADS_ALL },
	{ "waited", PMUUSER_THREADS_WAITED },
	{ 0 },
};

/**
 * struct harness_object - a harness
 * @base: Python's
 * @harness: or NULL
 * @has_main: it follows a command line, and reports its own failures when it finishes
 * @running: a run is in progress
 * @values: the variables of the sweeps
 * @amount: of the unit, in one call
 */
struct harness_object {
	PyObject base;
	struct pmuuser_harness *harness;
	bool has_main;
	bool running;
	uint64_t values[PARAMETERS];
	uint64_t amount;
};

enum role { FUNCTION, BASELINE };

/**
 * struct run - a run in progress
 * @object: its harness
 * @prepare: takes the sweeps' values, and gives the next three and the amount
 * @prepared: what it last gave, which holds them
 * @callables: for each role; None is for no call at all
 * @args: a tuple, for either
 * @thread: the caller's state while it lacks the GIL, or NULL
 */
struct run {
	struct harness_object *object;
	PyObject *prepare;
	PyObject *prepared;
	PyObject *callables[2];
	PyObject *args;
	PyThreadState *thread;
};

static struct harness_object *to_harness(PyObject *self)
{
	return (struct harness_object *)self;
}

/* NULL with an exception if it cannot be used now. */
static struct pmuuser_harness *harness_of(PyObject *self)
{
	if (!to_harness(self)->harness)
		PyErr_SetString(PyExc_ValueError, "the harness is closed");
	else if (to_harness(self)->running)
		PyErr_SetString(PyExc_RuntimeError, "the harness is in the middle of a run");
	else
		return to_harness(self)->harness;
	return NULL;
}

static void take_gil(struct run *run)
{
	if (run->thread)
		PyEval_RestoreThread(run->thread);
	run->thread = NULL;
}

static bool prepare(struct run *run)
{
	struct harness_object *object = run->object;
	PyObject *amount;

	Py_CLEAR(run->prepared);
	run->prepared = PyObject_CallFunction(run->prepare, "NN", number_of(object->values[0]),
					      number_of(object->values[1]));
	if (!run->prepared ||
	    !PyArg_ParseTuple(run->prepared, "OOO!O", &run->callables[FUNCTION],
			      &run->callables[BASELINE], &PyTuple_Type, &run->args, &amount))
		return false;
	object->amount = PyLong_AsUnsignedLongLong(amount);
	return !PyErr_Occurred();
}

static void set_up(void *arg)
{
	struct run *run = arg;

	take_gil(run);
	if (!prepare(run))
		pmuuser_harness_cancel(run->object->harness);
}

/* One copy serves both roles, so that its own instructions cancel. */
static __attribute__((__noinline__)) void call(struct run *run, enum role role)
{
	PyObject *callable = run->callables[role];
	PyObject *result = callable == Py_None ? none() : PyObject_Call(callable, run->args, NULL);

	if (!result)
		pmuuser_harness_cancel(run->object->harness);
	Py_XDECREF(result);
	run->thread = PyEval_SaveThread();
}

static void call_function(void *run)
{
	call(run, FUNCTION);
}

static void call_baseline(void *run)
{
	call(run, BASELINE);
}

/* A parameter's name, or NULL, and its values as the bytes of an array. */
struct sweep {
	const char *name;
	const uint64_t *values;
	Py_ssize_t bytes;
};

static int arrange(struct harness_object *object, const struct sweep *sweeps, const char *unit)
{
	int ret = pmuuser_harness_sweep(object->harness, sweeps[0].name, &object->values[0],
					sweeps[0].values, sweeps[0].bytes / sizeof(uint64_t));

	if (!ret && sweeps[1].name)
		ret = pmuuser_harness_sweep2(object->harness, sweeps[1].name, &object->values[1],
					     sweeps[1].values, sweeps[1].bytes / sizeof(uint64_t));
	return ret ?: pmuuser_harness_per(object->harness, unit, &object->amount);
}

static PyObject *harness_run(PyObject *self, PyObject *args)
{
	struct harness_object *object = to_harness(self);
	struct run run = { .object = object };
	struct sweep sweeps[PARAMETERS];
	const char *name, *unit;
	int ret;

	if (!PyArg_ParseTuple(args, "sOzzy#zy#", &name, &run.prepare, &unit, &sweeps[0].name,
			      &sweeps[0].values, &sweeps[0].bytes, &sweeps[1].name,
			      &sweeps[1].values, &sweeps[1].bytes) ||
	    !harness_of(self))
		return NULL;
	ret = arrange(object, sweeps, unit);
	if (!ret) {
		object->running = true;
		run.thread = PyEval_SaveThread();
		ret = pmuuser_harness_run_against(object->harness, name, call_function,
						  call_baseline, &run);
		take_gil(&run);
		object->running = false;
	}
	if (ret < 0 && !object->has_main && !PyErr_Occurred())
		fail(ret);
	Py_XDECREF(run.prepared);
	return PyErr_Occurred() ? NULL : none();
}

/* @words are the command line's, as a tuple of bytes. Gives None, or the status to exit with. */
static PyObject *start(struct harness_object *object, PyObject *words, const char *events,
		       const struct pmuuser_harness_options *options)
{
	Py_ssize_t argc = PyTuple_Size(words);
	char **argv = argc < 0 ? NULL : PyMem_Malloc((argc + 1) * sizeof(*argv));
	int status;

	if (!argv)
		return argc < 0 ? NULL : PyErr_NoMemory();
	for (Py_ssize_t i = 0; i < argc; i++) {
		if (PyBytes_AsStringAndSize(PyTuple_GetItem(words, i), &argv[i], NULL)) {
			PyMem_Free(argv);
			return NULL;
		}
	}
	argv[argc] = NULL;
	object->has_main = true;
	status = pmuuser_harness_start(&object->harness, (int)argc, argv, events, options);
	PyMem_Free(argv);
	fflush(stdout);
	return object->harness ? none() : PyLong_FromLong(status);
}

/* For "O&". Python's own formats for unsigned numbers let them wrap around. */
static int to_u64(PyObject *number, void *result)
{
	*(uint64_t *)result = PyLong_AsUnsignedLongLong(number);
	return !PyErr_Occurred();
}

/* The library refuses the largest, as it would any larger. */
static int to_u32(PyObject *number, void *result)
{
	uint64_t wide;

	if (!to_u64(number, &wide))
		return 0;
	*(uint32_t *)result = wide < UINT32_MAX ? wide : UINT32_MAX;
	return 1;
}

static PyObject *harness_open(PyObject *self, PyObject *args)
{
	struct pmuuser_harness_options options = { .size = sizeof(options), .setup = set_up };
	const char *events;
	PyObject *words;
	int ret;

	if (!PyArg_ParseTuple(args, "OzzO&O&O&O&O&O&O&O&", &words, &events, &options.metrics,
			      to_u32, &options.samples, to_u32, &options.warmup, to_u32,
			      &options.core_types, to_u32, &options.open_flags, to_u64,
			      &options.keep_samples, to_u64, &options.threads, to_u64,
			      &options.wall_time, to_u64, &options.budget_ns))
		return NULL;
	if (to_harness(self)->harness)
		return PyErr_Format(PyExc_ValueError, "the harness is open already");
	if (words != Py_None)
		return start(to_harness(self), words, events, &options);
	ret = pmuuser_harness_open(&to_harness(self)->harness, events, &options);
	return ret < 0 ? fail(ret) : none();
}

static PyObject *harness_finish(PyObject *self, PyObject *Py_UNUSED(args))
{
	return harness_of(self) ? PyLong_FromLong(pmuuser_harness_finish(harness_of(self))) : NULL;
}

static PyObject *harness_format(PyObject *self, PyObject *number)
{
	PyObject *result;
	char *text = NULL;
	int format, ret;
	size_t length;
	FILE *file;

	if (!PyArg_Parse(number, "i", &format) || !harness_of(self))
		return NULL;
	file = open_memstream(&text, &length);
	if (!file)
		return PyErr_NoMemory();
	ret = pmuuser_harness_print(harness_of(self), file, format);
	if (fclose(file))
		result = PyErr_NoMemory();
	else
		result = ret < 0 ? fail(ret) :
				   PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "replace");
	free(text);
	return result;
}

static PyObject *harness_close(PyObject *self, PyObject *Py_UNUSED(args))
{
	if (to_harness(self)->harness && !harness_of(self))
		return NULL;
	pmuuser_harness_close(to_harness(self)->harness);
	to_harness(self)->harness = NULL;
	return none();
}

static void harness_dealloc(PyObject *self)
{
	pmuuser_harness_close(to_harness(self)->harness);
	free_object(self);
}

/* As setarch -R does. A sandbox may forbid it, and the addresses then stay random. */
static PyObject *fix_addresses(PyObject *Py_UNUSED(type), PyObject *Py_UNUSED(args))
{
	int persona = personality(0xffffffff);

	if (persona >= 0)
		personality(persona | ADDR_NO_RANDOMIZE);
	return none();
}

static PyMethodDef methods[] = {
	{ "close", harness_close, METH_NOARGS, "Free the harness and its results." },
	{ "_open", harness_open, METH_VARARGS, NULL },
	{ "_run", harness_run, METH_VARARGS, NULL },
	{ "_format", harness_format, METH_O, NULL },
	{ "_finish", harness_finish, METH_NOARGS, NULL },
	{ "_fix_addresses_from_exec", fix_addresses, METH_NOARGS | METH_CLASS, NULL },
	{ 0 },
};

static PyType_Slot slots[] = {
	{ Py_tp_dealloc, harness_dealloc },
	{ Py_tp_methods, methods },
	{ 0 },
};

static PyType_Spec spec = {
	.name = "pmuuser._core.Harness",
	.basicsize = sizeof(struct harness_object),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.slots = slots,
};

int harness_init(PyObject *module)
{
	if (!add_type(module, "Harness", &spec) || add_constants(module, "FORMATS", formats) ||
	    add_constants(module, "THREADS", threads))
		return -1;
	return PyModule_AddIntConstant(module, "MAX_SWEEP", PMUUSER_MAX_SWEEP);
}
