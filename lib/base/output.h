/* SPDX-License-Identifier: MIT */
/* Writing a user's text so that it stays text. */
#ifndef PMUUSER_LIB_QUOTE_H
#define PMUUSER_LIB_QUOTE_H

#include <stdio.h>

/*
 * Write @text as a JSON string, with its quotes, or null if it is NULL. Each
 * byte that is not valid UTF-8 becomes U+FFFD. Errors are left in ferror().
 */
void pmuuser__json_string(FILE *file, const char *text);

/* Write @text with '?' for each control character, which could break a row or reach a terminal. */
void pmuuser__print_text(FILE *file, const char *text);

#endif /* PMUUSER_LIB_QUOTE_H */
