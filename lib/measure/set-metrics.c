// SPDX-License-Identifier: MIT
/* The metrics of a set. */
#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "events/events.h"
#include "events/metrics.h"
#include "machine/machine.h"
#include "set/set.h"

/* Write the user's @text, which holds the first @given events, and the names of the rest. */
static int write_list(struct pmuuser_metrics **result, const char *text, unsigned int given)
{
	struct pmuuser_metrics *metrics = *result;
	size_t length = strlen(text);

	while (length && strchr(", \t\r\n", text[length - 1]))
		length--;
	memcpy(metrics->list, text, length);
	for (unsigned int i = given; i < metrics->events->count; i++) {
		const char *name = metrics->events->event[i].name;

		length += !!length + strlen(name);
		pmuuser__append(metrics->list, sizeof(metrics->list), "%s%s", i ? "," : "", name);
	}
	if (length <= PMUUSER_MAX_LIST)
		return 0;
	pmuuser_metrics_close(metrics);
	*result = NULL;
	return pmuuser__fail(E2BIG, "with the metrics' events, the list is longer than %d bytes",
			     PMUUSER_MAX_LIST);
}

int pmuuser_metrics_open(struct pmuuser_metrics **metrics, const char *list, const char *text)
{
	const struct pmuuser__machine *machine;
	struct pmuuser__events *events = NULL;
	int ret;

	if (!metrics)
		return pmuuser__fail(EINVAL, "the place to put the metrics in is NULL");
	*metrics = NULL;
	ret = pmuuser__machine(&machine);
	if (!ret && text && *text)
		ret = pmuuser__events_parse(machine, text, FOR_A_PROGRAM, &events);
	if (!ret)
		ret = pmuuser__metrics_new(metrics, machine, list, events, METRICS_OF_A_PROGRAM);
	if (!ret)
		ret = write_list(metrics, text ?: "", events ? events->count : 0);
	pmuuser__events_free(events);
	return ret;
}

int pmuuser_metrics_open_for(struct pmuuser_metrics **metrics, const char *list,
			     const struct pmuuser *set)
{
	if (metrics)
		*metrics = NULL;
	if (!metrics || !set)
		return pmuuser__fail(EINVAL, "the metrics need a place to go and a set");
	return pmuuser__metrics_new(metrics, to_set(set)->machine, list, to_set(set)->events, METRICS_FIXED_EVENTS) ?:
		       write_list(metrics, "", 0);
}

const char *pmuuser_metrics_events(const struct pmuuser_metrics *metrics)
{
	return metrics->list;
}

int pmuuser_metrics_read(const struct pmuuser_metrics *metrics, const struct pmuuser *set,
			 struct pmuuser_metric_value *values)
{
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES], counts[PMUUSER_MAX_EVENTS];
	const struct pmuuser__events *events;
	int ret;

	if (!metrics || !set)
		return pmuuser__fail(EINVAL, "reading metrics needs them and a set");
	ret = pmuuser_read_split(set, split);
	if (ret >= 0)
		ret = pmuuser_read_all(set, counts);
	if (ret < 0)
		return ret;
	events = to_set(set)->events;
	for (unsigned int i = 0; i < metrics->events->count; i++)
		if (i == events->count ||
		    !pmuuser__same_event(&metrics->events->event[i], &events->event[i]))
			return pmuuser__fail(
				ENODATA,
				"event %u of the set is not '%s'; open it with pmuuser_metrics_events()",
				i, metrics->events->event[i].name);
	return pmuuser_metrics_compute(metrics, counts, split, values);
}
