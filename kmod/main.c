// SPDX-License-Identifier: GPL-2.0-only
/*
 * pmuuser: performance counters that belong to a thread, read with mrs.
 * docs/architecture.md has the map.
 */
#include <linux/cpuhotplug.h>
#include <linux/module.h>

#include <pmuuser_release.h>

#include "adopt.h"
#include "cpu.h"
#include "device.h"
#include "driver.h"
#include "heir.h"
#include "machine.h"
#include "notifier.h"
#include "perf_pmu.h"
#include "pmuv3.h"
#include "reaper.h"
#include "run.h"
#include "soft.h"
#include "thread.h"

static int hotplug_state __ro_after_init;

/* An owner would trap on a CPU with less than sets rely on, so the two never exist together. */
static int cpu_starting(unsigned int cpu)
{
	int err = pmuuser_cpu_starting(cpu);

	if (!err)
		pmuuser_thread_readmit(cpu);
	if (!err || READ_ONCE(THIS_MODULE->state) != MODULE_STATE_LIVE)
		return err;
	if (!pmuuser_thread_bar(cpu)) {
		pr_err("CPU %u stays offline while any thread has a set\n", cpu);
		return err;
	}
	pr_notice("no set can be opened while CPU %u is online; reload the module\n", cpu);
	return 0;
}

/* Its PMU is reset before it comes back. */
static int cpu_stopping(unsigned int cpu)
{
	pmuuser_cpu_tidy(NULL);
	return 0;
}

static void leave_the_driver(void)
{
	pmuuser_heirs_exit();
	pmuuser_notifiers_exit();
	pmuuser_soft_exit();
	pmuuser_pmuv3_access_exit();
	pmuuser_kvm_exit();
	pmuuser_trap_exit();
	pmuuser_driver_unwrap();
	pmuuser_adopt_exit();
	pmuuser_reaper_exit();
}

static int __init pmuuser_init(void)
{
	int err;

	err = pmuuser_discover() ?: pmuuser_driver_check();
	if (err)
		return err;
	pmuuser_cpu_init();
	pmuuser_kvm_init();

	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perf/pmuuser:online", cpu_starting,
					  cpu_stopping);
	if (hotplug_state < 0)
		return hotplug_state;
	err = perf_pmu_register(&pmuuser_pmu, KBUILD_MODNAME, -1);
	if (err)
		goto err_hotplug;
	err = pmuuser_adopt_init();
	if (err)
		goto err_pmu;
	pmuuser_driver_wrap();
	pmuuser_pmuv3_access_init();
	pmuuser_reaper_init();
	pmuuser_trap_init();
	pmuuser_notifiers_init(pmuuser_trap_armed);
	pmuuser_heirs_init();
	pmuuser_soft_init();
	err = misc_register(&pmuuser_device);
	if (err)
		goto err_driver;
	pmuuser_run_ready(true);
	return 0;

err_driver:
	leave_the_driver();
err_pmu:
	perf_pmu_unregister(&pmuuser_pmu);
err_hotplug:
	cpuhp_remove_state_nocalls(hotplug_state);
	return err;
}

static void __exit pmuuser_exit(void)
{
	/* First, since perf fails a plain event that it offers to a module on its way out. */
	perf_pmu_unregister(&pmuuser_pmu);
	pmuuser_run_ready(false);
	misc_deregister(&pmuuser_device);
	leave_the_driver();
	cpuhp_remove_state_nocalls(hotplug_state);
}

module_init(pmuuser_init);
module_exit(pmuuser_exit);

MODULE_DESCRIPTION("Per-thread performance counters, read directly from EL0");
MODULE_LICENSE("GPL");
MODULE_VERSION(PMUUSER_RELEASE);
