/* SPDX-License-Identifier: MIT */
/* Events' names: what one means on each type of core, its topic, and what a slip stands for. */
#ifndef PMUUSER_LIB_EVENTS_NAMES_H
#define PMUUSER_LIB_EVENTS_NAMES_H

#include <stdint.h>

#include "events/events.h"
#include "machine/machine.h"

/*
 * Fill in @event's @software, @types and numbers for @word, which is shorter
 * than NAME_BYTES, and put its proper spelling in @tidy. @types gets those of
 * @wanted that count it, which may be none. False if it is no event's name.
 */
bool pmuuser__resolve_name(const struct pmuuser__machine *machine, const char *word,
			   uint32_t wanted, struct pmuuser__event *event, char tidy[NAME_BYTES]);

/* Add core type @type to @event with a raw number, unless it is known to lack that event. */
void pmuuser__resolve_number(const struct pmuuser__machine *machine, unsigned int type,
			     uint64_t config, struct pmuuser__event *event);

/* Whether @event, however it was spelled, is perf's @generic: cycles or instructions. */
bool pmuuser__is_generic(const struct pmuuser__machine *machine, const struct pmuuser__event *event,
			 unsigned int generic);

/* pmuuser_list_event() of any machine. */
bool pmuuser__list_event(const struct pmuuser__machine *machine, unsigned int index,
			 struct pmuuser_event_info *info);

/* Our name for @word, which may be a part of it, or NULL. Sets *@tidy if @word's should be kept. */
const char *pmuuser__translate(const char *word, const char **tidy);

/* What @word is, if it is something that people take for an event; or NULL. */
const char *pmuuser__mistaken_for_event(const char *word);

/* The event that @word, which is shorter than NAME_BYTES, is a slip for; or NULL. */
const char *pmuuser__nearest_name(const struct pmuuser__machine *machine, const char *word);

/* The best guess so far. Start with zeros. */
struct guess {
	const char *name;
	unsigned int cost;
};

/* Make @name the guess if @word could be a slip for it, and more easily than for the last. */
void pmuuser__consider(struct guess *best, const char *word, const char *name);

/* Such as "cache", or "other". */
const char *pmuuser__topic_of(const char *name);

#define NO_CODE 0
#define TYPE_TOOL UINT32_MAX /* a perf_type, whose config is an enum tool_event */

#define CACHE_CONFIG(cache, op, result) ((cache) | (op) << 8 | (result) << 16)

/* An event with one of perf's names, which mean the same on any machine. */
struct portable_entry {
	const char *name;
	const char *alias; /* or NULL */
	uint32_t perf_type;
	uint32_t config;
	uint16_t pmuv3; /* or NO_CODE */
	uint16_t m1; /* likewise */
	const char *description;
};

extern const struct portable_entry pmuuser__portable_events[];
/* Those that are counted only over the whole run of a program. */
extern const struct portable_entry pmuuser__program_events[];

#endif /* PMUUSER_LIB_EVENTS_NAMES_H */
