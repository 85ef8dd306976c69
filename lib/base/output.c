// SPDX-License-Identifier: MIT
/* Values as text, for the writers of JSON, CSV and tables. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/output.h"

#define DEFAULT_PLACES 6

/* Whatever the locale. With @keep_small, what would look like 0 gets an exponent. */
static const char *format_real(char text[NUMBER_SIZE], double value, int places, bool keep_small)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
	double size = value < 0 ? -value : value, least = 1;

	for (int i = 0; i < places; i++)
		least /= 10;
	if (size >= 1e20 || (keep_small && size > 0 && size < least))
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
	return format_real(text, value, value != 0 && value > -0.1 && value < 0.1 ? 4 : 2, true);
}

/* @spec follows a '%'. Returns what follows the conversion. */
static const char *convert(const char *spec, va_list *args, struct piece *piece)
{
	char *end;
	int places;

	piece->width = (int)strtol(spec, &end, 10);
	places = *end == '.' ? (int)strtol(end + 1, &end, 10) : -1;
	piece->is_text = *end == 's' || *end == '%';
	if (piece->is_text) {
		piece->text = *end == '%' ? "%" : va_arg(*args, const char *);
	} else if (*end == 'd') {
		piece->text = va_arg(*args, int) ? "true" : "false";
	} else if (*end == 'f') {
		double value = va_arg(*args, double);

		format_real(piece->buffer, value, places < 0 ? DEFAULT_PLACES : places, places < 0);
		piece->text = isfinite(value) ? piece->buffer : NULL;
	} else if (*end == 'j') {
		(void)snprintf(piece->buffer, NUMBER_SIZE, "%ju", va_arg(*args, uintmax_t));
		end++;
	} else {
		(void)snprintf(piece->buffer, NUMBER_SIZE, "%u", va_arg(*args, unsigned int));
	}
	return end + 1;
}

void pmuuser__take_piece(const char **format, va_list *args, const char *stops, struct piece *piece)
{
	size_t length = strcspn(*format, stops);

	*piece = (struct piece){ .text = piece->buffer, .is_text = true };
	if (**format == '%') {
		*format = convert(*format + 1, args, piece);
		return;
	}
	length = length < NUMBER_SIZE ? length : NUMBER_SIZE - 1;
	memcpy(piece->buffer, *format, length);
	*format += length;
}

void pmuuser__print_text(FILE *file, const char *text)
{
	for (; *text; text++)
		(void)fputc((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text, file);
}
