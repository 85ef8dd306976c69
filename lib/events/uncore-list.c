// SPDX-License-Identifier: MIT
/* Listing the uncore PMUs' events, once for all the PMUs that are alike. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "events/devices.h"

#define DIGITS "0123456789"

/* One event of one PMU. @family is that PMU's name, with a wildcard for each number. */
struct entry {
	char family[NAME_BYTES];
	char event[2 * NAME_BYTES];
	char pmu[NAME_BYTES];
};

struct entries {
	struct entry *all;
	size_t count;
	size_t room;
	const char *pmu; /* the one at hand */
	int events; /* and its directory of them */
};

/* A number ends a word, unless that is the first, as in "imx8". Or it is a word in hexadecimal. */
static void name_family(const char *pmu, char family[NAME_BYTES])
{
	family[0] = '\0';
	for (const char *word = pmu; *word;) {
		size_t length = strcspn(word, "_"), stem = length;

		while (word != pmu && stem && strchr(DIGITS, word[stem - 1]))
			stem--;
		if (word != pmu && strspn(word, DIGITS "abcdef") == length &&
		    strcspn(word, DIGITS) < length)
			stem = 0;
		pmuuser__append(family, NAME_BYTES, "%.*s%s%s", (int)stem, word,
				stem < length ? "*" : "", word[length] ? "_" : "");
		word += length + !!word[length];
	}
}

/* A name with a dot is of an event's scale, unit or the like. */
static int add_event(void *arg, const char *name)
{
	struct entries *entries = arg;
	char text[TERMS_SIZE], *terms = text;
	struct entry *entry;

	if (strchr(name, '.') || pmuuser__read_text(entries->events, name, text, sizeof(text)))
		return 0;
	entry = with_room(entries->all, &entries->room, entries->count, sizeof(*entry));
	if (!entry)
		return no_memory();
	entries->all = entry;
	entry += entries->count++;
	name_family(entries->pmu, entry->family);
	(void)snprintf(entry->pmu, sizeof(entry->pmu), "%s", entries->pmu);
	(void)snprintf(entry->event, sizeof(entry->event), "%s", name);
	while (terms) {
		const char *term = strsep(&terms, ",");

		if (strstr(term, "=?"))
			pmuuser__append(entry->event, sizeof(entry->event), ",%s", term);
	}
	return 0;
}

static int add_pmu(void *arg, const char *name, int pmu)
{
	struct entries *entries = arg;
	int ret;

	if (faccessat(pmu, "cpumask", F_OK, 0) || pmuuser__after(name, SPE_PREFIX))
		return 0;
	entries->pmu = name;
	entries->events = pmuuser__open_file(pmu, "events", O_DIRECTORY);
	if (entries->events < 0)
		return 0;
	ret = pmuuser__visit_dir(entries->events, add_event, entries);
	pmuuser__close_file(entries->events);
	return ret ? pmuuser__fail(-ret, "cannot list the events of %s: %s", name, strerror(-ret)) :
		     0;
}

static int by_family_and_event(const struct entry *a, const struct entry *b)
{
	return strcmp(a->family, b->family) ?: strverscmp(a->event, b->event);
}

static int in_order(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return by_family_and_event(a, b) ?: strverscmp(a->pmu, b->pmu);
}

static int count_one(void *arg, const char *name, int pmu)
{
	(void)arg;
	(void)name;
	(void)pmu;
	return 1;
}

/* A wildcard serves only if every PMU that it matches has the event. */
static int visit_all(const char *devices, const struct entries *entries,
		     int (*visit)(void *arg, const char *event, unsigned int instances), void *arg)
{
	int matching = 0, ret = 0;

	for (size_t i = 0, step; !ret && i < entries->count; i += step) {
		const struct entry *entry = &entries->all[i];
		char text[sizeof(*entry)];

		if (!i || strcmp(entry->family, entry[-1].family) != 0)
			matching = pmuuser__pmus_each(devices, entry->family, count_one, NULL);
		if (matching < 0)
			return matching;
		step = matching ?: 1;
		if (i + step > entries->count || by_family_and_event(entry, entry + step - 1))
			step = 1;
		(void)snprintf(text, sizeof(text), "%s/%s/", step > 1 ? entry->family : entry->pmu,
			       entry->event);
		ret = visit(arg, text, step);
	}
	return ret;
}

int pmuuser__list_uncore(const char *devices,
			 int (*visit)(void *arg, const char *event, unsigned int instances),
			 void *arg)
{
	struct entries entries = { 0 };
	int ret = pmuuser__pmus_each(devices, "*", add_pmu, &entries);

	if (!ret && entries.all) {
		qsort(entries.all, entries.count, sizeof(*entries.all), in_order);
		ret = visit_all(devices, &entries, visit, arg);
	}
	free(entries.all);
	return ret;
}

int pmuuser_list_uncore(int (*visit)(void *arg, const char *event, unsigned int instances),
			void *arg)
{
	if (!visit)
		return pmuuser__fail(EINVAL, "listing uncore events needs a function to call");
	return pmuuser__list_uncore(PMU_DEVICES, visit, arg);
}
