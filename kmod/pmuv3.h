/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_PMUV3_H
#define PMUUSER_PMUV3_H

#include "family.h"

extern const struct pmuuser_family pmuuser_pmuv3;

#endif /* PMUUSER_PMUV3_H */
