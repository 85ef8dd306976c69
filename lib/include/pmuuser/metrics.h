/* SPDX-License-Identifier: MIT */
/* Figures worked out from counts, such as IPC and top-down. Include <pmuuser.h>. */
#ifndef PMUUSER_METRICS_H
#define PMUUSER_METRICS_H

#include <pmuuser/set.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMUUSER_MAX_METRICS 64 /* in one list, with its groups expanded */

struct pmuuser_metrics;

/**
 * pmuuser_metrics_open() - prepare some metrics, and find the events that they need
 * @metrics: receives them, or NULL on failure
 * @list: names, groups and definitions, such as "ipc,topdown,mine=branches/cycles"
 * @events: events to count as well, which keep their places; or NULL
 *
 * This opens no counter. Count pmuuser_metrics_events(), in a set of any kind.
 *
 * Return: 0 or a negative errno. -ENOENT means an unknown name, and -EOPNOTSUPP
 * that no core type has the events for one.
 */
int pmuuser_metrics_open(struct pmuuser_metrics **metrics, const char *list, const char *events);

/**
 * pmuuser_metrics_open_for() - prepare some metrics of a set that is open already
 * @metrics: receives them, or NULL on failure
 * @list: as for pmuuser_metrics_open()
 * @set: has the events, however it spells them. It is not kept.
 *
 * A set remembers its first eight lists, so asking for one again parses nothing.
 * Any number of threads may call this at once.
 *
 * On a few cores Arm corrects a common metric, such as "ipc", with one more event.
 * If @set lacks that event, the metric is worked out as on any other core.
 *
 * Return: as pmuuser_metrics_open(), or -ENODATA if @set lacks an event.
 */
int pmuuser_metrics_open_for(struct pmuuser_metrics **metrics, const char *list,
			     const struct pmuuser *set);

/** pmuuser_metrics_close() - free @metrics, which may be NULL */
void pmuuser_metrics_close(struct pmuuser_metrics *metrics);

/** pmuuser_metrics_events() - the list of events to count, owned by @metrics */
const char *pmuuser_metrics_events(const struct pmuuser_metrics *metrics);

/** pmuuser_metrics_size() - the number of @metrics, with each group expanded */
unsigned int pmuuser_metrics_size(const struct pmuuser_metrics *metrics);

/** pmuuser_metrics_name() - the name of one, owned by @metrics; NULL past the end */
const char *pmuuser_metrics_name(const struct pmuuser_metrics *metrics, unsigned int index);

/** pmuuser_metrics_unit() - its unit, such as "%" or "MB/s", or empty; NULL past the end */
const char *pmuuser_metrics_unit(const struct pmuuser_metrics *metrics, unsigned int index);

/** pmuuser_metrics_needs() - the events that one needs, with bit n for event n; 0 past the end */
uint32_t pmuuser_metrics_needs(const struct pmuuser_metrics *metrics, unsigned int index);

/**
 * struct pmuuser_metric_value - one metric, in all and on each core type
 * @all: over every core type
 * @core_types: on each
 *
 * A value is NaN if a divisor was zero, if a count was a failed read's UINT64_MAX,
 * or if a core type has no formula for it.
 */
struct pmuuser_metric_value {
	double all;
	double core_types[PMUUSER_MAX_CORE_TYPES];
};

/**
 * pmuuser_metrics_compute() - work the metrics out from counts, or from differences of them
 * @metrics: the metrics
 * @counts: one for each event, as from pmuuser_read_all()
 * @split: a row for each event, as from pmuuser_read_split(); or NULL
 * @values: one for each metric
 *
 * With @split, @counts is used for software events alone. Without it, the value
 * for a core type is right if all of @counts were made there, as a region's are,
 * and that for all is NaN unless every core type has the same formula.
 *
 * Any number of threads may call this at once.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_metrics_compute(const struct pmuuser_metrics *metrics, const uint64_t *counts,
			    uint64_t split[][PMUUSER_MAX_CORE_TYPES],
			    struct pmuuser_metric_value *values);

/**
 * pmuuser_metrics_read() - read a set, and work the metrics out
 * @metrics: the metrics
 * @set: starts with the events of pmuuser_metrics_events()
 * @values: one for each metric
 *
 * Makes a syscall if pmuuser_read_split() does.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_metrics_read(const struct pmuuser_metrics *metrics, const struct pmuuser *set,
			 struct pmuuser_metric_value *values);

/**
 * struct pmuuser_metric_info - a metric that this machine has the events for
 * @name: for pmuuser_metrics_open()
 * @group: the name that asks for it with its fellows, or empty
 * @description: a short phrase
 * @unit: as from pmuuser_metrics_unit()
 * @core_types: bit n is set if core type n has a formula for it
 * @padding: zeroed
 * @other_groups: any more groups that it is in, with spaces between them
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_metric_info {
	const char *name;
	const char *group;
	const char *description;
	const char *unit;
	uint32_t core_types;
	uint32_t padding;
	const char *other_groups;
	uint32_t reserved[4];
};

/**
 * pmuuser_list_metric() - describe the metrics one by one
 * @index: from zero up
 * @info: the result, whose strings last as long as the process does
 *
 * Return: 1, or 0 if @index is past the last metric, or a negative errno.
 */
int pmuuser_list_metric(unsigned int index, struct pmuuser_metric_info *info);

#ifdef __cplusplus
}
#endif

#endif /* PMUUSER_METRICS_H */
