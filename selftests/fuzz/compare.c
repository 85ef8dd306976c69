// SPDX-License-Identifier: GPL-2.0-only
/* libFuzzer on the files that "pmuuser compare" reads, and on all that it makes of them. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "compare/limit.h"
#include "compare/saved.h"
#include "compare/show.h"

/* It separates the sides of an input. */
#define FORM_FEED '\f'

static struct limits limits;
static FILE *nowhere;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	assert(!add_limits(&limits, strdup("instructions=1%,time=2ms"), false));
	assert(!add_limits(&limits, strdup("MB/s=5%"), true));
	nowhere = must(fopen("/dev/null", "we"));
	return 0;
}

/* No figure may put a shape nowhere. */
static void check_drawing(const struct comparison *comparison)
{
	char *text = NULL;
	size_t size;
	FILE *file = must(open_memstream(&text, &size));

	show_svg(comparison, file);
	fclose(file);
	assert(!strstr(text, "nan\"") && !strstr(text, "inf\""));
	free(text);
}

static int load(struct comparison *comparison, const uint8_t *data, size_t size)
{
	char *text = must(calloc(1, size + 1));
	int ret;

	comparison->sides[comparison->nr_sides] = (struct side){ "input", .saved = true };
	ret = load_text(comparison, comparison->nr_sides++, memcpy(text, data, size), size);
	free(text);
	return ret;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct comparison comparison = { .least_change = NAN, .only_changed = size % 4 == 0 };
	const uint8_t *end = data + size;
	int ret = 0;

	for (const uint8_t *stop = NULL; !ret && stop != end && comparison.nr_sides < MAX_SIDES;) {
		data = stop ? stop + 1 : data;
		stop = memchr(data, FORM_FEED, end - data) ?: end;
		ret = load(&comparison, data, stop - data);
	}
	if (!ret) {
		match_sides(&comparison);
		mark_limits(&limits, &comparison);
		show_table(&comparison, nowhere);
		show_json(&comparison, nowhere);
		show_csv(&comparison, nowhere);
		show_markdown(&comparison, nowhere);
		check_drawing(&comparison);
		warn_of_differences(&comparison);
		check_limits(&limits, &comparison);
	}
	match_free(&comparison);
	return 0;
}
