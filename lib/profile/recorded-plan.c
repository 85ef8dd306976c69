// SPDX-License-Identifier: MIT
/* The plan that a perf.data was made by: its kind, its events and its core types. */
#include <sys/utsname.h>

#include "profile/recording.h"

#define NEEDED (PERF_SAMPLE_IP | PERF_SAMPLE_TID)

static bool ends_with(const char *text, const char *ending)
{
	size_t length = strlen(text);

	return length >= strlen(ending) && !strcmp(text + length - strlen(ending), ending);
}

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_TASK_CLOCK ||
						    attr->config == PERF_COUNT_SW_CPU_CLOCK);
}

/* A tracepoint is sampled alone, so two of ours are the ends of a call. */
static uint32_t kind_of(const struct recording *recording)
{
	const struct source *sources = recording->plan->sources;

	if (!recording->ours)
		return PMUUSER_PROFILE_EVENT;
	if (sources[0].attr.context_switch)
		return is_clock(&sources[recording->plan->nr_sources - 2].attr) ?
			       PMUUSER_PROFILE_WALL :
			       PMUUSER_PROFILE_OFF_CPU;
	if (sources[1].attr.type != PERF_TYPE_TRACEPOINT)
		return PMUUSER_PROFILE_EVENT;
	return ends_with(sources[0].name, "sys_enter") ? PMUUSER_PROFILE_SYSCALLS :
							 PMUUSER_PROFILE_CALLS;
}

static enum role role_of(const struct source *source)
{
	if (source->attr.type == PERF_TYPE_TRACEPOINT)
		return ends_with(source->name, "enter") ? ROLE_BEGIN : ROLE_END;
	return is_clock(&source->attr) ? ROLE_SAMPLE : ROLE_BEGIN;
}

static void describe_timed(struct plan *plan)
{
	static const char *const names[] = { NULL, "off-cpu", "syscalls", "calls", "elapsed time" };

	stpcpy(plan->name, names[plan->options.kind]);
	for (unsigned int i = 0; i < plan->nr_sources - 1; i++)
		plan->sources[i].role = role_of(&plan->sources[i]);
	plan->sources[plan->nr_sources - 1].role = ROLE_TRACK;
}

static int take_core_types(struct recording *recording, struct cursor feature)
{
	struct pmuuser__machine *machine = &recording->machine;
	uint32_t count = take_half(&feature);
	bool whole = count <= PMUUSER_MAX_CORE_TYPES;

	while (whole && machine->nr_types < count) {
		struct pmuuser__core_type *type = &machine->types[machine->nr_types++];

		(void)snprintf(type->name, sizeof(type->name), "%s", take_string(&feature));
		whole = pmuuser__parse_cpus(take_string(&feature), &type->cpus);
	}
	return whole && !feature.overrun ? 0 : recording_damaged(recording, "core types");
}

/* A file that names neither its core types nor another host is taken to be this machine's. */
static int find_core_types(struct recording *recording)
{
	struct cursor feature = recording->features[FEATURE_HOSTNAME];
	const char *host = take_string(&feature);
	const struct pmuuser__machine *here;
	struct utsname system;
	int ret;

	if (recording->features[FEATURE_HYBRID_TOPOLOGY].left)
		return take_core_types(recording, recording->features[FEATURE_HYBRID_TOPOLOGY]);
	uname(&system);
	if (*host && strcmp(host, system.nodename) != 0)
		return 0;
	ret = pmuuser__machine(&here);
	if (ret)
		return ret;
	recording->machine.nr_types = here->nr_types;
	memcpy(recording->machine.types, here->types, sizeof(here->types));
	return 0;
}

/*
 * One event has a source for each core type. We call that "EVENT on TYPE", and perf
 * "TYPE/EVENT/MODIFIERS". Put the event's own name in @name, and return the type or -1.
 */
static int split_name(const struct recording *recording, const char *whole, char *name)
{
	const char *on = strstr(whole, " on "), *slash = strchr(whole, '/');
	const char *last = strrchr(whole, '/');

	if (recording->ours) {
		*stpncpy(name, whole, on ? (size_t)(on - whole) : strlen(whole)) = '\0';
		return -1;
	}
	for (unsigned int type = 0; slash != last && type < recording->machine.nr_types; type++) {
		if (pmuuser__after(whole, recording->machine.types[type].name) != slash)
			continue;
		(void)snprintf(name, EVENT_NAME_SIZE, "%.*s%s%s", (int)(last - slash - 1),
			       slash + 1, last[1] ? ":" : "", last + 1);
		return (int)type;
	}
	stpcpy(name, whole);
	return -1;
}

static bool is_sampled(const struct perf_event_attr *attr)
{
	return attr->sample_period &&
	       (attr->type != PERF_TYPE_SOFTWARE || attr->config != PERF_COUNT_SW_DUMMY);
}

static int add_to_event(struct recording *recording, struct source *source, int *type)
{
	const struct perf_event_attr *attr = &source->attr;
	struct plan *plan = recording->plan;
	char name[EVENT_NAME_SIZE];

	if (!source->name[0])
		pmuuser__append(source->name, sizeof(source->name), "event %#llx of PMU %u",
				attr->config, attr->type);
	if ((attr->sample_type & NEEDED) != NEEDED)
		return pmuuser__fail(EOPNOTSUPP, "the samples of '%s' in '%s' have no %s",
				     source->name, recording->name,
				     attr->sample_type & PERF_SAMPLE_IP ? "thread" : "address");
	*type = split_name(recording, source->name, name);
	while (source->event < plan->nr_events && strcmp(plan->events[source->event], name) != 0)
		source->event++;
	if (source->event == PMUUSER_MAX_EVENTS)
		return pmuuser__fail(EOPNOTSUPP, "'%s' has more than %d events", recording->name,
				     PMUUSER_MAX_EVENTS);
	if (source->event == plan->nr_events)
		stpcpy(plan->events[plan->nr_events++], name);
	return 0;
}

static int describe_events(struct recording *recording)
{
	struct plan *plan = recording->plan;
	bool types_known = true;

	for (unsigned int i = 0; i < plan->nr_sources; i++) {
		struct source *source = &plan->sources[i];
		int *type = &recording->type_of[i], ret;

		source->role = is_sampled(&source->attr) ? ROLE_SAMPLE : ROLE_TRACK;
		if (source->role == ROLE_TRACK)
			continue;
		ret = add_to_event(recording, source, type);
		if (ret)
			return ret;
		if (source->attr.sample_type & PERF_SAMPLE_CPU)
			*type = -1;
		else
			types_known &= *type >= 0 || recording->machine.nr_types == 1;
	}
	if (!plan->nr_events)
		return pmuuser__fail(EOPNOTSUPP, "'%s' has no event that was sampled",
				     recording->name);
	if (!types_known)
		recording->machine.nr_types = 0;
	stpcpy(plan->name, plan->events[0]);
	return 0;
}

int recording_describe(struct recording *recording)
{
	struct cursor cpuid = recording->features[FEATURE_CPUID];
	struct plan *plan = recording->plan;
	int ret = find_core_types(recording);

	memset(recording->type_of, -1, sizeof(recording->type_of));
	plan->from_file = true;
	plan->machine = &recording->machine;
	plan->spe = recording->has_aux;
	plan->sources[0].midr = strtoul(take_string(&cpuid), NULL, 16);
	plan->options.kind = kind_of(recording);
	plan->options.target = plan->sources[0].attr.inherit || recording->aux_of_thread ?
				       PMUUSER_TARGET_PROCESS :
				       PMUUSER_TARGET_CPUS;
	if (ret || plan->options.kind == PMUUSER_PROFILE_EVENT)
		return ret ?: describe_events(recording);
	describe_timed(plan);
	return 0;
}
