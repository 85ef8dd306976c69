// SPDX-License-Identifier: MIT
/* Writing a user's text so that it stays text. */
#include <stdint.h>

#include "quote.h"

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

void pmuuser__json_string(FILE *file, const char *text)
{
	if (!text) {
		(void)fputs("null", file);
		return;
	}
	(void)fputc('"', file);
	while (*text)
		text += put_character(file, (const unsigned char *)text);
	(void)fputc('"', file);
}

void pmuuser__print_text(FILE *file, const char *text)
{
	for (; *text; text++)
		(void)fputc((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text, file);
}
