// SPDX-License-Identifier: MIT
/* pmuuser compare: reading the JSON of zones. */
#include "compare/reader.h"

/* Each event is a call's mean, so that a zone that is called more often is no dearer. */
static void read_zone_part(struct reader *reader, struct subject subject, struct json_object *part,
			   unsigned int marks)
{
	struct json_object *events = object_of(reader, part, "events");
	struct json_object *metrics = object_of(reader, part, "metrics");
	double calls = needed_number(reader, part, "calls");
	struct figure figure = { calls, NAN, .marks = marks };

	subject.event = "calls";
	put(reader, &subject, figure, 0);
	for_each_member(entry, events) {
		subject.event = lh_entry_k(entry);
		figure.value = needed_number(reader, lh_entry_v(entry), "total") / calls;
		put(reader, &subject, figure, 0);
	}
	subject.custom = true;
	for_each_member(entry, metrics) {
		subject.event = lh_entry_k(entry);
		figure.value = number(reader, metrics, subject.event);
		put(reader, &subject, figure, 0);
	}
}

/* Threads are left out, since they have other numbers each time. */
void read_zones(struct reader *reader, struct json_object *document)
{
	struct json_object *zones = array_of(reader, document, "zones");

	for (size_t i = 0; !reader->fault[0] && i < length(zones); i++) {
		struct json_object *zone = element(zones, i);
		struct json_object *types = object_of(reader, zone, "core_types");
		struct subject subject = { .name = needed_text(reader, zone, "path"),
					   .core_type = ALL_TYPES };
		unsigned int marks = whole_number(reader, zone, "uncounted") ? BIT(MARK_PARTIAL) :
									       0;

		/* One that the program ends inside has nothing to compare. */
		if (needed_number(reader, zone, "calls") == 0)
			continue;
		read_zone_part(reader, subject, zone, marks);
		subject.share = true;
		for_each_member(entry, types) {
			subject.core_type = lh_entry_k(entry);
			if (json_object_object_length(types) > 1)
				read_zone_part(reader, subject, lh_entry_v(entry), marks);
		}
	}
}
