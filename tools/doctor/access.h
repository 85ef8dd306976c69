/* SPDX-License-Identifier: MIT */
/* pmuuser doctor: the module, its device, and perf's permission. */
#ifndef PMUUSER_TOOLS_DOCTOR_ACCESS_H
#define PMUUSER_TOOLS_DOCTOR_ACCESS_H

#include "common/facts.h"

void check_module(const struct facts *facts);
void check_device(const struct facts *facts);
/* Returns whether this user may call perf_event_open(). */
bool check_perf(const struct facts *facts);

#endif /* PMUUSER_TOOLS_DOCTOR_ACCESS_H */
