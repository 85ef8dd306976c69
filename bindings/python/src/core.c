// SPDX-License-Identifier: MIT
/*
 * pmuuser._core: libpmuuser's sets, as lists and numbers.
 *
 * Making an object can run the garbage collector, and so let another thread close
 * the set. So a method is done with the library before it makes a container.
 */
#include "common.h"

#include <pmuuser.h>

enum target { CALLER, THREAD, PROCESS };

/* @direct has a bit for each event that pmuuser_read() reads with no syscall. */
struct set_object {
	PyObject base;
	struct pmuuser *set;
	uint32_t direct;
};

static struct set_object *to_object(PyObject *self)
{
	return (struct set_object *)self;
}

/* NULL with an exception if it is closed. */
static struct pmuuser *set_of(PyObject *self)
{
	if (!to_object(self)->set)
		PyErr_SetString(PyExc_ValueError, "the set is closed");
	return to_object(self)->set;
}

static PyObject *fail(int ret)
{
	return raise_errno(ret, pmuuser_error());
}

static PyObject *list_of_counts(const uint64_t *counts, unsigned int size)
{
	PyObject *list = PyList_New(0);

	for (unsigned int i = 0; list && i < size; i++)
		append(&list, PyLong_FromUnsignedLongLong(counts[i]));
	return list;
}

static PyObject *set_close(PyObject *self, PyObject *Py_UNUSED(args))
{
	pmuuser_close(to_object(self)->set);
	to_object(self)->set = NULL;
	to_object(self)->direct = 0;
	return none();
}

static void set_dealloc(PyObject *self)
{
	pmuuser_close(to_object(self)->set);
	free_object(self);
}

/* Returns the names of the events. */
static PyObject *set_open(PyObject *self, PyObject *args)
{
	struct set_object *object = to_object(self);
	int target, id, ret;
	PyThreadState *thread;
	struct pmuuser *set;
	const char *events;
	unsigned int flags;
	PyObject *names;

	if (!PyArg_ParseTuple(args, "sIii", &events, &flags, &target, &id))
		return NULL;
	thread = PyEval_SaveThread();
	if (target == CALLER)
		ret = pmuuser_open(&set, events, flags);
	else
		ret = (target == THREAD ? pmuuser_attach : pmuuser_attach_process)(&set, events, id,
										   flags);
	PyEval_RestoreThread(thread);
	if (ret < 0)
		return fail(ret);

	names = PyList_New(0);
	for (unsigned int i = 0; names && i < pmuuser_size(set); i++)
		append(&names, text_of(pmuuser_name(set, i)));
	pmuuser_close(object->set);
	object->set = set;
	object->direct = 0;
	for (unsigned int i = 0; i < pmuuser_size(set); i++)
		object->direct |= (uint32_t)pmuuser_is_direct(set, i) << i;
	return names;
}

static __attribute__((__noinline__)) long index_of_name(PyObject *self, PyObject *key)
{
	const char *name;
	int index;

	if (!PyArg_Parse(key, "s", &name) || !set_of(self))
		return -1;
	index = pmuuser_index(set_of(self), name);
	if (index < 0)
		PyErr_SetObject(PyExc_KeyError, key);
	return index;
}

static __attribute__((__noinline__)) PyObject *read_slowly(PyObject *self, long index)
{
	uint64_t counts[PMUUSER_MAX_EVENTS];
	struct pmuuser *set;
	int ret;

	if (PyErr_Occurred())
		return NULL;
	set = set_of(self);
	if (!set)
		return NULL;
	if (index < 0 || index >= pmuuser_size(set))
		return PyErr_Format(PyExc_IndexError, "the set has no event %ld", index);
	ret = pmuuser_read_all(set, counts);
	return ret < 0 ? fail(ret) : PyLong_FromUnsignedLongLong(counts[index]);
}

static PyObject *set_read(PyObject *self, PyObject *key)
{
	long index = PyLong_CheckExact(key) || !PyUnicode_Check(key) ? PyLong_AsLong(key) :
								       index_of_name(self, key);
	int64_t count;

	if ((unsigned long)index >= PMUUSER_MAX_EVENTS || !(to_object(self)->direct >> index & 1))
		return read_slowly(self, index);
	count = (int64_t)pmuuser_read(to_object(self)->set, index);
	return count < 0 ? read_slowly(self, index) : PyLong_FromLongLong(count);
}

static PyObject *set_read_all(PyObject *self, PyObject *Py_UNUSED(args))
{
	uint64_t counts[PMUUSER_MAX_EVENTS];
	struct pmuuser *set = set_of(self);
	int ret;

	if (!set)
		return NULL;
	ret = pmuuser_read_all(set, counts);
	return ret < 0 ? fail(ret) : list_of_counts(counts, pmuuser_size(set));
}

static PyObject *set_split(PyObject *self, PyObject *Py_UNUSED(args))
{
	uint64_t counts[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES];
	struct pmuuser *set = set_of(self);
	unsigned int size;
	PyObject *rows;
	int ret;

	if (!set)
		return NULL;
	ret = pmuuser_read_split(set, counts);
	if (ret < 0)
		return fail(ret);
	size = pmuuser_size(set);
	rows = PyList_New(0);
	for (unsigned int i = 0; rows && i < size; i++)
		append(&rows, list_of_counts(counts[i], PMUUSER_MAX_CORE_TYPES));
	return rows;
}

static PyObject *metric_row(const char *name, const struct pmuuser_metric_value *value)
{
	PyObject *columns = PyList_New(0);

	for (unsigned int type = 0; columns && type < PMUUSER_MAX_CORE_TYPES; type++)
		append(&columns, PyFloat_FromDouble(value->core_types[type]));
	return columns ? Py_BuildValue("NdN", text_of(name), value->all, columns) : NULL;
}

static PyObject *set_metrics(PyObject *self, PyObject *text)
{
	struct pmuuser_metric_value values[PMUUSER_MAX_METRICS];
	struct pmuuser_metrics *metrics;
	const char *list;
	PyObject *rows;
	int ret;

	if (!PyArg_Parse(text, "s", &list) || !set_of(self))
		return NULL;
	ret = pmuuser_metrics_open_for(&metrics, list, set_of(self));
	if (ret >= 0)
		ret = pmuuser_metrics_read(metrics, set_of(self), values);
	rows = ret < 0 ? fail(ret) : PyList_New(0);
	for (unsigned int i = 0; rows && i < pmuuser_metrics_size(metrics); i++)
		append(&rows, metric_row(pmuuser_metrics_name(metrics, i), &values[i]));
	pmuuser_metrics_close(metrics);
	return rows;
}

static PyObject *control(PyObject *self, int (*operation)(struct pmuuser *set))
{
	int ret;

	if (!set_of(self))
		return NULL;
	ret = operation(set_of(self));
	if (ret < 0)
		return fail(ret);
	return none();
}

static PyObject *set_enable(PyObject *self, PyObject *Py_UNUSED(args))
{
	return control(self, pmuuser_enable);
}

static PyObject *set_disable(PyObject *self, PyObject *Py_UNUSED(args))
{
	return control(self, pmuuser_disable);
}

static PyObject *set_reset(PyObject *self, PyObject *Py_UNUSED(args))
{
	return control(self, pmuuser_reset);
}

static PyObject *set_uses_module(PyObject *self, void *Py_UNUSED(closure))
{
	return set_of(self) ? PyBool_FromLong(pmuuser_path(set_of(self)) == PMUUSER_PATH_MODULE) :
			      NULL;
}

static PyMethodDef read_method = { "read", set_read, METH_O,
				   "Read one event, by its name or, more cheaply, its place." };

/* The interpreter calls a C method more cheaply if it is of the object's very own class. */
static PyObject *set_make_read(PyObject *type, PyObject *Py_UNUSED(args))
{
	return PyDescr_NewMethod((PyTypeObject *)type, &read_method);
}

static PyMethodDef set_methods[] = {
	{ "_make_read", set_make_read, METH_NOARGS | METH_CLASS, NULL },
	{ "read_all", set_read_all, METH_NOARGS, "Read every event, in the order of the list." },
	{ "enable", set_enable, METH_NOARGS, "Go on counting." },
	{ "disable", set_disable, METH_NOARGS, "Freeze the counts, which stay readable." },
	{ "reset", set_reset, METH_NOARGS, "Set the counts to zero." },
	{ "close", set_close, METH_NOARGS, "Give the counters back." },
	{ "_open", set_open, METH_VARARGS, NULL },
	{ "_split", set_split, METH_NOARGS, NULL },
	{ "_metrics", set_metrics, METH_O, NULL },
	{ 0 },
};

static PyGetSetDef set_properties[] = {
	{ "uses_module", set_uses_module, NULL, "False if stock perf counts instead.", NULL },
	{ 0 },
};

static PyType_Slot set_slots[] = {
	{ Py_tp_dealloc, set_dealloc },
	{ Py_tp_methods, set_methods },
	{ Py_tp_getset, set_properties },
	{ Py_mp_subscript, set_read },
	{ 0 },
};

static PyType_Spec set_spec = {
	.name = "pmuuser._core.Set",
	.basicsize = sizeof(struct set_object),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.slots = set_slots,
};

static PyObject *core_types(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
	int count = pmuuser_core_types();
	PyObject *names = count < 0 ? fail(count) : PyList_New(0);

	for (int type = 0; names && type < count; type++)
		append(&names, text_of(pmuuser_core_type_name(type)));
	return names;
}

static PyObject *metric_events(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct pmuuser_metrics *metrics;
	const char *list, *events;
	PyObject *text;
	int ret;

	if (!PyArg_ParseTuple(args, "ss", &list, &events))
		return NULL;
	ret = pmuuser_metrics_open(&metrics, list, events);
	text = ret < 0 ? fail(ret) : text_of(pmuuser_metrics_events(metrics));
	pmuuser_metrics_close(metrics);
	return text;
}

static PyMethodDef functions[] = {
	{ "core_types", core_types, METH_NOARGS,
	  "Name the core types, in the order of their CPUs." },
	{ "metric_events", metric_events, METH_VARARGS, NULL },
	{ 0 },
};

static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "pmuuser._core",
				  .m_methods = functions };

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
	return module_with(&definition, "Set", &set_spec);
}
