// SPDX-License-Identifier: MIT
/* Choosing a device metric's formula for the PMUs that a machine has, and writing it out. */
#include <fnmatch.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "events/device-table.h"
#include "events/devices.h"
#include "events/smmu.h"

#define REASON_SIZE 320

static const struct {
	char unit[8];
	char before[8];
	char after[24];
} quantities[] = {
	[BYTES] = { "MB/s", "1000*(", ")/duration_time" },
	[SHARE] = { "%", "100*(", ")" },
	[NANOSECONDS] = { "ns", "", "" },
	[COUNT] = { "", "", "" },
};

/**
 * struct request - what is asked for, and of which machine
 * @sys: its sysfs
 * @devices: the PMUs there
 * @midr: that of its first core type, or 0
 * @where: what follows the colon after the name, or empty
 * @by_address: that is the address of @device
 * @device: see above
 * @reason: why a PMU that is here will not do, or empty
 * @lacking: the PMUs that would, or empty
 */
struct request {
	const char *sys;
	char devices[PATH_MAX];
	uint32_t midr;
	const char *where;
	bool by_address;
	struct pci_device device;
	char reason[REASON_SIZE];
	char lacking[REASON_SIZE];
};

/* A row that is being tried on each PMU that it names. */
struct trial {
	const struct device_row *row;
	const struct device_kind *kind;
};

static bool names(const char *text, const char *name)
{
	const char *rest = pmuuser__after(text, name);

	return rest && (!*rest || *rest == ':');
}

bool pmuuser__is_device_metric(const char *name, bool groups)
{
	for (const struct device_metric *metric = pmuuser__device_metrics; *metric->name; metric++)
		if (names(name, metric->name) || (groups && names(name, metric->group)))
			return true;
	return false;
}

void pmuuser__guess_device_metric(struct guess *best, const char *word)
{
	for (const struct device_metric *metric = pmuuser__device_metrics; *metric->name;
	     metric++) {
		pmuuser__consider(best, word, metric->name);
		pmuuser__consider(best, word, metric->group);
	}
}

/* Copy the event in the next braces of *@text, and leave that after them. */
static bool next_event(const char **text, char event[NAME_BYTES])
{
	const char *start = strchr(*text, '{');

	if (!start)
		return false;
	*text = strchr(start, '}') + 1;
	(void)snprintf(event, NAME_BYTES, "%.*s", (int)(*text - start - 2), start + 1);
	return true;
}

/* A sum over some of the PMUs would pass for the whole, so each must fit. */
static int try_pmu(void *arg, const char *name, int pmu)
{
	const struct trial *trial = arg;
	char word[NAME_BYTES], found[NAME_MAX + 1];

	if (!pmuuser__pmu_is_named(name, trial->kind->pmus))
		return 0;
	if (*trial->kind->identifier) {
		pmuuser__read_text(pmu, "identifier", word, sizeof(word));
		if (fnmatch(trial->kind->identifier, word, 0))
			return pmuuser__fail(EOPNOTSUPP,
					     "no formula is known for %s, whose identifier is '%s'",
					     name, word);
	}
	for (const char *text = trial->row->text; next_event(&text, word);)
		if (!strchr(word, '=') && strcmp(word, "duration_time") != 0 &&
		    !pmuuser__find_entry(pmu, "events", word, found))
			return pmuuser__fail(EOPNOTSUPP, "%s has no event '%s'", name, word);
	return 1;
}

static int lacks(struct request *request, const char *what)
{
	if (!strstr(request->lacking, what))
		pmuuser__append(request->lacking, sizeof(request->lacking), "%s%s",
				*request->lacking ? ", " : "", what);
	return 0;
}

/* Returns 1 and the @choice of PMUs if @row fits; 0 if it does not; or a negative errno. */
static int try_row(struct request *request, const struct device_row *row, struct pmu_choice *choice)
{
	const struct device_kind *kind = &pmuuser__device_kinds[row->kind];
	bool by_name = *request->where && !request->by_address;
	struct trial trial = { row, kind };
	int ret;

	if (kind->core && kind->core != MIDR_CORE(request->midr))
		return 0;
	(void)snprintf(choice->pmus, sizeof(choice->pmus), "%s", kind->pmus);
	(void)snprintf(choice->terms, sizeof(choice->terms), "%s", kind->everything);
	if (!*kind->pmus)
		return 1;
	if (by_name)
		(void)snprintf(choice->pmus, sizeof(choice->pmus), "%s", request->where);
	ret = pmuuser__pmus_each(request->devices, choice->pmus, try_pmu, &trial);
	if (!ret)
		return lacks(request, kind->pmus);
	if (ret > 0 && request->by_address)
		ret = pmuuser__pci_choose(request->sys, &request->device, kind->filter,
					  request->midr, choice);
	else if (ret > (by_name ? 1 : 0) && !strcmp(kind->pmus, SMMU_PMUS))
		ret = pmuuser__smmu_choose(request->devices, choice);
	if (ret != -EOPNOTSUPP)
		return ret < 0 ? ret : 1;
	if (!*request->reason)
		pmuuser__append(request->reason, sizeof(request->reason), "%s", pmuuser_error());
	return 0;
}

static void write_formula(const struct request *request, const struct device_row *row,
			  const struct pmu_choice *choice, struct device_formula *formula)
{
	const struct device_metric *metric = &pmuuser__device_metrics[row->metric];
	const char *colon = *request->where ? ":" : "", *text = row->text;
	char event[NAME_BYTES], *to = formula->text;

	(void)snprintf(formula->name, sizeof(formula->name), "%s%s%s", metric->name, colon,
		       request->where);
	formula->unit = quantities[metric->quantity].unit;
	/* A ratio or a difference needs counts of the same time. Those of a sum can take turns. */
	formula->grouped = *choice->pmus && (strchr(text, '/') || strstr(text, "}-"));
	stpcpy(to, quantities[metric->quantity].before);
	for (const char *from = text; next_event(&text, event); from = text) {
		bool plain = !*choice->terms || !strcmp(event, "duration_time");

		pmuuser__append(to, DEVICE_FORMULA_SIZE, "%.*s", (int)strcspn(from, "{"), from);
		if (*choice->pmus)
			pmuuser__append(to, DEVICE_FORMULA_SIZE, "{%s/%s%s%s/}", choice->pmus,
					event, plain ? "" : ",", plain ? "" : choice->terms);
		else
			pmuuser__append(to, DEVICE_FORMULA_SIZE, "{%s%s%s}", event, colon,
					request->where);
	}
	pmuuser__append(to, DEVICE_FORMULA_SIZE, "%s%s", text, quantities[metric->quantity].after);
}

/* Returns 1, or 0 if the machine has no formula for @metric, or a negative errno. */
static int find_formula(struct request *request, const struct device_metric *metric,
			struct device_formula *formula)
{
	for (const struct device_row *row = pmuuser__device_rows; *row->text; row++) {
		struct pmu_choice choice;
		int ret = &pmuuser__device_metrics[row->metric] == metric ?
				  try_row(request, row, &choice) :
				  0;

		if (ret > 0)
			write_formula(request, row, &choice, formula);
		if (ret)
			return ret;
	}
	return 0;
}

static int begin_request(struct request *request, const char *sys,
			 const struct pmuuser__machine *machine, const char *where)
{
	int ret;

	*request =
		(struct request){ .sys = sys, .midr = machine->types[0].midrs[0], .where = where };
	(void)snprintf(request->devices, sizeof(request->devices), "%s" PMUS_IN_SYS, sys);
	ret = pmuuser__pci_find(sys, where, &request->device);
	request->by_address = ret > 0;
	return ret < 0 ? ret : 0;
}

static int no_formula(const struct request *request, const char *text)
{
	if (*request->reason)
		return pmuuser__fail(EOPNOTSUPP, "there is no '%s' here: %s", text,
				     request->reason);
	if (!*request->lacking)
		return pmuuser__fail(
			EOPNOTSUPP,
			"there is no '%s' here: its formula is for some of HiSilicon's Kunpeng processors",
			text);
	if (*request->where && !request->by_address)
		return pmuuser__fail(
			EOPNOTSUPP,
			"there is no '%s' here: '%s' is neither a PCI address, such as 0000:39:00.0, nor a PMU of this machine that matches %s",
			text, request->where, request->lacking);
	return pmuuser__fail(
		EOPNOTSUPP,
		"there is no '%s' here: no PMU in " PMU_DEVICES
		" matches %s; its driver may not be loaded, and a virtual machine seldom has one",
		text, request->lacking);
}

int pmuuser__device_formulas(const char *sys, const struct pmuuser__machine *machine,
			     const char *text,
			     int (*take)(void *arg, const struct device_formula *formula),
			     void *arg)
{
	const char *where = strchr(text, ':') ? strchr(text, ':') + 1 : "";
	struct device_formula formula;
	struct request request;
	int ret = begin_request(&request, sys, machine, where), taken = -1;

	for (const struct device_metric *metric = pmuuser__device_metrics;
	     ret >= 0 && *metric->name; metric++) {
		if (!names(text, metric->name) && !names(text, metric->group))
			continue;
		if (strlen(metric->name) + 1 + strlen(where) >= NAME_BYTES)
			return pmuuser__fail(EINVAL, "a metric's name is at most %d bytes",
					     NAME_BYTES - 1);
		ret = find_formula(&request, metric, &formula);
		if (ret > 0) {
			ret = take(arg, &formula);
			taken = ret;
		}
	}
	if (ret < 0)
		return ret;
	return taken < 0 ? no_formula(&request, text) : taken;
}

int pmuuser_list_device_metric(unsigned int index, struct pmuuser_metric_info *info)
{
	/* The last answer's index and metric, so that a listing tries each formula once. */
	static uint32_t last;
	uint32_t known = READ_ONCE(last), from = index > known >> 16 ? known : 0;
	unsigned int left = index - (from >> 16);
	const struct pmuuser__machine *machine;
	struct device_formula formula;
	struct request request;
	int ret = pmuuser__machine(&machine);

	memset(info, 0, sizeof(*info));
	if (ret)
		return ret;
	ret = begin_request(&request, "/sys", machine, "");
	for (const struct device_metric *metric = pmuuser__device_metrics + (from & 0xffff);
	     ret >= 0 && *metric->name; metric++) {
		ret = find_formula(&request, metric, &formula);
		if (ret <= 0 || left--)
			continue;
		WRITE_ONCE(last, index << 16 | (metric - pmuuser__device_metrics));
		info->name = metric->name;
		info->group = metric->group;
		info->description = metric->description;
		info->unit = formula.unit;
		info->other_groups = "";
		return 1;
	}
	return ret < 0 ? ret : 0;
}
