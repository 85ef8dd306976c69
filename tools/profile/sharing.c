// SPDX-License-Identifier: MIT
/* pmuuser profile --sharing: the contended cache lines, as a table or as JSON. */
#include <inttypes.h>

#include "common/cli.h"
#include "report.h"

#define MAX_THREADS_NAMED 3
#define HEX_SIZE 24

/* @contended is that of all the lines, shown or not. */
struct contention {
	const struct report *report;
	const struct pmuuser_cache_line *lines;
	size_t count;
	size_t shown;
	uint64_t contended;
};

static const char *hex(char text[HEX_SIZE], const char *prefix, uint64_t number)
{
	(void)snprintf(text, HEX_SIZE, "%s0x%" PRIx64, prefix, number);
	return text;
}

static const char *verdict(const struct pmuuser_cache_line *line)
{
	if (!(line->flags & PMUUSER_LINE_TRUE_SHARING))
		return "false sharing";
	return line->flags & PMUUSER_LINE_FALSE_SHARING ? "false and true sharing" : "true sharing";
}

static void count_cells(struct pmuuser__table *table, const struct contention *all,
			const struct pmuuser_access *sum)
{
	pmuuser__cells(table, "%.2f%%|%ju|%ju|%ju", percent(sum->contended, all->contended),
		       sum->contended, sum->loads, sum->stores);
	if (sum->contended)
		pmuuser__cells(table, "%.1f", (double)sum->latency / (double)sum->contended);
	else
		pmuuser__cells(table, "%s", "");
}

static bool is_same_place(const struct pmuuser_access *a, const struct pmuuser_access *b)
{
	return a->offset == b->offset && a->frame == b->frame;
}

/* A row has every thread that runs one instruction on one address, of which @first is one. */
static void access_row(struct pmuuser__table *table, const struct contention *all,
		       const struct pmuuser_access *first, const struct pmuuser_access *end)
{
	const struct report *report = all->report;
	char threads[128] = "", variable[256] = "", text[HEX_SIZE];
	struct pmuuser_access sum = { 0 };
	unsigned int nr_threads = 0;
	const char *file;
	int line = pmuuser_profile_source(report->tally->profile, first->frame, &file);

	for (const struct pmuuser_access *at = first; at < end && at->offset == first->offset;
	     at++) {
		if (!is_same_place(at, first))
			continue;
		sum.loads += at->loads;
		sum.stores += at->stores;
		sum.contended += at->contended;
		sum.latency += at->latency;
		if (nr_threads++ < MAX_THREADS_NAMED)
			pmuuser__append(threads, sizeof(threads), "%s%s/%d", *threads ? " " : "",
					at->comm, at->tid);
	}
	if (nr_threads > MAX_THREADS_NAMED)
		(void)snprintf(threads, sizeof(threads), "%s/%d and %u more", first->comm,
			       first->tid, nr_threads - 1);
	if (first->variable)
		(void)snprintf(variable, sizeof(variable), "%.200s%s", first->variable,
			       first->variable_offset ? hex(text, "+", first->variable_offset) :
							"");
	count_cells(table, all, &sum);
	pmuuser__cells(table, "%s|%s|%s|%s", hex(text, "  +", first->offset), threads, variable,
		       name_for(report, label_of(first->frame)));
	if (line)
		pmuuser__cells(table, "%s:%u\n", file_name(file), line);
	else
		pmuuser__cells(table, "%s%s\n", file_name(first->frame->object),
			       hex(text, "+", first->frame->address));
}

static void line_rows(struct pmuuser__table *table, const struct contention *all,
		      const struct pmuuser_cache_line *line)
{
	const struct pmuuser_access *end = line->accesses + line->nr_accesses;
	struct pmuuser_access sum = { .loads = line->loads,
				      .stores = line->stores,
				      .contended = line->contended,
				      .latency = line->latency };
	char text[HEX_SIZE];

	count_cells(table, all, &sum);
	pmuuser__cells(table, "%s|%u: %s\n", hex(text, "", line->address), line->nr_threads,
		       verdict(line));
	for (const struct pmuuser_access *at = line->accesses; at < end; at++) {
		const struct pmuuser_access *earlier = at;

		while (earlier > line->accesses && earlier[-1].offset == at->offset &&
		       !is_same_place(earlier - 1, at))
			earlier--;
		if (earlier == line->accesses || earlier[-1].offset != at->offset)
			access_row(table, all, at, end);
	}
}

static void fill_lines(struct pmuuser__table *table, const void *arg)
{
	const struct contention *all = arg;

	pmuuser__cells(table, "%7s|contended|loads|stores|latency", "share");
	set_left(table);
	pmuuser__cells(table, "line|threads|variable|function|place\n");
	for (size_t i = 0; i < all->shown; i++)
		line_rows(table, all, &all->lines[i]);
}

static void print_lines(const struct contention *all)
{
	const struct report *report = all->report;
	struct pmuuser__table table = { .file = report->file, .widest = MAX_NAME_WIDTH };
	const struct tally *tally = report->tally;

	if (!all->count) {
		fprintf(report->file,
			"No cache line is contended in %" PRIu64 " sampled loads and stores.\n",
			tally->accesses);
		return;
	}
	fprintf(report->file,
		"Of %" PRIu64 " sampled loads and stores, %" PRIu64 " contended for %zu line%s.\n",
		tally->accesses, all->contended, all->count, all->count > 1 ? "s" : "");
	if (!tally->named_sources)
		fputs("No source of data has a name here, so each miss of the L1 cache counts.\n",
		      report->file);
	fputc('\n', report->file);
	pmuuser__table(&table, fill_lines, all);
	print_rest(report, all->count - all->shown);
}

static void put_access(struct pmuuser__json *json, const struct report *report,
		       const struct pmuuser_access *access)
{
	char text[HEX_SIZE];
	const char *file;
	int line = pmuuser_profile_source(report->tally->profile, access->frame, &file);

	pmuuser__json(json, "{offset: %u, pid: %u, tid: %u, thread: %s", access->offset,
		      access->pid, access->tid, access->comm);
	if (access->variable)
		pmuuser__json(json, "variable: %s, variable_offset: %ju", access->variable,
			      access->variable_offset);
	pmuuser__json(json, "name: %s, object: %s, address: %s", label_of(access->frame),
		      access->frame->object, hex(text, "", access->frame->address));
	if (line)
		pmuuser__json(json, "file: %s, line: %u", file, line);
	pmuuser__json(json, "contended: %ju, loads: %ju, stores: %ju, latency: %f}",
		      access->contended, access->loads, access->stores,
		      (double)access->latency / (double)access->contended);
}

static void put_line(struct pmuuser__json *json, const struct report *report,
		     const struct pmuuser_cache_line *line)
{
	char text[HEX_SIZE];

	pmuuser__json(json, "{address: %s", hex(text, "", line->address));
	if (line->physical_address)
		pmuuser__json(json, "physical_address: %s", hex(text, "", line->physical_address));
	pmuuser__json(json, "false_sharing: %d, true_sharing: %d, threads: %u",
		      !!(line->flags & PMUUSER_LINE_FALSE_SHARING),
		      !!(line->flags & PMUUSER_LINE_TRUE_SHARING), line->nr_threads);
	pmuuser__json(json, "contended: %ju, loads: %ju, stores: %ju, latency: %f, accesses: [\n",
		      line->contended, line->loads, line->stores,
		      (double)line->latency / (double)line->contended);
	for (size_t i = 0; i < line->nr_accesses; i++)
		put_access(json, report, &line->accesses[i]);
	pmuuser__json(json, "]}");
}

static void put_lines(const struct contention *all)
{
	struct pmuuser__json json = { .file = all->report->file };

	begin_json(&json, all->report);
	pmuuser__json(&json, "accesses: %ju, contended: %ju, lines: [\n",
		      all->report->tally->accesses, all->contended);
	for (size_t i = 0; i < all->shown; i++)
		put_line(&json, all->report, &all->lines[i]);
	pmuuser__json(&json, "]}");
}

int report_sharing(const struct report *report)
{
	struct contention all = { .report = report };
	int count = pmuuser_profile_contended_lines(report->tally->profile, &all.lines);

	if (count < 0)
		return check_profile(count);
	if (!report->tally->accesses)
		return complain("no load or store was sampled; run for longer, or give a shorter "
				"period with -c");
	all.count = count;
	all.shown = nr_shown(report, all.count);
	for (size_t i = 0; i < all.count; i++)
		all.contended += all.lines[i].contended;
	if (report->job->json)
		put_lines(&all);
	else
		print_lines(&all);
	return 0;
}
