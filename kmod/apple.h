/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_APPLE_H
#define PMUUSER_APPLE_H

#include "family.h"

extern const struct pmuuser_family pmuuser_apple;

void pmuuser_apple_explain_missing(u32 midr);

#endif /* PMUUSER_APPLE_H */
