/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_DISCOVER_H
#define PMUUSER_DISCOVER_H

int pmuuser_discover(void);
void pmuuser_explain_missing_pmu(void);

#endif /* PMUUSER_DISCOVER_H */
