// SPDX-License-Identifier: GPL-2.0-only
/* Serving an access to the PMU that has trapped, in the process context of its thread. */
#include <linux/mm.h>
#include <linux/ratelimit.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include <asm/debug-monitors.h>

#include "emulate.h"
#include "machine.h"
#include "pmuv3_regs.h"
#include "reader.h"
#include "run.h"
#include "set_file.h"
#include "vpmu.h"

/* The slot that @reg is the counter of, or PMUUSER_SLOTS. */
static unsigned int slot_of(u32 reg)
{
	u32 slots = pmuuser_machine.usable;
	unsigned int slot;

	for_each_slot(slot, slots) {
		if (pmuuser_machine.family->counter_reg(slot) == reg)
			return slot;
	}
	return PMUUSER_SLOTS;
}

/* Whether a reader of perf's page would make this access. */
static bool is_like_a_reader(u32 reg, bool write)
{
	return reg == REG_PMSELR ||
	       (!write && (reg == REG_PMCCNTR || reg == REG_PMXEVCNTR ||
			   (reg >= REG_PMEVCNTR(0) && reg < REG_PMEVTYPER(0))));
}

static bool serve(const struct pt_regs *regs, u32 reg, bool write, u64 *value)
{
	struct pmuuser_set *set = pmuuser_vpmu_current();
	const char *why;
	char name[16];
	bool reader;

	if (!write && slot_of(reg) < PMUUSER_SLOTS &&
	    pmuuser_set_file_peek(regs->regs[0], slot_of(reg), value))
		return true;
	if (!pmuuser_vpmu_name(reg, name, sizeof(name)))
		return false;
	reader = is_like_a_reader(reg, write) && pmuuser_reader_restart(reg == REG_PMCCNTR);
	if (!set && !reader)
		set = pmuuser_run_serve();
	if (!write)
		*value = 0;
	why = set ? pmuuser_vpmu_access(set, reg, write, value, reader) : NULL;
	if (reader || !set)
		return reader;
	if (why)
		pr_info_ratelimited("%s[%d] gets SIGILL for %s %s_el0: %s\n", current->comm,
				    task_pid_nr(current), write ? "writing" : "reading", name, why);
	return !why;
}

/* arm64_skip_faulting_instruction(), which is not exported. */
static void skip_instruction(struct pt_regs *regs)
{
	regs->pc += AARCH64_INSN_SIZE;
	regs->pstate &= ~PSR_BTYPE_MASK;
	if (test_thread_flag(TIF_SINGLESTEP))
		regs->pstate &= ~DBG_SPSR_SS;
}

/* Returns whether the instruction at the current thread's pc has now been done. */
bool pmuuser_emulate(void)
{
	struct pt_regs *regs = current_pt_regs();
	unsigned int rt;
	__le32 code;
	u64 value;
	u32 insn;

	/* The code may be execute-only. */
	if (get_user(code, (__le32 __user *)regs->pc) &&
	    access_process_vm(current, regs->pc, &code, sizeof(code), FOLL_FORCE) != sizeof(code))
		return false;
	insn = le32_to_cpu(code);
	if (!pmuuser_moves_sysreg(insn))
		return false;

	rt = insn & INSN_RT;
	value = pt_regs_read_reg(regs, rt);
	if (!serve(regs, insn & INSN_SYSREG, !(insn & INSN_READS), &value))
		return false;
	if (insn & INSN_READS)
		pt_regs_write_reg(regs, rt, value);
	skip_instruction(regs);
	return true;
}
