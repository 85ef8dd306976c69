// SPDX-License-Identifier: MIT
/*
 * pmuuser._core: libpmuuser's sets.
 *
 * Making an object can run the garbage collector, and so let another thread close
 * the set. So a method is done with the library before it makes a container.
 */
#include "core.h"

#include <math.h>

enum target { CALLER, THREAD, PROCESS, CPUS };

static const struct constant open_flags[] = {
	{ "disabled", PMUUSER_DISABLED },	{ "need_module", PMUUSER_NEED_MODULE },
	{ "need_direct", PMUUSER_NEED_DIRECT }, { "syscall_reads", PMUUSER_SYSCALL_READS },
	{ "raw_cycles", PMUUSER_RAW_CYCLES },	{ "from_exec", PMUUSER_FROM_EXEC },
	{ "estimate", PMUUSER_ESTIMATE },	{ "inherit", PMUUSER_INHERIT },
	{ "give_way", PMUUSER_GIVE_WAY },	{ 0 },
};

/* The class Metric, and a tuple of the core types' names once a set has been opened. */
static PyObject *metric_type, *core_type_names;

struct pmuuser *set_of(PyObject *self)
{
	if (!to_object(self)->set)
		PyErr_SetString(PyExc_ValueError, "the set is closed");
	return to_object(self)->set;
}

static PyObject *core_types(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
	int count = pmuuser_core_types();
	PyObject *names = count < 0 ? fail(count) : PyList_New(0);

	for (int type = 0; names && type < count; type++)
		append(&names, text_of(pmuuser_core_type_name(type)));
	return names;
}

static int learn_core_types(void)
{
	PyObject *names = core_types(NULL, NULL);

	core_type_names = names ? PyList_AsTuple(names) : NULL;
	Py_XDECREF(names);
	return core_type_names ? 0 : -1;
}

static PyObject *set_close(PyObject *self, PyObject *Py_UNUSED(args))
{
	struct set_object *object = to_object(self);

	if (object->calibrating && object->set)
		object->closing = object->set;
	else
		pmuuser_close(object->set);
	object->set = NULL;
	object->direct = 0;
	return none();
}

static void set_dealloc(PyObject *self)
{
	free_spare_regions(to_object(self));
	pmuuser_close(to_object(self)->set);
	Py_XDECREF(to_object(self)->names);
	free_object(self);
}

static PyObject *set_open(PyObject *self, PyObject *args)
{
	struct set_object *object = to_object(self);
	int target, id, ret;
	PyThreadState *thread;
	struct pmuuser *set;
	const char *events, *cpus, *cgroup;
	unsigned int flags;
	PyObject *names;

	if (!PyArg_ParseTuple(args, "sIiizz", &events, &flags, &target, &id, &cpus, &cgroup))
		return NULL;
	thread = PyEval_SaveThread();
	if (target == CALLER)
		ret = pmuuser_open(&set, events, flags);
	else if (target == CPUS)
		ret = pmuuser_attach_cpus(&set, events, cpus, cgroup, flags);
	else
		ret = (target == THREAD ? pmuuser_attach : pmuuser_attach_process)(&set, events, id,
										   flags);
	PyEval_RestoreThread(thread);
	if (ret < 0)
		return fail(ret);

	names = core_type_names || !learn_core_types() ? PyTuple_New(pmuuser_size(set)) : NULL;
	for (unsigned int i = 0; names && i < pmuuser_size(set); i++)
		fill(&names, i, text_of(pmuuser_name(set, i)));
	if (names && object->names) {
		Py_CLEAR(names);
		PyErr_SetString(PyExc_ValueError, "a set is opened only once");
	}
	if (!names) {
		pmuuser_close(set);
		return NULL;
	}
	object->set = set;
	object->size = pmuuser_size(set);
	object->attached = target != CALLER;
	for (unsigned int i = 0; i < object->size; i++) {
		object->direct |= (uint32_t)pmuuser_is_direct(set, i) << i;
		object->keys[i] = PyTuple_GetItem(names, i);
	}
	object->names = names;
	return none();
}

/* Returns 0, or -1 with an exception. */
static int read_counts(PyObject *self, uint64_t *counts)
{
	struct pmuuser *set = set_of(self);
	int ret;

	if (!set)
		return -1;
	ret = pmuuser_read_all(set, counts);
	if (ret >= 0)
		return 0;
	fail(ret);
	return -1;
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

	if (PyErr_Occurred())
		return NULL;
	set = set_of(self);
	if (!set)
		return NULL;
	if (index < 0 || index >= pmuuser_size(set))
		return PyErr_Format(PyExc_IndexError, "the set has no event %ld", index);
	return read_counts(self, counts) ? NULL : number_of(counts[index]);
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
	unsigned int size = to_object(self)->size;
	uint64_t counts[PMUUSER_MAX_EVENTS];
	PyObject *list = read_counts(self, counts) ? NULL : PyList_New(size);

	for (unsigned int i = 0; list && i < size; i++) {
		PyObject *count = number_of(counts[i]);

		if (!count || PyList_SetItem(list, i, count))
			Py_CLEAR(list);
	}
	return list;
}

/* A dictionary from each of @names to what @make gives for its place in @values. */
static PyObject *by_name(PyObject *names, PyObject *(*make)(const void *values, Py_ssize_t index),
			 const void *values)
{
	Py_ssize_t size = PyTuple_Size(held(names));
	PyObject *dict = PyDict_New();

	for (Py_ssize_t i = 0; dict && i < size; i++)
		put(&dict, PyTuple_GetItem(names, i), make(values, i));
	Py_DECREF(names);
	return dict;
}

static PyObject *count_at(const void *counts, Py_ssize_t index)
{
	return number_of(((const uint64_t *)counts)[index]);
}

PyObject *counts_by_name(PyObject *self, const uint64_t *counts)
{
	return by_name(to_object(self)->names, count_at, counts);
}

static PyObject *set_counts(PyObject *self, PyObject *Py_UNUSED(args))
{
	uint64_t counts[PMUUSER_MAX_EVENTS];

	return read_counts(self, counts) ? NULL : counts_by_name(self, counts);
}

static PyObject *set_snapshot(PyObject *self, PyObject *Py_UNUSED(args))
{
	uint64_t counts[PMUUSER_MAX_EVENTS];
	int ret;

	if (!set_of(self))
		return NULL;
	ret = pmuuser_snapshot(set_of(self), counts);
	return ret < 0 ? fail(ret) : counts_by_name(self, counts);
}

static PyObject *row_at(const void *rows, Py_ssize_t index)
{
	const uint64_t *row = (const uint64_t *)rows + index * PMUUSER_MAX_CORE_TYPES;

	return row[0] == UINT64_MAX ? PyDict_New() : by_name(core_type_names, count_at, row);
}

static PyObject *set_split(PyObject *self, PyObject *Py_UNUSED(args))
{
	uint64_t rows[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES];
	int ret;

	if (!set_of(self))
		return NULL;
	ret = pmuuser_read_split(set_of(self), rows);
	return ret < 0 ? fail(ret) : by_name(to_object(self)->names, row_at, rows);
}

static PyObject *number_at(const void *numbers, Py_ssize_t index)
{
	double number = ((const double *)numbers)[index];

	return isnan(number) ? none() : PyFloat_FromDouble(number);
}

static PyObject *set_coverage(PyObject *self, PyObject *Py_UNUSED(args))
{
	uint64_t counts[PMUUSER_MAX_EVENTS], rows[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES];
	double shares[PMUUSER_MAX_EVENTS];
	int ret;

	if (!set_of(self))
		return NULL;
	ret = pmuuser_read_details(set_of(self), counts, rows, shares);
	return ret < 0 ? fail(ret) : by_name(to_object(self)->names, number_at, shares);
}

static PyObject *set_scale(PyObject *self, PyObject *name)
{
	long index = index_of_name(self, name);
	const char *unit;
	double scale;

	if (index < 0)
		return NULL;
	scale = pmuuser_scale(set_of(self), index, &unit);
	return Py_BuildValue("dN", scale, text_of(unit));
}

static void put_metric(PyObject **dict, const char *name, const struct pmuuser_metric_value *value)
{
	PyObject *key = PyUnicode_FromString(name);
	PyObject *metric = key ? named_tuple(metric_type, 2) : NULL;

	if (metric)
		fill(&metric, 0, number_at(&value->all, 0));
	if (metric)
		fill(&metric, 1, by_name(core_type_names, number_at, value->core_types));
	put(dict, key, metric);
	Py_XDECREF(key);
}

static PyObject *read_metrics(PyObject *self, const char *list)
{
	struct pmuuser_metric_value values[PMUUSER_MAX_METRICS];
	struct pmuuser_metrics *metrics;
	PyObject *dict;
	int ret;

	if (!set_of(self))
		return NULL;
	ret = pmuuser_metrics_open_for(&metrics, list, set_of(self));
	if (ret >= 0)
		ret = pmuuser_metrics_read(metrics, set_of(self), values);
	dict = ret < 0 ? fail(ret) : PyDict_New();
	for (unsigned int i = 0; dict && i < pmuuser_metrics_size(metrics); i++)
		put_metric(&dict, pmuuser_metrics_name(metrics, i), &values[i]);
	pmuuser_metrics_close(metrics);
	return dict;
}

static PyObject *set_metrics(PyObject *self, PyObject *text)
{
	PyObject *bytes = PyUnicode_AsUTF8String(text), *dict = NULL;
	char *list;

	if (bytes && !PyBytes_AsStringAndSize(bytes, &list, NULL))
		dict = read_metrics(self, list);
	Py_XDECREF(bytes);
	return dict;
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

static PyObject *set_publish(PyObject *self, PyObject *Py_UNUSED(args))
{
	return control(self, pmuuser_publish);
}

static PyObject *set_uses_module(PyObject *self, void *Py_UNUSED(closure))
{
	return set_of(self) ? PyBool_FromLong(pmuuser_path(set_of(self)) == PMUUSER_PATH_MODULE) :
			      NULL;
}

static PyObject *set_names(PyObject *self, void *Py_UNUSED(closure))
{
	return to_object(self)->names ? held(to_object(self)->names) : PyTuple_New(0);
}

static PyMethodDef hot_methods[] = {
	{ "read", set_read, METH_O, "Read one event, by its name or, more cheaply, its place." },
	{ "read_all", set_read_all, METH_NOARGS, "Read every event, in the order of the list." },
	{ "counts", set_counts, METH_NOARGS, "Read every event, by name." },
	{ "region", set_region, METH_NOARGS,
	  "Give a dictionary that gets, when the block ends, what each event gained in it." },
	{ "publish", set_publish, METH_NOARGS, "Leave the current counts for snapshot()." },
	{ "_metrics", set_metrics, METH_O, NULL },
	{ 0 },
};

/* The interpreter calls a C method more cheaply if it is of the object's very own class. */
static PyObject *set_complete(PyObject *type, PyObject *metric)
{
	for (PyMethodDef *method = hot_methods; method->ml_name; method++) {
		PyObject *descriptor = PyDescr_NewMethod((PyTypeObject *)type, method);
		int ret = descriptor ? PyObject_SetAttrString(type, method->ml_name, descriptor) :
				       -1;

		Py_XDECREF(descriptor);
		if (ret)
			return NULL;
	}
	metric_type = held(metric);
	return none();
}

static PyMethodDef set_methods[] = {
	{ "_complete", set_complete, METH_O | METH_CLASS, NULL },
	{ "split", set_split, METH_NOARGS,
	  "Read each event's total on each core type. One that cannot be split has none." },
	{ "snapshot", set_snapshot, METH_NOARGS,
	  "Give the counts that the owner last left, without interrupting it." },
	{ "coverage", set_coverage, METH_NOARGS,
	  "Give the share of its time for which each event has had a counter." },
	{ "scale", set_scale, METH_O, "Give what one count of an event is worth, and the unit." },
	{ "enable", set_enable, METH_NOARGS, "Go on counting." },
	{ "disable", set_disable, METH_NOARGS, "Freeze the counts, which stay readable." },
	{ "reset", set_reset, METH_NOARGS, "Set the counts to zero." },
	{ "close", set_close, METH_NOARGS, "Give the counters back." },
	{ "_open", set_open, METH_VARARGS, NULL },
	{ 0 },
};

static PyGetSetDef set_properties[] = {
	{ "uses_module", set_uses_module, NULL, "False if stock perf counts instead.", NULL },
	{ "names", set_names, NULL, "The events, in the order of the list.", NULL },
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

static PyObject *pin_with(int (*pin)(unsigned int number), PyObject *argument)
{
	int number, ret;

	if (!PyArg_Parse(argument, "i", &number))
		return NULL;
	if (number < 0)
		return PyErr_Format(PyExc_ValueError, "CPUs and core types are numbered from 0");
	ret = pin(number);
	return ret < 0 ? fail(ret) : none();
}

static PyObject *pin_cpu(PyObject *Py_UNUSED(module), PyObject *cpu)
{
	return pin_with(pmuuser_pin_cpu, cpu);
}

static PyObject *pin_core_type(PyObject *Py_UNUSED(module), PyObject *type)
{
	return pin_with(pmuuser_pin_core_type, type);
}

static PyObject *unpin(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
	int ret = pmuuser_unpin();

	return ret < 0 ? fail(ret) : none();
}

static PyMethodDef functions[] = {
	{ "pin_cpu", pin_cpu, METH_O, "Bind the calling thread to one CPU." },
	{ "pin_core_type", pin_core_type, METH_O, NULL },
	{ "unpin", unpin, METH_NOARGS,
	  "Give the thread the CPUs that it had before it was pinned." },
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
	PyObject *module = module_with(&definition, "Set", &set_spec);

	if (module && (add_constants(module, "FLAGS", open_flags) || regions_init(module) ||
		       harness_init(module)))
		Py_CLEAR(module);
	return module;
}
