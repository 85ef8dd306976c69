/* SPDX-License-Identifier: MIT */
/* What the writers of JSON, CSV and tables share. private.h describes their formats. */
#ifndef PMUUSER_LIB_BASE_OUTPUT_H
#define PMUUSER_LIB_BASE_OUTPUT_H

#include <stdarg.h>

#include "base/util.h"

/* One conversion of a format, or the text up to the next of some stops. */
struct piece {
	const char *text; /* NULL if there is no value */
	bool is_text;
	int width;
	char buffer[NUMBER_SIZE];
};

void pmuuser__take_piece(const char **format, va_list *args, const char *stops,
			 struct piece *piece);

/* The length of the multi-byte character at @text, or 0 if it is not one. */
size_t pmuuser__utf8_length(const unsigned char *text);

#endif /* PMUUSER_LIB_BASE_OUTPUT_H */
