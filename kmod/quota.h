/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_QUOTA_H
#define PMUUSER_QUOTA_H

struct pmuuser_quota;

unsigned int pmuuser_quota_limit(void);
struct pmuuser_quota *pmuuser_quota_charge(void);
void pmuuser_quota_refund(struct pmuuser_quota *quota);

#endif /* PMUUSER_QUOTA_H */
