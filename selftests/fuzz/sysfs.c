// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer on sysfs text. An input is the contents of the files below, with
 * '|' between them; those that it does not reach keep their usual contents.
 */
#include "events/pmus.h"
#include "fuzz.h"

static const char *const pairs[][2] = {
	{ "armv8_cortex_a55", "armv8_cortex_a76" },
	{ "apple_icestorm_pmu", "apple_future_pmu" },
	{ "cpu_core", "cpu_atom" },
};

static const struct {
	const char *name;
	const char *usual;
} files[] = {
	{ "events/vendor", "event=0x2e,umask=0x41" },
	{ "events/cpu_cycles", "event=0x11" },
	{ "format/umask", "config:16-23" },
	{ "format/event", "config:0-15" },
	{ "type", "8" },
	{ "cpus", "0-3" },
};

static char roots[ARRAY_SIZE(pairs)][sizeof(sys)];

static void remove_trees(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		memcpy(sys, roots[i], sizeof(sys));
		remove_tree();
	}
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		new_tree("0-7\n");
		put_pmu(pairs[i][1], "type 9|cpus 4-7|events/vendor event=1");
		put_pmu("ddr_0", "type 20|format/event config:0-7|events/reads.unit MiB");
		memcpy(roots[i], sys, sizeof(sys));
	}
	return atexit(remove_trees);
}

/* Write the next part of the input, or else @usual, to @file. */
static void put_part(const char *file, const char *usual, const uint8_t **data, const uint8_t *end)
{
	const uint8_t *bar;

	if (*data >= end) {
		put(file, usual);
		return;
	}
	bar = memchr(*data, '|', end - *data) ?: end;
	put_bytes(file, *data, bar - *data);
	*data = bar + (bar < end);
}

/* The same input, as an uncore PMU's files and then as what is asked of it. */
static void check_uncore(const uint8_t *data, const uint8_t *end)
{
	char devices[2 * PATH_MAX], *typed;
	struct pmuuser__event event = { 0 };

	put_part(PMUS "ddr_0/events/reads", "event=1,port=?", &data, end);
	put_part(PMUS "ddr_0/events/reads.scale", "0.5", &data, end);
	put_part(PMUS "ddr_0/format/port", "config1:0-3", &data, end);
	put_part(PMUS "ddr_0/cpumask", "0", &data, end);
	snprintf(devices, sizeof(devices), "%s/" PMUS, sys);
	typed = strndup((const char *)data, end - data);
	if (pmuuser__pmus_describe(devices, *typed ? typed : "ddr/reads,port=1/", false, &event) >
	    0)
		assert(event.scale > 0);
	free(typed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *end = data + size;
	size_t pair = size % ARRAY_SIZE(pairs);
	struct pmuuser__machine *machine;
	struct pmuuser_event_info info;
	char text[256];

	memcpy(sys, roots[pair], sizeof(sys));
	check_uncore(data, end);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		snprintf(text, sizeof(text), PMUS "%s/%s", pairs[pair][0], files[i].name);
		put_part(text, files[i].usual, &data, end);
	}
	put_part("devices/system/cpu/online", "0-7", &data, end);
	if (pmuuser__machine_read(sys, &machine)) {
		assert(!machine && strstr(pmuuser_error(), sys));
		return 0;
	}

	assert(machine->nr_types == 2);
	for (unsigned int i = 0; i < 4 && pmuuser__list_event(machine, i, &info); i++)
		check_list(machine, info.name);
	check_list(machine, "vendor,r11");
	snprintf(text, sizeof(text), "%s/event=0x11,umask=1/", pairs[pair][0]);
	check_list(machine, text);
	pmuuser__machine_free(machine);
	return 0;
}
