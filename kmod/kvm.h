/* SPDX-License-Identifier: GPL-2.0-only */
/* What pmuv3.c and kvm.c share. */
#ifndef PMUUSER_KVM_H
#define PMUUSER_KVM_H

#include <linux/bits.h>

#define PMCR_E BIT(0)

#define USERENR_EN BIT(0)
#define USERENR_CR BIT(2)
#define USERENR_ER BIT(3)

void pmuuser_kvm_init(void);
void pmuuser_kvm_reset_access(void);
void pmuuser_kvm_revoked(void);
void pmuuser_kvm_exit(void);

#endif /* PMUUSER_KVM_H */
