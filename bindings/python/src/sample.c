// SPDX-License-Identifier: MIT
/* The profiler's samples, stacks and frames as the named tuples of pmuuser/profile.py. */
#include "profile.h"

#define SAMPLE_FIELDS 20

static PyObject *frame_type, *sample_type, *branch_type, *spe_type;

PyObject *use_types(PyObject *Py_UNUSED(module), PyObject *args)
{
	if (!PyArg_ParseTuple(args, "OOOO", &frame_type, &sample_type, &branch_type, &spe_type))
		return NULL;
	/* They are kept for good. */
	Py_INCREF(args);
	return none();
}

static PyObject *truth_of(uint32_t flag)
{
	return held(flag ? Py_True : Py_False);
}

static int make_room(struct numbered *table, size_t id)
{
	size_t room = 2 * id + 64;
	struct made *all = PyMem_Realloc(table->all, room * sizeof(*all));

	if (!all) {
		PyErr_NoMemory();
		return -1;
	}
	memset(all + table->room, 0, (room - table->room) * sizeof(*all));
	*table = (struct numbered){ all, room };
	return 0;
}

/* Entry @id of @table, which @make makes of @source the first time. */
static PyObject *entry_of(struct maker *maker, struct numbered *table, uint32_t id,
			  PyObject *(*make)(struct maker *maker, const void *source),
			  const void *source)
{
	if (id >= table->room && make_room(table, id))
		return NULL;
	if (!table->all[id].object)
		table->all[id] = (struct made){ source, make(maker, source) };
	return held(table->all[id].object);
}

static void clear_objects(struct numbered *table)
{
	for (size_t id = 0; id < table->room; id++)
		Py_CLEAR(table->all[id].object);
}

static void clear_table(struct numbered *table)
{
	clear_objects(table);
	PyMem_Free(table->all);
	*table = (struct numbered){ 0 };
}

void clear_maker(struct maker *maker)
{
	clear_table(&maker->frames);
	clear_table(&maker->stacks);
	Py_CLEAR(maker->numbers);
	Py_CLEAR(maker->fields);
	Py_CLEAR(maker->comm.object);
	Py_CLEAR(maker->name.object);
}

static PyObject *make_frame(struct maker *maker, const void *source)
{
	const struct pmuuser_frame *frame = source;
	PyObject *made = PyObject_CallFunction(frame_type, "NNNNNNN", text_of(frame->function),
					       text_of(frame->object), number_of(frame->address),
					       number_of(frame->offset),
					       truth_of(frame->flags & PMUUSER_FRAME_KERNEL),
					       truth_of(frame->flags & PMUUSER_FRAME_JIT),
					       truth_of(frame->flags & PMUUSER_FRAME_INLINED));

	if (!made)
		return NULL;
	maker->numbers = maker->numbers ?: PyDict_New();
	put(&maker->numbers, made, number_of(frame->id));
	if (!maker->numbers)
		Py_CLEAR(made);
	return made;
}

static PyObject *frame_of(struct maker *maker, const struct pmuuser_frame *frame)
{
	return entry_of(maker, &maker->frames, frame->id, make_frame, frame);
}

const struct pmuuser_frame *frame_behind(const struct maker *maker, PyObject *frame)
{
	PyObject *number = maker->numbers ? PyDict_GetItemWithError(maker->numbers, frame) : NULL;

	if (number)
		return maker->frames.all[PyLong_AsSize_t(number)].source;
	if (!PyErr_Occurred())
		PyErr_Format(PyExc_ValueError, "%R is not a frame of this profile", frame);
	return NULL;
}

static PyObject *make_stack(struct maker *maker, const void *source)
{
	const struct pmuuser_stack *stack = source;
	PyObject *frames = PyTuple_New(stack->depth);

	for (unsigned int i = 0; frames && i < stack->depth; i++)
		fill(&frames, i, frame_of(maker, stack->frames[i]));
	return frames;
}

PyObject *remake_stacks(struct maker *maker)
{
	PyObject *pairs = PyList_New(0);

	clear_objects(&maker->frames);
	for (size_t id = 0; pairs && id < maker->stacks.room; id++) {
		struct made *stack = &maker->stacks.all[id];
		PyObject *before = stack->object;

		if (!before)
			continue;
		stack->object = make_stack(maker, stack->source);
		append(&pairs, stack->object ? PyTuple_Pack(2, before, stack->object) : NULL);
		Py_DECREF(before);
	}
	return pairs;
}

static PyObject *kept_text(struct kept_text *kept, const char *text)
{
	if (!kept->object || kept->text != text) {
		Py_XDECREF(kept->object);
		*kept = (struct kept_text){ text, text_of(text) };
	}
	return held(kept->object);
}

static PyObject *make_field(struct pmuuser_profile *profile, unsigned int index)
{
	struct pmuuser_field field;
	int ret =
		pmuuser_profile_field(profile, pmuuser_profile_field_name(profile, index), &field);

	if (ret < 0)
		return fail(ret);
	switch (field.type) {
	case PMUUSER_FIELD_UNSIGNED:
		return number_of(field.number);
	case PMUUSER_FIELD_SIGNED:
		return PyLong_FromLongLong((int64_t)field.number);
	case PMUUSER_FIELD_TEXT:
		return PyUnicode_DecodeFSDefaultAndSize(field.data, field.length);
	default:
		return PyBytes_FromStringAndSize(field.data, field.length);
	}
}

static PyObject *name_fields(const struct pmuuser_profile *profile)
{
	unsigned int count = 0;
	PyObject *names;

	while (pmuuser_profile_field_name(profile, count))
		count++;
	names = PyTuple_New(count);
	for (unsigned int i = 0; names && i < count; i++)
		fill(&names, i, text_of(pmuuser_profile_field_name(profile, i)));
	return names;
}

static PyObject *make_fields(struct maker *maker, struct pmuuser_profile *profile)
{
	PyObject *fields;

	maker->fields = maker->fields ?: name_fields(profile);
	fields = maker->fields ? PyDict_New() : NULL;
	for (Py_ssize_t i = 0; fields && i < PyTuple_Size(maker->fields); i++)
		put(&fields, PyTuple_GetItem(maker->fields, i), make_field(profile, i));
	return fields;
}

static PyObject *make_branch(struct maker *maker, const struct pmuuser_branch *branch)
{
	PyObject *from = frame_of(maker, branch->from);
	PyObject *to = from ? frame_of(maker, branch->to) : NULL;

	return PyObject_CallFunction(branch_type, "NNIN", from, to, branch->cycles,
				     truth_of(branch->flags & PMUUSER_BRANCH_MISPREDICTED));
}

static PyObject *make_branches(struct maker *maker, const struct pmuuser_sample *sample)
{
	PyObject *branches = PyTuple_New(sample->nr_branches);

	for (unsigned int i = 0; branches && i < sample->nr_branches; i++)
		fill(&branches, i, make_branch(maker, &sample->branches[i]));
	return branches;
}

static PyObject *make_spe(const struct pmuuser_spe *spe)
{
	static const char *const operations[] = {
		[PMUUSER_SPE_OTHER] = "other",
		[PMUUSER_SPE_LOAD] = "load",
		[PMUUSER_SPE_STORE] = "store",
		[PMUUSER_SPE_BRANCH] = "branch",
	};

	if (!spe)
		return none();
	return PyObject_CallFunction(
		spe_type, "sNNNNNNIIINNN",
		operations[spe->operation <= PMUUSER_SPE_BRANCH ? spe->operation :
								  PMUUSER_SPE_OTHER],
		spe->source < 0 ? none() : number_of(spe->source), text_of(spe->source_name),
		number_of(spe->events), number_of(spe->physical_address),
		number_of(spe->branch_target), number_of(spe->timestamp), spe->latency,
		spe->issue_latency, spe->translation_latency,
		truth_of(spe->flags & PMUUSER_SPE_FROM_PEER),
		truth_of(spe->flags & PMUUSER_SPE_MODIFIED),
		truth_of(spe->flags & PMUUSER_SPE_REMOTE));
}

PyObject *make_sample(struct maker *maker, struct pmuuser_profile *profile,
		      const struct pmuuser_sample *sample)
{
	PyObject *tuple = named_tuple(sample_type, SAMPLE_FIELDS);

	/* These may run Python, which must not be done with an exception set. */
	if (tuple)
		fill(&tuple, 0,
		     entry_of(maker, &maker->stacks, sample->stack->id, make_stack, sample->stack));
	if (tuple)
		fill(&tuple, 17, make_fields(maker, profile));
	if (tuple)
		fill(&tuple, 18, make_branches(maker, sample));
	if (tuple)
		fill(&tuple, 19, make_spe(sample->spe));
	if (!tuple)
		return NULL;
	fill(&tuple, 1, number_of(sample->time));
	fill(&tuple, 2, number_of(sample->weight));
	fill(&tuple, 3, PyLong_FromLong(sample->pid));
	fill(&tuple, 4, PyLong_FromLong(sample->tid));
	fill(&tuple, 5, PyLong_FromUnsignedLong(sample->cpu));
	fill(&tuple, 6, PyLong_FromUnsignedLong(sample->core_type));
	fill(&tuple, 7, kept_text(&maker->comm, sample->comm));
	fill(&tuple, 8, kept_text(&maker->name, sample->name));
	fill(&tuple, 9, PyLong_FromLongLong(sample->result));
	fill(&tuple, 10, number_of(sample->ip));
	fill(&tuple, 11, number_of(sample->data_address));
	fill(&tuple, 12, truth_of(sample->flags & PMUUSER_SAMPLE_TRUNCATED));
	fill(&tuple, 13, truth_of(sample->flags & PMUUSER_SAMPLE_PREEMPTED));
	fill(&tuple, 14, truth_of(sample->flags & PMUUSER_SAMPLE_UNFINISHED));
	fill(&tuple, 15, truth_of(sample->flags & PMUUSER_SAMPLE_OFF_CPU));
	fill(&tuple, 16, text_of(sample->cgroup));
	return tuple;
}
