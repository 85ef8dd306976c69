/* SPDX-License-Identifier: MIT */
/* Starting a count near its counter's overflow, for a check of the hardware. */
#ifndef PMUUSER_LIB_SET_MODULE_PRESET_H
#define PMUUSER_LIB_SET_MODULE_PRESET_H

#include <pmuuser.h>

/* Start each count of a set that the module serves from @value. */
int pmuuser__module_preset(struct pmuuser *set, uint64_t value);

#endif /* PMUUSER_LIB_SET_MODULE_PRESET_H */
