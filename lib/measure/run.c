// SPDX-License-Identifier: MIT
/* A run: many calls of a function, on each core type, in as many passes as it takes. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "events/events.h"
#include "machine/machine.h"
#include "measure/job.h"
#include "set/set.h"

/* A function that is always disturbed is given up after this many calls. */
#define MAX_CALLS(samples) (4 * (samples) + 16)

static const char *type_name(const struct pmuuser__machine *machine, unsigned int type)
{
	return machine->nr_types ? machine->types[type].name : "any";
}

static uint64_t *row(const struct job *job, unsigned int column)
{
	return job->samples + (size_t)column * job->harness->options.samples;
}

/* The function and the baseline must be called by the very same instructions. */
static __attribute__((__noinline__)) int count_call(const struct job *job,
						    void (*function)(void *arg))
{
	__asm__ __volatile__("" : "+r"(function));
	pmuuser_begin(job->region);
	function(job->arg);
	return pmuuser_end(job->region);
}

/* To sleep, and to move within the core type, are then part of the work and no disturbance. */
static int count_call_and_crew(const struct job *job, void (*function)(void *arg))
{
	uint64_t before[PMUUSER_MAX_EVENTS] = { 0 }, after[PMUUSER_MAX_EVENTS] = { 0 };
	int ret = pmuuser__crew_read(&job->crew, before) ?: count_call(job, function);

	if (ret >= 0)
		ret = pmuuser__crew_read(&job->crew, after);
	for (unsigned int column = 0; column < job->width; column++)
		job->region->counts[column] += after[column] - before[column];
	return ret;
}

static int call(const struct job *job, void (*function)(void *arg))
{
	if (!set_up(job))
		return -ECANCELED;
	return job->crew.helps ? count_call_and_crew(job, function) : count_call(job, function);
}

static void call_uncounted(void *arg)
{
	const struct job *job = arg;

	if (set_up(job))
		job->baseline(job->arg);
	if (set_up(job))
		job->function(job->arg);
}

static void keep(struct job *job, bool disturbed)
{
	if (disturbed && job->kept && !job->disturbed)
		return;
	/* The first clean call replaces the preempted ones. */
	if (disturbed != job->disturbed)
		job->kept = 0;
	job->disturbed = disturbed;
	if (job->kept == job->harness->options.samples)
		return;
	for (unsigned int column = 0; column < job->width; column++)
		row(job, column)[job->kept] = job->region->counts[column];
	job->kept++;
}

static bool has_enough(const struct job *job, uint64_t deadline)
{
	unsigned int wanted = job->harness->options.samples;

	if ((job->kept == wanted && !job->disturbed) || job->calls == MAX_CALLS(wanted))
		return true;
	return job->kept && (job->kept >= LEAST_SAMPLES || job->calls >= 2 * LEAST_SAMPLES) &&
	       has_passed(deadline);
}

static int sample(struct job *job, void (*function)(void *arg), uint64_t deadline)
{
	uint64_t warm = part_way_to(deadline, 1, 4);
	int ret;

	for (unsigned int i = 0; i < job->harness->options.warmup && !(i && has_passed(warm));
	     i++) {
		ret = call(job, function);
		if (ret < 0)
			return ret;
	}

	job->kept = 0;
	job->calls = 0;
	job->disturbed = false;
	while (!has_enough(job, deadline)) {
		ret = call(job, function);
		if (ret < 0)
			return ret;
		job->calls++;
		if (!(ret & PMUUSER_MIGRATED) && job->region->core_type == job->type)
			keep(job, ret);
	}
	if (job->kept)
		return 0;
	return pmuuser__fail(EAGAIN,
			     "no call of '%s' stayed on one CPU of %s; it must leave its thread's "
			     "affinity alone",
			     job->run->name, type_name(job->harness->machine, job->type));
}

static bool keep_counts(const struct job *job, struct pmuuser_result *result, unsigned int column)
{
	uint64_t *counts = calloc(MAX(job->kept, 1U), sizeof(*counts));

	for (unsigned int i = 0; counts && i < job->kept; i++)
		counts[i] = less_overhead(row(job, column)[i], result->overhead);
	result->counts = counts;
	return counts;
}

static void describe_event(const struct job *job, struct pmuuser_result *result,
			   unsigned int column)
{
	const struct pmuuser__event *event = &job->harness->events->event[result->index];

	if (strcmp(pmuuser_name(job->set, column), event->name) != 0)
		result->event = pmuuser__user_only_name(event);
	result->unlisted = !result->max && !result->overhead &&
			   pmuuser__unlisted_types(job->harness->machine, event) & BIT(job->type);
}

/* Measure the events in @chosen, whose results are among the @count at @results. */
static int measure(struct job *job, uint32_t chosen, struct pmuuser_result *results,
		   unsigned int count, uint64_t deadline)
{
	struct pmuuser_result baseline[PMUUSER_MAX_EVENTS] = {};
	unsigned int column;
	int ret;

	ret = sample(job, job->baseline, part_way_to(deadline, 1, 2));
	if (ret < 0)
		return ret;
	for (column = 0; column < job->width; column++)
		pmuuser__summarize(&baseline[column], row(job, column), job->kept);

	ret = sample(job, job->function, deadline);
	if (ret < 0)
		return ret;
	column = 0;
	for (struct pmuuser_result *result = results; result < results + count; result++) {
		if (!(chosen & BIT(result->index)))
			continue;
		result->pass = job->pass;
		result->dropped = job->calls - job->kept;
		result->disturbed = job->disturbed;
		result->threaded = job->crew.helps;
		result->overhead = baseline[column].min;
		if (job->harness->options.keep_samples && !keep_counts(job, result, column))
			return no_memory();
		pmuuser__summarize(result, row(job, column), job->kept);
		describe_event(job, result, column++);
	}
	return 0;
}

static int open_events(const struct job *job, uint32_t chosen, struct pmuuser **set)
{
	const struct pmuuser_harness *harness = job->harness;
	unsigned int flags = harness->options.open_flags;

	if (!job->crew.helps)
		return pmuuser__open(set, harness->events, chosen, flags);
	if (flags & PMUUSER_NEED_DIRECT)
		return pmuuser__fail(EOPNOTSUPP,
				     "PMUUSER_NEED_DIRECT forbids the syscalls for that");
	return pmuuser__attach(set, harness->events, chosen, 0, flags | PMUUSER_INHERIT);
}

static int try_events(const void *job, uint32_t chosen)
{
	struct pmuuser *set = NULL;
	int ret = open_events(job, chosen, &set);

	pmuuser_close(set);
	return ret;
}

static int open_pass(struct job *job, uint32_t pending, uint32_t *chosen)
{
	const struct pmuuser_harness *harness = job->harness;
	int ret = open_events(job, pending, &job->set);
	const char *names[PMUUSER_MAX_EVENTS];

	*chosen = LACKS_ROOM(ret) ? 0 : pending;
	if (!LACKS_ROOM(ret))
		return ret;
	for (unsigned int i = 0; i < harness->events->count; i++)
		names[i] = harness->events->event[i].joined ? NULL : harness->events->event[i].name;
	ret = pmuuser__choose_pass(names, pending, try_events, job, chosen);
	return ret ?: open_events(job, *chosen, &job->set);
}

static int open_pass_and_crew(struct job *job, uint32_t pending, uint32_t *chosen)
{
	int ret = open_pass(job, pending, chosen);

	if (!ret)
		ret = pmuuser__crew_attach(&job->crew, job->harness->events, *chosen,
					   job->harness->options.open_flags | PMUUSER_INHERIT);
	if (!ret)
		return 0;
	return pmuuser__fail(
		-ret,
		"'%.64s' shares its work with other threads, which cannot be counted: %s (PMUUSER_THREADS_CALLER would leave them out)",
		job->name, pmuuser_error());
}

static void end_pass(struct job *job)
{
	free(job->samples);
	pmuuser_region_close(job->region);
	pmuuser_close(job->set);
	pmuuser__crew_detach(&job->crew);
	job->samples = NULL;
	job->region = NULL;
	job->set = NULL;
}

/* Whether the function is taken to work alone, but the options ask to find out. */
static bool may_find_crew(const struct job *job)
{
	uint64_t threads = job->harness->options.threads;

	return !job->crew.helps &&
	       (threads == PMUUSER_THREADS_AUTO || threads == PMUUSER_THREADS_WAITED);
}

/* Take some events off *@pending, and measure them. */
static int run_pass(struct job *job, uint32_t *pending, struct pmuuser_result *results,
		    unsigned int count)
{
	/* Each event has a share of the budget, and timing has as much as all of them. */
	unsigned int shares =
		__builtin_popcount(*pending) + (job->harness->options.wall_time ? count : 0);
	uint32_t chosen;
	int ret;

	ret = (job->crew.helps ? open_pass_and_crew : open_pass)(job, *pending, &chosen);
	if (ret < 0) {
		end_pass(job);
		return ret;
	}
	*pending &= ~chosen;

	job->width = pmuuser_size(job->set);
	job->run->path = pmuuser_path(job->set);
	for (uint32_t i = 0, rest = chosen; rest; rest &= rest - 1, i++)
		if (!job->harness->events->event[__builtin_ctz(rest)].software)
			job->run->direct &= pmuuser_is_direct(job->set, i);
	job->samples = calloc(job->harness->options.samples, job->width * sizeof(uint64_t));
	ret = job->samples ? pmuuser__region_new(&job->region, job->set) : no_memory();
	if (!ret) {
		if (may_find_crew(job))
			pmuuser__crew_begin_pass(&job->crew);
		ret = measure(job, chosen, results, count,
			      part_way_to(job->deadline, job->width, shares));
		pmuuser__crew_end_pass(&job->crew);
	}
	end_pass(job);
	return ret;
}

static int run_on_type(struct job *job)
{
	const struct pmuuser__events *events = job->harness->events;
	struct pmuuser_result *results = &job->run->results[job->run->count];
	uint64_t budget = job->harness->options.budget_ns;
	unsigned int count = 0;
	uint32_t pending = 0;
	int ret = 0;

	for (unsigned int i = 0; i < events->count; i++) {
		if (!events->event[i].software && !(events->event[i].types & BIT(job->type)))
			continue;
		pending |= BIT(i);
		results[count++] = (struct pmuuser_result){
			.name = job->run->name,
			.event = events->event[i].name,
			.core_name = type_name(job->harness->machine, job->type),
			.core_type = job->type,
			.index = i,
		};
	}
	job->run->count += count;

	if (!budget || __builtin_add_overflow(now_ns(), budget, &job->deadline))
		job->deadline = NO_DEADLINE;
	for (job->pass = 0; pending && !ret; job->pass++)
		ret = run_pass(job, &pending, results, count);
	if (!ret && count && job->harness->options.wall_time) {
		ret = pmuuser__time_job(job, &job->run->times[job->type]);
		end_pass(job);
	}
	return ret;
}

/* Bind a crew to the allowed CPUs of @type, and a lone thread to one: its present one if it can. */
static int move_to(const struct pmuuser__machine *machine, unsigned int type, struct crew *crew)
{
	cpu_set_t cpus = crew->allowed;
	int cpu = sched_getcpu();

	if (machine->nr_types)
		CPU_AND(&cpus, &crew->allowed, &machine->types[type].cpus);
	if (!CPU_COUNT(&cpus))
		return pmuuser__fail(ENXIO, "the thread's affinity has no online CPU of %s (%s)",
				     machine->types[type].name, machine->types[type].cpu_list);
	if (crew->helps)
		return pmuuser__crew_bind(crew, &cpus);
	/* Otherwise the last, since interrupts tend to go to the first. */
	if (cpu < 0 || !CPU_ISSET(cpu, &cpus))
		for (cpu = CPU_SETSIZE - 1; !CPU_ISSET(cpu, &cpus);)
			cpu--;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return pmuuser__crew_bind(crew, &cpus);
}

static int run_on_types(struct job *job)
{
	const struct pmuuser__machine *machine = job->harness->machine;
	uint32_t wanted = job->harness->options.core_types;

	for (job->type = 0; job->type < nr_types(machine); job->type++) {
		int ret;

		if (wanted && !(wanted & BIT(job->type)))
			continue;
		ret = move_to(machine, job->type, &job->crew);
		if (ret == -ENXIO && !wanted)
			continue;
		if (!ret)
			ret = run_on_type(job);
		ret = ret ?: pmuuser__crew_release(&job->crew);
		if (ret < 0)
			return ret;
	}
	if (job->run->count)
		return 0;
	return pmuuser__fail(ENXIO, "none of the events counts on a core type that the thread's "
				    "affinity and the options allow");
}

static int review_crew(struct job *job)
{
	if (!may_find_crew(job))
		return 0;
	job->crew.only_if_awaited = job->harness->options.threads == PMUUSER_THREADS_WAITED;
	return pmuuser__crew_review(&job->crew, call_uncounted, job);
}

/*
 * The first call has the thread's own affinity, since a library may size its pool by
 * that. If threads are first put to work in the later calls, those are made again.
 */
static int run_case(struct job *job)
{
	struct crew *crew = &job->crew;
	int ret = pmuuser__crew_watch(crew);

	if (ret)
		return ret;
	crew->helps = job->harness->options.threads == PMUUSER_THREADS_ALL;
	call_uncounted(job);
	ret = review_crew(job) ?: run_on_types(job);
	if (ret || crew->helps)
		return ret;
	ret = review_crew(job);
	if (ret || !crew->helps)
		return ret;
	pmuuser__drop_results(job->run);
	return run_on_types(job);
}

static void describe_case(const struct job *job, const uint64_t values[NR_SWEEPS],
			  struct pmuuser_result *result)
{
	const struct run *run = job->run;
	const struct timing *time = &run->times[result->core_type];
	const uint64_t *amount = job->harness->amount;

	result->parameter = run->parameters[0][0] ? run->parameters[0] : NULL;
	result->value = values[0];
	result->parameter2 = run->parameters[1][0] ? run->parameters[1] : NULL;
	result->value2 = values[1];
	result->unit = amount ? run->unit : NULL;
	result->amount = amount ? *amount : 0;
	result->time_ns = time->samples ? time->median : NAN;
	result->time_min_ns = time->samples ? time->min : NAN;
	result->time_spread_ns = time->samples ? time->spread : NAN;
	result->per_second = amount && result->time_ns > 0 ?
				     (double)*amount * NS_PER_SECOND / result->time_ns :
				     NAN;
}

static int run_at(struct job *job, const uint64_t values[NR_SWEEPS])
{
	const struct pmuuser_harness *harness = job->harness;
	size_t results = (size_t)nr_types(harness->machine) * harness->events->count;
	struct run *run = calloc(1, sizeof(*run) + results * sizeof(run->results[0]));
	int ret;

	if (!run)
		return no_memory();
	*(job->run ? &job->run->next : &job->runs) = run;
	job->run = run;
	run->name = strdup(job->name);
	run->direct = true;
	for (unsigned int i = 0; i < NR_SWEEPS; i++) {
		memcpy(run->parameters[i], harness->sweeps[i].name, NAME_BYTES);
		if (harness->sweeps[i].count)
			*harness->sweeps[i].variable = values[i];
	}
	memcpy(run->unit, harness->unit, NAME_BYTES);
	ret = run->name ? run_case(job) : no_memory();
	if (is_cancelled(job))
		return pmuuser__fail(ECANCELED, "the run of '%.64s' was cancelled", job->name);
	for (unsigned int i = 0; !ret && i < run->count; i++)
		describe_case(job, values, &run->results[i]);
	return ret;
}

static int run_at_each_value(void *arg)
{
	struct job *job = arg;
	const struct sweep *outer = &job->harness->sweeps[0], *inner = &job->harness->sweeps[1];
	size_t each = inner->count ?: 1, cases = (outer->count ?: 1) * each;
	int ret = 0;

	for (size_t i = 0; ret >= 0 && i < cases; i++) {
		const uint64_t values[NR_SWEEPS] = { outer->count ? outer->values[i / each] : 0,
						     inner->count ? inner->values[i % each] : 0 };

		ret = pmuuser__is_wanted(job->harness, job->name, values);
		if (ret <= 0)
			continue;
		pmuuser__progress(&job->progress, job->name, i, cases);
		ret = run_at(job, values);
	}
	pmuuser__progress(&job->progress, NULL, 0, 0);
	return ret;
}

static void abandon(void *arg)
{
	struct job *job = arg;

	end_pass(job);
	(void)pmuuser__crew_release(&job->crew);
	pmuuser__crew_free(&job->crew);
	pmuuser__free_runs(job->runs);
	pmuuser__progress(&job->progress, NULL, 0, 0);
	if (job->harness->request)
		pmuuser__note_failure(job->harness,
				      pmuuser__fail(ECANCELED, "the run of '%.64s' did not end",
						    job->name));
}

void pmuuser_harness_abandon(struct pmuuser_harness *harness)
{
	const struct job *job = pmuuser__guarded_arg();

	if (job && job->harness == harness)
		pmuuser__undo_guarded();
}

static int number_results(struct pmuuser_harness *harness, const struct run *runs)
{
	const struct pmuuser_result **results;
	size_t count = harness->nr_results;

	for (const struct run *run = runs; run; run = run->next)
		count += run->count;
	results = reallocarray(harness->results, MAX(count, 1U), sizeof(struct pmuuser_result *));
	if (!results)
		return no_memory();
	harness->results = results;
	for (const struct run *run = runs; run; run = run->next)
		for (unsigned int i = 0; i < run->count; i++)
			results[harness->nr_results++] = &run->results[i];
	return 0;
}

static int run_job(struct pmuuser_harness *harness, struct job *job)
{
	int ret = pmuuser__get_affinity(&job->crew.allowed);

	if (ret < 0)
		return ret;
	WRITE_ONCE(harness->cancelled, false);
	ret = pmuuser__guarded(run_at_each_value, abandon, job);
	ret = pmuuser__crew_release(&job->crew) ?: ret;
	pmuuser__crew_free(&job->crew);
	if (ret >= 0)
		ret = number_results(harness, job->runs);
	if (ret < 0) {
		pmuuser__free_runs(job->runs);
		return ret;
	}
	*harness->tail = job->runs;
	if (job->run)
		harness->tail = &job->run->next;
	return 0;
}

int pmuuser_harness_run_against(struct pmuuser_harness *harness, const char *name,
				void (*function)(void *arg), void (*baseline)(void *arg), void *arg)
{
	struct job job = { .harness = harness,
			   .function = function,
			   .baseline = baseline,
			   .arg = arg,
			   .name = name };
	int ret;

	if (!harness || !name || !function || !baseline)
		ret = pmuuser__fail(EINVAL, "a run needs a harness, a name and a function");
	else
		ret = pmuuser__earlier_failure(harness) ?: run_job(harness, &job);
	return pmuuser__note_failure(harness, ret);
}
