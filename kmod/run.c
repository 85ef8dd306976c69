// SPDX-License-Identifier: GPL-2.0-only
/* Putting a thread under "pmuuser run": when it asks, or with serve=1 at its first access. */
#include <linux/compat.h>
#include <linux/module.h>

#include "driver.h"
#include "heir.h"
#include "machine.h"
#include "notifier.h"
#include "perf_pmu.h"
#include "reaper.h"
#include "run.h"
#include "switch.h"
#include "vpmu.h"

/* The module's parameter lock protects these. */
static bool serve, module_ready, serving;

/* The driver can leave EL0 access on, and then a first access would not trap. */
static void update_serving(void)
{
	bool wanted = serve && module_ready && !pmuuser_machine.family->el0_can_write;

	if (wanted != serving)
		pmuuser_driver_watch_access(wanted);
	WRITE_ONCE(serving, wanted);
}

static int set_serve(const char *text, const struct kernel_param *param)
{
	int err = param_set_bool(text, param);

	update_serving();
	return err;
}

static const struct kernel_param_ops serve_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_serve,
	.get = param_get_bool,
};
module_param_cb(serve, &serve_ops, &serve, 0644);
MODULE_PARM_DESC(serve, "Serve PMU accesses of all who can open the device (default N)");

void pmuuser_run_ready(bool ready)
{
	kernel_param_lock(THIS_MODULE);
	module_ready = ready;
	update_serving();
	kernel_param_unlock(THIS_MODULE);
}

/* Apple's cores have no such registers, and AArch32 has other instructions for them. */
bool pmuuser_run_has_registers(void)
{
	return !pmuuser_machine.family->el0_can_write && !in_compat_syscall();
}

static int start(bool registers)
{
	struct pmuuser_set *set = pmuuser_vpmu_new(registers, GFP_KERNEL_ACCOUNT);
	int err;

	if (!set)
		return -ENOMEM;
	err = pmuuser_heirs_are_served() ? pmuuser_notifier_start(set) : -ENOENT;
	if (err == -ENOENT) {
		err = PTR_ERR_OR_ZERO(pmuuser_pmu_carry(set));
		if (!err)
			pmuuser_reaper_keep(set);
	}
	pmuuser_set_put(set);
	return err;
}

/* PMUUSER_IOC_RUN, whose @flags the caller may have. */
int pmuuser_run(u32 flags)
{
	bool registers = pmuuser_run_has_registers() && !(flags & PMUUSER_RUN_PERF_ONLY);
	int err = pmuuser_vpmu_current() ? 0 : start(registers);
	struct pmuuser_set *set = pmuuser_vpmu_current();

	if (!set)
		return err ?: -ESRCH;
	if (registers != set->run.registers)
		return -EEXIST;
	if (flags & PMUUSER_RUN_KERNEL)
		pmuuser_visit(set, pmuuser_vpmu_allow_kernel, NULL);
	return 0;
}

/* The current thread has no PMU of its own, and has tried to use one. NULL if it gets none. */
struct pmuuser_set *pmuuser_run_serve(void)
{
	if (!READ_ONCE(serving) || !pmuuser_may_open_device() || start(true))
		return NULL;
	return pmuuser_vpmu_current();
}
