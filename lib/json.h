/* SPDX-License-Identifier: MIT */
/* Writing JSON. */
#ifndef PMUUSER_LIB_JSON_H
#define PMUUSER_LIB_JSON_H

#include <stdio.h>

/*
 * Write @text as a JSON string, with its quotes, or null if it is NULL. Each
 * byte that is not valid UTF-8 becomes U+FFFD. Errors are left in ferror().
 */
void pmuuser__json_string(FILE *file, const char *text);

#endif /* PMUUSER_LIB_JSON_H */
