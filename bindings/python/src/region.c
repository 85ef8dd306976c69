// SPDX-License-Identifier: MIT
/* What Set.region() gives: a context manager, whose own work lies outside its two reads. */
#include "core.h"

#include <pthread.h>
#include <stdbool.h>

/* METH_FASTCALL, which Python 3.9 has, though only the limited API of 3.10 names it. */
#define FASTCALL 0x80

/**
 * struct region_object - a region
 * @base: Python's
 * @set: a struct set_object
 * @gains: the caller's dictionary, inside the block
 * @resets: the set's, as that began
 * @before: its counts then
 */
struct region_object {
	PyObject base;
	PyObject *set;
	PyObject *gains;
	uint64_t resets;
	uint64_t before[PMUUSER_MAX_EVENTS];
};

static PyTypeObject *region_type;
/* The memory of the last that was freed, for the next. */
static PyObject *spare;
static __thread uint64_t token;

uint64_t thread_token(void)
{
	static uint64_t last;

	if (!token)
		token = __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
	return token;
}

static void forget_token(void)
{
	token = 0;
}

static bool is_callers(const struct set_object *set)
{
	return !set->owner || set->owner == thread_token();
}

static PyObject *refuse_thread(void)
{
	return raise_errno(-EPERM, "a region is for the thread that opened its set; "
				   "open a set in each thread or forked child");
}

PyObject *set_region(PyObject *set, PyObject *Py_UNUSED(args))
{
	PyObject *memory = spare ? spare : PyObject_Malloc(sizeof(struct region_object));
	struct region_object *region = (struct region_object *)memory;

	if (!memory)
		return PyErr_NoMemory();
	spare = NULL;
	PyObject_Init(memory, region_type);
	region->set = held(set);
	region->gains = NULL;
	return &region->base;
}

static void region_dealloc(PyObject *self)
{
	struct region_object *region = (struct region_object *)self;

	Py_XDECREF(region->set);
	Py_XDECREF(region->gains);
	if (spare)
		PyObject_Free(self);
	else
		spare = self;
	Py_DECREF(region_type);
}

static PyObject *region_enter(PyObject *self, PyObject *Py_UNUSED(args))
{
	struct region_object *region = (struct region_object *)self;
	PyObject *gains;

	if (region->gains)
		return PyErr_Format(PyExc_RuntimeError, "the region has begun already");
	if (!is_callers(to_object(region->set)))
		return refuse_thread();
	gains = PyDict_New();
	region->resets = to_object(region->set)->resets;
	if (!gains || read_counts(region->set, region->before)) {
		Py_XDECREF(gains);
		return NULL;
	}
	region->gains = gains;
	return held(gains);
}

/* A count that has fallen is all that shows of a reset by a forked child. */
static bool was_reset(const struct region_object *region, const uint64_t *after)
{
	const struct set_object *set = to_object(region->set);

	if (region->resets != set->resets)
		return true;
	for (unsigned int i = 0; i < set->size; i++)
		if (after[i] < region->before[i])
			return true;
	return false;
}

/* It takes @gains. An exception that is @passing through the block is not replaced. */
static PyObject *finish(const struct region_object *region, PyObject *gains, bool passing)
{
	const struct set_object *set = to_object(region->set);
	uint64_t after[PMUUSER_MAX_EVENTS];

	if (read_counts(region->set, after)) {
		Py_DECREF(gains);
		return NULL;
	}
	if (!is_callers(set) || was_reset(region, after)) {
		Py_DECREF(gains);
		if (passing)
			return none();
		if (!is_callers(set))
			return refuse_thread();
		return PyErr_Format(PyExc_ValueError, "the set was reset inside the region");
	}
	for (unsigned int i = 0, size = set->size; gains && i < size; i++)
		put(&gains, PyTuple_GetItem(set->names, i),
		    number_of(after[i] - region->before[i]));
	if (!gains)
		return NULL;
	Py_DECREF(gains);
	return none();
}

static PyObject *region_exit(PyObject *self, PyObject *const *args, Py_ssize_t count)
{
	struct region_object *region = (struct region_object *)self;
	PyObject *gains = region->gains;

	if (!gains)
		return PyErr_Format(PyExc_RuntimeError, "the region has not begun");
	region->gains = NULL;
	return finish(region, gains, count && args[0] != Py_None);
}

/* Only Set.region() can make one that has a set. */
static PyObject *region_new(PyTypeObject *Py_UNUSED(type), PyObject *Py_UNUSED(args),
			    PyObject *Py_UNUSED(keywords))
{
	return PyErr_Format(PyExc_TypeError, "a region comes from Set.region()");
}

static PyMethodDef region_methods[] = {
	{ "__enter__", region_enter, METH_NOARGS, NULL },
	{ "__exit__", (PyCFunction)(void (*)(void))region_exit, FASTCALL, NULL },
	{ 0 },
};

static PyType_Slot region_slots[] = {
	{ Py_tp_new, region_new },
	{ Py_tp_dealloc, region_dealloc },
	{ Py_tp_methods, region_methods },
	{ 0 },
};

static PyType_Spec region_spec = {
	.name = "pmuuser._core.Region",
	.basicsize = sizeof(struct region_object),
	.flags = Py_TPFLAGS_DEFAULT,
	.slots = region_slots,
};

int regions_init(void)
{
	if (pthread_atfork(NULL, NULL, forget_token)) {
		PyErr_NoMemory();
		return -1;
	}
	region_type = (PyTypeObject *)PyType_FromSpec(&region_spec);
	return region_type ? 0 : -1;
}
