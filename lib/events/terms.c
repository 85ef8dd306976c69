// SPDX-License-Identifier: MIT
/* Events of a PMU that is not a core's, by the terms that it lists in sysfs. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/trim.h"
#include "events/terms.h"
#include "machine/machine.h"

bool pmuuser__pmu_entry(int pmu, const char *folder, const char *name, char *text)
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
			!pmuuser__read_text(fd, entry->d_name, text, TERMS_SIZE);
	closedir(dir);
	return found;
}

/* A format is such as "config1:0-7,32". */
static int set_term(struct perf_event_attr *attr, char *format, const char *name, const char *value)
{
	static const char *const words[] = { "config", "config1", "config2" };
	__u64 *configs[] = { &attr->config, &attr->config1, &attr->config2 };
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

static int take_term(int pmu, const char *pmu_name, struct perf_event_attr *attr, char *term)
{
	char *name = trimmed(strsep(&term, "=")), format[TERMS_SIZE];

	if (!*name && !term)
		return 0;
	if (!strcmp(name, "config") || !strcmp(name, "config1") || !strcmp(name, "config2"))
		(void)snprintf(format, sizeof(format), "%s:0-63", name);
	else if (!pmuuser__pmu_entry(pmu, "format", name, format))
		return pmuuser__fail(
			ENOENT,
			"%s has no term '%s', and no such event; see format and events in " PMU_DEVICES
			"/%s",
			pmu_name, name, pmu_name);
	return set_term(attr, format, name, term ? trimmed(term) : "1");
}

/* A listed event has "TERM=?" for what the user must supply. */
static bool is_supplied(const char *term, const char *typed)
{
	char start[TERMS_SIZE];
	const char *mark = strstr(term, "=?");

	if (!mark)
		return false;
	(void)snprintf(start, sizeof(start), "%.*s=", (int)(mark - term), term);
	for (const char *at = typed; at && *at; at = strchr(at + 1, ','))
		if (pmuuser__after(at + strspn(at, ", "), start))
			return true;
	return false;
}

int pmuuser__pmu_terms(int pmu, const char *name, const char *typed, struct perf_event_attr *attr)
{
	char alias[TERMS_SIZE], copy[TERMS_SIZE], *terms = copy;
	int ret = 0;

	(void)snprintf(copy, sizeof(copy), "%s", typed);
	while (!ret && terms) {
		char *term = trimmed(strsep(&terms, ","));
		char *list = pmuuser__pmu_entry(pmu, "events", term, alias) ? alias : term;
		bool listed = list == alias;

		while (!ret && list) {
			term = strsep(&list, ",");
			if (!listed || !is_supplied(term, typed))
				ret = take_term(pmu, name, attr, term);
		}
	}
	return ret;
}
