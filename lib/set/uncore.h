/* SPDX-License-Identifier: MIT */
/* The uncore events of a set that counts CPUs. */
#ifndef PMUUSER_LIB_SET_UNCORE_H
#define PMUUSER_LIB_SET_UNCORE_H

#include "set/set.h"

/* Open each on every PMU that it names. @carriers receives the CPUs that they are opened on. */
int pmuuser__add_uncore(struct set *set, struct perf_scope scope, cpu_set_t *carriers);

#endif /* PMUUSER_LIB_SET_UNCORE_H */
