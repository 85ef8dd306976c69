/* SPDX-License-Identifier: MIT */
/* pmuuser compare: figures from several sides, in lines; getting them and showing them. */
#ifndef PMUUSER_TOOLS_COMPARE_COMPARISON_H
#define PMUUSER_TOOLS_COMPARE_COMPARISON_H

#include "common/cli.h"
#include "stat/job.h"

#define MAX_SIDES 12
#define ALL_TYPES "all"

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
};

/* What a figure is of. A share is the part of a whole run that fell on one core type. */
struct subject {
	const char *command; /* or the snippet, or NULL */
	const char *scope; /* the processes, CPUs or cgroup that were counted instead, or NULL */
	const char *name; /* of the case, CPU or thread, or empty */
	const char *core_type;
	const char *event;
	bool share;
};

struct line {
	struct subject subject; /* whose name has the command and scope, if they matter */
	struct figure *figures; /* one for each side */
};

/* A command or a file. */
struct side {
	char *label;
	const char *command; /* of its last figure */
	const char *scope; /* likewise */
	struct json_object *origin; /* with "machine", "kernel", "path" and "environment", if known */
	struct json_object *core_types; /* whose keys are those that it has figures for */
	unsigned int marks; /* of all its figures */
	bool saved;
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

	/* match.c's own */
	void *texts;
	void *all_series;
	struct series *first, *last;
};

/* Without any ":u", since an event counts user code unless it says otherwise. */
size_t plain_length(const char *event);
/* Whether two names are of one event. */
bool is_same_event(const char *a, const char *b);

/* A copy of @text that lasts until match_free(). Equal texts get the same one. */
const char *keep_text(struct comparison *comparison, const char *text);
/* The same for a command's @words, which end with NULL, as a shell would take them. */
const char *keep_command(struct comparison *comparison, const char *const *words);

/*
 * Give @side a figure. Those of one @run are added up, and the runs are pooled.
 * With a @run of 0 it is a run by itself.
 */
void match_put(struct comparison *comparison, unsigned int side, struct subject subject,
	       struct figure figure, unsigned int run);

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

/* Say so on stderr if the sides were not measured alike. */
void warn_of_differences(const struct comparison *comparison);

/* Fill in the sides that are not saved, as @job says. After a signal, the runs so far count. */
int run_commands(struct comparison *comparison, struct stat_job *job);

/* Whether an operand names a file of results, and not a command. */
bool is_saved(const char *operand);

/*
 * Whether the document that starts at @text would take far more for its size than any of
 * ours. Blanks out the harness's samples on the way, which are as dense and are not needed.
 */
bool is_too_dense(char *text);

/* Fill in @side from the file that its label names. */
int load_saved(struct comparison *comparison, unsigned int side);

#define CHANGE_SIZE (2 * NUMBER_SIZE + 16)
#define MARKED_SIZE (NUMBER_SIZE + NR_MARKS)

/* Such as "+1.05% +- 0.20". Empty if a side has no figure. */
const char *format_change(char text[CHANGE_SIZE], struct change change);
/* A whole number has no point. */
const char *format_value(char text[NUMBER_SIZE], double value);
/* The same, and then the signs of its marks. */
const char *format_marked(char text[MARKED_SIZE], const struct figure *figure);

void show_table(const struct comparison *comparison, FILE *file);
void show_json(const struct comparison *comparison, FILE *file);
void show_svg(const struct comparison *comparison, FILE *file);

#endif /* PMUUSER_TOOLS_COMPARE_COMPARISON_H */
