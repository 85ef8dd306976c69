/* SPDX-License-Identifier: MIT */
/* pmuuser compare: figures from several sides, in lines; getting them and showing them. */
#ifndef PMUUSER_TOOLS_COMPARE_COMPARISON_H
#define PMUUSER_TOOLS_COMPARE_COMPARISON_H

#include "common/cli.h"
#include "stat/job.h"

#define MAX_SIDES 12
#define ALL_TYPES "all"

struct json_object;

struct figure {
	double value; /* NAN if the side has none */
	double error; /* its standard error, or NAN */
	double samples;
	double amount; /* of work that it is for, such as bytes, or 0 */
};

/* What a line is about. A share is the part of a whole run that fell on one core type. */
struct subject {
	const char *name; /* of the case, or empty */
	const char *core_type;
	const char *event;
	bool share;
};

struct line {
	struct subject subject;
	struct figure figures[MAX_SIDES];
};

/* A command or a file. */
struct side {
	char *label;
	struct json_object *origin; /* with "machine", "kernel" and "path", if it knows them */
	struct json_object *core_types; /* whose keys are those that it has figures for */
	bool saved;
	bool strayed; /* the command left the core type that it was started on */
	bool scaled; /* some figure was for another amount than the first side's */
};

struct comparison {
	struct side sides[MAX_SIDES];
	unsigned int nr_sides;
	struct line *lines;
	size_t nr_lines;
	struct json_object *index; /* from a subject to its lines */
};

/*
 * Give @side a figure. If it has one for @subject already, this goes in a further
 * line, or with @add is added to that. Ends the program if memory runs out.
 */
void comparison_put(struct comparison *comparison, unsigned int side, struct subject subject,
		    struct figure figure, bool add);
/* Whether two names are of one event. */
bool is_same_event(const char *a, const char *b);
void comparison_free(struct comparison *comparison);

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

/* Fill in @side from the file that its label names. */
int load_saved(struct comparison *comparison, unsigned int side);

#define CHANGE_SIZE (2 * NUMBER_SIZE + 16)

/* Such as "+1.05% +- 0.20". Empty if a side has no figure. */
const char *format_change(char text[CHANGE_SIZE], struct change change);
/* A whole number has no point. */
const char *format_value(char text[NUMBER_SIZE], double value);

void show_table(const struct comparison *comparison, FILE *file);
void show_json(const struct comparison *comparison, FILE *file);
void show_svg(const struct comparison *comparison, FILE *file);

#endif /* PMUUSER_TOOLS_COMPARE_COMPARISON_H */
