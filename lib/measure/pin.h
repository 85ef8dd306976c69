/* SPDX-License-Identifier: MIT */
/* The calling thread's affinity. */
#ifndef PMUUSER_LIB_MEASURE_PIN_H
#define PMUUSER_LIB_MEASURE_PIN_H

#include <sched.h>

/* Get and set the calling thread's affinity, with a message on failure. */
int pmuuser__get_affinity(cpu_set_t *cpus);
int pmuuser__set_affinity(const cpu_set_t *cpus);

#endif /* PMUUSER_LIB_MEASURE_PIN_H */
