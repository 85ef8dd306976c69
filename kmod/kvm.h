/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_KVM_H
#define PMUUSER_KVM_H

void pmuuser_kvm_init(void);
void pmuuser_kvm_reset_access(void);
void pmuuser_kvm_revoked(void);
void pmuuser_kvm_exit(void);

#endif /* PMUUSER_KVM_H */
