/* SPDX-License-Identifier: MIT */
/* Where some results came from, so that they can be compared later. */
#ifndef PMUUSER_LIB_MEASURE_ORIGIN_H
#define PMUUSER_LIB_MEASURE_ORIGIN_H

#include "base/output.h"
#include "machine/machine.h"

/* Of the JSON of stat and the harness. Version 1 had no such field. */
#define RESULTS_VERSION 2

/* Add "version", "release", "kernel" and "machine" to an object. */
void pmuuser__json_origin(struct pmuuser__json *json, const struct pmuuser__machine *machine);

#endif /* PMUUSER_LIB_MEASURE_ORIGIN_H */
