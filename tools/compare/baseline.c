// SPDX-License-Identifier: MIT
/* pmuuser compare: the runs of one command, saved to be compared with later ones. */
#include "compare/reader.h"
#include "compare/saved.h"

void write_baseline(const struct comparison *comparison, unsigned int side, FILE *file)
{
	const struct side *owner = &comparison->sides[side];
	struct pmuuser__json json = { .file = file };

	pmuuser__json(&json, "{command: %s, baseline: [\n", owner->command);
	for (size_t i = 0; i < comparison->nr_lines; i++) {
		const struct subject *subject = &comparison->lines[i].subject;
		const struct figure *figure = &comparison->lines[i].figures[side];

		if (isnan(figure->value))
			continue;
		pmuuser__json(&json, "{core_type: %s, event: %s, unit: %s", subject->core_type,
			      subject->event, subject->unit);
		pmuuser__json(&json, "mean: %.15f, error: %f, runs: %ju", figure->value,
			      figure->error, (uintmax_t)figure->samples);
		if (subject->custom)
			pmuuser__json(&json, "metric: %d", true);
		if (subject->share)
			pmuuser__json(&json, "share: %d", true);
		pmuuser__json(&json, "}");
	}
	pmuuser__json(&json, "]");
	for_each_member(entry, owner->origin)
		fprintf(file, ",\n \"%s\": %s", (const char *)lh_entry_k(entry),
			json_object_to_json_string_ext(lh_entry_v(entry),
						       JSON_C_TO_STRING_NOSLASHESCAPE));
	pmuuser__json(&json, "}");
}

void read_baseline(struct reader *reader, struct json_object *document)
{
	struct json_object *rows = array_of(reader, document, "baseline");
	struct subject subject = { needed_text(reader, document, "command"), .name = "" };

	/* live.c runs the other sides as these say. */
	needed_text(reader, document, "event_list");
	needed_text(reader, document, "metric_list");
	is_true(reader, document, "shell");
	is_true(reader, document, "pinned");
	reader->comparison->sides[reader->side].baseline = true;
	for (size_t i = 0; !reader->fault[0] && i < length(rows); i++) {
		struct json_object *row = element(rows, i);
		struct figure figure = { number(reader, row, "mean"), number(reader, row, "error"),
					 .samples = needed_number(reader, row, "runs") };

		if (isnan(figure.value))
			fault(reader, "\"mean\" is missing");
		subject.core_type = needed_text(reader, row, "core_type");
		subject.event = needed_text(reader, row, "event");
		subject.unit = text_of(reader, row, "unit");
		subject.custom = is_true(reader, row, "metric");
		subject.share = is_true(reader, row, "share");
		put(reader, &subject, figure, 0);
	}
}
