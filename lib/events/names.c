// SPDX-License-Identifier: MIT
/* What one event's name or number means on each type of core. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "events/names.h"
#include "machine/cores.h"
#include "machine/machine.h"

#define SPELLINGS 6

/* The parts of perf's cache events, by number, each with its proper spelling first. */
static const char *const caches[][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "l1-data", "l1-d", "l1d" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "l1-instruction", "l1-i", "l1i" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", "ll" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "d-tlb", "data-tlb" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "i-tlb", "instruction-tlb" },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "bpu", "btb", "bpc" },
	[PERF_COUNT_HW_CACHE_NODE] = { "node" },
};

static const char *const operations[][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "load", "loads", "read", "reads" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "store", "stores", "write", "writes" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetch", "prefetches" },
};

static const char *const results[][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "refs", "reference", "references", "ops",
						"access" },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses", "miss" },
};

/* Take a whole part, and the dash that joins it to the next. Returns its number, or -1. */
static int take_part(const char **text, const char *const parts[][SPELLINGS], size_t count)
{
	for (size_t part = 0; part < count; part++) {
		for (size_t i = 0; i < SPELLINGS && parts[part][i]; i++) {
			const char *rest = pmuuser__after(*text, parts[part][i]);

			if (rest && (!*rest || (fold(*rest) == '-' && rest[1]))) {
				*text = rest + !!*rest;
				return (int)part;
			}
		}
	}
	return -1;
}

static bool parse_cache_name(const char *word, struct portable_entry *entry, char tidy[NAME_BYTES])
{
	int cache = take_part(&word, caches, ARRAY_SIZE(caches));
	int op = take_part(&word, operations, ARRAY_SIZE(operations));
	int result = take_part(&word, results, ARRAY_SIZE(results));
	bool miss = result == PERF_COUNT_HW_CACHE_RESULT_MISS;

	if (cache < 0 || (op < 0 && result < 0) || *word)
		return false;
	if (op < 0)
		op = PERF_COUNT_HW_CACHE_OP_READ;
	(void)snprintf(tidy, NAME_BYTES, "%s-%s%s", caches[cache][0], operations[op][!miss],
		       miss ? "-misses" : "");
	*entry = (struct portable_entry){ .name = tidy,
					  .perf_type = PERF_TYPE_HW_CACHE,
					  .config = CACHE_CONFIG(cache, op, miss) };
	return true;
}

/* Returns the entry and puts the spelling that matched in @tidy, which may be @word. */
static const struct portable_entry *find_portable(const char *word, char tidy[NAME_BYTES])
{
	for (const struct portable_entry *entry = pmuuser__portable_events; entry->name; entry++) {
		bool alias = entry->alias && !pmuuser__compare_names(word, entry->alias);

		if (alias || !pmuuser__compare_names(word, entry->name)) {
			stpcpy(tidy, alias ? entry->alias : entry->name);
			return entry;
		}
	}
	return NULL;
}

static const struct native_entry *find_entry(const struct native_entry *entry, const char *word)
{
	for (; entry->name; entry++)
		if (!pmuuser__compare_names(word, entry->name))
			return entry;
	return NULL;
}

static void add_type(struct pmuuser__event *event, unsigned int type, uint32_t perf_type,
		     uint64_t config)
{
	event->types |= BIT(type);
	event->perf_type[type] = perf_type;
	event->config[type] = config;
}

void pmuuser__resolve_number(const struct pmuuser__machine *machine, unsigned int type,
			     uint64_t config, struct pmuuser__event *event)
{
	if (!has_common(&machine->types[type].lacking, config))
		add_type(event, type, machine->types[type].perf_type, config);
}

static bool all_lack(const struct pmuuser__machine *machine, uint32_t types, uint64_t code)
{
	for (; types; types &= types - 1)
		if (!has_common(&machine->types[__builtin_ctz(types)].lacking, code))
			return false;
	return true;
}

static inline const struct pmuuser__native *native_twin(const struct pmuuser__machine *machine,
							const struct portable_entry *entry,
							unsigned int type)
{
	enum numbering numbering = machine->types[type].model->numbering;
	const struct pmuuser__native *native;

	if (numbering == NUMBERS_OF_PMUV3 || numbering == NUMBERS_OF_M1)
		return NULL;
	native = pmuuser__find_native(machine, entry->name);
	if (!native && entry->alias)
		native = pmuuser__find_native(machine, entry->alias);
	return native && (native->types & BIT(type)) ? native : NULL;
}

static void resolve_portable(const struct pmuuser__machine *machine,
			     const struct portable_entry *entry, uint32_t wanted,
			     struct pmuuser__event *event)
{
	uint64_t pmuv3 = entry->pmuv3;

	if (entry->perf_type == PERF_TYPE_SOFTWARE) {
		event->software = true;
		event->perf_type[0] = PERF_TYPE_SOFTWARE;
		event->config[0] = entry->config;
		return;
	}
	/*
	 * As perf does, make do with writes to the PC on cores such as the A53. That
	 * leaves out some branches, so never add it to a count of the real thing.
	 */
	if (pmuv3 == PMUV3_BR_RETIRED && all_lack(machine, wanted, pmuv3))
		pmuv3 = PMUV3_PC_WRITE_RETIRED;

	for (unsigned int type = 0; type < machine->nr_types; type++) {
		const struct pmuuser__native *twin = native_twin(machine, entry, type);
		const struct pmuuser__core_type *core = &machine->types[type];
		/* Where there are several core PMUs, the top of a generic number says which. */
		uint64_t which = machine->nr_types > 1 ? (uint64_t)core->perf_type << 32 : 0;

		if (!(wanted & BIT(type)))
			continue;
		switch (core->model->numbering) {
		case NUMBERS_OF_PMUV3:
			if (pmuv3 != NO_CODE)
				pmuuser__resolve_number(machine, type, pmuv3, event);
			break;
		case NUMBERS_OF_M1:
			if (entry->m1 != NO_CODE)
				add_type(event, type, core->perf_type, entry->m1);
			break;
		case NUMBERS_IN_SYSFS:
			if (twin)
				add_type(event, type, core->perf_type, twin->config[type]);
			break;
		case NUMBERS_OF_PERF:
			if (twin || entry->perf_type == PERF_TYPE_HW_CACHE ||
			    !pmuuser__natives(machine)->count)
				add_type(event, type, entry->perf_type, entry->config | which);
			break;
		}
	}
}

static bool resolve_of_program(const char *word, struct pmuuser__event *event,
			       char tidy[NAME_BYTES])
{
	const struct portable_entry *entry = pmuuser__program_events;

	while (entry->name && pmuuser__compare_names(word, entry->name))
		entry++;
	if (!entry->name)
		return false;
	event->software = true;
	event->of_program = true;
	event->tool = entry->perf_type == TYPE_TOOL ? entry->config : NOT_A_TOOL;
	event->perf_type[0] = entry->perf_type;
	event->config[0] = event->tool ? PERF_COUNT_SW_DUMMY : entry->config;
	stpcpy(tidy, entry->name);
	return true;
}

bool pmuuser__resolve_name(const struct pmuuser__machine *machine, const char *word,
			   uint32_t wanted, struct pmuuser__event *event, char tidy[NAME_BYTES])
{
	const struct portable_entry *portable = find_portable(word, tidy);
	const struct pmuuser__native *native = portable ? NULL :
							  pmuuser__find_native(machine, word);
	const struct listed_event *listed;
	const struct native_entry *foreign;
	struct portable_entry cache;

	if (!portable && !native && parse_cache_name(word, &cache, tidy)) {
		portable = find_portable(tidy, tidy);
		if (!portable)
			portable = &cache;
	}
	if (portable) {
		resolve_portable(machine, portable, wanted, event);
		return true;
	}
	if (native) {
		for (unsigned int type = 0; type < machine->nr_types; type++)
			if (native->types & wanted & BIT(type))
				add_type(event, type, machine->types[type].perf_type,
					 native->config[type]);
		stpcpy(tidy, native->name);
		return true;
	}
	foreign = pmuuser__find_pmuv3(word);
	if (!foreign)
		foreign = find_entry(pmuuser__m1_events, word);
	listed = pmuuser__find_listed(word);
	if (foreign || listed)
		stpcpy(tidy, foreign ? foreign->name : listed->name);
	return foreign || listed || resolve_of_program(word, event, tidy);
}

bool pmuuser__is_generic(const struct pmuuser__machine *machine, const struct pmuuser__event *event,
			 unsigned int generic)
{
	const struct portable_entry *entry = &pmuuser__portable_events[generic];
	struct pmuuser__event known = { 0 };

	resolve_portable(machine, entry, event->types, &known);
	if (!event->types || known.types != event->types)
		return false;
	for (unsigned int type = 0; type < machine->nr_types; type++) {
		uint64_t config = event->config[type];
		const struct pmuuser__native *twin;

		if (event->perf_type[type] == known.perf_type[type]) {
			if (config != known.config[type])
				return false;
			continue;
		}
		twin = native_twin(machine, entry, type);
		if (event->perf_type[type] != machine->types[type].perf_type || !twin ||
		    config != twin->config[type])
			return false;
	}
	return true;
}

static bool describe_portable(const struct pmuuser__machine *machine,
			      const struct portable_entry *entry, struct pmuuser_event_info *info)
{
	struct pmuuser__event event = { 0 };

	resolve_portable(machine, entry, all_types(machine), &event);
	*info = (struct pmuuser_event_info){ .name = entry->name,
					     .description = entry->description,
					     .kind = PMUUSER_KIND_GENERIC,
					     .core_types = event.types,
					     .topic = "",
					     .alias = entry->alias };
	if (entry->perf_type == PERF_TYPE_HW_CACHE)
		info->kind = PMUUSER_KIND_CACHE;
	if (event.software) {
		info->kind = PMUUSER_KIND_SOFTWARE;
		info->core_types = all_types(machine);
	}
	return event.software || event.types;
}

static void describe_native(const struct pmuuser__machine *machine,
			    const struct pmuuser__native *native, struct pmuuser_event_info *info)
{
	const struct native_entry *table = machine->types[0].model->events;
	const struct native_entry *entry = table ? find_entry(table, native->name) : NULL;

	*info = (struct pmuuser_event_info){ .name = native->name,
					     .description = entry ? entry->description : "",
					     .kind = PMUUSER_KIND_NATIVE,
					     .core_types = native->types,
					     .topic = pmuuser__topic_of(native->name) };
}

static bool is_worth_listing(const struct pmuuser__machine *machine,
			     const struct pmuuser__native *native)
{
	char tidy[NAME_BYTES];

	/* Other drivers repeat perf's own names in sysfs. */
	return native->types && (machine->types[0].model->numbering == NUMBERS_OF_PMUV3 ||
				 !find_portable(native->name, tidy));
}

bool pmuuser__list_event(const struct pmuuser__machine *machine, unsigned int index,
			 struct pmuuser_event_info *info)
{
	const struct pmuuser__natives *natives = pmuuser__natives(machine);

	for (const struct portable_entry *entry = pmuuser__portable_events; entry->name; entry++)
		if (describe_portable(machine, entry, info) && !index--)
			return true;
	for (unsigned int i = 0; i < natives->count; i++) {
		if (is_worth_listing(machine, &natives->all[i]) && !index--) {
			describe_native(machine, &natives->all[i], info);
			return true;
		}
	}
	memset(info, 0, sizeof(*info));
	return false;
}

int pmuuser_list_event(unsigned int index, struct pmuuser_event_info *info)
{
	const struct pmuuser__machine *machine;
	int ret = pmuuser__machine(&machine);

	if (!ret && pmuuser__natives(machine)->out_of_memory)
		ret = no_memory();
	return ret ? ret : pmuuser__list_event(machine, index, info);
}
