/* SPDX-License-Identifier: MIT */
/* What the extensions share. */
#ifndef PMUUSER_PYTHON_COMMON_H
#define PMUUSER_PYTHON_COMMON_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x03090000
#include <Python.h>

/* Some releases' headers assume that None is immortal, whatever Py_LIMITED_API says. */
static inline PyObject *none(void)
{
	Py_IncRef(Py_None);
	return Py_None;
}

/* The signed call has a short path for small numbers, which the unsigned one lacks. */
static inline PyObject *number_of(uint64_t count)
{
	return count <= INT64_MAX ? PyLong_FromLongLong((int64_t)count) :
				    PyLong_FromUnsignedLongLong(count);
}

/* A name may have any bytes, as a file's may. NULL is None. */
static inline PyObject *text_of(const char *text)
{
	if (!text)
		return none();
	return PyUnicode_DecodeFSDefault(text);
}

/* Raise the subclass of OSError that suits the negative errno @ret. Returns NULL. */
static inline PyObject *raise_errno(int ret, const char *message)
{
	PyObject *error = PyObject_CallFunction(PyExc_OSError, "iN", -ret, text_of(message));

	if (error)
		PyErr_SetObject((PyObject *)Py_TYPE(error), error);
	Py_XDECREF(error);
	return NULL;
}

/* Append @item to *@list and drop it. If either is NULL, or that fails, *@list ends as NULL. */
static inline void append(PyObject **list, PyObject *item)
{
	if (*list && (!item || PyList_Append(*list, item)))
		Py_CLEAR(*list);
	Py_XDECREF(item);
}

/* Put @item, which this takes, in a new tuple. If either is NULL, *@tuple ends as NULL. */
static inline void fill(PyObject **tuple, Py_ssize_t index, PyObject *item)
{
	if (*tuple && item) {
		PyTuple_SetItem(*tuple, index, item);
		return;
	}
	Py_CLEAR(*tuple);
	Py_XDECREF(item);
}

/* The same for a dictionary, which does not take @key. */
static inline void put(PyObject **dict, PyObject *key, PyObject *item)
{
	if (*dict && (!key || !item || PyDict_SetItem(*dict, key, item)))
		Py_CLEAR(*dict);
	Py_XDECREF(item);
}

/* An instance of a NamedTuple, to fill(). Its constructor would run Python. */
static inline PyObject *named_tuple(PyObject *type, Py_ssize_t size)
{
	if (PyType_Check(type) &&
	    PyType_FastSubclass((PyTypeObject *)type, Py_TPFLAGS_TUPLE_SUBCLASS))
		return PyType_GenericAlloc((PyTypeObject *)type, size);
	return PyErr_Format(PyExc_TypeError, "%R is not a kind of tuple", type);
}

static inline PyObject *held(PyObject *object)
{
	Py_XINCREF(object);
	return object;
}

/* The end of a tp_dealloc. */
static inline void free_object(PyObject *self)
{
	PyTypeObject *type = Py_TYPE(self);

	((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
	Py_DECREF(type);
}

/* Returns the type, which is never freed, or NULL. */
static inline PyObject *add_type(PyObject *module, const char *name, PyType_Spec *spec)
{
	PyObject *type = PyType_FromSpec(spec);

	if (type && PyObject_SetAttrString(module, name, type))
		Py_CLEAR(type);
	return type;
}

static inline PyObject *module_with(PyModuleDef *definition, const char *name, PyType_Spec *spec)
{
	PyObject *module = PyModule_Create(definition);

	if (module && !add_type(module, name, spec))
		Py_CLEAR(module);
	return module;
}

/* One of the library's numbers, by the name that the package knows it by. */
struct constant {
	const char *name;
	long value;
};

/* Give @module a dictionary of @constants, which end with no name. Returns 0 or -1. */
static inline int add_constants(PyObject *module, const char *name,
				const struct constant *constants)
{
	PyObject *dict = PyDict_New();
	int ret;

	for (; dict && constants->name; constants++) {
		PyObject *key = PyUnicode_FromString(constants->name);

		put(&dict, key, key ? PyLong_FromLong(constants->value) : NULL);
		Py_XDECREF(key);
	}
	ret = dict ? PyObject_SetAttrString(module, name, dict) : -1;
	Py_XDECREF(dict);
	return ret;
}

#endif /* PMUUSER_PYTHON_COMMON_H */
