// SPDX-License-Identifier: MIT
/*
 * Making up the sample that a waiting thread would have left when it was switched out.
 *
 * /proc gives its SP and PC, and its memory. Its other registers would take ptrace(),
 * which makes some waits fail with EINTR, so they stay unknown.
 */
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "profile/arch.h"
#include "profile/waiters.h"

#define WORD sizeof(uint64_t)
/* For all of a sample but its copy of the stack. */
#define OTHER_BYTES ((PERF_MAX_STACK_DEPTH + 32) * WORD)

struct search {
	struct reader *reader;
	const struct source *source;
	int ret;
	uint64_t record[MAX_RECORD / WORD];
	uint64_t stack[(MAX_RECORD - OTHER_BYTES) / WORD];
};

/* @depth is the number of words of its stack that could be read. */
struct waiter {
	const struct thread *thread;
	uint32_t cpu;
	uint64_t sp, pc;
	size_t depth;
};

static void read_about(const struct thread *thread, const char *name, char *text, size_t size)
{
	char path[64];

	(void)snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", thread->process->pid, thread->tid,
		       name);
	pmuuser__read_file(AT_FDCWD, path, text, size);
}

/* "TID (NAME) STATE ...", of which the 39th field is the CPU that it last ran on. */
static bool is_asleep(struct waiter *waiter)
{
	char text[1024];
	const char *at;

	read_about(waiter->thread, "stat", text, sizeof(text));
	at = strrchr(text, ')');
	if (!at || strlen(at) < 3 || !strchr("SDTt", at[2]))
		return false;
	for (int field = 2; at && field < 39; field++)
		at = strchr(at + 1, ' ');
	waiter->cpu = at ? strtoul(at, NULL, 10) : 0;
	return true;
}

/* "NUMBER ARGUMENTS... SP PC". Both stay zero without the right to trace it. */
static void find_place(struct waiter *waiter)
{
	char text[256];

	read_about(waiter->thread, "syscall", text, sizeof(text));
	for (char *at = strchr(text, ' '); at; at = strchr(at, ' ')) {
		waiter->sp = waiter->pc;
		waiter->pc = strtoull(at + 1, &at, 16);
	}
}

static void copy_stack(struct search *search, struct waiter *waiter)
{
	size_t size = search->source->attr.sample_stack_user;
	ssize_t length;
	char path[32];
	int fd;

	(void)snprintf(path, sizeof(path), "/proc/%d/mem", waiter->thread->tid);
	fd = size && waiter->sp ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return;
	length = pread(fd, search->stack,
		       size < sizeof(search->stack) ? size : sizeof(search->stack),
		       (off_t)waiter->sp);
	waiter->depth = length > 0 ? length / WORD : 0;
	close(fd);
}

/*
 * A leaf has its return address in LR, so the unwind tables lead nowhere. But gcc keeps
 * a function's frame record at the bottom of its frame, which is where the leaf's SP
 * points. That is believed only if it starts a chain that returns into code at each
 * step, and is whole. Returns the number of entries that it has put in @chain.
 */
static size_t walk_records(const struct search *search, const struct waiter *waiter,
			   uint64_t *chain)
{
	struct process *process = waiter->thread->process;
	struct frame *leaf = stacks_frame(&search->reader->stacks, process, waiter->pc);
	const struct unwind_rule *rule = leaf ? frame_rule(leaf) : NULL;
	size_t count = 0;

	if (!ON_ARM64 || !rule || !rule->known || rule->return_address != SAVED_IN_PLACE ||
	    rule->cfa_from_fp || rule->cfa_offset)
		return 0;
	chain[count++] = PERF_CONTEXT_USER;
	chain[count++] = waiter->pc;
	for (size_t at = 0; at + 1 < waiter->depth && count < PERF_MAX_STACK_DEPTH;) {
		uint64_t next = search->stack[at], back = without_signature(search->stack[at + 1]);

		if (!process_mapping(process, back - 1))
			return 0;
		chain[count++] = back;
		if (!next)
			return count;
		if (next % WORD || next <= waiter->sp + at * WORD)
			return 0;
		at = (next - waiter->sp) / WORD;
	}
	/* It has left the copy, or is very deep. One link alone could be chance. */
	return count > 3 ? count : 0;
}

static int report_waiter(struct search *search, const struct waiter *waiter, uint64_t time)
{
	struct sample_start *start = (void *)search->record;
	uint64_t *at = (uint64_t *)(start + 1);
	size_t length, depth;

	*start = (struct sample_start){ .header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 0 },
					.ip = waiter->pc,
					.pid = waiter->thread->process->pid,
					.tid = waiter->thread->tid,
					.time = time };
	*at++ = waiter->cpu;
	length = waiter->depth ? walk_records(search, waiter, at + 1) : 0;
	*at = length;
	at += 1 + length;
	depth = length ? 0 : waiter->depth;
	*at++ = depth ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE;
	if (depth) {
		*at++ = waiter->sp;
		*at++ = waiter->pc;
	}
	*at++ = depth * WORD;
	if (depth) {
		at = mempcpy(at, search->stack, depth * WORD);
		*at++ = depth * WORD;
	}
	start->header.size = (char *)at - (char *)start;
	return reader_take(search->reader, &start->header, search->source);
}

/* The kernel's own threads have no mappings, and nearly all of them are always asleep. */
static void visit_thread(struct thread *thread, void *data)
{
	uint64_t time = clock_now(CLOCK_MONOTONIC);
	struct waiter waiter = { .thread = thread };
	struct search *search = data;

	if (search->ret < 0 || !thread || thread->nr_spans || !thread->process->nr_maps ||
	    !is_asleep(&waiter))
		return;
	find_place(&waiter);
	copy_stack(search, &waiter);
	search->ret = report_waiter(search, &waiter, time);
}

static int visit_tid(pid_t tid, void *data)
{
	struct search *search = data;

	visit_thread(tasks_thread(&search->reader->tasks, tid), search);
	return search->ret;
}

int waiters_find(struct reader *reader)
{
	const struct plan *plan = reader->plan;
	struct search *search = malloc(sizeof(*search));
	int ret = 0;

	if (!search)
		return no_memory();
	search->reader = reader;
	search->source = plan->made_up;
	search->ret = 0;
	reader->cgroup = NULL;
	for (size_t i = 0; !ret && i < plan->targets.nr_cgroups; i++) {
		reader->cgroup = plan->targets.cgroups[i].name;
		ret = cgroup_visit(&plan->targets.cgroups[i], visit_tid, search);
	}
	if (!plan->targets.nr_cgroups)
		tasks_visit_threads(&reader->tasks, visit_thread, search);
	ret = ret ?: search->ret;
	free(search);
	return ret;
}
