/* SPDX-License-Identifier: MIT */
/* White space around what people type. */
#ifndef PMUUSER_LIB_BASE_TRIM_H
#define PMUUSER_LIB_BASE_TRIM_H

#include <string.h>

#define BLANKS " \t\r\n"

/* Cut the white space from both ends of @text. */
static inline char *trimmed(char *text)
{
	size_t length;

	text += strspn(text, BLANKS);
	for (length = strlen(text); length && strchr(BLANKS, text[length - 1]); length--)
		text[length - 1] = '\0';
	return text;
}

#endif /* PMUUSER_LIB_BASE_TRIM_H */
