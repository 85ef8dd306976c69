// SPDX-License-Identifier: MIT
/* Working metrics out from counts. */
#include <errno.h>
#include <math.h>

#include "base/util.h"
#include "events/formulas.h"
#include "events/metrics.h"

#define ALL PMUUSER_MAX_CORE_TYPES /* in place of a core type */

struct reckoning {
	const struct pmuuser_metrics *metrics;
	const uint64_t *counts;
	uint64_t (*split)[PMUUSER_MAX_CORE_TYPES];
	unsigned int type; /* that is being worked out */
	struct pmuuser_metric_value values[MAX_METRICS];
};

/* A read that has failed gives UINT64_MAX. */
static double as_number(uint64_t count)
{
	return count == UINT64_MAX ? NAN : (double)count;
}

static double count_of(const struct reckoning *reckoning, const struct operand *operand)
{
	uint32_t seen = 0;
	double sum = 0;

	/* A software event is not split. */
	if (!operand->types && reckoning->split && reckoning->type != ALL &&
	    reckoning->metrics->machine->nr_types > 1)
		return NAN;
	if (!operand->types)
		return as_number(reckoning->counts[operand->index]);

	for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++) {
		unsigned int event = operand->event[type];

		if (!(operand->types & BIT(type)) ||
		    (reckoning->type != ALL && reckoning->type != type))
			continue;
		if (reckoning->split)
			sum += as_number(reckoning->split[event][type]);
		else if (!(seen & BIT(event)))
			sum += as_number(reckoning->counts[event]);
		seen |= BIT(event);
	}
	return seen ? sum : NAN;
}

static double slots_of(const struct pmuuser__machine *machine, unsigned int type)
{
	unsigned int slots = pmuuser__slots(&machine->types[type % ALL]);

	for (unsigned int other = 1; type == ALL && other < machine->nr_types; other++)
		if (pmuuser__slots(&machine->types[other]) != slots)
			return NAN;
	return slots ? (double)slots : NAN;
}

static double value_of(const void *arg, int number)
{
	const struct reckoning *reckoning = arg;
	const struct operand *operand = &reckoning->metrics->operands[number];

	if (operand->kind == OPERAND_EVENT)
		return count_of(reckoning, operand);
	if (operand->kind == OPERAND_SLOTS)
		return slots_of(reckoning->metrics->machine, reckoning->type);
	return reckoning->type == ALL ?
		       reckoning->values[operand->index].all :
		       reckoning->values[operand->index].core_types[reckoning->type];
}

static double evaluate(struct reckoning *reckoning, const struct expression *expression,
		       unsigned int type)
{
	reckoning->type = type;
	return expression ? pmuuser__evaluate(expression, value_of, reckoning) : NAN;
}

static void compute_named(struct reckoning *reckoning, const struct metric *metric,
			  struct pmuuser_metric_value *value)
{
	double dividends = 0, divisors = 0;

	for (unsigned int type = 0; type < reckoning->metrics->machine->nr_types; type++) {
		double dividend = evaluate(reckoning, metric->dividend[type], type);
		double divisor = evaluate(reckoning, metric->divisor[type], type);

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
	struct reckoning reckoning = { .metrics = metrics, .counts = counts, .split = split };

	if (!metrics || !counts || !values)
		return pmuuser__fail(EINVAL,
				     "computing needs metrics, counts and a place for the values");
	for (unsigned int i = 0; i < metrics->count; i++) {
		const struct metric *metric = &metrics->metrics[i];
		struct pmuuser_metric_value *value = &reckoning.values[i];

		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
			value->core_types[type] = type < metrics->machine->nr_types ?
							  evaluate(&reckoning, metric->own, type) :
							  NAN;
		value->all = evaluate(&reckoning, metric->own, ALL);
		if (!metric->own)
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
