/* SPDX-License-Identifier: MIT */
/* Guessing which event a mistyped name stands for. */
#ifndef PMUUSER_LIB_EVENTS_NEAREST_H
#define PMUUSER_LIB_EVENTS_NEAREST_H

#include "machine/machine.h"

/* The name most like @word, which is shorter than NAME_BYTES. */
const char *pmuuser__nearest_name(const struct pmuuser__machine *machine, const char *word);

#endif /* PMUUSER_LIB_EVENTS_NEAREST_H */
