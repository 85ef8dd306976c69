// SPDX-License-Identifier: MIT
/* Events of a PMU that is not a core's. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "profile/pmu.h"

static int take_modifiers(struct perf_event_attr *attr, char *letters)
{
	letters = trimmed(letters + (*letters == ':'));
	if (letters[strspn(letters, "ukUK")])
		return pmuuser__fail(EINVAL, "one event is sampled at a time, and after its terms "
					     "only u and k may follow");
	attr->exclude_user = *letters && !strpbrk(letters, "uU");
	attr->exclude_kernel = !strpbrk(letters, "kK");
	attr->exclude_hv = 1;
	return 0;
}

static int parse_instance(int pmu, const char *after_slash, struct pmu_event *event)
{
	char copy[TERMS_SIZE], text[TERMS_SIZE], *rest = copy, *terms;
	uint64_t type;

	if (snprintf(copy, sizeof(copy), "%s", after_slash) >= (int)sizeof(copy))
		return pmuuser__fail(E2BIG, "the terms of %s are too long", event->pmu);
	if (pmuuser__read_text(pmu, "type", text, sizeof(text)) ||
	    !pmuuser__parse_u64(text, 10, &type))
		return pmuuser__fail(ENODEV, "cannot read the type of the PMU %s", event->pmu);
	event->attr.type = type;
	event->has_cpus = !pmuuser__read_text(pmu, "cpumask", text, sizeof(text)) &&
			  pmuuser__parse_cpus(text, &event->cpus);
	terms = strsep(&rest, "/");
	return pmuuser__pmu_terms(pmu, event->pmu, terms, &event->attr) ?:
		       take_modifiers(&event->attr, rest ?: strchr(terms, '\0'));
}

static bool is_instance(const char *entry, const char *name)
{
	const char *rest = pmuuser__after(entry, name);

	return rest && *entry != '.' &&
	       (!*rest || (rest[0] == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]));
}

int pmu_parse(const char *devices, const char *text, struct pmu_event *events, size_t room)
{
	size_t length = strcspn(text, "/"), count = 0;
	char copy[sizeof(events->pmu)], *name;
	struct dirent *entry;
	int ret = 0;
	DIR *dir;

	(void)snprintf(copy, sizeof(copy), "%.*s", (int)length, text);
	name = trimmed(copy);
	dir = *name ? opendir(devices) : NULL;
	while (!ret && dir && count < room && (entry = readdir(dir))) {
		int pmu;

		if (!is_instance(entry->d_name, name))
			continue;
		pmu = openat(dirfd(dir), entry->d_name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		events[count] = (struct pmu_event){ 0 };
		pmuuser__append(events[count].pmu, sizeof(events->pmu), "%s", entry->d_name);
		ret = parse_instance(pmu, text + length + !!text[length], &events[count++]);
		if (pmu >= 0)
			close(pmu);
	}
	if (dir)
		closedir(dir);
	return ret ?: (int)count;
}
