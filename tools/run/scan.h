/* SPDX-License-Identifier: MIT */
/* Looking through a program's code. Those that fail say why. */
#ifndef PMUUSER_TOOLS_RUN_SCAN_H
#define PMUUSER_TOOLS_RUN_SCAN_H

#include <stdbool.h>

/* Whether the code in the ELF file @fd, called @path, leaves the rest of the PMU alone. */
bool run_scan_code(int fd, const char *path);

/* The same for each library that the program at @path, open as @fd, is linked with. */
bool run_scan_libraries(int fd, const char *path);

#endif /* PMUUSER_TOOLS_RUN_SCAN_H */
