// SPDX-License-Identifier: MIT
/* A benchmark's main(): a harness that does as the command line asks, and tells of failure. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"
#include "measure/request.h"

#define STATUS_OK 0
#define STATUS_FAILED 1
#define STATUS_USAGE 2

#define DEFAULT_EVENTS "instructions,cycles"
#define EVENTS_WITH_NO_PMU "task-clock"

static int say(const char *program, const char *message, int status)
{
	(void)fflush(stdout);
	(void)fprintf(stderr, "%s: ", program);
	pmuuser__print_text(stderr, message);
	(void)fputs(status == STATUS_USAGE ? "; see --help\n" : "\n", stderr);
	return status;
}

int pmuuser__note_failure(const struct pmuuser_harness *harness, int ret)
{
	struct request *request = harness ? harness->request : NULL;

	if (ret < 0 && request && !request->failed) {
		request->failed = -ret;
		pmuuser__append(request->failure, sizeof(request->failure), "%s", pmuuser_error());
	}
	return ret;
}

int pmuuser__earlier_failure(const struct pmuuser_harness *harness)
{
	const struct request *request = harness->request;

	if (!request || !request->failed)
		return 0;
	return pmuuser__fail(request->failed, "%s", request->failure);
}

static bool passes(const struct filter *filter, const char *label)
{
	if (!filter)
		return true;
	for (; filter; filter = filter->next)
		if (strcasestr(label, filter->text) ||
		    (filter->is_pattern && !regexec(&filter->pattern, label, 0, NULL, 0)))
			return true;
	return false;
}

int pmuuser__is_wanted(const struct pmuuser_harness *harness, const char *name,
		       const uint64_t values[NR_SWEEPS])
{
	char parameters[NR_SWEEPS * (NAME_BYTES + NUMBER_SIZE)] = "", *label;
	struct request *request = harness->request;
	bool wanted;

	if (!request)
		return 1;
	for (unsigned int i = 0; i < NR_SWEEPS && harness->sweeps[i].count; i++)
		pmuuser__append(parameters, sizeof(parameters), "/%s=%" PRIu64,
				harness->sweeps[i].name, values[i]);
	if (asprintf(&label, "%s%s", name, parameters) < 0)
		return no_memory();
	wanted = passes(request->filters, label);
	request->cases += wanted;
	if (wanted && request->list) {
		pmuuser__print_text(stdout, label);
		(void)putchar('\n');
	}
	free(label);
	return wanted && !request->list;
}

static int cannot_write(const char *path)
{
	if (!path)
		return pmuuser__fail(errno ?: EIO, "cannot write the output: %m");
	return pmuuser__fail(errno ?: EIO, "cannot write to '%s': %m", path);
}

/* A bad path must show before the runs, and old results must outlive a run that fails. */
static int open_output(struct request *request)
{
	if (!request->path || request->list)
		return 0;
	request->file = fopen(request->path, "ae");
	return request->file ? 0 : cannot_write(request->path);
}

static int flush_stdout(void)
{
	errno = EIO;
	return fflush(stdout) || ferror(stdout) ? cannot_write(NULL) : 0;
}

static int write_output(const struct pmuuser_harness *harness, struct request *request)
{
	FILE *file = request->file;
	struct stat status;
	int ret = 0;

	if (request->list)
		return flush_stdout();
	if (!file)
		return pmuuser_harness_print(harness, stdout, request->format);
	request->file = NULL;
	if (!fstat(fileno(file), &status) && S_ISREG(status.st_mode) && ftruncate(fileno(file), 0))
		ret = cannot_write(request->path);
	ret = ret ?: pmuuser_harness_print(harness, file, request->format);
	return fclose(file) && !ret ? cannot_write(request->path) : ret;
}

static const char *choose_events(const struct request *request, const char *own)
{
	if (request->list)
		return EVENTS_WITH_NO_PMU;
	if (request->events[0] || own)
		return request->events[0] ? request->events : own;
	if (pmuuser_core_types())
		return DEFAULT_EVENTS;
	say(request->program, "this machine has no PMU, so counting " EVENTS_WITH_NO_PMU,
	    STATUS_OK);
	return EVENTS_WITH_NO_PMU;
}

static int open_harness(struct pmuuser_harness **harness, struct request *request,
			const char *events)
{
	struct pmuuser_harness_options *options = &request->options;

	options->size = sizeof(*options);
	options->core_types = request->core_types ?: options->core_types;
	if (!request->has_budget && !options->budget_ns && !options->samples)
		options->budget_ns = NS_PER_SECOND;
	if (request->metrics[0] || request->list)
		options->metrics = request->list ? NULL : request->metrics;
	return pmuuser_harness_open(harness, choose_events(request, events), options);
}

/* Returns the status to exit with, if it leaves *@harness NULL. */
static int serve(struct pmuuser_harness **harness, struct request *request, int argc,
		 char *const *argv, const char *events)
{
	if (pmuuser__parse_request(request, argc, argv))
		return say(request->program, pmuuser_error(), STATUS_USAGE);
	if (request->help) {
		pmuuser__print_usage(request);
		if (!flush_stdout())
			return STATUS_OK;
	} else if (!open_harness(harness, request, events) && !open_output(request)) {
		return STATUS_OK;
	}
	pmuuser_harness_close(*harness);
	*harness = NULL;
	return say(request->program, pmuuser_error(), STATUS_FAILED);
}

int pmuuser_harness_start(struct pmuuser_harness **harness, int argc, char *const *argv,
			  const char *events, const struct pmuuser_harness_options *options)
{
	const char *path = argc > 0 && argv && argv[0] ? argv[0] : "benchmark";
	const char *slash = strrchr(path, '/'), *program = slash ? slash + 1 : path;
	struct request *request;
	int status;

	if (harness)
		*harness = NULL;
	if (!harness || (argc > 0 && !argv))
		return say(program, "a harness needs a place to go and a command line",
			   STATUS_FAILED);
	request = calloc(1, sizeof(*request));
	if (!request)
		return say(program, "out of memory", STATUS_FAILED);
	pmuuser__append(request->program, sizeof(request->program), "%s", program);
	request->format = PMUUSER_FORMAT_SUMMARY;
	if (options && copy_options(&request->options, options, setup)) {
		status = say(program, pmuuser_error(), STATUS_FAILED);
	} else {
		request->options.wall_time = 1;
		status = serve(harness, request, argc, argv, events);
	}
	if (*harness)
		(*harness)->request = request;
	else
		pmuuser__request_free(request);
	return status;
}

int pmuuser_harness_finish(struct pmuuser_harness *harness)
{
	struct request *request = harness ? harness->request : NULL;

	if (!request)
		return say("pmuuser", "only a harness from pmuuser_harness_start() can be finished",
			   STATUS_FAILED);
	if (request->failed)
		return say(request->program, request->failure, STATUS_FAILED);
	if (request->filters && !request->cases)
		return say(request->program, "no case matches the filter; --list names them all",
			   STATUS_FAILED);
	if (!harness->runs && !(request->list && request->cases))
		return say(request->program, "the program made no run", STATUS_FAILED);
	if (write_output(harness, request))
		return say(request->program, pmuuser_error(), STATUS_FAILED);
	return STATUS_OK;
}

int pmuuser_harness_main(int argc, char *const *argv,
			 void (*benchmarks)(struct pmuuser_harness *harness))
{
	struct pmuuser_harness *harness;
	int status = pmuuser_harness_start(&harness, argc, argv, NULL, NULL);

	if (!harness)
		return status;
	if (benchmarks)
		benchmarks(harness);
	status = pmuuser_harness_finish(harness);
	pmuuser_harness_close(harness);
	return status;
}
