// SPDX-License-Identifier: MIT
/* Making samples of records. */
#include "profile/arch.h"
#include "profile/reader.h"
#include "profile/record.h"
#include "profile/stacks.h"
#include "target/event.h"

/* Both of raw_syscalls' tracepoints start so. Only the exit has the result. */
struct syscall_data {
	uint64_t common;
	int64_t number;
	int64_t result;
};

void reader_init(struct reader *reader, struct plan *plan)
{
	reader->plan = plan;
	tasks_init(&reader->tasks);
	stacks_init(&reader->stacks, &reader->tasks.objects);
}

void reader_free(struct reader *reader)
{
	perfdata_close(reader->file);
	stacks_free(&reader->stacks);
	tasks_free(&reader->tasks);
	sharing_reset(&reader->sharing, 0);
	free(reader->spans.unfinished);
	free(reader->branches);
	free(reader->aux);
}

static int take_scanned(void *data, const struct perf_event_header *record)
{
	struct reader *reader = data;
	const struct plan *plan = reader->plan;

	/* No record would tell of the end of a lone thread's siblings. */
	if (plan->options.target == PMUUSER_TARGET_THREAD && record->type == PERF_RECORD_COMM &&
	    !targets_have(&plan->targets, record_end(record)->tid))
		return 0;
	if (reader->file)
		perfdata_record(reader->file, record, &plan->sources[plan->nr_sources - 1]);
	return tasks_update(&reader->tasks, record);
}

/* The kernel's symbols take long enough to read for a ring to overflow. */
int reader_prepare(struct reader *reader)
{
	reader->stacks.flags = reader->plan->options.flags;
	if (reader->stacks.flags & PMUUSER_PROFILE_NAME_LATER || !plan_samples_kernel(reader->plan))
		return 0;
	return objects_read_kernel(&reader->tasks.objects);
}

int reader_scan(struct reader *reader)
{
	const struct pmuuser_profile_options *options = &reader->plan->options;
	const struct targets *targets = &reader->plan->targets;
	struct pids pids;
	int ret = 0;

	if (options->flags & PMUUSER_PROFILE_FROM_EXEC)
		return 0;
	for (size_t i = 0; !ret && i < targets->nr_pids; i++)
		ret = procfs_scan(procfs_process_of(targets->pids[i]) ?: targets->pids[i],
				  take_scanned, reader);
	if (targets->nr_pids)
		return ret;
	ret = pmuuser__list_pids(0, &pids) == -ENOMEM ? -ENOMEM : 0;
	for (size_t i = 0; !ret && i < pids.count; i++)
		ret = procfs_scan(pids.all[i], take_scanned, reader);
	free(pids.all);
	return ret;
}

static bool has_unmapped_address(struct process *process, const struct raw_sample *raw)
{
	for (size_t i = 0; i <= raw->chain_length; i++) {
		uint64_t address = i ? raw->chain[i - 1] : raw->start->ip;

		if (address && !is_kernel_address(address) && !process_mapping(process, address))
			return true;
	}
	return false;
}

/*
 * Ask /proc again, once in a round, if a mapping may have gone unreported: in a
 * loss, or because a lone thread's events hear nothing of what its siblings map.
 */
static int refresh(struct reader *reader, const struct raw_sample *raw)
{
	bool lone = reader->plan->options.target == PMUUSER_TARGET_THREAD;
	struct process *process;
	pid_t pid = raw->start->pid;
	int ret;

	if ((!lone && !reader->lost_in) || pid <= 0 || reader->plan->from_file)
		return 0;
	process = tasks_process(&reader->tasks, pid);
	if (process && (process->scanned_in == reader->stacks.round ||
			(process->scanned_in >= reader->lost_in &&
			 (!lone || !has_unmapped_address(process, raw)))))
		return 0;
	ret = procfs_scan(pid, take_scanned, reader);
	process = tasks_process(&reader->tasks, pid);
	if (process)
		process->scanned_in = reader->stacks.round;
	return ret;
}

static struct process *start_sample(struct reader *reader, const struct record_end *from)
{
	const struct thread *thread = tasks_thread(&reader->tasks, from->tid);

	reader->stacks.now = from->time;
	reader->sample = (struct pmuuser_sample){
		.size = sizeof(reader->sample),
		.time = from->time,
		.pid = from->pid,
		.tid = from->tid,
		.cpu = from->cpu,
		.core_type = pmuuser__type_of_cpu(reader->plan->machine, (int)from->cpu),
		.comm = thread	  ? thread->comm :
			from->tid ? "" :
				    "swapper",
		.name = reader->plan->name,
		.cgroup = reader->cgroup,
	};
	if (!thread)
		return tasks_process(&reader->tasks, from->pid);
	reader->sample.pid = thread->process->pid;
	return thread->process;
}

static int add_branches(struct reader *reader, struct process *process,
			const struct raw_sample *raw)
{
	struct pmuuser_branch *all =
		with_room(reader->branches, &reader->branch_room, raw->nr_branches, sizeof(*all));

	if (!all)
		return no_memory();
	reader->branches = all;
	for (size_t i = 0; i < raw->nr_branches; i++) {
		const struct perf_branch_entry *entry = &raw->branches[i];
		const struct frame *from = stacks_frame(&reader->stacks, process, entry->from);
		const struct frame *to = stacks_frame(&reader->stacks, process, entry->to);

		if (!from || !to)
			return no_memory();
		all[i] = (struct pmuuser_branch){ .from = &from->public,
						  .to = &to->public,
						  .cycles = entry->cycles,
						  .flags = entry->mispred ?
								   PMUUSER_BRANCH_MISPREDICTED :
								   0 };
	}
	reader->sample.branches = all;
	reader->sample.nr_branches = raw->nr_branches;
	return 0;
}

static int describe(struct reader *reader, const struct raw_sample *raw)
{
	const struct sample_start *start = raw->start;
	struct record_end from = { start->pid, start->tid, start->time, raw->cpu, 0, 0 };
	struct pmuuser_sample *sample = &reader->sample;
	struct process *process;
	int ret = refresh(reader, raw);

	process = start_sample(reader, &from);
	sample->ip = start->ip;
	sample->weight = raw->period;
	sample->data_address = raw->address;
	if (reader->plan->options.kind == PMUUSER_PROFILE_SYSCALLS && raw->regs)
		sample->ip = sampled_register(raw, SAMPLED_PC);
	if (!ret && raw->nr_branches)
		ret = add_branches(reader, process, raw);
	return ret ?: unwind(&reader->stacks, process, raw, sample);
}

static struct syscall_data syscall_data(const struct raw_sample *raw)
{
	struct syscall_data data = { 0 };

	if (raw->data_size >= sizeof(data))
		memcpy(&data, raw->data, sizeof(data));
	return data;
}

static int begin_in(struct reader *reader, struct thread *thread, struct span_key key)
{
	int ret;

	/* They would not last until its end. */
	reader->sample.branches = NULL;
	reader->sample.nr_branches = 0;
	ret = spans_begin(thread, &reader->sample, key);
	reader->made = ret ? NULL : &thread->spans[thread->nr_spans - 1].sample;
	return ret;
}

static int begin_span(struct reader *reader, const struct raw_sample *raw)
{
	int ret = describe(reader, raw);
	struct thread *thread = tasks_thread(&reader->tasks, raw->start->tid);
	struct span_key key = { 0 };

	if (ret || !thread)
		return ret;
	if (reader->plan->options.kind == PMUUSER_PROFILE_SYSCALLS) {
		key.match = syscall_data(raw).number;
		reader->sample.name = syscall_name(&reader->tasks, (int64_t)key.match, raw->compat);
	} else if (reader->plan->options.kind == PMUUSER_PROFILE_WALL) {
		reader->sample.flags |= PMUUSER_SAMPLE_OFF_CPU;
		reader->sample.name = "off-cpu";
	}
	return reader->sample.name ? begin_in(reader, thread, key) : no_memory();
}

static int end_syscall(struct reader *reader, const struct raw_sample *raw)
{
	struct thread *thread = tasks_thread(&reader->tasks, raw->start->tid);
	struct syscall_data data = syscall_data(raw);
	struct span_key key = { .match = data.number };

	/* rt_sigreturn forgets its number. */
	if (data.number == -1 && thread && thread->nr_spans)
		key = thread->spans[0].key;
	if (!thread || !spans_end(&reader->spans, thread, key, raw->start->time, &reader->sample))
		return 0;
	reader->sample.result = data.result;
	return 1;
}

/* Go moves a stack that grows, so a call there is known by its depth. */
static struct span_key call_key(const struct raw_sample *raw, const struct probe_data *data)
{
	if (data->tag & TAG_KERNEL)
		return (struct span_key){ data->kernel_sp, 0, data->tag, true };
	return (struct span_key){ sampled_register(raw, SAMPLED_SP) - data->stack_top,
				  without_signature(sampled_register(raw, SAMPLED_LR)), data->tag,
				  true };
}

/* The pipe form of a file does not say which functions were timed. */
static const char *call_name(struct reader *reader, uint32_t tag)
{
	const struct texts *names = &reader->plan->calls.names;
	const char *function = reader->sample.stack->frames[0]->function;

	if ((tag & TAG_FUNCTION) < names->count)
		return names->all[tag & TAG_FUNCTION];
	return function ? tasks_keep_name(&reader->tasks, function) : reader->plan->name;
}

static int begin_call(struct reader *reader, struct thread *thread, const struct probe_data *data)
{
	struct span_key key = call_key(&reader->raw, data);

	key.match += RETURN_POPS;
	reader->sample.name = call_name(reader, data->tag);
	return reader->sample.name ? begin_in(reader, thread, key) : no_memory();
}

static int end_call(struct reader *reader, struct thread *thread, const struct probe_data *data)
{
	const struct raw_sample *raw = &reader->raw;

	if (!spans_end(&reader->spans, thread, call_key(raw, data), raw->start->time,
		       &reader->sample))
		return 0;
	reader->sample.result = (int64_t)(data->tag & TAG_KERNEL ?
						  data->kernel_value :
						  sampled_register(raw, SAMPLED_RESULT));
	return 1;
}

/* A goroutine's call can end on another thread, and every CPU's idle thread is number 0. */
static int take_probe(struct reader *reader, bool begins)
{
	struct raw_sample *raw = &reader->raw;
	struct probe_data data = probe_data_of(raw->data, raw->data_size);
	void **strands = NULL;
	struct thread *thread;
	int ret;

	raw->kernel_lr = data.tag & TAG_KERNEL ? data.kernel_value : 0;
	ret = begins ? describe(reader, raw) : 0;
	thread = tasks_thread(&reader->tasks, raw->start->tid);
	if (!raw->start->tid && data.tag & TAG_KERNEL)
		strands = &reader->tasks.idlers;
	else if (thread && data.tag & TAG_GO)
		strands = &thread->process->goroutines;
	if (ret || (!thread && !strands))
		return ret;
	if (strands)
		thread = strand_get(strands, raw->start->tid ? data.goroutine : raw->cpu);
	if (!thread)
		return no_memory();
	ret = begins ? begin_call(reader, thread, &data) : end_call(reader, thread, &data);
	if (strands)
		strand_put(strands, thread);
	return ret;
}

int reader_take_sample(struct reader *reader, const struct source *source)
{
	const struct raw_sample *raw = &reader->raw;
	int ret;

	reader->made = NULL;
	if (reader->plan->options.kind == PMUUSER_PROFILE_CALLS)
		return take_probe(reader, source->role == ROLE_BEGIN);
	if (source->role == ROLE_BEGIN)
		return begin_span(reader, raw);
	if (source->role == ROLE_END)
		return end_syscall(reader, raw);
	ret = describe(reader, raw);
	reader->made = &reader->sample;
	if (reader->plan->options.kind == PMUUSER_PROFILE_WALL)
		reader->sample.name = "on-cpu";
	if (source->event) {
		reader->sample.event = source->event;
		reader->sample.name = reader->plan->events[source->event];
	}
	return ret ?: 1;
}

/* It is written last, after any mappings that it has had read again, and with its stack. */
static int take_sample(struct reader *reader, const struct perf_event_header *record,
		       const struct source *source)
{
	int ret;

	if (!record_parse_sample(record, &source->attr, &reader->raw))
		return 0;
	ret = reader_take_sample(reader, source);
	if (reader->file && ret >= 0)
		perfdata_sample(reader->file, source, &reader->raw, &reader->sample);
	return ret;
}

static int take_switch(struct reader *reader, const struct perf_event_header *record)
{
	const struct record_end *end = record_end(record);
	struct thread *thread = tasks_thread(&reader->tasks, end->tid);

	if (!thread || !thread->nr_spans)
		return 0;
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return spans_end(&reader->spans, thread, (struct span_key){ 0 }, end->time,
				 &reader->sample);
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		thread->spans[0].sample.flags |= PMUUSER_SAMPLE_PREEMPTED;
	return 0;
}

/* None of the user's functions returns from an exec. */
static int take_comm(struct reader *reader, const struct comm_record *record)
{
	int ret = tasks_update(&reader->tasks, &record->header);
	struct thread *thread = tasks_thread(&reader->tasks, record->tid);

	if (thread && record->header.misc & PERF_RECORD_MISC_COMM_EXEC &&
	    reader->plan->options.kind == PMUUSER_PROFILE_CALLS)
		spans_drop_user_calls(thread);
	return ret ?: stacks_tidy(&reader->stacks);
}

static void note_loss(struct reader *reader, const struct lost_record *record)
{
	uint64_t time = record_end(&record->header)->time;

	reader->lost += record->lost;
	reader->lost_in = reader->stacks.round;
	if (time > reader->spans.blind_until)
		reader->spans.blind_until = time;
}

int reader_take(struct reader *reader, const struct perf_event_header *record,
		const struct source *source)
{
	if (reader->file && record->type != PERF_RECORD_SAMPLE)
		perfdata_record(reader->file, record, source);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return take_sample(reader, record, source);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return take_switch(reader, record);
	case PERF_RECORD_LOST:
		note_loss(reader, (const void *)record);
		return 0;
	case PERF_RECORD_THROTTLE:
		reader->throttled++;
		return 0;
	case PERF_RECORD_COMM:
		return take_comm(reader, (const void *)record);
	case PERF_RECORD_FORK:
		if (reader->plan->options.target == PMUUSER_TARGET_THREAD)
			return 0;
		return tasks_update(&reader->tasks, record);
	case PERF_RECORD_EXIT:
		return tasks_update(&reader->tasks, record) ?: stacks_tidy(&reader->stacks);
	default:
		return tasks_update(&reader->tasks, record);
	}
}

static void mark_thread(struct thread *thread, void *unused)
{
	(void)unused;
	for (size_t i = 0; i < thread->nr_spans; i++)
		stack_mark(thread->spans[i].sample.stack);
}

static void mark_spans(void *data)
{
	struct reader *reader = data;

	tasks_visit_threads(&reader->tasks, mark_thread, NULL);
	for (size_t i = 0; i < reader->spans.nr_unfinished; i++)
		stack_mark(reader->spans.unfinished[i].stack);
}

int reader_forget(struct reader *reader)
{
	sharing_reset(&reader->sharing, reader->sharing.line_bytes);
	return stacks_forget(&reader->stacks, mark_spans, reader);
}

void *reader_aux_room(struct reader *reader, const struct aux_record *record,
		      const struct source *source)
{
	uint8_t *aux = with_room(reader->aux, &reader->aux_room, record->size, 1);

	if (!aux)
		return NULL;
	reader->aux = aux;
	reader->aux_at = aux;
	reader->aux_end = aux + record->size;
	reader->aux_from = *record_end(&record->header);
	reader->aux_sources = spe_sources_of(source->midr);
	return aux;
}

static int add_to_line(struct reader *reader, struct process *process)
{
	struct pmuuser_access *fresh;
	const char *variable = NULL;
	int ret = sharing_add(&reader->sharing, &reader->sample, &fresh);

	if (fresh && process)
		ret = variable_find(&reader->stacks, process, reader->sample.data_address,
				    &variable, &fresh->variable_offset);
	if (!variable)
		return ret;
	fresh->variable = tasks_keep_name(&reader->tasks, variable);
	return fresh->variable ? ret : no_memory();
}

/* A task's packets are reported as it leaves the CPU. A CPU's may be anybody's. */
static int take_spe(struct reader *reader)
{
	struct pmuuser_sample *sample = &reader->sample;
	struct record_end from = reader->aux_from;
	struct process *process;
	int ret;

	if (reader->plan->options.target == PMUUSER_TARGET_CPUS) {
		from.pid = -1;
		from.tid = reader->spe.context;
	}
	process = start_sample(reader, &from);
	sample->ip = reader->spe.pc;
	sample->weight = reader->plan->sources[0].attr.sample_period;
	sample->data_address = reader->spe.data_address;
	sample->spe = &reader->spe.public;
	spe_name_source(reader->aux_sources, &reader->spe.public);
	ret = unwind(&reader->stacks, process, &(struct raw_sample){ 0 }, sample);
	if (!ret && reader->sharing.line_bytes)
		ret = add_to_line(reader, process);
	return ret ?: 1;
}

int reader_take_queued(struct reader *reader)
{
	if (reader->spans.nr_unfinished) {
		reader->sample = reader->spans.unfinished[--reader->spans.nr_unfinished];
		return 1;
	}
	if (reader->aux_at != reader->aux_end &&
	    spe_next(&reader->aux_at, reader->aux_end, &reader->spe))
		return take_spe(reader);
	return 0;
}
