/* SPDX-License-Identifier: MIT */
/* pmuuser doctor: real counts of known work. */
#ifndef PMUUSER_TOOLS_DOCTOR_COUNT_H
#define PMUUSER_TOOLS_DOCTOR_COUNT_H

#include "common/facts.h"

/* These pin the caller, and may crash or hang it. */
void check_counters(const struct facts *facts, unsigned int type);
void check_count(const struct facts *facts, unsigned int type);
void check_divider(const struct facts *facts, unsigned int type);
void check_wrap(const struct facts *facts, unsigned int type);
void check_overflow(const struct facts *facts, unsigned int type);
void check_migration(const struct facts *facts, unsigned int type);
/* Pin the caller to one of @type's CPUs. False if none will have it. */
bool enter_type(const struct core_type *type);

#endif /* PMUUSER_TOOLS_DOCTOR_COUNT_H */
