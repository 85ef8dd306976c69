/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_GENERIC_H
#define PMUUSER_GENERIC_H

#include <linux/types.h>

struct perf_event_attr;

unsigned int pmuuser_generic_of(const struct perf_event_attr *attr);
u16 pmuuser_generic_code(unsigned int generic, u32 types);

#endif /* PMUUSER_GENERIC_H */
