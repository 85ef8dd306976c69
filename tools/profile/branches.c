// SPDX-License-Identifier: MIT
/* pmuuser profile --by branch: the branches that were taken most, as a table or as JSON. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/cli.h"
#include "report.h"

/* @jumps are a tally's, the most taken first. */
struct listing {
	const struct report *report;
	const struct jump **jumps;
	size_t count;
	size_t shown;
	uint64_t taken;
};

static int most_taken_first(const void *a, const void *b)
{
	const struct jump *x = *(const struct jump *const *)a, *y = *(const struct jump *const *)b;

	return COMPARE(y->taken, x->taken)		 ?:
		       COMPARE(x->from->id, y->from->id) ?:
							   COMPARE(x->to->id, y->to->id);
}

static void end_cell(struct pmuuser__table *table, const struct report *report,
		     const struct pmuuser_frame *frame)
{
	uint64_t offset = frame->function ? frame->offset : frame->address;
	char text[24] = "";

	if (offset)
		(void)snprintf(text, sizeof(text), "+%#" PRIx64, offset);
	pmuuser__cells(table, "%s%s",
		       frame->function ? name_for(report, frame->function) :
					 file_name(frame->object),
		       text);
}

static void fill_jumps(struct pmuuser__table *table, const void *arg)
{
	const struct listing *listing = arg;

	pmuuser__cells(table, "%7s|taken|mispredicted", "share");
	set_left(table);
	pmuuser__cells(table, "from|to|object\n");
	for (size_t i = 0; i < listing->shown; i++) {
		const struct jump *jump = listing->jumps[i];

		pmuuser__cells(table, "%.2f%%|%ju|%.2f%%", percent(jump->taken, listing->taken),
			       jump->taken, percent(jump->mispredicted, jump->taken));
		end_cell(table, listing->report, jump->from);
		end_cell(table, listing->report, jump->to);
		pmuuser__cells(table, "%s\n", file_name(jump->from->object));
	}
}

static void put_end(struct pmuuser__json *json, const char *key, const struct pmuuser_frame *frame)
{
	pmuuser__json(json, "%s: {name: %s, offset: %ju, object: %s}", key, label_of(frame),
		      frame->offset, frame->object);
}

static void put_jumps(const struct listing *listing)
{
	struct pmuuser__json json = { .file = listing->report->file };

	begin_json(&json, listing->report);
	pmuuser__json(&json, "branches: [\n");
	for (size_t i = 0; i < listing->shown; i++) {
		const struct jump *jump = listing->jumps[i];

		pmuuser__json(&json, "{taken: %ju, mispredicted: %ju", jump->taken,
			      jump->mispredicted);
		put_end(&json, "from", jump->from);
		put_end(&json, "to", jump->to);
		pmuuser__json(&json, "}");
	}
	pmuuser__json(&json, "]}");
}

int report_branches(const struct report *report)
{
	struct pmuuser__table table = { .file = report->file, .widest = MAX_NAME_WIDTH };
	const struct list *jumps = &report->tally->jumps;
	struct listing listing = { .report = report,
				   .count = jumps->count,
				   .shown = nr_shown(report, jumps->count) };

	if (!jumps->count)
		return complain("no sample has a branch record");
	listing.jumps = must(calloc(jumps->count, sizeof(void *)));
	for (size_t i = 0; i < jumps->count; i++) {
		listing.jumps[i] = jumps->all[i];
		listing.taken += listing.jumps[i]->taken;
	}
	qsort(listing.jumps, listing.count, sizeof(void *), most_taken_first);
	if (report->job->json) {
		put_jumps(&listing);
	} else {
		pmuuser__table(&table, fill_jumps, &listing);
		print_rest(report, listing.count - listing.shown);
	}
	free(listing.jumps);
	return 0;
}
