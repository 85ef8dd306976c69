/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_EMULATE_H
#define PMUUSER_EMULATE_H

#include <linux/bits.h>
#include <linux/types.h>

/* The fields of mrs and msr. */
#define INSN_RT GENMASK(4, 0)
#define INSN_SYSREG GENMASK(20, 5)
#define INSN_READS BIT(21)

static inline bool pmuuser_moves_sysreg(u32 insn)
{
	return (insn & 0xffd00000) == 0xd5100000;
}

bool pmuuser_emulate(void);

#endif /* PMUUSER_EMULATE_H */
