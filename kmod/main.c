// SPDX-License-Identifier: GPL-2.0-only
/*
 * pmuuser: performance counters that belong to a thread, read with mrs.
 * docs/architecture.md has the map.
 */
#include <linux/cpuhotplug.h>
#include <linux/module.h>

#include <pmuuser_release.h>

#include "adopt.h"
#include "compat.h"
#include "cpu.h"
#include "device.h"
#include "discover.h"
#include "driver.h"
#include "guest.h"
#include "machine.h"
#include "notifier.h"
#include "perf_core.h"
#include "perf_pmu.h"
#include "reaper.h"
#include "run.h"
#include "set_file.h"
#include "trap.h"

static int hotplug_state __ro_after_init;

/* Under ACPI the driver goes on without one, and merely warns. */
static bool has_interrupt(const struct arm_pmu *pmu, unsigned int cpu)
{
	if (per_cpu_ptr(pmu->hw_events, cpu)->irq > 0)
		return true;
	pr_err("no PMU interrupt: %s would wrap unseen on CPU %u; add one to its device tree node or ACPI table\n",
	       pmu->name, cpu);
	return false;
}

/* An owner would trap on a CPU with no PMU, so none may be online while we are loaded. */
static int cpu_starting(unsigned int cpu)
{
	if (!pmuuser_cpu_online(cpu)) {
		pmuuser_explain_missing_pmu();
		return -ENODEV;
	}
	return has_interrupt(pmuuser_type_of_cpu(cpu)->pmu, cpu) && pmuuser_cpu_admit() ? 0 :
											  -ENODEV;
}

/* Its PMU is reset before it comes back. */
static int cpu_stopping(unsigned int cpu)
{
	pmuuser_cpu_tidy(NULL);
	return 0;
}

static int __init pmuuser_init(void)
{
	int err;

	err = pmuuser_discover() ?: pmuuser_driver_check();
	if (err)
		return err;
	pmuuser_cpu_init();
	if (pmuuser_machine.family->init)
		pmuuser_machine.family->init();

	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perf/pmuuser:online", cpu_starting,
					  cpu_stopping);
	if (hotplug_state < 0)
		return hotplug_state;
	err = pmuuser_set_file_init();
	if (err)
		goto err_hotplug;
	err = pmuuser_perf_init(&pmuuser_pmu);
	if (err)
		goto err_set_file;
	err = perf_pmu_register(&pmuuser_pmu, KBUILD_MODNAME, -1);
	if (err)
		goto err_perf;
	err = pmuuser_adopt_init();
	if (err)
		goto err_pmu;
	pmuuser_guest_init();
	pmuuser_driver_wrap();
	pmuuser_trap_init();
	pmuuser_notifiers_init(pmuuser_trap_is_armed());
	err = misc_register(&pmuuser_device);
	if (err)
		goto err_driver;
	pmuuser_pmu_set_ready();
	pmuuser_run_ready(true);
	return 0;

err_driver:
	pmuuser_notifiers_exit();
	pmuuser_trap_exit();
	pmuuser_driver_unwrap();
	pmuuser_guest_exit();
	pmuuser_adopt_exit();
err_pmu:
	perf_pmu_unregister(&pmuuser_pmu);
err_perf:
	pmuuser_perf_exit();
err_set_file:
	pmuuser_set_file_exit();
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
	pmuuser_reaper_exit();
	pmuuser_notifiers_exit();
	if (pmuuser_machine.family->exit)
		pmuuser_machine.family->exit();
	pmuuser_trap_exit();
	pmuuser_driver_unwrap();
	pmuuser_guest_exit();
	pmuuser_adopt_exit();
	pmuuser_perf_exit();
	pmuuser_set_file_exit();
	cpuhp_remove_state_nocalls(hotplug_state);
}

module_init(pmuuser_init);
module_exit(pmuuser_exit);

MODULE_DESCRIPTION("Per-thread performance counters, read directly from EL0");
MODULE_LICENSE("GPL");
MODULE_VERSION(PMUUSER_RELEASE);
