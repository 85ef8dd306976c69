/* SPDX-License-Identifier: MIT */
/* What the module has borrowed from perf's CPU-wide events, and for whom. */
#ifndef PMUUSER_TOOLS_COMMON_BORROWED_H
#define PMUUSER_TOOLS_COMMON_BORROWED_H

#include "common/facts.h"

/*
 * The processes whose threads hold counters, by pid, which is 0 for those that cannot be named.
 * Returns how many there are, or -1 if this user may not know. Free *@holders either way.
 */
int list_holders(struct pmuuser_ioc_holder **holders);

/* Such as "the cycle counter and 2 general counters, for dd (pid 7)". Returns @text. */
char *describe_borrowed(const struct facts *facts, bool with_holders, char text[SENTENCE_SIZE]);

/* A process's name, safe for a terminal. Returns @text. */
char *process_name(pid_t pid, char *text, size_t size);

#endif /* PMUUSER_TOOLS_COMMON_BORROWED_H */
