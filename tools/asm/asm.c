// SPDX-License-Identifier: MIT
/* pmuuser asm: its options. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "asm/code.h"
#include "commands.h"
#include "common/options.h"

#define MAX_TIMEOUT_MS (24 * 60 * 60 * 1000UL)

static const char help[] =
	"Usage: pmuuser asm [OPTION]... SNIPPET\n"
	"       pmuuser asm [OPTION]... --file FILE\n\n"
	"Count each repetition of some arm64 instructions, on each type of core. ';' separates\n"
	"them. x0 to x30 start in the middle of a 1 MB scratch buffer, and sp in another.\n\n"
	"  -e, --event EVENTS     cycles,instructions by default; they need not fit at once\n"
	"  -M, --metrics METRICS  and what to work out\n"
	"      --init SNIPPET     run this first, and do not count it\n"
	"      --unroll N         take the difference between 2N and N copies; 100 by default\n"
	"      --file FILE        read the snippet from FILE, or '-' for stdin\n"
	"      --hex              both snippets are words or bytes: nop is 0xd503201f,\n"
	"                         or 1f 20 03 d5\n"
	"  -r, --repeat N         samples to take; 101 by default\n"
	"      --timeout MS       give up after this long; 5000 by default\n"
	"  -j, --json             print the harness's JSON\n"
	"  -h, --help             show this\n";

struct sources {
	const char *snippet;
	const char *init;
	const char *file;
	bool hex;
};

static int read_source(const char *path, const char **source)
{
	static char text[MAX_CODE + 2];
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	size_t size = file ? fread(text, 1, MAX_CODE + 1, file) : 0;
	const char *problem = !file || ferror(file) ? strerror(errno) :
			      size > MAX_CODE	    ? "it is larger than 1 MB" :
			      strlen(text) != size  ? "it is not text" :
						      NULL;

	if (file && file != stdin)
		fclose(file);
	*source = pmuuser__after(text, "\ufeff") ?: text;
	return problem ? complain("cannot read '%s': %s", path, problem) : 0;
}

static int prepare(struct trial *trial, const struct sources *sources)
{
	const char *text = sources->snippet;
	int ret = sources->file ? read_source(sources->file, &text) : 0;

	ret = ret ?: make_code(text, "the snippet", sources->hex, &trial->snippet);
	if (!ret && sources->init)
		ret = make_code(sources->init, "--init", sources->hex, &trial->init);
	if (ret)
		return ret;
	if (!trial->snippet.size)
		return complain("the snippet has no instruction");
	if (2 * trial->unroll * trial->snippet.size > MAX_UNROLLED)
		return complain("%lu copies would take more than %lu MB; lower --unroll",
				2 * trial->unroll, MAX_UNROLLED >> 20);
	if (!trial->events[0])
		strcpy(trial->events, "cycles,instructions");
	list_code(&trial->init);
	list_code(&trial->snippet);
	if (!trial->json) {
		print_listing("First, and not counted", &trial->init);
		print_listing("The snippet", &trial->snippet);
	}
	return 0;
}

int cmd_asm(int argc, char **argv)
{
	static struct trial trial = { .unroll = 100, .timeout_ms = 5000 };
	struct sources sources = { 0 };
	const struct opt options[] = {
		OPT_LIST('e', "event", trial.events),
		OPT_LIST('M', "metrics", trial.metrics),
		OPT_ONCE(0, "init", &sources.init, "with ';' between its instructions"),
		OPT_NUMBER(0, "unroll", &trial.unroll, 1, MAX_UNROLLED / 8),
		OPT_TEXT(0, "file", &sources.file),
		OPT_FLAG(0, "hex", &sources.hex),
		OPT_NUMBER('r', "repeat", &trial.samples, 1, PMUUSER_MAX_SAMPLES),
		OPT_NUMBER(0, "timeout", &trial.timeout_ms, 1, MAX_TIMEOUT_MS),
		OPT_FLAG('j', "json", &trial.json),
		{},
	};
	char **words = parse_options(argc, argv, help, options, SOME_OPERANDS);

	if (argv + argc - words != !sources.file)
		return usage_error("give one snippet, quoted as one argument, or --file");
	if (!ON_ARM64)
		return complain("snippets are arm64 code, and this machine is not one");
	sources.snippet = *words;
	return prepare(&trial, &sources) ?: measure_snippet(&trial);
}
