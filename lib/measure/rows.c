// SPDX-License-Identifier: MIT
/* The harness's results by case and core type, and what is worked out from them. */
#include <errno.h>
#include <math.h>

#include "base/text.h"
#include "measure/harness.h"

bool pmuuser__next_row(const struct pmuuser_harness *harness, struct row *row)
{
	const struct pmuuser_result *end;

	if (row->run && row->first + row->count < row->run->results + row->run->count) {
		row->first += row->count;
	} else {
		row->run = row->run ? row->run->next : harness->runs;
		if (!row->run)
			return false;
		row->first = row->run->results;
	}
	end = row->run->results + row->run->count;
	for (row->count = 1; row->first + row->count < end; row->count++)
		if (row->first[row->count].core_type != row->first->core_type)
			break;
	return true;
}

unsigned int pmuuser__row_metrics(const struct pmuuser_harness *harness, const struct row *row,
				  double values[PMUUSER_MAX_METRICS])
{
	struct pmuuser_metric_value each[PMUUSER_MAX_METRICS];
	uint64_t counts[PMUUSER_MAX_EVENTS] = { 0 };
	unsigned int count = harness->metrics ? pmuuser_metrics_size(harness->metrics) : 0;

	for (unsigned int i = 0; i < row->count; i++)
		counts[row->first[i].index] = row->first[i].median;
	if (count)
		pmuuser_metrics_compute(harness->metrics, counts, NULL, each);
	for (unsigned int i = 0; i < count; i++)
		values[i] = harness->machine->nr_types ? each[i].core_types[row->first->core_type] :
							 each[i].all;
	return count;
}

double pmuuser__per_unit(const struct pmuuser_result *result)
{
	return result->amount ? (double)result->median / (double)result->amount : NAN;
}

int pmuuser_harness_metric(const struct pmuuser_harness *harness,
			   const struct pmuuser_result *result, const char *name, double *value)
{
	double values[PMUUSER_MAX_METRICS];
	struct row row = { 0 };

	while (harness && name && value && pmuuser__next_row(harness, &row)) {
		if (result < row.first || result >= row.first + row.count)
			continue;
		for (unsigned int i = pmuuser__row_metrics(harness, &row, values); i--;) {
			*value = values[i];
			if (!pmuuser__compare_names(name,
						    pmuuser_metrics_name(harness->metrics, i)))
				return 0;
		}
		return pmuuser__fail(ENOENT, "'%s' is not among the metrics in the options", name);
	}
	return pmuuser__fail(EINVAL,
			     "a metric needs a harness, a result of it, a name and a place");
}
