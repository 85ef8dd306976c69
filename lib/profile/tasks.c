// SPDX-License-Identifier: MIT
/* Following threads and their mappings from perf's records, which outlast /proc. */
#include <search.h>

#include "profile/tasks.h"

static int by_number(const void *a, const void *b)
{
	return THREE_WAY(*(const pid_t *)a, *(const pid_t *)b);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void *find(void *const *tree, pid_t number)
{
	void **found = tfind(&number, tree, by_number);

	return found ? *found : NULL;
}

/* A zeroed entry of @size bytes that starts with @number. */
static void *add(void **tree, pid_t number, size_t size)
{
	pid_t *entry = calloc(1, size);

	if (!entry)
		return NULL;
	*entry = number;
	if (tsearch(entry, tree, by_number))
		return entry;
	free(entry);
	return NULL;
}

struct thread *tasks_thread(const struct tasks *tasks, pid_t tid)
{
	return find(&tasks->threads, tid);
}

struct process *tasks_process(const struct tasks *tasks, pid_t pid)
{
	return find(&tasks->processes, pid);
}

const char *keep_text(void **tree, const char *text)
{
	char **found = tfind(text, tree, by_text), *copy;

	if (found)
		return *found;
	copy = strdup(text);
	if (copy && tsearch(copy, tree, by_text))
		return copy;
	free(copy);
	return NULL;
}

const char *tasks_keep_name(struct tasks *tasks, const char *name)
{
	return keep_text(&tasks->names, name);
}

static void free_thread(void *thread)
{
	free(((struct thread *)thread)->spans);
	free(thread);
}

static int by_strand(const void *a, const void *b)
{
	return THREE_WAY(((const struct thread *)a)->strand, ((const struct thread *)b)->strand);
}

struct thread *strand_get(void **tree, uint64_t number)
{
	struct thread **found = tfind(&(struct thread){ .strand = number }, tree, by_strand);
	struct thread *strand = found ? *found : calloc(1, sizeof(*strand));

	if (found || !strand)
		return strand;
	strand->strand = number;
	if (tsearch(strand, tree, by_strand))
		return strand;
	free(strand);
	return NULL;
}

void strand_put(void **tree, struct thread *strand)
{
	if (strand->nr_spans)
		return;
	tdelete(strand, tree, by_strand);
	free_thread(strand);
}

static void free_process(void *process)
{
	tdestroy(((struct process *)process)->goroutines, free_thread);
	free(((struct process *)process)->maps);
	free(process);
}

void tasks_init(struct tasks *tasks)
{
	objects_init(&tasks->objects);
}

void tasks_free(struct tasks *tasks)
{
	tdestroy(tasks->threads, free_thread);
	tdestroy(tasks->idlers, free_thread);
	tdestroy(tasks->processes, free_process);
	tdestroy(tasks->names, free);
	objects_free(&tasks->objects);
}

static void unmap_all(struct tasks *tasks, struct process *process)
{
	while (process->nr_maps)
		object_put(&tasks->objects, process->maps[--process->nr_maps].object);
}

static void remove_thread(struct tasks *tasks, struct thread *thread)
{
	struct process *process;

	if (!thread)
		return;
	process = thread->process;
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	tdelete(thread, &tasks->threads, by_number);
	free_thread(thread);
	if (!process->threads) {
		unmap_all(tasks, process);
		tdelete(process, &tasks->processes, by_number);
		free_process(process);
	}
}

static struct thread *get_thread(struct tasks *tasks, pid_t pid, pid_t tid)
{
	struct thread *thread = tasks_thread(tasks, tid);
	struct process *process;

	if (thread && thread->process->pid == pid)
		return thread;
	remove_thread(tasks, thread);
	process = tasks_process(tasks, pid) ?: add(&tasks->processes, pid, sizeof(*process));
	thread = process ? add(&tasks->threads, tid, sizeof(*thread)) : NULL;
	if (!thread)
		return NULL;
	thread->process = process;
	thread->comm = "";
	thread->next = process->threads;
	thread->link = &process->threads;
	if (thread->next)
		thread->next->link = &thread->next;
	process->threads = thread;
	return thread;
}

/* Leave @thread alone in an empty address space. */
static void start_afresh(struct tasks *tasks, struct thread *thread)
{
	struct process *process = thread->process;

	for (struct thread *other = process->threads, *next; other; other = next) {
		next = other->next;
		if (other != thread)
			remove_thread(tasks, other);
	}
	tdestroy(process->goroutines, free_thread);
	process->goroutines = NULL;
	unmap_all(tasks, process);
}

/* The first mapping that ends above @address. */
static size_t first_above(const struct process *process, uint64_t address)
{
	size_t low = 0, high = process->nr_maps;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (process->maps[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct mapping *process_find_mapping(struct process *process, uint64_t address)
{
	size_t i = first_above(process, address);

	if (i == process->nr_maps || process->maps[i].start > address)
		return NULL;
	process->last_found = i;
	return &process->maps[i];
}

const struct mapping *process_mapping_below(const struct process *process, uint64_t address)
{
	size_t i = first_above(process, address);

	i += i < process->nr_maps && process->maps[i].start <= address;
	return i ? &process->maps[i - 1] : NULL;
}

/* No record tells of munmap(), so a new mapping cuts its place out of the old ones. */
static int add_mapping(struct objects *objects, struct process *process, const struct mapping *new)
{
	size_t first = first_above(process, new->start), last = first, count = 0;
	struct mapping *maps = reallocarray(process->maps, process->nr_maps + 2, sizeof(*maps));
	struct mapping pieces[3];

	if (!maps)
		return no_memory();
	process->maps = maps;
	while (last < process->nr_maps && maps[last].start < new->end)
		last++;
	if (first < last && maps[first].start < new->start) {
		pieces[count] = maps[first];
		pieces[count++].end = new->start;
	}
	pieces[count++] = *new;
	if (first < last && maps[last - 1].end > new->end) {
		pieces[count] = maps[last - 1];
		pieces[count].offset += new->end - pieces[count].start;
		pieces[count++].start = new->end;
	}
	for (size_t i = 0; i < count; i++)
		object_get(objects, pieces[i].object);
	for (size_t i = first; i < last; i++)
		object_put(objects, maps[i].object);
	memmove(maps + first + count, maps + last, (process->nr_maps - last) * sizeof(*maps));
	memcpy(maps + first, pieces, count * sizeof(*maps));
	process->nr_maps += count - (last - first);
	return 0;
}

static int on_mmap(struct tasks *tasks, const struct mmap_record *record)
{
	struct process *process = tasks_process(tasks, record->pid);
	struct mapping mapping;
	int ret;

	if (!process || record->start + record->length <= record->start)
		return 0;
	ret = objects_map(&tasks->objects, record, process->born, &mapping);
	if (ret)
		return ret;
	ret = add_mapping(&tasks->objects, process, &mapping);
	object_put(&tasks->objects, mapping.object);
	return ret;
}

/* A thread that execs takes its leader's number, once the others have all ended. */
static void inherit_spans(struct thread *leader)
{
	struct thread *first = leader->process->threads;
	struct thread *old = first == leader ? first->next : first;

	if (!old || leader->nr_spans)
		return;
	free(leader->spans);
	leader->spans = old->spans;
	leader->nr_spans = old->nr_spans;
	leader->room = old->room;
	old->spans = NULL;
}

static int on_comm(struct tasks *tasks, const struct comm_record *record)
{
	struct thread *thread = get_thread(tasks, record->pid, record->tid);
	const char *comm = tasks_keep_name(tasks, record->comm);

	if (!thread || !comm)
		return no_memory();
	thread->comm = comm;
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		inherit_spans(thread);
		start_afresh(tasks, thread);
	}
	return 0;
}

static int on_fork(struct tasks *tasks, const struct task_record *record)
{
	struct thread *thread = get_thread(tasks, record->pid, record->tid), *parent;
	struct process *process, *from;

	if (!thread)
		return no_memory();
	parent = tasks_thread(tasks, record->parent_tid);
	thread->comm = parent ? parent->comm : "";
	thread->nr_spans = 0;
	if (record->pid == record->parent_pid)
		return 0;

	start_afresh(tasks, thread);
	process = thread->process;
	process->born = record->time;
	from = tasks_process(tasks, record->parent_pid);
	if (!from || !from->nr_maps)
		return 0;
	free(process->maps);
	process->maps = calloc(from->nr_maps, sizeof(*from->maps));
	if (!process->maps)
		return no_memory();
	memcpy(process->maps, from->maps, from->nr_maps * sizeof(*from->maps));
	while (process->nr_maps < from->nr_maps)
		object_get(&tasks->objects, process->maps[process->nr_maps++].object);
	return 0;
}

int tasks_update(struct tasks *tasks, const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		return on_mmap(tasks, (const void *)record);
	case PERF_RECORD_COMM:
		return on_comm(tasks, (const void *)record);
	case PERF_RECORD_FORK:
		return on_fork(tasks, (const void *)record);
	case PERF_RECORD_EXIT:
		remove_thread(tasks,
			      tasks_thread(tasks, ((const struct task_record *)record)->tid));
		return 0;
	default:
		return 0;
	}
}

/* twalk() passes nothing on, and musl has no twalk_r(). */
static __thread struct visitor {
	void (*visit)(struct thread *thread, void *data);
	void *data;
} visitor;

static void visit_node(const void *node, VISIT order, int depth)
{
	(void)depth;
	if (order == postorder || order == leaf)
		visitor.visit(*(struct thread *const *)node, visitor.data);
}

static void visit_goroutines(const void *node, VISIT order, int depth)
{
	(void)depth;
	if (order == postorder || order == leaf)
		twalk((*(struct process *const *)node)->goroutines, visit_node);
}

void tasks_visit_threads(const struct tasks *tasks, void (*visit)(struct thread *, void *),
			 void *data)
{
	visitor = (struct visitor){ visit, data };
	twalk(tasks->threads, visit_node);
	twalk(tasks->idlers, visit_node);
	twalk(tasks->processes, visit_goroutines);
}
