// SPDX-License-Identifier: MIT
/* Reading a benchmark's command line. */
#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "measure/request.h"

#define MAX_BUDGET_SECONDS 86400
#define DIGITS "0123456789"

static const char usage[] =
	"Measure each case, or those that a FILTER matches. A case has a name such as\n"
	"copy/size=64, and a FILTER is part of that or an extended regular expression.\n\n"
	"  -e, --event EVENTS     what to count; repeatable\n"
	"  -M, --metrics METRICS  what to work out, such as ipc; repeatable\n"
	"  -j, --json             print JSON, which 'pmuuser compare' reads\n"
	"      --csv              print CSV\n"
	"      --details          print a row for each event, with its spread\n"
	"  -o, --output FILE      write the results to FILE\n"
	"      --filter FILTER    the same as FILTER alone\n"
	"      --list             name the cases, and measure nothing\n"
	"      --core-type TYPE   measure only on this type, by name or number; repeatable\n"
	"      --samples N        calls to keep of each case\n"
	"      --warmup N         calls to make before those\n"
	"      --budget SECONDS   make do with fewer samples once a case has taken this\n"
	"                         long on a core type; 0 is for no limit\n"
	"      --no-time          leave out wall time\n"
	"  -h, --help             show this\n";

/* What getopt_long() returns for a word that is no option, and for those that have no letter. */
enum {
	OPERAND = 1,
	CSV = UCHAR_MAX + 1,
	DETAILS,
	FILTER,
	LIST,
	CORE_TYPE,
	SAMPLES,
	WARMUP,
	BUDGET,
	NO_TIME,
	IGNORED,
};

static const char letters[] = "-:e:M:jo:h";
static const struct option names[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "events", required_argument, NULL, 'e' },
	{ "metrics", required_argument, NULL, 'M' },
	{ "json", no_argument, NULL, 'j' },
	{ "csv", no_argument, NULL, CSV },
	{ "details", no_argument, NULL, DETAILS },
	{ "output", required_argument, NULL, 'o' },
	{ "filter", required_argument, NULL, FILTER },
	{ "list", no_argument, NULL, LIST },
	{ "core-type", required_argument, NULL, CORE_TYPE },
	{ "samples", required_argument, NULL, SAMPLES },
	{ "warmup", required_argument, NULL, WARMUP },
	{ "budget", required_argument, NULL, BUDGET },
	{ "no-time", no_argument, NULL, NO_TIME },
	{ "help", no_argument, NULL, 'h' },
	/* "cargo bench" adds this to every command line. */
	{ "bench", no_argument, NULL, IGNORED },
	{ 0 },
};

void pmuuser__print_usage(const struct request *request)
{
	(void)printf("Usage: %s [OPTION]... [FILTER]...\n%s", request->program, usage);
}

static int add_to_list(char list[PMUUSER_MAX_LIST + 1], const char *option, const char *text)
{
	size_t used = strlen(list);

	if (!*text)
		return pmuuser__fail(EINVAL, "the list after %s is empty", option);
	while (used && list[used - 1] == ',')
		list[--used] = '\0';
	if (used + !!used + strlen(text) > PMUUSER_MAX_LIST)
		return pmuuser__fail(E2BIG, "the list of %s is longer than %d bytes", option,
				     PMUUSER_MAX_LIST);
	stpcpy(stpcpy(list + used, used ? "," : ""), text);
	return 0;
}

/* A name such as "operator[" is no regular expression, and is then only looked for. */
static int add_filter(struct request *request, const char *text)
{
	struct filter *filter = calloc(1, sizeof(*filter) + strlen(text) + 1);

	if (!filter)
		return no_memory();
	stpcpy(filter->text, text);
	filter->is_pattern = !regcomp(&filter->pattern, text, REG_EXTENDED | REG_ICASE | REG_NOSUB);
	filter->next = request->filters;
	request->filters = filter;
	return 0;
}

static int add_core_type(struct request *request, const char *text)
{
	int types = pmuuser_core_types();
	uint64_t number;
	char known[256] = "";

	if (types < 0)
		return types;
	if (!pmuuser__parse_u64(text, 10, &number))
		number = UINT64_MAX;
	for (unsigned int type = 0; type < (unsigned int)types; type++) {
		const char *name = pmuuser_core_type_name(type);

		if (number == type || !pmuuser__compare_names(text, name)) {
			request->core_types |= BIT(type);
			return 0;
		}
		pmuuser__append(known, sizeof(known), "%s%s", type ? ", " : "", name);
	}
	return pmuuser__fail(EINVAL, "there is no core type '%.64s'; this machine has %s", text,
			     types ? known : "no PMU");
}

static int take_calls(uint32_t *calls, const char *option, const char *text)
{
	uint64_t number;

	if (!pmuuser__parse_u64(text, 10, &number) || !number || number > PMUUSER_MAX_SAMPLES)
		return pmuuser__fail(EINVAL, "%s takes a whole number from 1 to %d, not '%.64s'",
				     option, PMUUSER_MAX_SAMPLES, text);
	*calls = number;
	return 0;
}

/* Such as "2", "0.5s" or "100 ms". strtod() would heed the program's locale. */
static bool parse_seconds(const char *text, double *seconds)
{
	double digits = 0, scale = 1;
	bool point = false;

	if (!strpbrk(text, DIGITS))
		return false;
	for (; (*text >= '0' && *text <= '9') || (*text == '.' && !point); text++) {
		scale *= point ? 10 : 1;
		point |= *text == '.';
		digits = *text == '.' ? digits : digits * 10 + (*text - '0');
	}
	text += strspn(text, BLANKS);
	if (!pmuuser__compare_names(text, "ms"))
		scale *= 1000;
	else if (*text && pmuuser__compare_names(text, "s"))
		return false;
	*seconds = digits / scale;
	return *seconds <= MAX_BUDGET_SECONDS;
}

static int take_budget(struct request *request, const char *text)
{
	double seconds;

	if (!parse_seconds(text, &seconds))
		return pmuuser__fail(
			EINVAL,
			"--budget takes up to %d seconds, such as 0.5 or 100ms, not '%.64s'",
			MAX_BUDGET_SECONDS, text);
	request->options.budget_ns = (uint64_t)(seconds * NS_PER_SECOND) ?: seconds > 0;
	request->has_budget = true;
	return 0;
}

static int take_format(struct request *request, unsigned int format)
{
	if (request->format != PMUUSER_FORMAT_SUMMARY && request->format != format)
		return pmuuser__fail(EINVAL, "give only one of --json, --csv and --details");
	request->format = format;
	return 0;
}

static int take_path(struct request *request, const char *path)
{
	bool is_stdout = !strcmp(path, "-");

	free(request->path);
	request->path = is_stdout ? NULL : strdup(path);
	return request->path || is_stdout ? 0 : no_memory();
}

static int take(struct request *request, int code, const char *value)
{
	switch (code) {
	case 'e':
		return add_to_list(request->events, "-e", value);
	case 'M':
		return add_to_list(request->metrics, "-M", value);
	case 'j':
		return take_format(request, PMUUSER_FORMAT_JSON);
	case CSV:
		return take_format(request, PMUUSER_FORMAT_CSV);
	case DETAILS:
		return take_format(request, PMUUSER_FORMAT_TABLE);
	case 'o':
		return take_path(request, value);
	case OPERAND:
	case FILTER:
		return add_filter(request, value);
	case CORE_TYPE:
		return add_core_type(request, value);
	case SAMPLES:
		return take_calls(&request->options.samples, "--samples", value);
	case WARMUP:
		return take_calls(&request->options.warmup, "--warmup", value);
	case BUDGET:
		return take_budget(request, value);
	default:
		request->list |= code == LIST;
		request->help |= code == 'h';
		request->options.wall_time &= code != NO_TIME;
		return 0;
	}
}

/* Blanks around a value mean nothing, unless it is a path. */
static int take_trimmed(struct request *request, int code, const char *value)
{
	char *copy = strdup(value ?: "");
	int ret = copy ? take(request, code, code == 'o' ? copy : trimmed(copy)) : no_memory();

	free(copy);
	return ret;
}

static int take_all(struct request *request, int argc, char *const *argv)
{
	int ret = 0;

	while (!ret) {
		/* The words are taken in order, so this is the one that is about to be read. */
		int word = optind ?: 1, code = getopt_long(argc, argv, letters, names, NULL);

		if (code == -1)
			break;
		if (code == ':')
			return pmuuser__fail(EINVAL, "option '%.64s' needs a value", argv[word]);
		if (code == '?')
			return pmuuser__fail(EINVAL, "unknown option '%.64s'", argv[word]);
		ret = take_trimmed(request, code, optarg);
	}
	for (int word = optind; !ret && word < argc; word++)
		ret = take_trimmed(request, OPERAND, argv[word]);
	return ret;
}

int pmuuser__parse_request(struct request *request, int argc, char *const *argv)
{
	int ret, before = optind;

	/* Zero has getopt_long() start afresh, whatever the program has done with it. */
	optind = 0;
	ret = argc > 1 ? take_all(request, argc, argv) : 0;
	optind = before;
	return ret;
}

void pmuuser__request_free(struct request *request)
{
	if (!request)
		return;
	while (request->filters) {
		struct filter *filter = request->filters;

		request->filters = filter->next;
		if (filter->is_pattern)
			regfree(&filter->pattern);
		free(filter);
	}
	if (request->file)
		(void)fclose(request->file);
	free(request->path);
	free(request);
}
