/* SPDX-License-Identifier: MIT */
/* The process that keeps the set open. Those that fail say why. */
#ifndef PMUUSER_TOOLS_RUN_HOLDER_H
#define PMUUSER_TOOLS_RUN_HOLDER_H

#include <stdbool.h>

/*
 * Start the process that will keep the set open. Call it before opening the
 * set, or the holder would inherit it and wait for itself. Returns a socket
 * for run_hand_over(), or -1. Closing that dismisses the holder.
 */
int run_start_holder(void);
bool run_hand_over(int holder, int set);

#endif /* PMUUSER_TOOLS_RUN_HOLDER_H */
