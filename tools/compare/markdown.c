// SPDX-License-Identifier: MIT
/* pmuuser compare: Markdown, as GitHub and GitLab show it in a comment or a job's summary. */
#include "compare/show.h"

/* As code, so that it cannot become a link, an image or a mention of someone. */
static void put_code(FILE *file, const char *text, bool in_table)
{
	size_t fence = 1, run = 0;
	const char *gap = strchr(text, '`') ? " " : "";

	if (!*text)
		return;
	for (const char *at = text; *at; at++) {
		run = *at == '`' ? run + 1 : 0;
		fence = run >= fence ? run + 1 : fence;
	}
	for (size_t i = 0; i < fence; i++)
		fputc('`', file);
	fputs(gap, file);
	for (const char *at = text; *at; at++) {
		/* Some readers would take a backslash before ours to escape that. */
		if (in_table && *at == '|')
			fputs(at > text && at[-1] == '\\' ? " \\" : "\\", file);
		pmuuser__print_text(file, (char[]){ *at, '\0' });
	}
	fputs(gap, file);
	for (size_t i = 0; i < fence; i++)
		fputc('`', file);
}

/* A figure has marks, and its unit may come from a file. */
static void put_plain(FILE *file, const char *text)
{
	for (; *text; text++) {
		if (strchr("\\`*_[]<>&~|@#:$", *text))
			fputc('\\', file);
		pmuuser__print_text(file, (char[]){ *text, '\0' });
	}
}

static void put_name(FILE *file, const char *text)
{
	fputs("| ", file);
	put_code(file, text, true);
	fputc(' ', file);
}

static void put_line(FILE *file, const struct comparison *comparison, const struct line *line,
		     bool named)
{
	char value[MARKED_SIZE], change[CHANGE_SIZE];

	if (named)
		put_name(file, line->subject.name);
	if (has_core_types(comparison))
		put_name(file, line->subject.core_type);
	put_name(file, line->subject.event);
	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		enum verdict verdict = verdict_of(comparison, line, side);
		const char *bold = is_bad(verdict) ? "**" : "";

		fputs("| ", file);
		put_plain(file, format_marked(value, line, side));
		fputc(' ', file);
		if (!side)
			continue;
		fprintf(file, "| %s ", format_change(change, change_of(line, side)));
		fprintf(file, "| %s%s%s ", bold, verdict ? verdict_words[verdict] : "", bold);
	}
	fputs("|\n", file);
}

static void put_headings(FILE *file, const struct comparison *comparison, bool named)
{
	bool typed = has_core_types(comparison);

	fprintf(file, "\n%s%s| event | [1] ", named ? "| case " : "", typed ? "| core type " : "");
	for (unsigned int side = 1; side < comparison->nr_sides; side++)
		fprintf(file, "| [%u] | change | verdict ", side + 1);
	fprintf(file, "|\n%s%s|---|--:", named ? "|---" : "", typed ? "|---" : "");
	for (unsigned int side = 1; side < comparison->nr_sides; side++)
		fputs("|--:|--:|---", file);
	fputs("|\n", file);
}

/* Nobody who reads this sees the warnings on stderr. */
static void put_marks(FILE *file, const struct comparison *comparison)
{
	unsigned int marks = 0;

	for (unsigned int side = 0; side < comparison->nr_sides; side++)
		marks |= comparison->sides[side].marks;
	for (unsigned int mark = 0; mark < NR_MARKS; mark++)
		if (marks & BIT(mark))
			fprintf(file, "\nFigures that are marked `%c` %s.\n", mark_words[mark].sign,
				mark_words[mark].meaning);
}

void show_markdown(const struct comparison *comparison, FILE *file)
{
	bool named = false, any = false;
	char summary[SUMMARY_SIZE];

	if (comparison->nr_sides > 1)
		fprintf(file, "**%s**\n\n", format_summary(summary, comparison));
	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		fprintf(file, "- [%u] ", side + 1);
		put_code(file, comparison->sides[side].label, false);
		fputc('\n', file);
	}
	for (size_t i = 0; i < comparison->nr_lines; i++) {
		named |= comparison->lines[i].subject.name[0] != 0;
		any |= is_shown(comparison, &comparison->lines[i]);
	}
	if (any)
		put_headings(file, comparison, named);
	for (size_t i = 0; i < comparison->nr_lines; i++)
		if (is_shown(comparison, &comparison->lines[i]))
			put_line(file, comparison, &comparison->lines[i], named);
	put_marks(file, comparison);
}
