/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_PERF_ATTR_H
#define PMUUSER_PERF_ATTR_H

#include "set.h"

struct pmuuser_set *pmuuser_set_from_attr(struct perf_event *event);

#endif /* PMUUSER_PERF_ATTR_H */
