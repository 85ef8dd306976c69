/* SPDX-License-Identifier: MIT */
/*
 * The metrics of uncore PMUs, and where those PMUs are.
 * @sys is where sysfs is mounted, so that tests can have their own.
 */
#ifndef PMUUSER_LIB_EVENTS_DEVICES_H
#define PMUUSER_LIB_EVENTS_DEVICES_H

#include "events/names.h"
#include "events/pmus.h"

#define DEVICE_FORMULA_SIZE 1536

/* A device metric as a user could have written it for this machine. */
struct device_formula {
	char name[NAME_BYTES];
	const char *unit;
	bool grouped; /* its events are best counted as a group */
	char text[DEVICE_FORMULA_SIZE];
};

/* Whether @name is a device metric, or with @groups a group of them, on any machine. */
bool pmuuser__is_device_metric(const char *name, bool groups);

/* pmuuser__consider() each of those names for @word. */
void pmuuser__guess_device_metric(struct guess *best, const char *word);

/*
 * Call @take with the metric that "NAME" or "NAME:WHERE" stands for, or with each of a group that
 * the machine has. Returns what @take last did, which ends this if it is negative.
 */
int pmuuser__device_formulas(const char *sys, const struct pmuuser__machine *machine,
			     const char *text,
			     int (*take)(void *arg, const struct device_formula *formula),
			     void *arg);

/* Fill in the channel, node and socket for @instance's name. */
void pmuuser__place_instance(const char *sys, struct pmuuser_instance_info *instance);

/* pmuuser_list_uncore() of the PMUs under @devices. */
int pmuuser__list_uncore(const char *devices,
			 int (*visit)(void *arg, const char *event, unsigned int instances),
			 void *arg);

#endif /* PMUUSER_LIB_EVENTS_DEVICES_H */
