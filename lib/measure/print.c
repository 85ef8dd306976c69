// SPDX-License-Identifier: MIT
/* The harness's results as a table or as JSON. */
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>

#include <pmuuser.h>

#include "base/output.h"
#include "base/util.h"

#define TEXT_COLUMNS 3

static const char *const headings[] = {
	"function", "core type", "event", "min", "median", "spread", "samples", "dropped",
};

#define COLUMNS ARRAY_SIZE(headings)

struct cells {
	const char *text[COLUMNS];
	char numbers[COLUMNS - TEXT_COLUMNS][NUMBER_SIZE];
};

static void fill(struct cells *cells, const struct pmuuser_result *result)
{
	const uint64_t numbers[] = { result->min, result->median, result->spread, result->samples,
				     result->dropped };

	cells->text[0] = result->name;
	cells->text[1] = result->core_name;
	cells->text[2] = result->event;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		(void)snprintf(cells->numbers[i], NUMBER_SIZE, "%" PRIu64, numbers[i]);
		cells->text[TEXT_COLUMNS + i] = cells->numbers[i];
	}
}

/* In UTF-8 characters. */
static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static void print_row(FILE *file, const char *const *text, const int *widths, bool marked)
{
	for (size_t i = 0; i < COLUMNS; i++) {
		if (i >= TEXT_COLUMNS) {
			(void)fprintf(file, "%*s", widths[i] + (i > TEXT_COLUMNS ? 2 : 0), text[i]);
			continue;
		}
		pmuuser__print_text(file, text[i]);
		(void)fprintf(file, "%*s", widths[i] - width_of(text[i]) + 2, "");
	}
	(void)fputs(marked ? " *\n" : "\n", file);
}

static void print_table(const struct pmuuser_harness *harness, FILE *file)
{
	const struct pmuuser_result *result;
	bool disturbed = false;
	int widths[COLUMNS];
	struct cells cells;
	unsigned int n;

	for (size_t i = 0; i < COLUMNS; i++)
		widths[i] = width_of(headings[i]);
	for (n = 0; (result = pmuuser_harness_result(harness, n)); n++) {
		fill(&cells, result);
		for (size_t i = 0; i < COLUMNS; i++)
			if (width_of(cells.text[i]) > widths[i])
				widths[i] = width_of(cells.text[i]);
	}

	print_row(file, headings, widths, false);
	for (n = 0; (result = pmuuser_harness_result(harness, n)); n++) {
		fill(&cells, result);
		print_row(file, cells.text, widths, result->disturbed);
		disturbed |= result->disturbed;
	}
	if (disturbed)
		(void)fputs("* every call was preempted or slept, so these include such calls\n",
			    file);
}

static void json_result(struct json *json, const struct pmuuser_result *result)
{
	pmuuser__json_open(json, NULL, JSON_OBJECT);
	pmuuser__json_text(json, "name", result->name);
	pmuuser__json_text(json, "core_type", result->core_name);
	pmuuser__json_text(json, "event", result->event);
	pmuuser__json_count(json, "min", result->min);
	pmuuser__json_count(json, "median", result->median);
	pmuuser__json_count(json, "max", result->max);
	pmuuser__json_count(json, "spread", result->spread);
	pmuuser__json_count(json, "overhead", result->overhead);
	pmuuser__json_count(json, "samples", result->samples);
	pmuuser__json_count(json, "dropped", result->dropped);
	pmuuser__json_bool(json, "disturbed", result->disturbed);
	pmuuser__json_count(json, "pass", result->pass);
	pmuuser__json_close(json);
}

static void print_json(const struct pmuuser_harness *harness, FILE *file)
{
	const struct pmuuser_result *result;
	struct json json = { .file = file };

	pmuuser__json_open(&json, NULL, JSON_OBJECT);
	pmuuser__json_open(&json, "results", JSON_ARRAY | JSON_LINES);
	for (unsigned int n = 0; (result = pmuuser_harness_result(harness, n)); n++)
		json_result(&json, result);
	pmuuser__json_close(&json);
	pmuuser__json_close(&json);
}

int pmuuser_harness_print(const struct pmuuser_harness *harness, FILE *file, unsigned int format)
{
	if (!harness || !file)
		return pmuuser__fail(EINVAL, "printing needs a harness and a file");
	if (format != PMUUSER_FORMAT_TABLE && format != PMUUSER_FORMAT_JSON)
		return pmuuser__fail(EINVAL, "there is no format %u: see PMUUSER_FORMAT_*", format);

	errno = 0;
	if (format == PMUUSER_FORMAT_JSON)
		print_json(harness, file);
	else
		print_table(harness, file);
	if (!fflush(file) && !ferror(file))
		return 0;
	errno = errno ?: EIO;
	return pmuuser__fail(errno, "cannot write the results: %m");
}
