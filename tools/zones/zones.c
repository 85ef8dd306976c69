// SPDX-License-Identifier: MIT
/* pmuuser zones: run or watch a program, and report on the zones in its code. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "commands.h"
#include "common/child.h"
#include "common/options.h"
#include "common/outfile.h"
#include "zones/trace.h"

#define DEFAULT_TRACE_CALLS 65536
/* How often --prometheus is rewritten, unless -I says. */
#define DEFAULT_REFRESH_MS 1000
#define MAX_INTERVAL_MS 86400000

static const char help[] =
	"Usage: pmuuser zones [OPTION]... [--] COMMAND [ARG]...\n"
	"       pmuuser zones [OPTION]... -p PID\n\n"
	"Turn on the zones in a program's code, and show what each has counted.\n\n"
	"  -e, --event EVENTS      what to count; cycles and instructions by default\n"
	"  -M, --metrics METRICS   such as ipc; their events are counted too\n"
	"  -p, --pid PID           read the zones of a running process instead\n"
	"  -I, --interval MS       report what is new this often, until the program ends\n"
	"      --per-thread        show each thread too\n"
	"  -j, --json              report in JSON, which 'pmuuser compare' reads\n"
	"      --csv               or in CSV\n"
	"  -o, --output FILE       report there, and not on stderr; with -p, not on stdout\n"
	"      --folded FILE       write each path with its self count of the first event\n"
	"      --flamegraph FILE   the same as a flame graph, in SVG\n"
	"      --prometheus FILE   keep the totals there, for node_exporter\n"
	"      --trace FILE        write each call, for Perfetto\n"
	"      --trace-calls N     of each thread's calls keep the last N; 65536 by default\n";

enum output { OUTPUT_REPORT, OUTPUT_FOLDED, OUTPUT_FLAME_GRAPH, OUTPUT_TRACE, NR_OUTPUTS };

static struct {
	char events[PMUUSER_MAX_LIST + 1];
	char metrics[PMUUSER_MAX_LIST + 1];
	unsigned long pid;
	unsigned long interval;
	unsigned long trace_calls;
	bool per_thread;
	bool json;
	bool csv;
	const char *prometheus;
	struct outfile outputs[NR_OUTPUTS];
} request;

/* @last is the snapshot that ended the last interval. @ending tells of a watched process's end. */
struct run {
	struct pmuuser_zones *zones;
	struct child child;
	int ending;
	struct pmuuser_zone_report *last;
	char title[32];
};

static int snapshot(struct run *run, const struct pmuuser_zone_report *since, unsigned int flags,
		    struct pmuuser_zone_report **report)
{
	flags |= request.per_thread ? PMUUSER_ZONES_THREADS : 0;
	return check_library(pmuuser_zones_snapshot(report, run->zones, since, flags));
}

/* node_exporter reads only names that end in ".prom", so it never sees half a file. */
static int replace_prometheus(const struct pmuuser_zone_report *report)
{
	mode_t mask = umask(0);
	struct outfile out = { .path = request.prometheus };
	char *draft = must(malloc(strlen(out.path) + sizeof(".XXXXXX")));
	int fd, ret = 0;

	umask(mask);
	stpcpy(stpcpy(draft, out.path), ".XXXXXX");
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd >= 0) {
		(void)fchmod(fd, 0666 & ~mask);
		out.file = must(fdopen(fd, "w"));
		pmuuser_zones_print(report, out.file, PMUUSER_FORMAT_PROMETHEUS);
		ret = outfile_flush(&out);
		ret = outfile_close(&out) ?: ret;
	}
	if (fd < 0 || (!ret && rename(draft, out.path)))
		ret = complain("cannot write to '%s': %m", out.path);
	if (ret && fd >= 0)
		unlink(draft);
	free(draft);
	return ret;
}

static int write_prometheus(const struct pmuuser_zone_report *report)
{
	struct outfile out = { .path = request.prometheus };
	struct stat file;
	int ret;

	if (strcmp(out.path, "-") != 0 && (lstat(out.path, &file) || S_ISREG(file.st_mode)))
		return replace_prometheus(report);
	/* A device, a pipe or a link must stay what it is. */
	ret = outfile_open(&out) ?: outfile_begin(&out);
	if (!ret) {
		pmuuser_zones_print(report, out.file, PMUUSER_FORMAT_PROMETHEUS);
		ret = outfile_flush(&out);
	}
	return outfile_close(&out) ?: ret;
}

static int refresh_prometheus(struct run *run)
{
	struct pmuuser_zone_report *report = NULL;
	int ret = request.prometheus ? snapshot(run, NULL, 0, &report) ?: write_prometheus(report) :
				       0;

	pmuuser_zones_free(report);
	return ret;
}

static int write_report(const struct pmuuser_zone_report *report)
{
	const struct outfile *out = &request.outputs[OUTPUT_REPORT];
	unsigned int format = request.json ? PMUUSER_FORMAT_JSON :
			      request.csv  ? PMUUSER_FORMAT_CSV :
					     PMUUSER_FORMAT_TABLE;
	int ret = report->since ? 0 : outfile_begin(out);

	if (ret)
		return ret;
	if (request.interval && format == PMUUSER_FORMAT_TABLE)
		fprintf(out->file, "%sFrom %.3f s to %.3f s:\n", report->since ? "\n" : "",
			(double)report->since / NS_PER_S, (double)report->time / NS_PER_S);
	pmuuser_zones_print(report, out->file, format);
	return outfile_flush(out);
}

static int report_interval(struct run *run, unsigned int flags)
{
	struct pmuuser_zone_report *report;
	int ret = snapshot(run, run->last, flags, &report);

	if (ret)
		return ret;
	pmuuser_zones_free(run->last);
	run->last = report;
	return write_report(report);
}

/* With --prometheus, -I is how often that is rewritten, and the intervals need asking for. */
static bool reports_intervals(void)
{
	return request.interval && (!request.prometheus || request.json || request.csv ||
				    request.outputs[OUTPUT_REPORT].path);
}

static int write_drawing(const struct run *run, const struct pmuuser_zone_report *report,
			 enum output output)
{
	struct outfile *out = &request.outputs[output];
	const char *title = request.pid ? run->title : run->child.command[0];
	int ret = outfile_begin(out);

	if (ret)
		return ret;
	if (output == OUTPUT_TRACE)
		write_trace(out->file, report);
	else
		write_stacks(out->file, report, output == OUTPUT_FLAME_GRAPH ? title : NULL);
	if (output == OUTPUT_TRACE && report->lost_calls)
		complain("the trace lacks %" PRIu64 " earlier calls; give a larger --trace-calls",
			 report->lost_calls);
	return outfile_flush(out) ?: outfile_close(out);
}

/* Whether the report itself brings the notes to the terminal. */
static bool shows_notes(void)
{
	const struct outfile *out = &request.outputs[OUTPUT_REPORT];

	return out->file == stderr ? !request.csv : !out->path && !request.csv && !request.json;
}

/* A failure to write one does not cost the others. */
static int write_outputs(struct run *run, bool ended)
{
	unsigned int flags = ended ? PMUUSER_ZONES_ENDED : 0;
	struct pmuuser_zone_report *report;
	int ret = snapshot(run, NULL, flags | (request.trace_calls ? PMUUSER_ZONES_CALLS : 0),
			   &report);

	if (ret)
		return ret;
	if (!report->nr_zones && !report->nr_notes && !request.pid) {
		pmuuser_zones_free(report);
		return complain("'%s' entered no zone", run->child.command[0]);
	}
	ret = reports_intervals() ? report_interval(run, flags) : write_report(report);
	for (size_t i = 0; !shows_notes() && i < report->nr_notes; i++)
		complain("%s", report->notes[i]);
	if (!report->nr_zones && !report->nr_notes)
		complain("process %lu has entered no zone", request.pid);
	for (enum output output = OUTPUT_REPORT + 1; output < NR_OUTPUTS; output++)
		if (request.outputs[output].file)
			ret = write_drawing(run, report, output) ?: ret;
	if (request.prometheus)
		ret = write_prometheus(report) ?: ret;
	ret = outfile_close(&request.outputs[OUTPUT_REPORT]) ?: ret;
	ret = ret ?: report->failures ? STATUS_OWN_FAILURE : 0;
	pmuuser_zones_free(report);
	return ret;
}

/* Until the program ends, a write fails, or a watch is interrupted. */
static int follow(struct run *run, bool *ended)
{
	uint64_t period = (request.interval ?: DEFAULT_REFRESH_MS) * NS_PER_MS;
	uint64_t next = request.interval || request.prometheus ? now() : NEVER;
	int ret = 0;

	next += request.pid || next == NEVER ? 0 : period;
	while (!ret && !*ended && !(request.pid && interrupted())) {
		struct pollfd watch[] = { {}, { .fd = run->ending, .events = POLLIN } };

		child_poll(&run->child, watch, ARRAY_SIZE(watch), next);
		*ended = request.pid ? watch[1].revents : !run->child.pid;
		if (*ended || now() < next)
			continue;
		ret = refresh_prometheus(run) ?: reports_intervals() ? report_interval(run, 0) : 0;
		/* A slow output skips turns, and does not pile them up. */
		next += (now() - next) / period * period + period;
	}
	return ret;
}

static int open_outputs(struct run *run)
{
	int ret = 0;

	request.outputs[OUTPUT_REPORT].fd = request.pid ? STDOUT_FILENO : STDERR_FILENO;
	for (enum output output = 0; !ret && output < NR_OUTPUTS; output++) {
		struct outfile *out = &request.outputs[output];

		ret = out->path || output == OUTPUT_REPORT ? outfile_open(out) : 0;
		for (enum output other = 0; !ret && out->file && other < output; other++)
			if (request.outputs[other].file && is_own_file(fileno(out->file)) &&
			    is_same_file(fileno(out->file), fileno(request.outputs[other].file)))
				ret = complain("two outputs would both go to '%s'", out->path);
	}
	return ret ?:
		       request.pid || !request.prometheus || !strcmp(request.prometheus, "-") ?
		       0 :
		       refresh_prometheus(run);
}

static int watch_process(struct run *run)
{
	bool ended = false;
	int ret = check_library(pmuuser_zones_watch(&run->zones, (pid_t)request.pid)) ?:
			  open_outputs(run);

	(void)snprintf(run->title, sizeof(run->title), "Process %lu", request.pid);
	if (!ret && request.interval) {
		run->ending = (int)syscall(SYS_pidfd_open, request.pid, 0);
		ended = run->ending < 0 && errno == ESRCH;
		if (run->ending < 0 && !ended)
			return complain("cannot wait for process %lu: %m", request.pid);
		ret = follow(run, &ended);
	}
	return ret ?: write_outputs(run, ended);
}

static int run_command(struct run *run, char **command)
{
	bool ended = false;
	int ret = check_library(pmuuser_zones_share(&run->zones, request.events, request.metrics,
						    request.trace_calls));

	ret = ret ?: open_outputs(run) ?: child_start(&run->child, command, CHILD_COUNTED);
	ret = ret ?: child_release(&run->child);
	if (ret) {
		child_finish(&run->child, NEVER);
		return ret;
	}
	/* Whatever becomes of an output, the program runs to its end. */
	ret = follow(run, &ended);
	child_finish(&run->child, NEVER);
	ret = ret == STATUS_CLOSED_PIPE ? ret : write_outputs(run, true) ?: ret;
	return child_status(&run->child) ?: ret;
}

static int check_request(char **command)
{
	const char *trace = request.outputs[OUTPUT_TRACE].path;

	if (!command[0] == !request.pid)
		return usage_error("give a command to run, or else -p and a process to watch");
	if (request.pid && (request.events[0] || request.metrics[0] || trace))
		return usage_error(
			"-e, -M and --trace are chosen when a program starts, so not with -p");
	if (request.json && request.csv)
		return usage_error("give --json or --csv, not both");
	if (request.trace_calls && !trace)
		return usage_error("--trace-calls needs --trace");
	request.trace_calls = request.trace_calls ?: trace ? DEFAULT_TRACE_CALLS : 0;
	return 0;
}

int cmd_zones(int argc, char **argv)
{
	static const struct opt options[] = {
		OPT_LIST('e', "event", request.events),
		OPT_LIST('M', "metrics", request.metrics),
		OPT_NUMBER('p', "pid", &request.pid, 1, INT_MAX),
		OPT_NUMBER('I', "interval", &request.interval, 1, MAX_INTERVAL_MS),
		OPT_FLAG(0, "per-thread", &request.per_thread),
		OPT_FLAG('j', "json", &request.json),
		OPT_FLAG(0, "csv", &request.csv),
		OPT_TEXT('o', "output", &request.outputs[OUTPUT_REPORT].path),
		OPT_TEXT(0, "folded", &request.outputs[OUTPUT_FOLDED].path),
		OPT_TEXT(0, "flamegraph", &request.outputs[OUTPUT_FLAME_GRAPH].path),
		OPT_TEXT(0, "prometheus", &request.prometheus),
		OPT_TEXT(0, "trace", &request.outputs[OUTPUT_TRACE].path),
		OPT_NUMBER(0, "trace-calls", &request.trace_calls, 1, PMUUSER_MAX_ZONE_CALLS),
		{},
	};
	char **command = parse_options(argc, argv, help, options, A_COMMAND);
	struct run run = { .ending = -1 };
	int ret = check_request(command) ?: catch_signals();

	ret = ret ?: request.pid ? watch_process(&run) : run_command(&run, command);
	pmuuser_zones_free(run.last);
	pmuuser_zones_close(run.zones);
	return ret;
}
