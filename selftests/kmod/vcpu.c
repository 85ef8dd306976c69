// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support.h"
#include "vcpu.h"

#define MEMORY_SIZE 0x10000
#define GIC_DISTRIBUTOR 0x8000000
#define GIC_REDISTRIBUTOR 0x80a0000
#define PMU_INTERRUPT 23

/* The guest's variables, as words of its memory. Its code starts at 0. */
enum { ROUNDS = 0x100, HAS_PMU, SPINS, COUNT };

/* A store beyond its memory ends each KVM_RUN. */
__asm__("	.pushsection .rodata\n"
	"	.balign	4\n"
	"	.globl	guest_start, guest_end\n"
	"guest_start:\n"
	"	mov	x0, #0x800\n"
	"	mov	x7, #0x100000\n"
	"	mov	x6, #0\n"
	"	ldr	x2, [x0, #8]\n"
	"	cbz	x2, 1f\n"
	"	mov	x1, #0x08\n"
	"	msr	pmevtyper0_el0, x1\n"
	"	msr	pmcntenset_el0, x2\n"
	"	msr	pmcr_el0, x2\n"
	"	isb\n"
	"1:	ldr	x1, [x0]\n"
	"	cbz	x2, 2f\n"
	"	mrs	x3, pmevcntr0_el0\n"
	"2:	subs	x1, x1, #1\n"
	"	b.ne	2b\n"
	"	cbz	x2, 3f\n"
	"	mrs	x4, pmevcntr0_el0\n"
	"3:	sub	w4, w4, w3\n"
	"	add	x6, x6, #1\n"
	"	stp	x6, x4, [x0, #16]\n"
	"	str	x6, [x7]\n"
	"	b	1b\n"
	"guest_end:\n"
	"	.popsection");

extern const char guest_start[], guest_end[];

bool have_kvm(void)
{
	return !access("/dev/kvm", R_OK | W_OK);
}

bool have_guest_pmu(void)
{
	int kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
	bool have = !on_apple() && ioctl(kvm, KVM_CHECK_EXTENSION, KVM_CAP_ARM_PMU_V3) > 0;

	close(kvm);
	return have;
}

static int set_attribute(int fd, uint32_t group, uint64_t name, const void *value)
{
	struct kvm_device_attr attr = { .group = group, .attr = name, .addr = (uintptr_t)value };

	return ioctl(fd, KVM_SET_DEVICE_ATTR, &attr);
}

/* A PMU needs an interrupt controller. */
static int add_pmu(const struct vcpu *vcpu)
{
	uint64_t distributor = GIC_DISTRIBUTOR, redistributor = GIC_REDISTRIBUTOR;
	struct kvm_create_device gic = { .type = KVM_DEV_TYPE_ARM_VGIC_V3 };
	int irq = PMU_INTERRUPT, failed;

	if (ioctl(vcpu->vm, KVM_CREATE_DEVICE, &gic))
		return -1;
	failed = set_attribute(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_V3_ADDR_TYPE_DIST,
			       &distributor) ||
		 set_attribute(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_V3_ADDR_TYPE_REDIST,
			       &redistributor) ||
		 set_attribute(gic.fd, KVM_DEV_ARM_VGIC_GRP_CTRL, KVM_DEV_ARM_VGIC_CTRL_INIT,
			       NULL) ||
		 set_attribute(vcpu->fd, KVM_ARM_VCPU_PMU_V3_CTRL, KVM_ARM_VCPU_PMU_V3_IRQ, &irq) ||
		 set_attribute(vcpu->fd, KVM_ARM_VCPU_PMU_V3_CTRL, KVM_ARM_VCPU_PMU_V3_INIT, NULL);
	close(gic.fd);
	return failed;
}

static int create(struct vcpu *vcpu, int kvm, bool pmu)
{
	struct kvm_userspace_memory_region region = {
		.memory_size = MEMORY_SIZE,
		.userspace_addr = (uintptr_t)vcpu->memory,
	};
	struct kvm_vcpu_init init;

	/*
	 * A type is the guest's address size, and 0 asks for more than some cores have.
	 * Even a stop signal makes this fail.
	 */
	vcpu->vm = TEMP_FAILURE_RETRY(ioctl(kvm, KVM_CREATE_VM, 32));
	if (vcpu->vm < 0 || ioctl(vcpu->vm, KVM_SET_USER_MEMORY_REGION, &region) ||
	    ioctl(vcpu->vm, KVM_ARM_PREFERRED_TARGET, &init))
		return -1;
	vcpu->fd = ioctl(vcpu->vm, KVM_CREATE_VCPU, 0);
	init.features[0] |= pmu << KVM_ARM_VCPU_PMU_V3;
	return vcpu->fd < 0 || ioctl(vcpu->fd, KVM_ARM_VCPU_INIT, &init) || (pmu && add_pmu(vcpu));
}

int vcpu_open(struct vcpu *vcpu, uint64_t rounds, bool pmu)
{
	int kvm, err;

	*vcpu = (struct vcpu){ .vm = -1, .fd = -1 };
	vcpu->memory =
		mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (vcpu->memory == MAP_FAILED)
		return -errno;
	memcpy(vcpu->memory, guest_start, guest_end - guest_start);
	vcpu->memory[ROUNDS] = rounds;
	vcpu->memory[HAS_PMU] = pmu;

	kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
	err = kvm < 0 || create(vcpu, kvm, pmu) ? -errno : 0;
	close(kvm);
	if (err)
		vcpu_close(vcpu);
	return err;
}

void vcpu_close(struct vcpu *vcpu)
{
	close(vcpu->fd);
	close(vcpu->vm);
	munmap(vcpu->memory, MEMORY_SIZE);
	vcpu->memory = NULL;
}

void vcpu_set_rounds(struct vcpu *vcpu, uint64_t rounds)
{
	vcpu->memory[ROUNDS] = rounds;
}

struct step *workload_vcpu(struct workload *workload, const struct vcpu *vcpu)
{
	return workload_call(workload, SYS_ioctl, vcpu->fd, KVM_RUN, 0);
}

uint64_t vcpu_spins(const struct vcpu *vcpu)
{
	return vcpu->memory[SPINS];
}

uint64_t vcpu_count(const struct vcpu *vcpu)
{
	return vcpu->memory[COUNT];
}
