/* SPDX-License-Identifier: MIT */
/* pmuuser compare: figures from several sides, in lines, and what changed between them. */
#ifndef PMUUSER_TOOLS_COMPARE_COMPARISON_H
#define PMUUSER_TOOLS_COMPARE_COMPARISON_H

#include "common/cli.h"
#include "compare/quantity.h"

#define MAX_SIDES 12
#define ALL_TYPES "all"
#define NR_EXITS 256

struct json_object;

/* Why a figure is not to be trusted. Each is a bit of a set of marks. */
enum mark { MARK_DISTURBED, MARK_ESTIMATED, MARK_PARTIAL, NR_MARKS };

extern const struct mark_words {
	char sign;
	const char *key; /* in JSON */
	const char *meaning;
} mark_words[NR_MARKS];

struct figure {
	double value; /* NAN if the side has none */
	double error; /* its standard error, or NAN */
	double samples;
	uint64_t amount; /* of work that it is for, such as bytes, or 0 */
	unsigned int marks;
	bool failed; /* its benchmark reported an error, so it has no value */
};

/* Where a case lies in a sweep. */
struct point {
	const char *curve; /* its name without the size, or NULL if it is in no sweep */
	const char *parameter;
	double size;
	const char *per; /* what its work is counted in, such as "byte", or NULL */
	bool is_ratio; /* so the figure is not to be divided by that work */
};

/* What a figure is of. A share is the part of a whole run that fell on one core type. */
struct subject {
	const char *command; /* or the snippet, or NULL */
	const char *scope; /* the processes, CPUs, cgroup or Go package, or NULL */
	const char *name; /* of the case, CPU or thread, or empty */
	const char *core_type;
	const char *event;
	const char *unit; /* empty for a count; NULL for that which the event's name implies */
	struct point point;
	bool share;
	bool custom; /* a metric or a benchmark's own counter, which need not be a cost */
};

struct line {
	struct subject subject; /* whose name has the command and scope, if they matter */
	struct figure *figures; /* one for each side */
	enum sense sense;
	unsigned int over; /* bit n: side n breaks a limit */
};

/* A command or a file. */
struct side {
	char *label;
	const char *tool; /* that wrote the file, if it is not ours */
	const char *command; /* of its last figure */
	const char *scope; /* likewise */
	struct json_object *origin; /* "machine", "processor", "kernel" and so on, if known */
	struct json_object *core_types; /* whose keys are those that it has figures for */
	unsigned int marks; /* of all its figures */
	size_t failures; /* benchmarks that reported an error */
	bool saved;
	bool baseline; /* compare saved it, and its origin says how it was run */
	bool has_gaps; /* between the intervals of stat -I */
	bool strayed; /* the command left the core type that it was started on */
	bool unlike_faults; /* only one of it and the first side has ":u" on a count of faults */
	bool scaled; /* some figure was for another amount than the first side's */
};

struct comparison {
	struct side sides[MAX_SIDES];
	unsigned int nr_sides;
	struct line *lines;
	size_t nr_lines;
	bool by_command; /* some side has several */
	bool by_scope; /* likewise */

	bool allowed_exits[NR_EXITS]; /* statuses that are no failure, besides 0 */
	double least_change; /* the percentage that counts as one, or NAN for the default */
	bool only_changed;

	/* match.c's own */
	void *texts;
	void *all_series;
	struct series *first, *last;
};

/* Make room in @array, which has @count elements of @size, for one more. */
void *grow(void *array, size_t count, size_t size);

/* A copy of @text that lasts until match_free(). Equal texts get the same one. */
const char *keep_text(struct comparison *comparison, const char *text);
__printf(2, 3) const char *keep_formatted(struct comparison *comparison, const char *format, ...);
/* The same for a command's @words, which end with NULL, as a shell would take them. */
const char *keep_command(struct comparison *comparison, const char *const *words);

/*
 * Give @side a figure. Those of one @run are added up, and the runs are pooled.
 * With a @run of 0 it is a run by itself.
 */
void match_put(struct comparison *comparison, unsigned int side, const struct subject *subject,
	       struct figure figure, unsigned int run);
/* Give it one sample instead. The figure is their median, which an outlier does not move. */
void match_sample(struct comparison *comparison, unsigned int side, const struct subject *subject,
		  double value);
/* The standard error of the median of normal samples, whose quartiles are @spread apart. */
double median_error(double spread, double samples);

/* Make the lines, once every side has its figures. */
void match_sides(struct comparison *comparison);
void match_free(struct comparison *comparison);

/* From the first side to a later one. Each is NAN if it cannot be had. */
struct change {
	double amount;
	double percent;
	double margin; /* half of the 95 % confidence interval of @percent */
};

struct change change_of(const struct line *line, unsigned int side);

/* What a change comes to, from the least to the most in need of a look. */
enum verdict {
	VERDICT_SAME,
	VERDICT_NEW,
	VERDICT_CHANGED, /* and nobody has said which way is better */
	VERDICT_BETTER,
	VERDICT_MISSING,
	VERDICT_WORSE,
	VERDICT_FAILED,
	VERDICT_OVER_LIMIT,
	NR_VERDICTS
};

extern const char *const verdict_words[NR_VERDICTS];

static inline bool is_bad(enum verdict verdict)
{
	return verdict >= VERDICT_WORSE;
}

enum verdict verdict_of(const struct comparison *comparison, const struct line *line,
			unsigned int side);
/* That of any later side. */
enum verdict gravest_verdict(const struct comparison *comparison, const struct line *line);

/* Say so on stderr if the sides were not measured alike. */
void warn_of_differences(const struct comparison *comparison);

#endif /* PMUUSER_TOOLS_COMPARE_COMPARISON_H */
