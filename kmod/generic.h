/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_GENERIC_H
#define PMUUSER_GENERIC_H

#include <linux/perf_event.h>

static inline bool pmuuser_is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

unsigned int pmuuser_generic_of(const struct perf_event_attr *attr);
u32 pmuuser_types_that_count(u16 code);
u16 pmuuser_generic_code(unsigned int generic, u32 types);

#endif /* PMUUSER_GENERIC_H */
