/* SPDX-License-Identifier: MIT */
/* Whether this is a virtual machine, and what that costs. For doctor and info. */
#ifndef PMUUSER_TOOLS_DOCTOR_VIRTUAL_H
#define PMUUSER_TOOLS_DOCTOR_VIRTUAL_H

#include <stdbool.h>

bool in_virtual_machine(void);
/* In one, print a line that starts with @label. */
void describe_virtual_machine(const char *label);

#endif /* PMUUSER_TOOLS_DOCTOR_VIRTUAL_H */
