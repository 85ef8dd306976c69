// SPDX-License-Identifier: GPL-2.0-only
/*
 * Catching the SIGILL for an access to the PMU, with a kprobe on its sender.
 *
 * Two things take EL0 access away without passing a wrapper: a write of 0 to
 * kernel.perf_user_access, and KVM restoring a copy that the driver cleared. For
 * those this is the backstop: grant again, and let the read run again. Anything
 * else that could be ours goes to emulate.c.
 */
#include <linux/compat.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "cpu.h"
#include "emulate.h"
#include "machine.h"
#include "set.h"
#include "trap.h"

/* If a read traps this often with access on, something else forbids it. */
#define MAX_RETRIES 1000

static struct kprobe probe;
static bool registered __ro_after_init;
static bool diverted;

static bool reads_slot(u32 insn, unsigned int slot)
{
	return pmuuser_moves_sysreg(insn) && insn & INSN_READS &&
	       (insn & INSN_SYSREG) == pmuuser_machine.family->counter_reg(slot);
}

/*
 * The current thread's granted set whose counter @insn reads. If its page has
 * @gone since the trap, any will do: the retry brings it back.
 */
static struct pmuuser_set *set_read_by(u32 insn, bool gone)
{
	struct pmuuser_set *set;
	unsigned int slot;

	list_for_each_entry(set, &this_cpu_ptr(&pmuuser_cpu)->sets, on_cpu) {
		u32 slots = pmuuser_opened_with(set, PMUUSER_OPEN_DIRECT) ? set->slots : 0;

		for_each_slot(slot, slots) {
			if (gone || reads_slot(insn, slot))
				return set;
		}
	}
	return NULL;
}

static bool grant_again(u32 insn, bool gone)
{
	struct pmuuser_set *set = __this_cpu_read(pmuuser_cpu.granted) ? set_read_by(insn, gone) :
									 NULL;

	if (!set)
		return false;
	/* A switch since the trap may have granted again, so one such case proves nothing. */
	if (!pmuuser_machine.family->has_access())
		set->device.futile_retries = 0;
	else if (++set->device.futile_retries > MAX_RETRIES)
		return false;

	pmuuser_cpu_pause();
	pmuuser_cpu_resume();
	return true;
}

/* Runs in the place of force_signal_inject(), where it may sleep. */
static void signal_unless_emulated(int signal, int code, unsigned long address, unsigned long err)
{
	typeof(&signal_unless_emulated) send_signal = (void *)probe.addr;

	if (!pmuuser_emulate())
		send_signal(signal, code, address, err);
	module_put(THIS_MODULE);
}

/* The arguments are force_signal_inject()'s. Nothing can interrupt a probe's handler. */
static int before_signal(struct kprobe *unused, struct pt_regs *regs)
{
	unsigned long caller = procedure_link_pointer(regs);
	__le32 code = 0;
	bool gone;

	if ((int)regs_get_kernel_argument(regs, 0) != SIGILL || is_compat_task() ||
	    within_module(caller, THIS_MODULE))
		return 0;
	gone = copy_from_user_nofault(&code, (void __user *)current_pt_regs()->pc, sizeof(code));

	if (grant_again(le32_to_cpu(code), gone)) {
		instruction_pointer_set(regs, caller);
		return 1;
	}
	if (!(gone || pmuuser_moves_sysreg(le32_to_cpu(code))) ||
	    READ_ONCE(THIS_MODULE->state) != MODULE_STATE_LIVE || !try_module_get(THIS_MODULE))
		return 0;
	WRITE_ONCE(diverted, true);
	instruction_pointer_set(regs, (unsigned long)signal_unless_emulated);
	return 1;
}

void __init pmuuser_trap_init(void)
{
	int err;

	probe.symbol_name = "force_signal_inject";
	probe.pre_handler = before_signal;
	err = register_kprobe(&probe);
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
	/* A thread may have been preempted between its module_put() and its return. */
	if (READ_ONCE(diverted))
		synchronize_rcu_tasks();
}

bool pmuuser_trap_is_armed(void)
{
	return registered;
}
