/* SPDX-License-Identifier: MIT */
/* Guessing which event a mistyped name stands for. */
#ifndef PMUUSER_LIB_EVENTS_NEAREST_H
#define PMUUSER_LIB_EVENTS_NEAREST_H

#include "machine/machine.h"

/* The event that @word, which is shorter than NAME_BYTES, is a slip for; or NULL. */
const char *pmuuser__nearest_name(const struct pmuuser__machine *machine, const char *word);

/* The best guess so far. Start with zeros. */
struct guess {
	const char *name;
	unsigned int cost;
};

/* Make @name the guess if @word could be a slip for it, and more easily than for the last. */
void pmuuser__consider(struct guess *best, const char *word, const char *name);

#endif /* PMUUSER_LIB_EVENTS_NEAREST_H */
