// SPDX-License-Identifier: MIT
/* Events of a PMU that is not a core's. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/machine.h"
#include "profile/pmu.h"

#define TEXT_SIZE 512

/* Read @folder/@name of the PMU, however its case and hyphens were typed. */
static bool read_entry(int pmu, const char *folder, const char *name, char *text)
{
	int fd = openat(pmu, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	struct dirent *entry;
	bool found = false;

	if (!dir) {
		if (fd >= 0)
			close(fd);
		return false;
	}
	while (!found && (entry = readdir(dir)))
		found = !pmuuser__compare_names(entry->d_name, name) &&
			!pmuuser__read_text(fd, entry->d_name, text, TEXT_SIZE);
	closedir(dir);
	return found;
}

/* A format is such as "config1:0-7,32". */
static int set_term(struct pmu_event *event, char *format, const char *name, const char *value)
{
	static const char *const words[] = { "config", "config1", "config2" };
	__u64 *configs[] = { &event->attr.config, &event->attr.config1, &event->attr.config2 };
	const char *word = strsep(&format, ":");
	struct pmuuser__field field;
	uint64_t number, config;

	if (!pmuuser__parse_u64(value, 10, &number))
		return pmuuser__fail(EINVAL, "the term '%s' takes a number", name);
	for (size_t i = 0; format && i < ARRAY_SIZE(words); i++) {
		if (strcmp(word, words[i]) != 0 || !pmuuser__parse_bits(format, &field.bits))
			continue;
		config = *configs[i];
		if (!pmuuser__set_field(&field, number, &config))
			return pmuuser__fail(ERANGE, "%s is too large for the term '%s'", value,
					     name);
		*configs[i] = config;
		return 0;
	}
	return pmuuser__fail(EOPNOTSUPP, "the term '%s' has a format that is not supported", name);
}

static int take_term(int pmu, struct pmu_event *event, char *term)
{
	char *name = trimmed(strsep(&term, "=")), format[TEXT_SIZE];

	if (!*name && !term)
		return 0;
	if (!read_entry(pmu, "format", name, format))
		return pmuuser__fail(ENOENT, "%s has no term '%s'; see " PMU_DEVICES "/%s/format",
				     event->pmu, name, event->pmu);
	return set_term(event, format, name, term ? trimmed(term) : "1");
}

/* A word under events/ stands for a list of terms. */
static int take_terms(int pmu, struct pmu_event *event, char *terms)
{
	char alias[TEXT_SIZE];
	int ret = 0;

	while (!ret && terms) {
		char *term = trimmed(strsep(&terms, ","));
		char *list = read_entry(pmu, "events", term, alias) ? alias : term;

		while (!ret && list)
			ret = take_term(pmu, event, strsep(&list, ","));
	}
	return ret;
}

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
	char copy[TEXT_SIZE], text[TEXT_SIZE], *rest = copy, *terms;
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
	return take_terms(pmu, event, terms) ?:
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
