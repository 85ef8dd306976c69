// SPDX-License-Identifier: MIT
/* pmuuser compare: saying what a file is, when it is not one that we read. */
#include "compare/reader.h"

#define READABLE                                                                            \
	"compare reads the JSON of pmuuser, Google Benchmark, hyperfine, pytest-benchmark " \
	"and 'perf stat -j', and the output of 'go test -bench'"

#define FOR_STAT "run it with --json"
#define FOR_HARNESS "print it with PMUUSER_FORMAT_JSON"
#define FOR_GOOGLE "run it with --benchmark_out=FILE"
#define FOR_HYPERFINE "run it with --export-json FILE"
#define FOR_PERF "run 'perf stat -j -o FILE'"
#define FOR_PROFILES "compare two profiles with 'pmuuser profile --diff'"
#define UNPACK "unpack it first"

/* A file is of the first kind that has both its signs. The second may be NULL. */
struct kind {
	const char *signs[2];
	const char *what;
	const char *cure; /* or NULL */
};

/* The first sign is how these start. */
static const struct kind by_start[] = {
	{ { "\177ELF" }, "a program that cannot be executed", "chmod +x it to run it" },
	{ { "#!" }, "a script that cannot be executed", "chmod +x it to run it" },
	{ { "PERFILE2" }, "a profile in perf's format", FOR_PROFILES },
	{ { "\x1f\x8b" }, "compressed with gzip", UNPACK },
	{ { "\x28\xb5\x2f\xfd" }, "compressed with zstd", UNPACK },
	{ { "\3757zXZ" }, "compressed with xz", UNPACK },
	{ { "BZh" }, "compressed with bzip2", UNPACK },
	{ { "PK\3\4" }, "a zip archive", UNPACK },
	{ { "\x89PNG" }, "a picture", NULL },
	{ { "\xff\xfe" }, "text in UTF-16 or UTF-32", "save it as UTF-8" },
	{ { "\xfe\xff" }, "text in UTF-16", "save it as UTF-8" },
	{ { "version ", "git-lfs" }, "a pointer of Git LFS", "fetch the file with 'git lfs pull'" },
	{ { "<", "<svg" }, "a drawing", NULL },
	{ { "<" }, "HTML or XML", NULL },
	{ { "[1] ", "change" }, "the table of 'pmuuser compare'", "save a baseline with -o FILE" },
	{ { "time,event,count," }, "the CSV of 'pmuuser stat'", FOR_STAT },
	{ { "name,parameter," }, "the CSV of the harness", FOR_HARNESS },
	{ { "function ", "core type" }, "the table of the harness", FOR_HARNESS },
	{ { "command,mean," }, "the CSV of hyperfine", FOR_HYPERFINE },
	{ { "| Command |" }, "the Markdown of hyperfine", FOR_HYPERFINE },
};

#define AFTER_TEXT "JSON with other text before it", "have it written to a file of its own"

static const struct kind by_content[] = {
	{ { "\"context\"", "\"benchmarks\"" }, "JSON with other text before it", FOR_GOOGLE },
	{ { "\n{\"" }, AFTER_TEXT },
	{ { "\n{\n" }, AFTER_TEXT },
	{ { "\n{\r" }, AFTER_TEXT },
	{ { " Counts for " }, "the table of 'pmuuser stat'", FOR_STAT },
	{ { "Performance counter stats" }, "the table of 'perf stat'", FOR_PERF },
	{ { ",100.00," }, "the CSV of 'perf stat'", FOR_PERF },
	{ { "name,iterations,real_time" }, "the CSV of Google Benchmark", FOR_GOOGLE },
	{ { "Benchmark  ", " Iterations" }, "the table of Google Benchmark", FOR_GOOGLE },
	{ { "Benchmark ", "Time (" }, "the summary of hyperfine", FOR_HYPERFINE },
	{ { "Name (time in " }, "the table of pytest-benchmark", "add --benchmark-json FILE" },
	{ { "sec/op", "\u2502" }, "the table of benchstat", "give the files that it was given" },
	{ { "goos: ", "ns/op" }, "the output of 'go test' with more on each line", NULL },
	{ { "PASS", "ok  " }, "the output of 'go test' with no benchmark", "add -bench ." },
	{ { "FAIL\t" }, "the output of a 'go test' that failed", NULL },
	{ { " time:   [" }, "the output of Criterion", NULL },
	{ { " ns/iter" }, "the output of 'cargo bench'", NULL },
};

/* The signs are keys of the document, or of its first element. */
static const struct kind by_keys[] = {
	{ { "sides", "lines" }, "the JSON of 'pmuuser compare'", "save a baseline with -o FILE" },
	{ { "samples", "lost" }, "the JSON of 'pmuuser profile'", FOR_PROFILES },
	{ { "direct_reads", "core_types" }, "the JSON of 'pmuuser info'", NULL },
	{ { "traceEvents" }, "a trace for Perfetto or Chrome", NULL },
	{ { "mean", "median_abs_dev" }, "the estimates of Criterion", NULL },
	{ { "primaryMetric" }, "the JSON of JMH", NULL },
	{ { "benchmarks", "metadata" }, "the JSON of pyperf", NULL },
	{ { "Benchmarks", "HostEnvironmentInfo" }, "the JSON of BenchmarkDotNet", NULL },
};

static int refuse(const char *path, const char *what, const char *cure)
{
	return complain("'%s' is %s; %s", path, what, cure ?: READABLE);
}

int refuse_text(const char *path, const char *text, size_t size)
{
	for (const struct kind *kind = by_start; kind < by_start + ARRAY_SIZE(by_start); kind++)
		if (!strncmp(text, kind->signs[0], strlen(kind->signs[0])) &&
		    strstr(text, kind->signs[1] ?: ""))
			return refuse(path, kind->what, kind->cure);
	if (strlen(text) < size)
		return refuse(path, "binary data, or text that is not UTF-8", NULL);
	for (const struct kind *kind = by_content; kind < by_content + ARRAY_SIZE(by_content);
	     kind++)
		if (strstr(text, kind->signs[0]) && strstr(text, kind->signs[1] ?: ""))
			return refuse(path, kind->what, kind->cure);
	return complain("'%s' is text of an unknown kind, which starts '%.*s'; " READABLE, path,
			(int)strnlen(text, strcspn(text, "\r\n") < 40 ? strcspn(text, "\r\n") : 40),
			text);
}

int refuse_document(const char *path, struct json_object *document)
{
	char keys[96] = "";

	for (const struct kind *kind = by_keys; kind < by_keys + ARRAY_SIZE(by_keys); kind++)
		if (has(document, kind->signs[0]) &&
		    has(document, kind->signs[1] ?: kind->signs[0]))
			return refuse(path, kind->what, kind->cure);
	for_each_member(entry, document)
		pmuuser__append(keys, sizeof(keys), "%s%s", *keys ? ", " : ", with the keys ",
				(const char *)lh_entry_k(entry));
	return complain("'%s' is JSON of an unknown kind%s; " READABLE, path, keys);
}
