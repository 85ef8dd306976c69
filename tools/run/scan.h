/* SPDX-License-Identifier: MIT */
/* The parts of "pmuuser run". Those that fail say why. */
#ifndef PMUUSER_TOOLS_RUN_H
#define PMUUSER_TOOLS_RUN_H

#include <stdbool.h>

/* Whether the code in the ELF file @fd, called @path, leaves the rest of the PMU alone. */
bool run_scan_code(int fd, const char *path);

/* The same for each library that the program at @path, open as @fd, is linked with. */
bool run_scan_libraries(int fd, const char *path);

/*
 * Start the process that will keep the set open. Call it before opening the
 * set, or the holder would inherit it and wait for itself. Returns a socket
 * for run_hand_over(), or -1. Closing that dismisses the holder.
 */
int run_start_holder(void);
bool run_hand_over(int holder, int set);

#endif /* PMUUSER_TOOLS_RUN_H */
