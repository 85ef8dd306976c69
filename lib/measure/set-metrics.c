// SPDX-License-Identifier: MIT
/* The metrics of a set. */
#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "events/events.h"
#include "events/metrics.h"
#include "machine/machine.h"
#include "set/set.h"

static bool joins_uncore(const struct pmuuser__event *event)
{
	return event->joined && event->outside == OUTSIDE_UNCORE;
}

/* Write the user's @text, which holds the first @given events, and the names of the rest. */
static int write_list(struct pmuuser_metrics **result, const char *text, unsigned int given)
{
	struct pmuuser_metrics *metrics = *result;
	size_t length = strlen(text);

	while (length && strchr(", \t\r\n", text[length - 1]))
		length--;
	memcpy(metrics->list, text, length);
	for (unsigned int i = given; i < metrics->events->count; i++) {
		const struct pmuuser__event *event = &metrics->events->event[i];
		bool joined = i > given && joins_uncore(event);
		bool more = i + 1 < metrics->events->count && joins_uncore(event + 1);

		length += !!length + strlen(event->name) + (more != joined);
		pmuuser__append(metrics->list, sizeof(metrics->list), "%s%s%s%s", i ? "," : "",
				more && !joined ? "{" : "", event->name,
				!more && joined ? "}" : "");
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

static struct pmuuser_metrics *find_kept(const struct set *set, const char *list)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->metrics); i++) {
		struct pmuuser_metrics *kept = __atomic_load_n(&set->metrics[i], __ATOMIC_ACQUIRE);

		if (!kept)
			break;
		if (!strcmp(kept->asked, list)) {
			__atomic_add_fetch(&kept->sharers, 1, __ATOMIC_RELAXED);
			return kept;
		}
	}
	return NULL;
}

/* A place is filled once, so that no thread needs a lock to look at it. */
static void keep(struct set *set, struct pmuuser_metrics *metrics, const char *list)
{
	metrics->asked = strdup(list);
	metrics->sharers = 1;
	for (size_t i = 0; metrics->asked && i < ARRAY_SIZE(set->metrics); i++) {
		struct pmuuser_metrics *empty = NULL;

		if (__atomic_compare_exchange_n(&set->metrics[i], &empty, metrics, false,
						__ATOMIC_RELEASE, __ATOMIC_RELAXED))
			return;
	}
	metrics->sharers = 0;
}

int pmuuser_metrics_open_for(struct pmuuser_metrics **metrics, const char *list,
			     const struct pmuuser *head)
{
	struct set *set;
	int ret;

	if (metrics)
		*metrics = NULL;
	if (!metrics || !head)
		return pmuuser__fail(EINVAL, "the metrics need a place to go and a set");
	set = to_set(head);
	*metrics = list ? find_kept(set, list) : NULL;
	if (*metrics)
		return 0;
	ret = pmuuser__metrics_new(metrics, set->machine, list, set->events, METRICS_FIXED_EVENTS);
	if (!ret)
		ret = write_list(metrics, "", 0);
	if (!ret && list)
		keep(set, *metrics, list);
	return ret;
}

const char *pmuuser_metrics_events(const struct pmuuser_metrics *metrics)
{
	return metrics->list;
}

static bool is_kept_by(const struct set *set, const struct pmuuser_metrics *metrics)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->metrics); i++)
		if (__atomic_load_n(&set->metrics[i], __ATOMIC_RELAXED) == metrics)
			return true;
	return false;
}

static int check_events(const struct pmuuser__events *needed, const struct pmuuser__events *events)
{
	for (unsigned int i = 0; i < needed->count; i++)
		if (i == events->count ||
		    !pmuuser__same_event(&needed->event[i], &events->event[i]))
			return pmuuser__fail(
				ENODATA,
				"event %u of the set is not '%s'; open it with pmuuser_metrics_events()",
				i, needed->event[i].name);
	return 0;
}

int pmuuser_metrics_read(const struct pmuuser_metrics *metrics, const struct pmuuser *set,
			 struct pmuuser_metric_value *values)
{
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES], counts[PMUUSER_MAX_EVENTS];
	int ret = 0;

	if (!metrics || !set)
		return pmuuser__fail(EINVAL, "reading metrics needs them and a set");
	if (!is_kept_by(to_set(set), metrics))
		ret = check_events(metrics->events, to_set(set)->events);
	if (!ret)
		ret = pmuuser_read_split(set, split);
	if (ret >= 0 && metrics->needs_totals)
		ret = pmuuser_read_all(set, counts);
	return ret < 0 ? ret : pmuuser_metrics_compute(metrics, counts, split, values);
}
