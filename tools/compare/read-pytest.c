// SPDX-License-Identifier: MIT
/* pmuuser compare: reading the JSON of pytest-benchmark. Its times are in seconds. */
#include "compare/reader.h"

static void read_benchmark(struct reader *reader, struct json_object *benchmark)
{
	/* Two files may each have a test of one name. */
	struct subject subject =
		benchmark_named(reader, needed_text(reader, benchmark, "fullname"));
	struct json_object *stats = object_of(reader, benchmark, "stats");
	struct figure time = { SECOND * needed_number(reader, stats, "median"),
			       .samples = needed_number(reader, stats, "rounds") };

	time.error = median_error(SECOND * number(reader, stats, "iqr"), time.samples);
	put(reader, &subject, time, 0);

	subject.custom = true;
	subject.unit = "";
	for_each_member(entry, object_of(reader, benchmark, "extra_info")) {
		subject.event = lh_entry_k(entry);
		if (is_number(lh_entry_v(entry)))
			put_sample(reader, &subject, json_object_get_double(lh_entry_v(entry)));
	}
}

void read_pytest(struct reader *reader, struct json_object *document)
{
	struct json_object *benchmarks = array_of(reader, document, "benchmarks");
	struct json_object *cpu =
		json_object_object_get(object_of(reader, document, "machine_info"), "cpu");
	const char *brand = text_of(reader, cpu, "brand_raw") ?: text_of(reader, cpu, "brand");

	if (brand)
		put_processor(reader, brand);
	for (size_t i = 0; !reader->fault[0] && i < length(benchmarks); i++)
		read_benchmark(reader, element(benchmarks, i));
}
