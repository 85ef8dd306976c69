// SPDX-License-Identifier: MIT
/* Choosing the perf events of a profile. */
#include <stdio.h>

#include "base/text.h"
#include "events/events.h"
#include "events/pmus.h"
#include "machine/machine.h"
#include "profile/arch.h"
#include "profile/plan.h"
#include "set/perf/backend.h"
#include "target/event.h"

/* Not a round number, so as not to keep step with a program's timers. */
#define DEFAULT_FREQUENCY 999
#define DEFAULT_SPE_PERIOD 65521
#define SPE_TIMESTAMPS 1 /* ts_enable */
/* The kernel lengthens a shorter one, but reports what was asked for. */
#define LEAST_CLOCK_PERIOD 10000

/* @event says what is watched, and in which modes. The source serves the latest event. */
static struct source *add_source(struct plan *plan, enum role role, struct perf_event_attr event)
{
	struct source *source = &plan->sources[plan->nr_sources++];
	struct perf_event_attr *attr = &source->attr;

	source->role = role;
	source->event = plan->nr_events ? plan->nr_events - 1 : 0;
	stpcpy(source->name, plan->events[source->event]);
	*attr = event;
	attr->size = PERF_ATTR_SIZE_VER7;
	attr->sample_period = 1;
	attr->sample_type |= SAMPLE_BASE;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			    PERF_FORMAT_LOST;
	attr->pinned = 0;
	attr->disabled = 1;
	attr->inherit = plan->options.target == PMUUSER_TARGET_PROCESS;
	attr->enable_on_exec = !!(plan->options.flags & PMUUSER_PROFILE_FROM_EXEC);
	attr->sample_id_all = 1;
	attr->watermark = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	return source;
}

/* Unlike a count, samples of an event that is not a core's heed its modifiers too. */
static void take_modes(struct perf_event_attr *attr, const struct pmuuser__event *event)
{
	attr->exclude_user = event->modes == MODE_KERNEL;
	attr->exclude_kernel = !(event->modes & MODE_KERNEL);
}

/* Asking for the kernel's frames takes the right to profile it, even when there will be none. */
static void take_stacks(const struct plan *plan, struct perf_event_attr *attr)
{
	attr->exclude_callchain_kernel |= attr->exclude_kernel;
	if (plan->options.stacks == PMUUSER_STACKS_NONE)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user |= SAMPLED_FRAME;
	if (plan->options.stacks == PMUUSER_STACKS_DWARF) {
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = SAMPLED_ALL;
		attr->sample_stack_user = plan->options.stack_bytes;
		attr->exclude_callchain_user = 1;
	}
}

/*
 * An event that the kernel counts one at a time is @discrete. It would ignore
 * a period if it were also asked to report it.
 */
static void make_sampler(const struct plan *plan, struct perf_event_attr *attr, bool discrete)
{
	const struct pmuuser_profile_options *options = &plan->options;

	attr->freq = options->frequency || (!options->period && !discrete);
	attr->sample_period = options->period		 ?:
				      options->frequency ?:
				      discrete		 ? 1 :
							   DEFAULT_FREQUENCY;
	if (!discrete || options->period <= 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (plan->branch_type)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = plan->branch_type;
	take_stacks(plan, attr);
}

static int check_clock(const struct plan *plan, const char *name)
{
	if (plan->options.period && plan->options.period < LEAST_CLOCK_PERIOD)
		return pmuuser__fail(EINVAL, "the kernel samples '%s' at most every %d ns", name,
				     LEAST_CLOCK_PERIOD);
	return 0;
}

static int add_software(struct plan *plan, const struct pmuuser__event *event)
{
	struct perf_event_attr attr = pmuuser__perf_attr(event, 0);
	bool clock = attr.config == PERF_COUNT_SW_TASK_CLOCK;

	if (clock && check_clock(plan, event->name))
		return -EINVAL;
	if (clock && plan->options.target == PMUUSER_TARGET_CPUS)
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
	if (!needs_kernel(event))
		take_modes(&attr, event);
	if (!clock && !needs_kernel(event))
		attr.sample_type = PERF_SAMPLE_ADDR;
	make_sampler(plan, &add_source(plan, ROLE_SAMPLE, attr)->attr, !clock);
	return 0;
}

/*
 * The module's PMU takes only a task's events, and records no branches. A stock PMU
 * gives its events turns, so only a group keeps the ratio of two true.
 */
static int add_hardware(struct plan *plan, const struct pmuuser__event *event)
{
	const struct pmuuser__machine *machine = plan->machine;
	bool one, may_wait;

	plan->with_module = plan->module_type != STOCK_PERF &&
			    plan->options.target != PMUUSER_TARGET_CPUS &&
			    !(plan->options.flags & PMUUSER_PROFILE_BRANCHES);
	may_wait = !plan->may_wait && !plan->with_module &&
		   (plan->options.target == PMUUSER_TARGET_CPUS ||
		    (event->types == all_types(machine) && !plan->options.cpus));
	plan->may_wait |= may_wait;
	one = plan->with_module && is_same_everywhere(machine, event);
	for (unsigned int type = 0; type < (one ? 1 : machine->nr_types); type++) {
		struct perf_event_attr attr = pmuuser__perf_attr(event, type);
		struct source *source;
		int ret;

		if (!(event->types & BIT(type)))
			continue;
		ret = plan->with_module ? 0 : pmuuser__perf_check_safe(machine, event, type);
		if (ret)
			return ret;
		if (plan->with_module)
			move_to_module(&attr, plan->module_type, one);
		source = add_source(plan, ROLE_SAMPLE, attr);
		source->grouped = !plan->with_module;
		source->may_wait = may_wait;
		if (!one)
			source->cpus = machine->types[type].cpus;
		if (!one && event->types != BIT(type))
			pmuuser__append(source->name, sizeof(source->name), " on %s",
					machine->types[type].name);
		make_sampler(plan, &source->attr, false);
	}
	return 0;
}

/* The registers tell a 32-bit program's syscalls, and which call a return belongs to. */
static int add_tracepoint(struct plan *plan, enum role role, const struct pmuuser__event *event)
{
	struct source *source = add_source(plan, role, pmuuser__perf_attr(event, 0));
	struct perf_event_attr *attr = &source->attr;

	(void)snprintf(source->name, sizeof(source->name), "%s", event->name);
	source->filter = *plan->filter ? plan->filter : NULL;
	attr->sample_type |= PERF_SAMPLE_RAW;
	if (role == ROLE_SAMPLE) {
		make_sampler(plan, attr, true);
	} else {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = 1ULL << SAMPLED_SP | 1ULL << SAMPLED_PC |
					 1ULL << SAMPLED_LR | 1ULL << SAMPLED_RESULT;
		attr->exclude_callchain_kernel = 1;
	}
	if (role == ROLE_BEGIN)
		take_stacks(plan, attr);
	return pmuuser__tracefs_root(&plan->tracefs) ?:
		       tracepoint_read(&plan->points[plan->nr_points++], plan->tracefs,
				       event->name);
}

static int add_instance(const struct pmu_instance *instance, void *arg)
{
	struct plan *plan = arg;

	if (plan->nr_sources == MAX_SOURCES - 1)
		return pmuuser__fail(E2BIG, "'%s' stands for more than %d PMUs; name one",
				     plan->name, MAX_SOURCES - 1);
	plan->other_pmu = true;
	plan->spe = pmuuser__after(instance->pmu, SPE_PREFIX);
	add_source(plan, ROLE_SAMPLE, instance->attr)->cpus = instance->cpus;
	return 0;
}

static int add_other_pmu(struct plan *plan, const struct pmuuser__event *event)
{
	const struct pmuuser_profile_options *options = &plan->options;
	int ret = pmuuser__pmus_visit(PMU_DEVICES, event->name, true, add_instance, plan);

	if (plan->spe && (options->frequency || options->flags & PMUUSER_PROFILE_BRANCHES))
		return pmuuser__fail(EINVAL,
				     "SPE takes a period, and no frequency or branch records");
	for (unsigned int i = 0; i < plan->nr_sources; i++) {
		struct perf_event_attr *attr = &plan->sources[i].attr;

		take_modes(attr, event);
		attr->exclude_hv = 1;
		if (plan->spe)
			plan->sources[i].midr = midr_of_first(&plan->sources[i].cpus);
		/* Without them, perf cannot tell which mappings a record belongs to. */
		if (plan->spe && options->perf_data)
			attr->config |= SPE_TIMESTAMPS;
		if (plan->spe)
			attr->sample_period = options->period ?: DEFAULT_SPE_PERIOD;
		else
			make_sampler(plan, attr, false);
	}
	return ret < 0 ? ret : 0;
}

static int name_event(struct plan *plan, const char *name)
{
	char *kept = plan->events[plan->nr_events];

	pmuuser__append(kept, EVENT_NAME_SIZE, "%s", name);
	for (unsigned int i = 0; i < plan->nr_events; i++)
		if (!strcmp(plan->events[i], kept))
			return pmuuser__fail(EINVAL, "'%s' is in the list twice", name);
	if (!plan->nr_events++)
		stpcpy(plan->name, kept);
	return 0;
}

static int add_event(struct plan *plan, enum role role, const struct pmuuser__event *event)
{
	if (event->outside == OUTSIDE_TRACEPOINT)
		return add_tracepoint(plan, role, event);
	if (event->outside)
		return add_other_pmu(plan, event);
	return event->software ? add_software(plan, event) : add_hardware(plan, event);
}

static int add_events(struct plan *plan, enum role role, const char *text)
{
	struct pmuuser__events *events;
	int ret = pmuuser__events_parse(plan->machine, text, FOR_SAMPLING, &events);

	for (unsigned int i = 0; !ret && i < events->count; i++) {
		const struct pmuuser__event *event = &events->event[i];

		if (event->outside && events->count > 1)
			ret = pmuuser__fail(EINVAL,
					    "'%s' is no core's or software event, so it must be "
					    "a profile's one event",
					    event->name);
		else if (role == ROLE_SAMPLE)
			ret = name_event(plan,
					 event->outside == OUTSIDE_UNCORE ? text : event->name);
		ret = ret ?: add_event(plan, role, event);
	}
	pmuuser__events_free(events);
	return ret;
}

/* waiters.c lays its samples out so. */
static void add_made_up(struct plan *plan)
{
	struct perf_event_attr attr = {
		DUMMY_EVENT,
		.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_regs_user = 1ULL << SAMPLED_SP | 1ULL << SAMPLED_PC,
	};
	struct source *source;

	if (plan->options.stacks != PMUUSER_STACKS_NONE)
		attr.sample_stack_user = plan->options.stack_bytes;
	source = add_source(plan, ROLE_BEGIN, attr);
	stpcpy(source->name, "already-waiting");
	plan->made_up = source;
}

/* A wait begins with a sample of the switch out, and ends with the record of the switch in. */
static void add_off_cpu(struct plan *plan)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
					.context_switch = 1 };

	take_stacks(plan, &attr);
	stpcpy(add_source(plan, ROLE_BEGIN, attr)->name, "context-switches");
	if (plan->options.flags & PMUUSER_PROFILE_WAITING)
		add_made_up(plan);
}

/* The time in the kernel counts too, or the two halves would not add up to the whole. */
static int add_on_cpu(struct plan *plan)
{
	bool cpus = plan->options.target == PMUUSER_TARGET_CPUS;
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = cpus ? PERF_COUNT_SW_CPU_CLOCK :
							 PERF_COUNT_SW_TASK_CLOCK,
					.exclude_idle = 1 };
	struct source *source = add_source(plan, ROLE_SAMPLE, attr);

	stpcpy(source->name, "task-clock");
	make_sampler(plan, &source->attr, false);
	return check_clock(plan, source->name);
}

static int add_syscalls(struct plan *plan)
{
	int ret = plan->options.syscalls ? syscalls_filter(plan->options.syscalls, plan->filter) :
					   0;

	return ret							      ?:
		       add_events(plan, ROLE_BEGIN, "raw_syscalls:sys_enter") ?:
		       add_events(plan, ROLE_END, "raw_syscalls:sys_exit");
}

static int add_probe(struct plan *plan, enum probe_kind kind)
{
	bool begins = kind == PROBE_ENTER || kind == PROBE_KERNEL_ENTER;
	const struct probes *probes = &plan->calls.probes;
	char name[PROBE_GROUP_SIZE + PROBE_EVENT_SIZE];
	int ret;

	(void)snprintf(name, sizeof(name), "%s:%s", probes->group, probes->events[kind]);
	ret = add_events(plan, begins ? ROLE_BEGIN : ROLE_END, name);
	if (!ret && kind == PROBE_KERNEL_ENTER)
		plan->sources[plan->nr_sources - 1].attr.exclude_callchain_kernel = 0;
	return ret;
}

static int add_calls(struct plan *plan)
{
	const char *list = plan->options.function;
	int ret = pmuuser__tracefs_root(&plan->tracefs);

	if (ret == -EACCES)
		ret = pmuuser__fail(EACCES, "only root may probe a function");
	pmuuser__append(plan->name, sizeof(plan->name), "%s", list + strspn(list, BLANKS));
	trimmed(plan->name);
	plan->calls.probes.root = plan->tracefs;
	ret = ret ?: calls_add(&plan->calls, &plan->options);
	for (int kind = 0; !ret && kind < NR_PROBE_KINDS; kind++)
		if (plan->calls.probes.defined & BIT(kind))
			ret = add_probe(plan, kind);
	return ret;
}

static void make_tracking(struct perf_event_attr *attr)
{
	attr->mmap = 1;
	attr->mmap2 = 1;
	attr->build_id = 1;
	attr->comm = 1;
	attr->comm_exec = 1;
	attr->task = 1;
}

/* A new thread pays for each event that it inherits, but a disabled sampler would track nothing. */
static bool samplers_can_track(const struct plan *plan)
{
	const struct pmuuser_profile_options *options = &plan->options;

	return options->flags & PMUUSER_PROFILE_ONCE && options->kind == PMUUSER_PROFILE_EVENT &&
	       options->target == PMUUSER_TARGET_PROCESS && !plan->other_pmu;
}

static void add_tracker(struct plan *plan)
{
	struct perf_event_attr attr = { DUMMY_EVENT, .exclude_kernel = 1, .exclude_hv = 1 };

	for (unsigned int i = 0; samplers_can_track(plan) && i < plan->nr_sources; i++)
		if (!plan->sources[i].event)
			make_tracking(&plan->sources[i].attr);
	make_tracking(&attr);
	stpcpy(add_source(plan, ROLE_TRACK, attr)->name, "dummy");
}

static int add_sources(struct plan *plan)
{
	const char *usual = plan->machine->nr_types ? "cycles" : "task-clock";

	switch (plan->options.kind) {
	case PMUUSER_PROFILE_OFF_CPU:
		stpcpy(plan->name, "off-cpu");
		add_off_cpu(plan);
		return 0;
	case PMUUSER_PROFILE_SYSCALLS:
		stpcpy(plan->name, "syscalls");
		return add_syscalls(plan);
	case PMUUSER_PROFILE_WALL:
		stpcpy(plan->name, "elapsed time");
		add_off_cpu(plan);
		return add_on_cpu(plan);
	case PMUUSER_PROFILE_CALLS:
		return add_calls(plan);
	default:
		return add_events(plan, ROLE_SAMPLE, plan->options.event ?: usual);
	}
}

int plan_make(struct plan *plan, const struct pmuuser_profile_options *options, int module_type)
{
	int ret = options_take(&plan->options, options) ?: pmuuser__machine(&plan->machine);

	plan->module_type = module_type;
	if (!ret && plan->options.flags & PMUUSER_PROFILE_BRANCHES)
		ret = branches_parse(plan->options.branch_filter ?: "any", &plan->branch_type);
	if (!ret)
		ret = targets_take(&plan->targets, &plan->options) ?: add_sources(plan);
	if (!ret)
		add_tracker(plan);
	return ret;
}

bool plan_samples_kernel(const struct plan *plan)
{
	for (const struct source *source = plan->sources; source->role != ROLE_TRACK; source++)
		if (source != plan->made_up && !source->attr.exclude_kernel &&
		    !source->attr.exclude_callchain_kernel)
			return true;
	return plan->branch_type & PERF_SAMPLE_BRANCH_KERNEL;
}

void plan_free(struct plan *plan)
{
	targets_free(&plan->targets);
	for (unsigned int i = 0; i < plan->nr_points; i++)
		tracepoint_free(&plan->points[i]);
	calls_free(&plan->calls);
}
