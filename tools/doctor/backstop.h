/* SPDX-License-Identifier: MIT */
/* pmuuser doctor: whether the module really catches a trapped access to the PMU. */
#ifndef PMUUSER_TOOLS_DOCTOR_BACKSTOP_H
#define PMUUSER_TOOLS_DOCTOR_BACKSTOP_H

#include "common/facts.h"

/* For a child process, which this may end. */
void check_backstop(const struct facts *facts, unsigned int type);

#endif /* PMUUSER_TOOLS_DOCTOR_BACKSTOP_H */
