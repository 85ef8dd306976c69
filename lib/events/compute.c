// SPDX-License-Identifier: MIT
/* Working metrics out from counts. */
#include <errno.h>
#include <math.h>

#include "base/util.h"
#include "events/formulas.h"
#include "events/metrics.h"
#include "events/steps.h"

#define ALL PMUUSER_MAX_CORE_TYPES /* in place of a core type */

/* @values has those of the metrics before the one that is being worked out. */
struct reckoning {
	const struct pmuuser_metrics *metrics;
	const uint64_t *counts;
	uint64_t (*split)[PMUUSER_MAX_CORE_TYPES];
	struct pmuuser_metric_value values[MAX_METRICS];
};

/* A read that has failed gives UINT64_MAX. */
static double as_number(uint64_t count)
{
	return count == UINT64_MAX ? NAN : (double)count;
}

static double count_on(const struct reckoning *reckoning, unsigned int event, unsigned int type)
{
	return as_number(reckoning->split ? reckoning->split[event][type] :
					    reckoning->counts[event]);
}

static double count_in_all(const struct reckoning *reckoning, const struct operand *operand)
{
	uint32_t seen = 0;
	double sum = 0;

	for (uint32_t types = operand->types; types; types &= types - 1) {
		unsigned int type = __builtin_ctz(types), event = operand->event[type];

		if (reckoning->split || !(seen & BIT(event)))
			sum += count_on(reckoning, event, type);
		seen |= BIT(event);
	}
	return sum;
}

static double slots_of(const struct pmuuser__machine *machine, unsigned int type)
{
	unsigned int slots = pmuuser__slots(&machine->types[type % ALL]);

	for (unsigned int other = 1; type == ALL && other < machine->nr_types; other++)
		if (pmuuser__slots(&machine->types[other]) != slots)
			return NAN;
	return slots ? (double)slots : NAN;
}

/* Any operand but a hardware event on one of its own core types. */
static double other_value(const struct reckoning *reckoning, const struct operand *operand,
			  unsigned int type)
{
	const struct pmuuser__machine *machine = reckoning->metrics->machine;

	if (operand->kind == OPERAND_SLOTS)
		return slots_of(machine, type);
	if (operand->kind == OPERAND_METRIC)
		return type == ALL ? reckoning->values[operand->index].all :
				     reckoning->values[operand->index].core_types[type];
	if (operand->types)
		return type == ALL ? count_in_all(reckoning, operand) : NAN;
	if (reckoning->split && type != ALL && machine->nr_types > 1)
		return operand->by_type ? count_on(reckoning, operand->index, type) : NAN;
	return as_number(reckoning->counts[operand->index]);
}

static inline double value_of(const struct reckoning *reckoning, const struct step *step,
			      unsigned int type)
{
	const struct operand *operand = &reckoning->metrics->operands[step->operand];

	if (step->kind == NUMBER)
		return step->number;
	if (operand->types & BIT(type))
		return count_on(reckoning, operand->event[type], type);
	return other_value(reckoning, operand, type);
}

static double apply(char kind, double a, double b)
{
	switch (kind) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b != 0 ? a / b : NAN;
	default:
		if (isnan(a) || isnan(b))
			return NAN;
		return (a < b) == (kind == LEAST) ? a : b;
	}
}

static double run_steps(const struct reckoning *reckoning, const struct expression *expression,
			unsigned int type)
{
	double stack[STACK_SIZE], top = NAN;
	unsigned int depth = 0;

	for (unsigned int i = 0; i < expression->count; i++) {
		const struct step *step = &expression->steps[i];

		if (step->kind == NUMBER || step->kind == OPERAND) {
			stack[depth++] = top;
			top = value_of(reckoning, step, type);
		} else if (depth) {
			top = apply(step->kind, stack[--depth], top);
		}
	}
	return isfinite(top) ? top : NAN;
}

/* Most halves of a formula are one event. */
static inline double evaluate(const struct reckoning *reckoning,
			      const struct expression *expression, unsigned int type)
{
	return expression->count == 1 ? value_of(reckoning, expression->steps, type) :
					run_steps(reckoning, expression, type);
}

static void compute_own(const struct reckoning *reckoning, const struct metric *metric,
			struct pmuuser_metric_value *value)
{
	for (unsigned int type = 0; type < reckoning->metrics->machine->nr_types; type++)
		value->core_types[type] = run_steps(reckoning, metric->own, type);
	value->all = run_steps(reckoning, metric->own, ALL);
}

static void compute_named(const struct reckoning *reckoning, const struct metric *metric,
			  struct pmuuser_metric_value *value)
{
	double dividends = 0, divisors = 0;

	for (unsigned int type = 0; type < reckoning->metrics->machine->nr_types; type++) {
		double dividend = NAN, divisor = NAN;

		if (metric->dividend[type]) {
			dividend = evaluate(reckoning, metric->dividend[type], type);
			divisor = evaluate(reckoning, metric->divisor[type], type);
		}
		/* A type that did nothing has no value, and takes none from the total. */
		if (divisor == 0)
			continue;
		value->core_types[type] = dividend / divisor;
		dividends += dividend;
		divisors += divisor;
	}
	if (!reckoning->split)
		value->all = metric->uniform ? value->core_types[0] : NAN;
	else
		value->all = divisors != 0 ? dividends / divisors : NAN;
}

int pmuuser_metrics_compute(const struct pmuuser_metrics *metrics, const uint64_t *counts,
			    uint64_t split[][PMUUSER_MAX_CORE_TYPES],
			    struct pmuuser_metric_value *values)
{
	struct reckoning reckoning;

	if (!metrics || !counts || !values)
		return pmuuser__fail(EINVAL,
				     "computing needs metrics, counts and a place for the values");
	/* An initialiser would clear all of its values, which is most of the cost of a few. */
	reckoning.metrics = metrics;
	reckoning.counts = counts;
	reckoning.split = split;
	for (unsigned int i = 0; i < metrics->count; i++) {
		const struct metric *metric = &metrics->metrics[i];
		struct pmuuser_metric_value *value = &reckoning.values[i];

		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
			value->core_types[type] = NAN;
		if (metric->own)
			compute_own(&reckoning, metric, value);
		else
			compute_named(&reckoning, metric, value);
	}
	for (unsigned int i = 0; i < metrics->nr_shown; i++)
		values[i] = reckoning.values[metrics->shown[i]];
	return 0;
}

uint32_t pmuuser_metrics_needs(const struct pmuuser_metrics *metrics, unsigned int index)
{
	return index < metrics->nr_shown ? metrics->metrics[metrics->shown[index]].needs : 0;
}

unsigned int pmuuser_metrics_size(const struct pmuuser_metrics *metrics)
{
	return metrics->nr_shown;
}

const char *pmuuser_metrics_name(const struct pmuuser_metrics *metrics, unsigned int index)
{
	return index < metrics->nr_shown ? metrics->metrics[metrics->shown[index]].name : NULL;
}

const char *pmuuser_metrics_unit(const struct pmuuser_metrics *metrics, unsigned int index)
{
	return index < metrics->nr_shown ? metrics->metrics[metrics->shown[index]].unit : NULL;
}
