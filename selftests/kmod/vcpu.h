/* SPDX-License-Identifier: GPL-2.0-only */
/* The smallest KVM guest: one vCPU that spins at EL1 for a while each time that it is run. */
#ifndef SELFTESTS_VCPU_H
#define SELFTESTS_VCPU_H

#include "workload.h"

struct vcpu {
	int vm;
	int fd;
	uint64_t *memory;
};

bool have_kvm(void);
/* Not on Apple cores, nor where the clusters' PMUs are of different versions. */
bool have_guest_pmu(void);
/* With @pmu, the guest counts its own spins. Returns 0 or -errno. */
int vcpu_open(struct vcpu *vcpu, uint64_t rounds, bool pmu);
void vcpu_close(struct vcpu *vcpu);
void vcpu_set_rounds(struct vcpu *vcpu, uint64_t rounds);
/* A step that runs one spin of the guest. */
struct step *workload_vcpu(struct workload *workload, const struct vcpu *vcpu);
/* How many spins the guest has finished, and the instructions that it counted in the last. */
uint64_t vcpu_spins(const struct vcpu *vcpu);
uint64_t vcpu_count(const struct vcpu *vcpu);

#endif /* SELFTESTS_VCPU_H */
