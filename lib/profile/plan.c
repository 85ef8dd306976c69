// SPDX-License-Identifier: MIT
/* Choosing the perf events of a profile. */
#include <stdio.h>

#include "base/text.h"
#include "events/parse.h"
#include "machine/current.h"
#include "profile/arch.h"
#include "profile/options.h"
#include "profile/plan.h"
#include "profile/pmu.h"
#include "target/event.h"

/* Not a round number, so as not to keep step with a program's timers. */
#define DEFAULT_FREQUENCY 999
#define DEFAULT_SPE_PERIOD 65521
/* The kernel lengthens a shorter one, but reports what was asked for. */
#define LEAST_CLOCK_PERIOD 10000

static struct source *add_source(struct plan *plan, enum role role, uint32_t type, uint64_t config)
{
	struct source *source = &plan->sources[plan->nr_sources++];
	const struct pmuuser_profile_options *options = &plan->options;

	source->role = role;
	source->attr = (struct perf_event_attr){
		.size = PERF_ATTR_SIZE_VER7,
		.type = type,
		.config = config,
		.sample_period = 1,
		.sample_type = SAMPLE_BASE,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			       PERF_FORMAT_LOST,
		.disabled = 1,
		.inherit = options->target == PMUUSER_TARGET_PROCESS,
		.enable_on_exec = !!(options->flags & PMUUSER_PROFILE_FROM_EXEC),
		.sample_id_all = 1,
		.watermark = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	memcpy(source->name, plan->name, sizeof(source->name));
	return source;
}

static void copy_event(struct perf_event_attr *attr, const struct perf_event_attr *from)
{
	attr->config1 = from->config1;
	attr->config2 = from->config2;
	attr->exclude_user = from->exclude_user;
	attr->exclude_kernel = from->exclude_kernel;
	attr->exclude_hv = from->exclude_hv;
	attr->exclude_guest = from->exclude_guest;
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
	if (options->flags & PMUUSER_PROFILE_BRANCHES) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	}
	take_stacks(plan, attr);
}

static int add_software(struct plan *plan, const struct pmuuser__event *event)
{
	const char *modifiers = strchrnul(event->name, ':');
	uint64_t config = event->config[0];
	bool clock = config == PERF_COUNT_SW_TASK_CLOCK;
	struct perf_event_attr *attr;

	if (clock && plan->options.period && plan->options.period < LEAST_CLOCK_PERIOD)
		return pmuuser__fail(EINVAL, "the kernel samples '%s' at most every %d ns",
				     event->name, LEAST_CLOCK_PERIOD);
	if (clock && plan->options.target == PMUUSER_TARGET_CPUS)
		config = PERF_COUNT_SW_CPU_CLOCK;
	attr = &add_source(plan, ROLE_SAMPLE, PERF_TYPE_SOFTWARE, config)->attr;
	/* The others happen in the kernel alone. */
	if (clock || config == PERF_COUNT_SW_PAGE_FAULTS) {
		attr->exclude_kernel = !strchr(modifiers, 'k');
		attr->exclude_user = !attr->exclude_kernel && !strchr(modifiers, 'u');
	}
	if (config == PERF_COUNT_SW_PAGE_FAULTS)
		attr->sample_type |= PERF_SAMPLE_ADDR;
	make_sampler(plan, attr, !clock);
	return 0;
}

/* The module's PMU takes only a task's events, and records no branches. */
static void add_hardware(struct plan *plan, const struct pmuuser__event *event)
{
	const struct pmuuser__machine *machine = plan->machine;
	bool one;

	plan->with_module = plan->module_type != STOCK_PERF &&
			    plan->options.target != PMUUSER_TARGET_CPUS &&
			    !(plan->options.flags & PMUUSER_PROFILE_BRANCHES);
	plan->may_wait = !plan->with_module && (plan->options.target == PMUUSER_TARGET_CPUS ||
						event->types == all_types(machine));
	one = plan->with_module && is_same_everywhere(machine, event);
	for (unsigned int type = 0; type < (one ? 1 : machine->nr_types); type++) {
		struct perf_event_attr attr = pmuuser__perf_attr(event, type);
		struct source *source;

		if (!(event->types & BIT(type)))
			continue;
		if (plan->with_module)
			move_to_module(&attr, plan->module_type, one);
		source = add_source(plan, ROLE_SAMPLE, attr.type, attr.config);
		source->has_cpus = !one;
		source->cpus = machine->types[type].cpus;
		if (!one && event->types != BIT(type))
			pmuuser__append(source->name, sizeof(source->name), " on %s",
					machine->types[type].name);
		copy_event(&source->attr, &attr);
		make_sampler(plan, &source->attr, false);
	}
}

static int add_core_event(struct plan *plan, const char *text)
{
	struct pmuuser__events *events;
	int ret = pmuuser__events_parse(plan->machine, text, FOR_A_SET, &events);

	if (ret)
		return ret;
	pmuuser__append(plan->name, sizeof(plan->name), "%s", events->event[0].name);
	if (events->count > 1)
		ret = pmuuser__fail(EINVAL, "a profile samples one event, and this list has %u",
				    events->count);
	else if (events->event[0].software)
		ret = add_software(plan, &events->event[0]);
	else
		add_hardware(plan, &events->event[0]);
	pmuuser__events_free(events);
	return ret;
}

/* Add the tracepoint @text. Returns its attributes, or NULL with *@ret set. */
static struct perf_event_attr *add_tracepoint(struct plan *plan, enum role role, const char *text,
					      int *ret)
{
	struct tracepoint *point = &plan->points[plan->nr_points++];
	struct source *source;

	*ret = pmuuser__tracefs_root(&plan->tracefs) ?: tracepoint_find(point, plan->tracefs, text);
	if (*ret)
		return NULL;
	source = add_source(plan, role, PERF_TYPE_TRACEPOINT, point->id);
	source->attr.sample_type |= PERF_SAMPLE_RAW;
	source->name[0] = '\0';
	pmuuser__append(source->name, sizeof(source->name), "%s:%s", point->system, point->name);
	if (!plan->name[0])
		memcpy(plan->name, source->name, sizeof(plan->name));
	return &source->attr;
}

static bool names_core_pmu(const struct plan *plan, const struct pmu_event *event)
{
	for (unsigned int type = 0; type < plan->machine->nr_types; type++)
		if (plan->machine->types[type].perf_type == event->attr.type)
			return true;
	return !strcmp(event->pmu, "pmuuser");
}

static int add_other_pmu(struct plan *plan, const struct pmu_event *events, int count)
{
	const struct pmuuser_profile_options *options = &plan->options;

	plan->spe = pmuuser__after(events->pmu, SPE_PREFIX);
	if (plan->spe && (options->frequency || options->flags & PMUUSER_PROFILE_BRANCHES))
		return pmuuser__fail(EINVAL,
				     "SPE takes a period, and no frequency or branch records");
	pmuuser__append(plan->name, sizeof(plan->name), "%s", options->event);
	for (int i = 0; i < count; i++) {
		struct source *source =
			add_source(plan, ROLE_SAMPLE, events[i].attr.type, events[i].attr.config);

		source->has_cpus = events[i].has_cpus;
		source->cpus = events[i].cpus;
		copy_event(&source->attr, &events[i].attr);
		if (plan->spe)
			source->attr.sample_period = options->period ?: DEFAULT_SPE_PERIOD;
		else
			make_sampler(plan, &source->attr, false);
	}
	return 0;
}

/* A count accepts these and ignores them. */
static bool sets_rate(const char *text)
{
	static const char *const terms[] = { "period", "freq" };

	for (size_t i = 0; i < ARRAY_SIZE(terms); i++) {
		const char *term = strcasestr(text, terms[i]);

		if (term && term[strlen(terms[i]) + strspn(term + strlen(terms[i]), BLANKS)] == '=')
			return true;
	}
	return false;
}

static int add_event(struct plan *plan)
{
	const char *text = plan->options.event;
	struct pmu_event events[MAX_SOURCES - 1];
	struct perf_event_attr *attr;
	int ret = 0;

	if (!text)
		return add_core_event(plan, plan->machine->nr_types ? "cycles" : "task-clock");
	if (sets_rate(text))
		return pmuuser__fail(
			EINVAL, "give the period or frequency as an option, and not within '%s'",
			text);
	if (is_tracepoint_name(text)) {
		const char *rest = strchrnul(text, ',');

		if (rest[strspn(rest, "," BLANKS)])
			return pmuuser__fail(
				EINVAL, "a profile samples one event, and '%s' has more", text);
		attr = add_tracepoint(plan, ROLE_SAMPLE, text, &ret);
		if (attr)
			make_sampler(plan, attr, true);
		return ret;
	}
	ret = pmu_parse(PMU_DEVICES, text, events, ARRAY_SIZE(events));
	if (ret && !names_core_pmu(plan, events))
		return ret < 0 ? ret : add_other_pmu(plan, events, ret);
	if (pmuuser__after(text + strspn(text, BLANKS), SPE_PREFIX))
		return pmuuser__fail(EOPNOTSUPP,
				     "this machine shows no SPE; it takes a core and firmware that "
				     "have it, 'modprobe arm_spe_pmu', and on some cores kpti=off");
	return add_core_event(plan, text);
}

/* A wait begins with a sample of the switch out, and ends with the record of the switch in. */
static int add_off_cpu(struct plan *plan)
{
	struct source *source;

	pmuuser__append(plan->name, sizeof(plan->name), "off-cpu");
	source = add_source(plan, ROLE_BEGIN, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	(void)snprintf(source->name, sizeof(source->name), "context-switches");
	source->attr.context_switch = 1;
	take_stacks(plan, &source->attr);
	return 0;
}

/* The registers tell a 32-bit program's syscalls, and which call a return belongs to. */
static int add_pair(struct plan *plan, const char *begin, const char *end)
{
	for (enum role role = ROLE_BEGIN; role <= ROLE_END; role++) {
		int ret;
		struct perf_event_attr *attr =
			add_tracepoint(plan, role, role == ROLE_BEGIN ? begin : end, &ret);

		if (!attr)
			return ret;
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = 1ULL << SAMPLED_SP | 1ULL << SAMPLED_PC |
					 1ULL << SAMPLED_RESULT;
		attr->exclude_callchain_kernel = 1;
		if (role == ROLE_BEGIN)
			take_stacks(plan, attr);
	}
	return 0;
}

static int add_calls(struct plan *plan)
{
	char exe[32], begin[PROBE_GROUP_SIZE + 8], end[sizeof(begin)];
	char *copy = strdup(plan->options.function);
	int ret = copy ? pmuuser__tracefs_root(&plan->tracefs) : no_memory();

	if (ret == -EACCES)
		ret = pmuuser__fail(EACCES, "only root may probe a function");
	(void)snprintf(exe, sizeof(exe), "/proc/%d/exe", plan->options.pid);
	if (!ret) {
		pmuuser__append(plan->name, sizeof(plan->name), "%s", trimmed(copy));
		ret = probes_add(plan->tracefs, plan->options.object ?: exe, trimmed(copy),
				 plan->probes);
	}
	free(copy);
	(void)snprintf(begin, sizeof(begin), "%s:enter", plan->probes);
	(void)snprintf(end, sizeof(end), "%s:leave", plan->probes);
	return ret ?: add_pair(plan, begin, end);
}

static void add_tracker(struct plan *plan)
{
	struct source *source =
		add_source(plan, ROLE_TRACK, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct perf_event_attr *attr = &source->attr;

	(void)snprintf(source->name, sizeof(source->name), "dummy");
	attr->exclude_kernel = 1;
	attr->exclude_hv = 1;
	attr->mmap = 1;
	attr->mmap2 = 1;
	attr->build_id = 1;
	attr->comm = 1;
	attr->comm_exec = 1;
	attr->task = 1;
}

static int add_sources(struct plan *plan)
{
	switch (plan->options.kind) {
	case PMUUSER_PROFILE_OFF_CPU:
		return add_off_cpu(plan);
	case PMUUSER_PROFILE_SYSCALLS:
		pmuuser__append(plan->name, sizeof(plan->name), "syscalls");
		return add_pair(plan, "raw_syscalls:sys_enter", "raw_syscalls:sys_exit");
	case PMUUSER_PROFILE_CALLS:
		return add_calls(plan);
	default:
		return add_event(plan);
	}
}

int plan_make(struct plan *plan, const struct pmuuser_profile_options *options, int module_type)
{
	int ret = options_take(&plan->options, options) ?: pmuuser__machine(&plan->machine);

	plan->module_type = module_type;
	if (!ret)
		ret = add_sources(plan);
	if (!ret)
		add_tracker(plan);
	return ret;
}

void plan_free(struct plan *plan, bool forked)
{
	for (unsigned int i = 0; i < plan->nr_points; i++)
		tracepoint_free(&plan->points[i]);
	if (plan->probes[0] && !forked)
		probes_remove(plan->tracefs, plan->probes);
}
