// SPDX-License-Identifier: MIT
/* Writing JSON. */
#include <string.h>

#include "base/output.h"

/* mbrtowc() would answer for the program's locale instead. */
size_t pmuuser__utf8_length(const unsigned char *text)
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
	size_t length = *text < 0x80 ? 1 : pmuuser__utf8_length(text);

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

static void new_line(const struct pmuuser__json *json)
{
	(void)fprintf(json->file, "\n%*s", 2 * __builtin_popcount(json->in_lines), "");
}

static void begin_token(struct pmuuser__json *json)
{
	if (json->last == JSON_VALUE)
		(void)fputc(',', json->file);
	if (json->last != JSON_KEY && json->in_lines & 1)
		new_line(json);
	else if (json->last != JSON_OPENING && !json->compact)
		(void)fputc(' ', json->file);
}

static void open_container(struct pmuuser__json *json, char bracket, bool in_lines)
{
	begin_token(json);
	(void)fputc(bracket, json->file);
	json->in_lines = json->in_lines << 1 | in_lines;
	json->depth++;
	json->last = JSON_OPENING;
}

static void close_container(struct pmuuser__json *json, char bracket)
{
	bool in_lines = json->in_lines & 1;

	json->in_lines >>= 1;
	if (in_lines && json->last == JSON_VALUE)
		new_line(json);
	(void)fputc(bracket, json->file);
	json->last = JSON_VALUE;
	if (!--json->depth)
		(void)fputc('\n', json->file);
}

static void put_scalar(struct pmuuser__json *json, const struct piece *piece, bool is_key)
{
	begin_token(json);
	if (piece->text && piece->is_text)
		put_string(json->file, piece->text);
	else
		(void)fputs(piece->text ?: "null", json->file);
	(void)fputs(is_key ? ":" : "", json->file);
	json->last = is_key ? JSON_KEY : JSON_VALUE;
}

void pmuuser__json(struct pmuuser__json *json, const char *format, ...)
{
	struct piece piece;
	va_list args;

	va_start(args, format);
	while (*(format += strspn(format, " :,\n"))) {
		if (*format == '{' || *format == '[') {
			open_container(json, *format, format[1] == '\n');
			format++;
		} else if (*format == '}' || *format == ']') {
			close_container(json, *format++);
		} else if (!strncmp(format, "null", strlen("null"))) {
			put_scalar(json, &(struct piece){ 0 }, false);
			format += strlen("null");
		} else {
			pmuuser__take_piece(&format, &args, ":", &piece);
			put_scalar(json, &piece, *format == ':');
		}
	}
	va_end(args);
}
