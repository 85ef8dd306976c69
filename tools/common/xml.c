// SPDX-License-Identifier: MIT
/* Text in the drawings. */
#include <locale.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "common/cli.h"

void put_xml(FILE *file, const char *text, size_t most)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	for (size_t left = strlen(text), length; left && most--; text += length, left -= length) {
		mbstate_t state = { 0 };
		wchar_t c;

		length = mbrtowc(&c, text, left, &state);
		if (length > left || !iswprint(c)) {
			fputc('?', file);
			length = 1;
		} else if (c > '~' || strchr("<>&\"'", c)) {
			fprintf(file, "&#%d;", (int)c);
		} else {
			fputc(c, file);
		}
	}
}
