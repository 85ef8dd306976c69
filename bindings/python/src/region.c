// SPDX-License-Identifier: MIT
/*
 * What Set.region() gives: the library's region, as a context manager.
 *
 * The library calibrates a region by running an empty with statement, which is Python,
 * and so lets other threads and signal handlers run.
 */
#include "core.h"

/* METH_FASTCALL, which Python 3.9 has, though only the limited API of 3.10 names it. */
#define FASTCALL 0x80

/**
 * struct region_object - a region
 * @base: Python's
 * @set: a struct set_object
 * @region: the library's
 * @gains: the caller's dictionary, inside the block
 * @last_gains: that of the block before. If the caller's variable held the last
 *	reference, "as" would free the dictionary inside the next interval.
 * @blank: an empty dictionary that nobody else has, for the next block; or NULL
 * @verdict: what pmuuser_end() returned, or NO_VERDICT
 * @is_probe: the library has lent @region for one empty interval
 * @next: in the set's list of spare ones
 */
struct region_object {
	PyObject base;
	PyObject *set;
	struct pmuuser_region *region;
	PyObject *gains;
	PyObject *last_gains;
	PyObject *blank;
	int verdict;
	bool is_probe;
	struct region_object *next;
};

#define NO_VERDICT (-EINVAL)

static PyTypeObject *region_type;
/* A function of Python's that enters and leaves the region that it is given. */
static PyObject *empty_block;
/* A probe is told of no set. It gets this one, which has no events and is never closed. */
static PyObject *probes_set;

static struct region_object *to_region(PyObject *self)
{
	return (struct region_object *)self;
}

static struct region_object *new_region(void)
{
	struct region_object *region = PyObject_Malloc(sizeof(*region));

	if (!region)
		return (struct region_object *)PyErr_NoMemory();
	*region = (struct region_object){ 0 };
	PyObject_Init(&region->base, region_type);
	return region;
}

/* A spare region keeps its type, and has lost only its last reference. */
static PyObject *bring_to_life(struct region_object *region, PyObject *set)
{
	region->set = held(set);
	region->verdict = NO_VERDICT;
	Py_SET_REFCNT(&region->base, 1);
	return &region->base;
}

static void free_region(struct region_object *region)
{
	if (!region->is_probe)
		pmuuser_region_close(region->region);
	Py_XDECREF(region->last_gains);
	Py_XDECREF(region->blank);
	PyObject_Free(region);
	Py_DECREF(region_type);
}

void free_spare_regions(struct set_object *set)
{
	while (set->spare) {
		struct region_object *region = set->spare;

		set->spare = region->next;
		free_region(region);
	}
}

static void region_dealloc(PyObject *self)
{
	struct region_object *region = to_region(self);
	PyObject *set = region->set;

	Py_CLEAR(region->gains);
	if (region->is_probe) {
		free_region(region);
	} else {
		region->next = to_object(set)->spare;
		to_object(set)->spare = region;
	}
	Py_DECREF(set);
}

/* -ECANCELED leaves an exception set. */
static int probe(struct pmuuser_region *lent)
{
	struct region_object *region = new_region();
	PyObject *result;
	int ret;

	if (!region)
		return -ECANCELED;
	region->region = lent;
	region->is_probe = true;
	result = PyObject_CallFunctionObjArgs(empty_block, bring_to_life(region, probes_set), NULL);
	ret = result ? region->verdict : -ECANCELED;
	/* A traceback may keep the object. */
	region->region = NULL;
	Py_XDECREF(result);
	Py_DECREF(region);
	return ret;
}

/* What another thread or process does during an empty block is not the cost of counting. */
static int probe_nothing(struct pmuuser_region *Py_UNUSED(lent))
{
	return 0;
}

static void done_calibrating(struct set_object *set)
{
	if (--set->calibrating || !set->closing)
		return;
	pmuuser_close(set->closing);
	set->closing = NULL;
}

static PyObject *refuse(int ret)
{
	if (PyErr_Occurred())
		return NULL;
	return ret == -ESTALE ? PyErr_Format(PyExc_ValueError, "%s", pmuuser_error()) : fail(ret);
}

static __attribute__((__noinline__)) PyObject *open_region(PyObject *self)
{
	struct region_object *region = set_of(self) ? new_region() : NULL;
	struct set_object *set = to_object(self);
	int ret;

	if (!region)
		return NULL;
	set->calibrating++;
	ret = pmuuser_region_open_with(&region->region, set->set,
				       set->attached ? probe_nothing : probe);
	done_calibrating(set);
	if (ret >= 0)
		return bring_to_life(region, self);
	free_region(region);
	return refuse(ret);
}

PyObject *set_region(PyObject *set, PyObject *Py_UNUSED(args))
{
	struct region_object *region = to_object(set)->spare;

	if (!region)
		return open_region(set);
	to_object(set)->spare = region->next;
	return bring_to_life(region, set);
}

static bool is_open(const struct region_object *region)
{
	return to_object(region->set)->set && region->region;
}

static PyObject *refuse_closed(void)
{
	return PyErr_Format(PyExc_ValueError, "the set is closed");
}

static PyObject *region_enter(PyObject *self, PyObject *Py_UNUSED(args))
{
	struct region_object *region = to_region(self);
	PyObject *gains = region->blank;

	region->blank = NULL;
	gains = gains ?: PyDict_New();
	if (!gains)
		return NULL;
	if (region->gains || !is_open(region)) {
		Py_DECREF(gains);
		return region->gains ?
			       PyErr_Format(PyExc_RuntimeError, "the region has begun already") :
			       refuse_closed();
	}
	region->gains = gains;
	region->verdict = NO_VERDICT;
	Py_INCREF(gains);
	pmuuser_begin(region->region);
	return gains;
}

/* To empty a dictionary costs less than to free it and make another. This takes @dict. */
static void recycle(struct region_object *region, PyObject *dict)
{
	if (Py_REFCNT(dict) == 1)
		PyDict_Clear(dict);
	if (Py_REFCNT(dict) == 1 && !region->blank)
		region->blank = dict;
	else
		Py_DECREF(dict);
}

/* It takes @gains. An exception that is @passing through the block is not replaced. */
static PyObject *finish(struct region_object *region, PyObject *gains, bool passing)
{
	const struct set_object *set = to_object(region->set);
	PyObject *before = region->last_gains;

	region->last_gains = gains;
	if (before)
		recycle(region, before);
	if (region->verdict < 0)
		return (passing || region->is_probe) && !PyErr_Occurred() ? none() :
									    refuse(region->verdict);
	for (unsigned int i = 0; i < set->size; i++) {
		PyObject *count = number_of(region->region->counts[i]);
		int ret = count ? PyDict_SetItem(gains, set->keys[i], count) : -1;

		Py_XDECREF(count);
		if (ret)
			return NULL;
	}
	return held(Py_None);
}

static PyObject *region_exit(PyObject *self, PyObject *const *args, Py_ssize_t count)
{
	struct region_object *region = to_region(self);
	struct set_object *set = to_object(region->set);
	PyObject *gains = region->gains;

	if (!gains)
		return PyErr_Format(PyExc_RuntimeError, "the region has not begun");
	region->gains = NULL;
	if (!is_open(region)) {
		Py_DECREF(gains);
		return refuse_closed();
	}
	set->calibrating++;
	region->verdict = pmuuser_end(region->region);
	done_calibrating(set);
	return finish(region, gains, count && args[0] != Py_None);
}

/* NULL with an exception unless an interval has ended well. */
static const struct pmuuser_region *result_of(PyObject *self)
{
	if (to_region(self)->verdict >= 0 && to_region(self)->region)
		return to_region(self)->region;
	PyErr_SetString(PyExc_RuntimeError, "the region has not ended");
	return NULL;
}

static PyObject *region_overhead(PyObject *self, void *Py_UNUSED(closure))
{
	return result_of(self) ? counts_by_name(to_region(self)->set, result_of(self)->overhead) :
				 NULL;
}

static PyObject *region_disturbed(PyObject *self, void *Py_UNUSED(closure))
{
	return result_of(self) ? PyBool_FromLong(to_region(self)->verdict) : NULL;
}

static PyObject *region_switches(PyObject *self, void *Py_UNUSED(closure))
{
	return result_of(self) ? number_of(result_of(self)->switches) : NULL;
}

static PyObject *region_migrations(PyObject *self, void *Py_UNUSED(closure))
{
	return result_of(self) ? number_of(result_of(self)->migrations) : NULL;
}

static PyObject *region_cpu(PyObject *self, void *Py_UNUSED(closure))
{
	return result_of(self) ? number_of(result_of(self)->cpu) : NULL;
}

static PyObject *region_core_type(PyObject *self, void *Py_UNUSED(closure))
{
	return result_of(self) ? number_of(result_of(self)->core_type) : NULL;
}

/* Only Set.region() can make one that has a set. */
static PyObject *region_new(PyTypeObject *Py_UNUSED(type), PyObject *Py_UNUSED(args),
			    PyObject *Py_UNUSED(keywords))
{
	return PyErr_Format(PyExc_TypeError, "a region comes from Set.region()");
}

static PyObject *calibrate_with(PyObject *Py_UNUSED(type), PyObject *function)
{
	empty_block = held(function);
	return none();
}

static PyMethodDef region_methods[] = {
	{ "__enter__", region_enter, METH_NOARGS, NULL },
	{ "__exit__", (PyCFunction)(void (*)(void))region_exit, FASTCALL, NULL },
	{ "_calibrate_with", calibrate_with, METH_O | METH_CLASS, NULL },
	{ 0 },
};

static PyGetSetDef region_properties[] = {
	{ "overhead", region_overhead, NULL, "What was taken off each count.", NULL },
	{ "disturbed", region_disturbed, NULL, "Whether the thread was switched out.", NULL },
	{ "switches", region_switches, NULL, "How often it was.", NULL },
	{ "migrations", region_migrations, NULL, "How often it changed CPU.", NULL },
	{ "cpu", region_cpu, NULL, "Where the block ended.", NULL },
	{ "core_type", region_core_type, NULL, "That CPU's place in core_types().", NULL },
	{ 0 },
};

static PyType_Slot region_slots[] = {
	{ Py_tp_new, region_new },
	{ Py_tp_dealloc, region_dealloc },
	{ Py_tp_methods, region_methods },
	{ Py_tp_getset, region_properties },
	{ 0 },
};

static PyType_Spec region_spec = {
	.name = "pmuuser._core.Region",
	.basicsize = sizeof(struct region_object),
	.flags = Py_TPFLAGS_DEFAULT,
	.slots = region_slots,
};

int regions_init(PyObject *module)
{
	static struct pmuuser unused;

	probes_set = PyObject_CallMethod(module, "Set", NULL);
	if (!probes_set)
		return -1;
	to_object(probes_set)->set = &unused;
	region_type = (PyTypeObject *)add_type(module, "Region", &region_spec);
	return region_type ? 0 : -1;
}
