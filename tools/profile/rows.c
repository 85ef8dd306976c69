// SPDX-License-Identifier: MIT
/* Adding buckets up by function, caller, callee, syscall, process, thread or object. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "rows.h"

/* What is known of a frame, for one column. */
struct note {
	struct row *row;
	uint64_t weight;
	bool compared;
	bool is_focus;
};

/* @key is a row to look for, and @notes go by the ids of frames. */
struct finder {
	const struct results *results;
	enum view view;
	unsigned int column;
	struct list rows;
	struct row *key;
	size_t row_size;
	struct note *notes;
	size_t nr_notes;
};

static int by_name(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return strcmp(x->name, y->name) ?: COMPARE(x->pid, y->pid) ?: COMPARE(x->tid, y->tid);
}

static int by_identity(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return by_name(a, b) ?: strcmp(x->object, y->object);
}

static int by_rank(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return COMPARE(y->rank[0], x->rank[0])	       ?:
		       COMPARE(y->rank[1], x->rank[1]) ?:
							 by_identity(a, b);
}

/* From one run to another, files are renamed and processes have other numbers. */
static struct row *row_named(struct finder *finder, const char *name, const char *object)
{
	finder->key->name = name;
	finder->key->object = object;
	return list_get(&finder->rows, finder->key, finder->row_size,
			finder->results->diff ? by_name : by_identity);
}

static struct note *note_of(struct finder *finder, const struct pmuuser_frame *frame)
{
	finder->notes =
		with_entry(finder->notes, &finder->nr_notes, frame->id, sizeof(struct note));
	return &finder->notes[frame->id];
}

static struct row *row_of(struct finder *finder, const struct pmuuser_frame *frame)
{
	struct note *note = note_of(finder, frame);

	if (!note->row && finder->view == VIEW_OBJECTS)
		note->row = row_named(
			finder, finder->results->diff ? file_name(frame->object) : frame->object,
			"");
	else if (!note->row)
		note->row = row_named(finder, label_of(frame), frame->object);
	return note->row;
}

/* A row counts a bucket once, however often the stack has it. */
static void count_in(const struct finder *finder, struct row *row, const struct bucket *bucket,
		     bool as_self)
{
	struct share *share = &row->of[finder->column];

	if (share->last == bucket)
		return;
	share->last = bucket;
	share->total += bucket->sum.weight;
	if (as_self)
		add_sum(&share->self, &bucket->sum);
}

/* Every wait is in the scheduler, so it is put down to the user's code. */
static size_t first_frame(const struct finder *finder, const struct pmuuser_stack *stack)
{
	const struct tally *tally = finder->results->tally;

	if (!is_timed(tally) || tally->status.kind == PMUUSER_PROFILE_CALLS)
		return 0;
	return first_of_user(stack);
}

/* What was inlined counts as a part of the function that has its code. */
static void add_frames(struct finder *finder, const struct bucket *bucket)
{
	const struct pmuuser_stack *stack = bucket->stack;
	size_t first = first_frame(finder, stack), own = first;
	struct note *note;
	struct row *row;

	while (stack->frames[own]->flags & PMUUSER_FRAME_INLINED)
		own++;
	row = row_of(finder, stack->frames[own]);
	count_in(finder, row, bucket, true);
	note = note_of(finder, stack->frames[first]);
	note->weight += bucket->sum.weight;
	if (finder->column == finder->results->lead && note->weight > row->hottest_weight) {
		row->hottest = stack->frames[first];
		row->hottest_weight = note->weight;
	}
	for (size_t i = 0; i < stack->depth; i++)
		if (!(stack->frames[i]->flags & PMUUSER_FRAME_INLINED))
			count_in(finder, row_of(finder, stack->frames[i]), bucket, false);
}

static bool is_focus(struct finder *finder, const struct pmuuser_frame *frame)
{
	struct note *note = note_of(finder, frame);

	if (!note->compared)
		note->is_focus = is_name_of(finder->results->job->focus, label_of(frame));
	note->compared = true;
	return note->is_focus;
}

static void add_neighbours(struct finder *finder, const struct bucket *bucket)
{
	const struct pmuuser_stack *stack = bucket->stack;
	bool callers = finder->view == VIEW_CALLERS;

	for (size_t i = 0; i < stack->depth; i++) {
		struct row *row;

		if (!is_focus(finder, stack->frames[i]))
			continue;
		if (callers ? i + 1 == stack->depth : !i)
			row = row_named(finder, callers ? "[none]" : "[self]", "");
		else
			row = row_of(finder, stack->frames[callers ? i + 1 : i - 1]);
		count_in(finder, row, bucket, true);
	}
}

static void add_task(struct finder *finder, const struct bucket *bucket)
{
	const char *name = bucket->group ?: bucket->comm;

	if (!finder->results->diff) {
		finder->key->pid = bucket->pid;
		finder->key->tid = bucket->tid;
	}
	count_in(finder, row_named(finder, *name ? name : "[unknown]", ""), bucket, true);
}

/* Two libraries may each have a function of one name. */
static void add_named(struct finder *finder, const struct bucket *bucket)
{
	bool call = finder->results->tally->status.kind == PMUUSER_PROFILE_CALLS;

	count_in(finder,
		 row_named(finder, bucket->name, call ? bucket->stack->frames[0]->object : ""),
		 bucket, true);
}

static void add_bucket(struct finder *finder, const struct bucket *bucket)
{
	switch (finder->view) {
	case VIEW_NAMES:
		add_named(finder, bucket);
		break;
	case VIEW_SOURCES:
	case VIEW_CGROUPS:
		count_in(finder, row_named(finder, bucket->group ?: "[unknown]", ""), bucket, true);
		break;
	case VIEW_PROCESSES:
	case VIEW_THREADS:
		add_task(finder, bucket);
		break;
	case VIEW_CALLERS:
	case VIEW_CALLEES:
		add_neighbours(finder, bucket);
		break;
	default:
		add_frames(finder, bucket);
	}
}

static void rank(const struct results *results, struct row *row)
{
	const struct share *share = &row->of[results->lead];

	row->rank[0] = (double)weight_of(results, row, results->lead);
	row->rank[1] = (double)(results->job->by_total ? share->self.weight : share->total);
	if (results->diff)
		row->rank[0] = fabs(share_of(results, row, NEW) - share_of(results, row, OLD));
}

struct list find_rows(const struct results *results, enum view view)
{
	struct finder finder = { .results = results, .view = view };
	const struct bucket *bucket;
	size_t at;

	finder.row_size = sizeof(struct row) + results->count * sizeof(struct share);
	finder.key = must(calloc(1, finder.row_size));
	for (; finder.column < results->count; finder.column++) {
		for_each_bucket(bucket, at, &results->columns[finder.column])
			add_bucket(&finder, bucket);
		free(finder.notes);
		finder.notes = NULL;
		finder.nr_notes = 0;
	}
	free(finder.key);
	for (size_t i = 0; i < finder.rows.count; i++)
		rank(results, finder.rows.all[i]);
	list_sort(&finder.rows, by_rank);
	return finder.rows;
}
