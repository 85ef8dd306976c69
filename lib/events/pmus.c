// SPDX-License-Identifier: MIT
/* Events of uncore PMUs, which are those that have a cpumask in sysfs. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "base/trim.h"
#include "events/pmus.h"

static void fold_all(char *to, const char *from)
{
	do
		*to++ = fold(*from);
	while (*from++);
}

/* As in perf, "uncore_" and an instance's number may be left out. SPE only samples. */
static bool is_named(const char *entry, const char *pattern)
{
	char name[NAME_MAX + 1], *number;
	const char *shorter;

	fold_all(name, entry);
	if (*name == '.' || pmuuser__after(name, "arm_spe"))
		return false;
	shorter = pmuuser__after(name, "uncore_") ?: name;
	if (!fnmatch(pattern, name, 0) || !fnmatch(pattern, shorter, 0))
		return true;
	number = strrchr(shorter, '-');
	if (!number || number[1 + strspn(number + 1, "0123456789")])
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

static int read_scale(int pmu, char *terms, struct uncore_instance *instance)
{
	char file[TERMS_SIZE + sizeof(".scale")], text[TERMS_SIZE];

	while (terms) {
		const char *term = trimmed(strsep(&terms, ","));

		(void)snprintf(file, sizeof(file), "%s.scale", term);
		if (pmuuser__pmu_entry(pmu, "events", file, text) &&
		    !parse_scale(text, &instance->scale))
			return pmuuser__fail(EBADMSG, "%s's %s is not a positive number",
					     instance->pmu, file);
		(void)snprintf(file, sizeof(file), "%s.unit", term);
		if (pmuuser__pmu_entry(pmu, "events", file, text))
			(void)snprintf(instance->unit, UNIT_BYTES, "%.*s", UNIT_BYTES - 1, text);
		/* Such a figure is a level, which neither a sum nor a difference would keep. */
		(void)snprintf(file, sizeof(file), "%s.snapshot", term);
		if (pmuuser__pmu_entry(pmu, "events", file, text))
			return pmuuser__fail(EOPNOTSUPP,
					     "%s's %s is not a count; use 'perf stat' for it",
					     instance->pmu, term);
	}
	return 0;
}

/* Returns 1, or 0 if @pmu is not an uncore PMU, or a negative errno. */
static int read_instance(int pmu, const char *terms, struct uncore_instance *instance)
{
	char text[TERMS_SIZE];
	uint64_t type;
	int ret = pmuuser__read_text(pmu, "cpumask", text, sizeof(text));

	if (ret == -ENOENT)
		return 0;
	if (ret || !pmuuser__parse_cpus(text, &instance->cpus) || !CPU_COUNT(&instance->cpus))
		return pmuuser__fail(ENODEV, "the cpumask of %s names no CPU to reach it through",
				     instance->pmu);
	if (pmuuser__read_text(pmu, "type", text, sizeof(text)) ||
	    !pmuuser__parse_u64(text, 10, &type))
		return pmuuser__fail(ENODEV, "cannot read the type of the PMU %s", instance->pmu);
	instance->attr.type = type;
	if (!terms[strspn(terms, BLANKS ",")])
		return pmuuser__fail(EINVAL, "%s/.../ names no event", instance->pmu);
	(void)snprintf(text, sizeof(text), "%s", terms);
	ret = pmuuser__pmu_terms(pmu, instance->pmu, terms, &instance->attr);
	if (!ret)
		ret = read_scale(pmu, text, instance);
	return ret ?: 1;
}

int pmuuser__uncore_each(const char *devices, const char *text,
			 int (*visit)(const struct uncore_instance *instance, void *arg), void *arg)
{
	char copy[TERMS_SIZE], *rest = copy, *pattern;
	struct dirent *entry;
	int count = 0, ret = 0;
	const char *terms;
	DIR *dir;

	(void)snprintf(copy, sizeof(copy), "%s", text);
	pattern = strsep(&rest, "/");
	terms = strsep(&rest, "/") ?: "";
	fold_all(pattern, pattern);
	dir = opendir(devices);
	if (!dir)
		return pmuuser__fail(errno, "cannot list %s: %s", devices, strerror(errno));
	while (ret >= 0 && (entry = readdir(dir))) {
		struct uncore_instance instance = { .pmu = entry->d_name };
		int pmu;

		if (!is_named(entry->d_name, pattern))
			continue;
		pmu = pmuuser__open_file(dirfd(dir), entry->d_name, O_DIRECTORY);
		if (pmu < 0) {
			ret = pmuuser__fail(-pmu, "cannot open the PMU %s: %s", instance.pmu,
					    strerror(-pmu));
			break;
		}
		ret = read_instance(pmu, terms, &instance);
		pmuuser__close_file(pmu);
		count += ret > 0;
		if (ret > 0)
			ret = visit(&instance, arg);
	}
	closedir(dir);
	return ret < 0 ? ret : count;
}

static int take_scale(const struct uncore_instance *instance, void *arg)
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

int pmuuser__uncore_describe(const char *devices, const char *text, struct pmuuser__event *event)
{
	return pmuuser__uncore_each(devices, text, take_scale, event);
}
