// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two things take EL0 access away without passing a wrapper: a write of 0 to
 * kernel.perf_user_access, and KVM restoring a copy that the driver cleared.
 * Catch the SIGILL that would follow, grant again, and let the read run again.
 */
#include <linux/compat.h>
#include <linux/kprobes.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "cpu.h"
#include "machine.h"
#include "set.h"
#include "trap.h"

#define INSN_MRS 0xd5200000
#define INSN_RT GENMASK(4, 0)

/* If a read traps this often with access on, something else forbids it. */
#define MAX_RETRIES 1000

static bool registered __ro_after_init;

static bool reads_slot(u32 insn, unsigned int slot)
{
	return (insn & ~INSN_RT) == (INSN_MRS | pmuuser_machine.family->counter_reg(slot));
}

/*
 * The current thread's granted set whose counter the instruction at @pc reads.
 * If its page has gone since the trap, any will do: the retry brings it back.
 */
static struct pmuuser_set *set_read_at(unsigned long pc)
{
	struct pmuuser_set *set;
	unsigned int slot;
	__le32 insn;
	bool gone;

	gone = copy_from_user_nofault(&insn, (void __user *)pc, sizeof(insn));
	list_for_each_entry(set, &this_cpu_ptr(&pmuuser_cpu)->sets, on_cpu) {
		u32 slots = set->grant ? set->slots : 0;

		for_each_slot(slot, slots) {
			if (gone || reads_slot(le32_to_cpu(insn), slot))
				return set;
		}
	}
	return NULL;
}

/* The arguments are force_signal_inject()'s. Nothing can interrupt a probe's handler. */
static int before_signal(struct kprobe *probe, struct pt_regs *regs)
{
	struct pmuuser_set *set;

	if ((int)regs_get_kernel_argument(regs, 0) != SIGILL || is_compat_task() ||
	    !__this_cpu_read(pmuuser_cpu.granted))
		return 0;
	set = set_read_at(current_pt_regs()->pc);
	if (!set)
		return 0;

	/* A switch since the trap may have granted again, so one such case proves nothing. */
	if (!pmuuser_machine.family->has_access())
		set->futile_retries = 0;
	else if (++set->futile_retries > MAX_RETRIES)
		return 0;

	pmuuser_cpu_pause();
	pmuuser_cpu_resume();
	instruction_pointer_set(regs, procedure_link_pointer(regs));
	return 1;
}

static struct kprobe probe = {
	.symbol_name = "force_signal_inject",
	.pre_handler = before_signal,
};

void __init pmuuser_trap_init(void)
{
	int err = register_kprobe(&probe);

	registered = !err;
	if (err)
		pr_notice(
			"no backstop, since a kprobe failed (%pe): writing kernel.perf_user_access or sampling a KVM guest can make a read trap\n",
			ERR_PTR(err));
}

void pmuuser_trap_exit(void)
{
	if (registered)
		unregister_kprobe(&probe);
}

bool pmuuser_trap_is_armed(void)
{
	return registered;
}
