/* SPDX-License-Identifier: MIT */
/* The registers that a sample takes, by perf's numbers and by DWARF's. */
#ifndef PMUUSER_LIB_PROFILE_ARCH_H
#define PMUUSER_LIB_PROFILE_ARCH_H

#include <asm/perf_regs.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __aarch64__

#define SAMPLED_FP PERF_REG_ARM64_X29
#define SAMPLED_LR PERF_REG_ARM64_LR
#define SAMPLED_SP PERF_REG_ARM64_SP
#define SAMPLED_PC PERF_REG_ARM64_PC
#define SAMPLED_RESULT PERF_REG_ARM64_X0
#define SAMPLED_ALL ((1ULL << (PERF_REG_ARM64_PC + 1)) - 1)
#define DWARF_FP 29
#define DWARF_SP 31
#define RETURN_POPS 0
#define FETCH_LR "%lr"
#define FETCH_RESULT "%x0" /* "$retval" is refused for a probe that is placed by address */
#define FETCH_GOROUTINE "%x28"

/* XPACLRI knows the size of an address, and is a NOP where nothing is signed. */
static inline uint64_t without_signature(uint64_t address)
{
	register uint64_t lr __asm__("x30") = address;

	__asm__("hint #7" : "+r"(lr));
	return lr;
}

#else

#define SAMPLED_FP PERF_REG_X86_BP
#define SAMPLED_LR PERF_REG_X86_IP /* there is none, and no unwind table asks for it */
#define SAMPLED_SP PERF_REG_X86_SP
#define SAMPLED_PC PERF_REG_X86_IP
#define SAMPLED_RESULT PERF_REG_X86_AX
#define SAMPLED_ALL 0xff0fffULL /* but for the segment registers, which perf refuses */
#define DWARF_FP 6
#define DWARF_SP 7
#define RETURN_POPS 8
#define FETCH_LR "\\0"
#define FETCH_RESULT "%ax"
#define FETCH_GOROUTINE "%r14"

static inline uint64_t without_signature(uint64_t address)
{
	return address;
}

#endif

#define SAMPLED_FRAME (1ULL << SAMPLED_FP | 1ULL << SAMPLED_LR | 1ULL << SAMPLED_SP)

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

#endif /* PMUUSER_LIB_PROFILE_ARCH_H */
