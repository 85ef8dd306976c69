// SPDX-License-Identifier: MIT
/* Events of the PMUs that are not a core's, by the terms that they list in sysfs. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "events/pmus.h"

/* Read @folder/@name of the directory @pmu, however its case and hyphens were typed. */
static bool read_entry(int pmu, const char *folder, const char *name, char text[TERMS_SIZE])
{
	char found[NAME_MAX + 1], path[PATH_MAX];

	if (!pmuuser__find_entry(pmu, folder, name, found))
		return false;
	(void)snprintf(path, sizeof(path), "%s/%s", folder, found);
	return !pmuuser__read_text(pmu, path, text, TERMS_SIZE);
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

bool pmuuser__pmu_is_tbu(int pmu)
{
	return faccessat(pmu, "events/trans_table_walk_access", F_OK, 0) != 0;
}

/* Returns 0; or 1 if the term leaves this PMU out; or a negative errno. */
static int take_term(int pmu, const char *pmu_name, struct perf_event_attr *attr, char *term)
{
	char *name = trimmed(strsep(&term, "=")), format[TERMS_SIZE];

	if (!*name && !term)
		return 0;
	if (!term && !pmuuser__compare_names(name, TBU_TERM) &&
	    pmuuser__pmu_is_named(pmu_name, SMMU_PMUS))
		return !pmuuser__pmu_is_tbu(pmu);
	if (!strcmp(name, "config") || !strcmp(name, "config1") || !strcmp(name, "config2"))
		(void)snprintf(format, sizeof(format), "%s:0-63", name);
	else if (!read_entry(pmu, "format", name, format))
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

/* take_term() each of a list. A word under events/ stands for such a list. */
static int take_terms(int pmu, const char *name, const char *typed, struct perf_event_attr *attr)
{
	char alias[TERMS_SIZE], copy[TERMS_SIZE], *terms = copy;
	int ret = 0;

	(void)snprintf(copy, sizeof(copy), "%s", typed);
	while (!ret && terms) {
		char *term = trimmed(strsep(&terms, ","));
		char *list = read_entry(pmu, "events", term, alias) ? alias : term;
		bool listed = list == alias;

		while (!ret && list) {
			term = strsep(&list, ",");
			if (!listed || !is_supplied(term, typed))
				ret = take_term(pmu, name, attr, term);
		}
	}
	return ret;
}

static void fold_all(char to[NAME_MAX + 1], const char *from)
{
	for (size_t i = 0; i < NAME_MAX && from[i]; i++)
		*to++ = fold(from[i]);
	*to = '\0';
}

/* An address in hexadecimal is long enough not to be mistaken for a word. */
static bool is_instance_number(const char *text)
{
	return !text[strspn(text, strlen(text) > 2 ? "0123456789abcdef" : "0123456789")];
}

/* As in perf, "uncore_" and an instance's number may be left out. */
bool pmuuser__pmu_is_named(const char *entry, const char *typed)
{
	char name[NAME_MAX + 1], pattern[NAME_MAX + 1], *number;
	const char *shorter;

	fold_all(name, entry);
	fold_all(pattern, typed);
	if (*name == '.')
		return false;
	shorter = pmuuser__after(name, "uncore_") ?: name;
	if (!fnmatch(pattern, name, 0) || !fnmatch(pattern, shorter, 0))
		return true;
	number = strrchr(shorter, '-');
	if (!number || !is_instance_number(number + 1))
		return false;
	*number = '\0';
	return !strcmp(pattern, name) || !strcmp(pattern, shorter);
}

static bool parse_scale(const char *text, double *scale)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	char *end;

	if (!plain)
		return false;
	*scale = strtod_l(text, &end, plain);
	freelocale(plain);
	return !*end && isfinite(*scale) && *scale > 0;
}

static int read_scale(int pmu, char *terms, struct pmu_instance *instance)
{
	char file[TERMS_SIZE + sizeof(".scale")], text[TERMS_SIZE];

	while (terms) {
		const char *term = trimmed(strsep(&terms, ","));

		(void)snprintf(file, sizeof(file), "%s.scale", term);
		if (read_entry(pmu, "events", file, text) && !parse_scale(text, &instance->scale))
			return pmuuser__fail(EBADMSG, "%s's %s is not a positive number",
					     instance->pmu, file);
		(void)snprintf(file, sizeof(file), "%s.unit", term);
		if (read_entry(pmu, "events", file, text))
			(void)snprintf(instance->unit, UNIT_BYTES, "%.*s", UNIT_BYTES - 1, text);
		/* Such a figure is a level, which neither a sum nor a difference would keep. */
		(void)snprintf(file, sizeof(file), "%s.snapshot", term);
		if (read_entry(pmu, "events", file, text))
			return pmuuser__fail(EOPNOTSUPP,
					     "%s's %s is not a count; use 'perf stat' for it",
					     instance->pmu, term);
	}
	return 0;
}

enum { CANNOT_SERVE, SERVES, LEFT_OUT };

/*
 * Returns one of those, or a negative errno. Only an uncore PMU counts: one that has a cpumask,
 * and is not SPE. Any may be @sampled, and may then need no terms.
 */
static int read_instance(int pmu, const char *terms, bool sampled, struct pmu_instance *instance)
{
	char text[TERMS_SIZE];
	uint64_t type;
	int ret = pmuuser__read_text(pmu, "cpumask", text, sizeof(text));

	if (!sampled && (ret == -ENOENT || pmuuser__after(instance->pmu, SPE_PREFIX)))
		return CANNOT_SERVE;
	if (ret != -ENOENT &&
	    (!pmuuser__parse_cpus(text, &instance->cpus) || !CPU_COUNT(&instance->cpus)))
		return pmuuser__fail(ENODEV, "the cpumask of %s names no CPU to reach it through",
				     instance->pmu);
	if (pmuuser__read_text(pmu, "type", text, sizeof(text)) ||
	    !pmuuser__parse_u64(text, 10, &type))
		return pmuuser__fail(ENODEV, "cannot read the type of the PMU %s", instance->pmu);
	instance->type = type;
	if (!sampled && !pmuuser__compare_names(terms, "duration_time")) {
		/* On a whole CPU, this clock runs whether that is idle or not. */
		instance->attr.type = PERF_TYPE_SOFTWARE;
		instance->attr.config = PERF_COUNT_SW_CPU_CLOCK;
		return SERVES;
	}
	instance->attr.type = type;
	if (!sampled && !terms[strspn(terms, BLANKS ",")])
		return pmuuser__fail(EINVAL, "%s/.../ names no event", instance->pmu);
	(void)snprintf(text, sizeof(text), "%s", terms);
	ret = take_terms(pmu, instance->pmu, terms, &instance->attr);
	if (ret)
		return ret < 0 ? ret : LEFT_OUT;
	return read_scale(pmu, text, instance) ?: SERVES;
}

int pmuuser__pmus_each(const char *devices, const char *pattern,
		       int (*visit)(void *arg, const char *name, int pmu), void *arg)
{
	struct dirent **entries;
	int count = scandir(devices, &entries, NULL, versionsort), found = 0, ret = 0;

	if (count < 0)
		return pmuuser__fail(errno, "cannot list %s: %s", devices, strerror(errno));
	for (int i = 0; i < count; free(entries[i++])) {
		const char *name = entries[i]->d_name;
		char path[PATH_MAX];
		int pmu;

		if (ret < 0 || !pmuuser__pmu_is_named(name, pattern))
			continue;
		(void)snprintf(path, sizeof(path), "%s/%s", devices, name);
		pmu = pmuuser__open_file(AT_FDCWD, path, O_DIRECTORY);
		if (pmu < 0) {
			ret = pmuuser__fail(-pmu, "cannot open the PMU %s: %s", name,
					    strerror(-pmu));
			continue;
		}
		ret = visit(arg, name, pmu);
		found += ret > 0;
		pmuuser__close_file(pmu);
	}
	free(entries);
	return ret < 0 ? ret : found;
}

/* The arguments of pmuuser__pmus_visit(), and whether the terms have left a PMU out. */
struct visiting {
	const char *terms;
	bool sampled;
	int (*visit)(const struct pmu_instance *instance, void *arg);
	void *arg;
	bool left_out;
};

static int visit_instance(void *arg, const char *name, int pmu)
{
	struct visiting *visiting = arg;
	struct pmu_instance instance = { .pmu = name };
	int ret = read_instance(pmu, visiting->terms, visiting->sampled, &instance);

	visiting->left_out |= ret == LEFT_OUT;
	if (ret != SERVES)
		return ret < 0 ? ret : 0;
	ret = visiting->visit(&instance, visiting->arg);
	return ret < 0 ? ret : 1;
}

int pmuuser__pmus_visit(const char *devices, const char *text, bool sampled,
			int (*visit)(const struct pmu_instance *instance, void *arg), void *arg)
{
	struct visiting visiting = { .sampled = sampled, .visit = visit, .arg = arg };
	char copy[TERMS_SIZE], *rest = copy;
	const char *pattern;
	int ret;

	(void)snprintf(copy, sizeof(copy), "%s", text);
	pattern = strsep(&rest, "/");
	visiting.terms = strsep(&rest, "/") ?: "";
	ret = pmuuser__pmus_each(devices, pattern, visit_instance, &visiting);
	if (!ret && visiting.left_out)
		return pmuuser__fail(ENOENT, "'%s' names no TBU; leave out the term '" TBU_TERM "'",
				     pattern);
	return ret;
}

static int take_scale(const struct pmu_instance *instance, void *arg)
{
	struct pmuuser__event *event = arg;
	double scale = instance->scale ? instance->scale : 1;

	if (event->scale && (event->scale != scale || strcmp(event->unit, instance->unit) != 0))
		return pmuuser__fail(
			EINVAL,
			"%s differs from another instance in scale or unit, so they cannot be added up; name each",
			instance->pmu);
	event->scale = scale;
	memcpy(event->unit, instance->unit, UNIT_BYTES);
	return 0;
}

int pmuuser__pmus_describe(const char *devices, const char *text, bool sampled,
			   struct pmuuser__event *event)
{
	return pmuuser__pmus_visit(devices, text, sampled, take_scale, event);
}
