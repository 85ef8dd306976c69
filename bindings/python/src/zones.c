// SPDX-License-Identifier: MIT
/* pmuuser._zones: entering and leaving zones. pmuuser/zones.py has what need not be quick. */
#include "common.h"

#include <pmuuser.h>

/* Names that are built at run time may never come again. */
#define MAX_KEPT 4096

/**
 * struct zone_object - a zone's name, as a context manager
 * @base: a Python object's
 * @site: for the library
 * @name: holds the site's text
 * @in_wrapper: it is a decorator's, which never suspends inside it
 * @plain_code: the last code that entered it, and that cannot suspend
 * @refused: the frames that are in its block and not in the zone, or NULL
 */
struct zone_object {
	PyObject base;
	struct pmuuser_zone_site site;
	PyObject *name;
	int in_wrapper;
	PyObject *plain_code;
	PyObject *refused;
};

/* What zones.py gives. */
static PyObject *block_probe, *wrapper_probe, *judge, *decorate;
static PyObject *zone_type, *kept;
/* What a signal handler raised during a probe, to be raised again by the entry that ran it. */
static PyObject *raised[3];
static unsigned long raiser;
/* How many probes are running. Outside one, a zone with no name does nothing. */
static unsigned int probing;

static struct zone_object *to_zone(PyObject *self)
{
	return (struct zone_object *)self;
}

static void run_probe(PyObject *probe)
{
	PyObject *result;

	probing++;
	result = PyObject_CallObject(probe, NULL);
	probing--;
	if (!result && !raised[0]) {
		PyErr_Fetch(&raised[0], &raised[1], &raised[2]);
		raiser = PyThread_get_thread_ident();
	}
	PyErr_Clear();
	Py_XDECREF(result);
}

static void probe_block(void)
{
	run_probe(block_probe);
}

static void probe_wrapper(void)
{
	run_probe(wrapper_probe);
}

/* None is a probe's name. */
static PyObject *new_zone(PyObject *name, int in_wrapper)
{
	PyObject *text = NULL, *self;

	if (name != Py_None && !PyUnicode_Check(name))
		return PyErr_Format(PyExc_TypeError, "a zone's name is a str, not %R", name);
	if (name != Py_None && !PyUnicode_FSConverter(name, &text))
		return NULL;
	self = PyType_GenericAlloc((PyTypeObject *)zone_type, 0);
	if (!self) {
		Py_XDECREF(text);
		return NULL;
	}
	to_zone(self)->name = text;
	to_zone(self)->in_wrapper = in_wrapper;
	to_zone(self)->site = (struct pmuuser_zone_site){
		.slot = PMUUSER_ZONE_SLOT,
		.name = text ? PyBytes_AsString(text) : NULL,
		.probe = in_wrapper ? probe_wrapper : probe_block,
	};
	return self;
}

static PyObject *zone_new(PyTypeObject *Py_UNUSED(type), PyObject *args,
			  PyObject *Py_UNUSED(keywords))
{
	PyObject *name;
	int in_wrapper;

	return PyArg_ParseTuple(args, "Op", &name, &in_wrapper) ? new_zone(name, in_wrapper) : NULL;
}

static void zone_dealloc(PyObject *self)
{
	Py_XDECREF(to_zone(self)->name);
	Py_XDECREF(to_zone(self)->plain_code);
	Py_XDECREF(to_zone(self)->refused);
	free_object(self);
}

enum verdict { ALWAYS_PLAIN, PLAIN_HERE, SUSPENDS };

/* Returns 1 if @frame can suspend in the block, and so must stay out of the zone; 0; or -1. */
static __attribute__((__noinline__)) int refuses(struct zone_object *zone, PyObject *frame,
						 PyObject *code)
{
	long verdict = SUSPENDS;

	/* Its exits are told apart by the frame alone. */
	if (!zone->refused || !PySequence_Contains(zone->refused, frame)) {
		PyObject *result =
			PyObject_CallFunction(judge, "NO", text_of(zone->site.name), frame);

		verdict = result ? PyLong_AsLong(result) : -1;
		Py_XDECREF(result);
	}
	if (verdict == ALWAYS_PLAIN) {
		PyObject *before = zone->plain_code;

		Py_INCREF(code);
		zone->plain_code = code;
		Py_XDECREF(before);
	}
	if (verdict != SUSPENDS)
		return verdict < 0 ? -1 : 0;
	zone->refused = zone->refused ?: PyList_New(0);
	return !zone->refused || PyList_Append(zone->refused, frame) ? -1 : 1;
}

static PyObject *zone_enter(PyObject *self, PyObject *Py_UNUSED(args))
{
	struct zone_object *zone = to_zone(self);
	PyFrameObject *frame;
	int refused = 0;

	if (!pmuuser_zone_hooks.begin.call || (!zone->name && !probing))
		return none();
	frame = zone->in_wrapper ? NULL : PyEval_GetFrame();
	if (frame) {
		PyObject *code = (PyObject *)PyFrame_GetCode(frame);

		refused = code == zone->plain_code ? 0 : refuses(zone, (PyObject *)frame, code);
		Py_DECREF(code);
	}
	if (refused)
		return refused < 0 ? NULL : none();
	pmuuser_zone_call_hook(&pmuuser_zone_hooks.begin, &zone->site);
	if (!raised[0] || !zone->name || raiser != PyThread_get_thread_ident())
		return none();
	pmuuser_zone_end();
	PyErr_Restore(raised[0], raised[1], raised[2]);
	raised[0] = NULL;
	return NULL;
}

static __attribute__((__noinline__)) int was_refused(struct zone_object *zone)
{
	for (Py_ssize_t i = PyList_Size(zone->refused); i--;) {
		if (PyList_GetItem(zone->refused, i) != (PyObject *)PyEval_GetFrame())
			continue;
		PySequence_DelItem(zone->refused, i);
		if (!PyList_Size(zone->refused))
			Py_CLEAR(zone->refused);
		return 1;
	}
	return 0;
}

static PyObject *zone_exit(PyObject *self, PyObject *const *Py_UNUSED(args),
			   Py_ssize_t Py_UNUSED(count))
{
	struct zone_object *zone = to_zone(self);

	if ((zone->name || probing) && (!zone->refused || !was_refused(zone)))
		pmuuser_zone_end();
	return none();
}

static PyObject *zone_call(PyObject *self, PyObject *args, PyObject *Py_UNUSED(keywords))
{
	PyObject *function;

	if (!PyArg_ParseTuple(args, "O", &function))
		return NULL;
	return PyObject_CallFunction(decorate, "NO", text_of(to_zone(self)->site.name), function);
}

/* It is in the stable interface from 3.10, and has had this value since 3.7. */
#ifndef METH_FASTCALL
#define METH_FASTCALL 0x0080
#endif

static PyMethodDef zone_methods[] = {
	{ "__enter__", zone_enter, METH_NOARGS, NULL },
	{ "__exit__", (PyCFunction)(void (*)(void))zone_exit, METH_FASTCALL, NULL },
	{ 0 },
};

static PyType_Slot zone_slots[] = {
	{ Py_tp_new, zone_new },
	{ Py_tp_dealloc, zone_dealloc },
	{ Py_tp_call, zone_call },
	{ Py_tp_methods, zone_methods },
	{ 0 },
};

static PyType_Spec zone_spec = {
	.name = "pmuuser._zones.Zone",
	.basicsize = sizeof(struct zone_object),
	.flags = Py_TPFLAGS_DEFAULT,
	.slots = zone_slots,
};

static PyObject *zone_named(PyObject *Py_UNUSED(module), PyObject *name)
{
	PyObject *zone = PyDict_GetItemWithError(kept, name);

	if (zone) {
		Py_INCREF(zone);
		return zone;
	}
	zone = PyErr_Occurred() ? NULL : new_zone(name, 0);
	if (PyDict_Size(kept) >= MAX_KEPT)
		PyDict_Clear(kept);
	if (zone && PyDict_SetItem(kept, name, zone))
		Py_CLEAR(zone);
	return zone;
}

static PyObject *set_helpers(PyObject *Py_UNUSED(module), PyObject *args)
{
	if (!PyArg_ParseTuple(args, "OOOO", &block_probe, &wrapper_probe, &judge, &decorate))
		return NULL;
	/* They are kept for good. */
	Py_INCREF(args);
	return none();
}

static PyObject *start(PyObject *Py_UNUSED(module), PyObject *args)
{
	const char *events, *metrics;
	int quiet, ret;

	if (!PyArg_ParseTuple(args, "ssp", &events, &metrics, &quiet))
		return NULL;
	ret = pmuuser_zones_start(events, metrics, quiet ? PMUUSER_ZONES_QUIET : 0);
	return ret < 0 ? raise_errno(ret, pmuuser_error()) : none();
}

static PyMethodDef functions[] = {
	{ "zone", zone_named, METH_O, "A zone, for a with statement or as a decorator." },
	{ "set_helpers", set_helpers, METH_VARARGS, NULL },
	{ "start", start, METH_VARARGS, NULL },
	{ 0 },
};

static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "pmuuser._zones",
				  .m_methods = functions };

PyMODINIT_FUNC PyInit__zones(void);

PyMODINIT_FUNC PyInit__zones(void)
{
	PyObject *module = module_with(&definition, "Zone", &zone_spec);

	zone_type = module ? PyObject_GetAttrString(module, "Zone") : NULL;
	kept = zone_type ? PyDict_New() : NULL;
	if (!kept)
		Py_CLEAR(module);
	return module;
}
