// SPDX-License-Identifier: MIT
/* Writing JSON, CSV and tables. */
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#include "base/output.h"

/*
 * The length of the multi-byte character at @text, or 0 if it is not one.
 * mbrtowc() would answer for the program's locale instead.
 */
static size_t utf8_length(const unsigned char *text)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	uint32_t code = *text & (0x7f >> length);

	if (*text < 0xc0 || *text >= 0xf8)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

/* Returns the number of bytes consumed. */
static size_t put_character(FILE *file, const unsigned char *text)
{
	size_t length = *text < 0x80 ? 1 : utf8_length(text);

	if (!length)
		(void)fputs("\\ufffd", file);
	else if (*text == '"' || *text == '\\')
		(void)fprintf(file, "\\%c", *text);
	else if (*text < ' ' || *text == 0x7f)
		(void)fprintf(file, "\\u%04x", *text);
	else
		(void)fwrite(text, 1, length, file);
	return length ? length : 1;
}

static void put_string(FILE *file, const char *text)
{
	(void)fputc('"', file);
	while (*text)
		text += put_character(file, (const unsigned char *)text);
	(void)fputc('"', file);
}

const char *pmuuser__format_real(char text[NUMBER_SIZE], double value, int places)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
	double size = value < 0 ? -value : value, least = 1;

	for (int i = 0; i < places; i++)
		least /= 10;
	if (size >= 1e20 || (size > 0 && size < least))
		(void)snprintf(text, NUMBER_SIZE, "%.2e", value);
	else
		(void)snprintf(text, NUMBER_SIZE, "%.*f", places, value);
	uselocale(before);
	if (plain)
		freelocale(plain);
	return text;
}

const char *pmuuser__format_figure(char text[NUMBER_SIZE], double value)
{
	if (!isfinite(value))
		return "n/a";
	return pmuuser__format_real(text, value, value != 0 && value > -0.1 && value < 0.1 ? 4 : 2);
}

static void new_line(const struct json *json)
{
	(void)fprintf(json->file, "\n%*s", (int)(2 * json->indent), "");
}

static void begin_member(struct json *json, const char *key)
{
	if (json->has_member)
		(void)fputc(',', json->file);
	if (json->depth && json->shapes[json->depth - 1] & JSON_LINES)
		new_line(json);
	else if (json->has_member && !json->compact)
		(void)fputc(' ', json->file);
	if (key) {
		put_string(json->file, key);
		(void)fputs(json->compact ? ":" : ": ", json->file);
	}
	json->has_member = true;
}

void pmuuser__json_open(struct json *json, const char *key, unsigned int shape)
{
	begin_member(json, key);
	(void)fputc(shape & JSON_ARRAY ? '[' : '{', json->file);
	json->shapes[json->depth++] = shape;
	json->indent += !!(shape & JSON_LINES);
	json->has_member = false;
}

void pmuuser__json_close(struct json *json)
{
	unsigned int shape = json->shapes[--json->depth];

	json->indent -= !!(shape & JSON_LINES);
	if (shape & JSON_LINES && json->has_member)
		new_line(json);
	(void)fputc(shape & JSON_ARRAY ? ']' : '}', json->file);
	json->has_member = json->depth;
	if (!json->depth)
		(void)fputc('\n', json->file);
}

void pmuuser__json_text(struct json *json, const char *key, const char *text)
{
	begin_member(json, key);
	if (text)
		put_string(json->file, text);
	else
		(void)fputs("null", json->file);
}

void pmuuser__json_count(struct json *json, const char *key, uint64_t count)
{
	begin_member(json, key);
	(void)fprintf(json->file, "%" PRIu64, count);
}

void pmuuser__json_real(struct json *json, const char *key, double value)
{
	char text[NUMBER_SIZE];

	begin_member(json, key);
	(void)fputs(isfinite(value) ? pmuuser__format_real(text, value, 6) : "null", json->file);
}

void pmuuser__json_bool(struct json *json, const char *key, bool value)
{
	begin_member(json, key);
	(void)fputs(value ? "true" : "false", json->file);
}

static void put_field(struct csv *csv, const char *prefix, const char *text)
{
	if (csv->in_row)
		(void)fputs(csv->separator, csv->file);
	csv->in_row = true;
	if (!*prefix && !strstr(text, csv->separator) && !strpbrk(text, "\"\r\n")) {
		(void)fputs(text, csv->file);
		return;
	}
	(void)fprintf(csv->file, "\"%s", prefix);
	for (; *text; text++) {
		if (*text == '"')
			(void)fputc('"', csv->file);
		(void)fputc(*text, csv->file);
	}
	(void)fputc('"', csv->file);
}

void pmuuser__csv_text(struct csv *csv, const char *text)
{
	put_field(csv, *text && strchr("=+-@\t\r", *text) ? "'" : "", text);
}

void pmuuser__csv_count(struct csv *csv, uint64_t count)
{
	char field[NUMBER_SIZE];

	(void)snprintf(field, sizeof(field), "%" PRIu64, count);
	put_field(csv, "", field);
}

void pmuuser__csv_real(struct csv *csv, double value)
{
	char field[NUMBER_SIZE];

	put_field(csv, "", isfinite(value) ? pmuuser__format_real(field, value, 6) : "");
}

void pmuuser__csv_end_row(struct csv *csv)
{
	(void)fputc('\n', csv->file);
	csv->in_row = false;
}

void pmuuser__print_text(FILE *file, const char *text)
{
	for (; *text; text++)
		(void)fputc((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text, file);
}

void pmuuser__xml_text(FILE *file, const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at;) {
		size_t length = *at < 0x80 ? 1 : utf8_length(at);

		/* XML has no way to write a control character, U+FFFE or U+FFFF. */
		if (!length || *at < ' ' ||
		    (length == 3 && at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe))
			(void)fputc('?', file);
		else if (strchr("<>&\"'", *at))
			(void)fprintf(file, "&#%d;", *at);
		else
			(void)fwrite(at, 1, length, file);
		at += length ?: 1;
	}
}
