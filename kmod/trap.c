// SPDX-License-Identifier: GPL-2.0-only
/*
 * Catching the SIGILL for an access to the PMU, with a kprobe on its sender.
 *
 * Two things take EL0 access away without passing a wrapper: a write of 0 to
 * kernel.perf_user_access, and KVM restoring a copy that the driver cleared. For
 * those this is the backstop: grant again, and let the read run again. Anything
 * else that could be ours is emulated, in the process context of its thread.
 */
#include <linux/compat.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include <asm/debug-monitors.h>

#include "adopt.h"
#include "cpu.h"
#include "device.h"
#include "machine.h"
#include "pmuv3.h"
#include "run.h"
#include "vpmu.h"

/* The fields of mrs and msr. */
#define INSN_RT GENMASK(4, 0)
#define INSN_SYSREG GENMASK(20, 5)
#define INSN_READS BIT(21)

/* If a read traps this often with access on, something else forbids it. */
#define MAX_RETRIES 1000

static struct kprobe probe;
bool pmuuser_trap_armed __ro_after_init;
static bool diverted;

static bool moves_sysreg(u32 insn)
{
	return (insn & 0xffd00000) == 0xd5100000;
}

/* The slot that @reg is the counter of, or PMUUSER_SLOTS. */
static unsigned int slot_of(u32 reg)
{
	u64 slots = pmuuser_machine.usable;
	unsigned int slot;

	for_each_slot(slot, slots) {
		if (pmuuser_machine.family->counter_reg(slot) == reg)
			return slot;
	}
	return PMUUSER_SLOTS;
}

/* The current thread's granted set that has one of @slots. */
static struct pmuuser_set *granted_set(u64 slots)
{
	struct pmuuser_set *set;

	if (!__this_cpu_read(pmuuser_cpu.granted))
		return NULL;
	list_for_each_entry(set, &this_cpu_ptr(&pmuuser_cpu)->sets, on_cpu) {
		if (pmuuser_opened_with(set, PMUUSER_OPEN_DIRECT) && set->slots & slots)
			return set;
	}
	return NULL;
}

/* If the page of @insn has @gone since the trap, any set will do: the retry brings it back. */
static bool grant_again(u32 insn, bool gone)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	bool reads = !gone && moves_sysreg(insn) && insn & INSN_READS;
	u64 slots = reads ? BIT(slot_of(insn & INSN_SYSREG)) : 0;
	struct pmuuser_set *set = granted_set(gone ? U64_MAX : slots);

	if (!set)
		return false;
	/* A switch since the trap may have granted again, so one such case proves nothing. */
	if (!family->has_access(slots))
		set->device.futile_retries = 0;
	else if (++set->device.futile_retries > MAX_RETRIES)
		return false;

	pmuuser_cpu_pause();
	pmuuser_cpu_resume();
	return family->has_access(slots);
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

/*
 * A branch to guarded code that has no landing pad sends the very same signal, and
 * no mrs or msr is a landing pad. In other code a branch leaves BTYPE set to no effect.
 */
static bool violates_bti(const struct pt_regs *regs)
{
	const struct vm_area_struct *vma;
	bool guarded;

	if (!(regs->pstate & PSR_BTYPE_MASK))
		return false;
	mmap_read_lock(current->mm);
	vma = find_vma_intersection(current->mm, regs->pc, regs->pc + 1);
	guarded = vma && vma->vm_flags & VM_ARM64_BTI;
	mmap_read_unlock(current->mm);
	return guarded;
}

/* Returns whether the instruction at the current thread's pc has now been done. */
static bool emulate(void)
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
	if (!moves_sysreg(insn) || violates_bti(regs))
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

/* Runs in the place of force_signal_inject(), where it may sleep. */
static void signal_unless_emulated(int signal, int code, unsigned long address, unsigned long err)
{
	typeof(&signal_unless_emulated) send_signal = (void *)probe.addr;

	if (!emulate())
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
	if (!(gone || moves_sysreg(le32_to_cpu(code))) ||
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
	pmuuser_trap_armed = !err;
	if (err)
		pr_notice(
			"no backstop, since a kprobe failed (%pe): writing kernel.perf_user_access or sampling a KVM guest can make a read trap\n",
			ERR_PTR(err));
}

void pmuuser_trap_exit(void)
{
	if (pmuuser_trap_armed)
		unregister_kprobe(&probe);
	/* A thread may have been preempted between its module_put() and its return. */
	if (READ_ONCE(diverted))
		synchronize_rcu_tasks();
}
