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

#include "backstop.h"
#include "cpu.h"
#include "machine.h"
#include "set.h"

#define INSN_MRS 0xd5200000
#define INSN_RT GENMASK(4, 0)

/* If a read traps this often with access on, something else forbids it. */
#define MAX_RETRIES 1000

static bool registered __ro_after_init;

/* The current thread's granted set whose counter @insn reads. */
static struct pmuuser_set *set_read_by(u32 insn)
{
	struct pmuuser_set *set;
	unsigned int slot;

	list_for_each_entry(set, &this_cpu_ptr(&pmuuser_cpu)->sets, on_cpu) {
		u32 slots = set->grant ? set->slots : 0;

		for_each_slot(slot, slots) {
			if ((insn & ~INSN_RT) ==
			    (INSN_MRS | pmuuser_machine.family->counter_reg(slot)))
				return set;
		}
	}
	return NULL;
}

/* The arguments are force_signal_inject()'s. Nothing can interrupt a probe's handler. */
static int before_signal(struct kprobe *probe, struct pt_regs *regs)
{
	struct pt_regs *user = current_pt_regs();
	struct pmuuser_set *set;
	__le32 insn;

	if ((int)regs_get_kernel_argument(regs, 0) != SIGILL || is_compat_task() ||
	    !__this_cpu_read(pmuuser_cpu.granted))
		return 0;
	if (copy_from_user_nofault(&insn, (void __user *)user->pc, sizeof(insn)))
		return 0;
	set = set_read_by(le32_to_cpu(insn));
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

void __init pmuuser_backstop_init(void)
{
	int err = register_kprobe(&probe);

	registered = !err;
	if (err)
		pr_notice(
			"no backstop, since a kprobe failed (%pe): writing kernel.perf_user_access or sampling a KVM guest can make a read trap\n",
			ERR_PTR(err));
}

void pmuuser_backstop_exit(void)
{
	if (registered)
		unregister_kprobe(&probe);
}

bool pmuuser_backstop_is_armed(void)
{
	return registered;
}
