/* SPDX-License-Identifier: MIT */
/* Text in the drawings. */
#ifndef PMUUSER_TOOLS_COMMON_XML_H
#define PMUUSER_TOOLS_COMMON_XML_H

#include <stdio.h>

/* At most @most characters. One that XML forbids, or a byte that is not UTF-8, becomes '?'. */
void put_xml(FILE *file, const char *text, size_t most);

#endif /* PMUUSER_TOOLS_COMMON_XML_H */
