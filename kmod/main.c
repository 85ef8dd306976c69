// SPDX-License-Identifier: GPL-2.0-only
/*
 * pmuuser: performance counters that belong to a thread, read with mrs.
 * docs/architecture.md has the map.
 */
#include <linux/cpuhotplug.h>
#include <linux/module.h>

#include <pmuuser_release.h>

#include "backstop.h"
#include "cpu.h"
#include "device.h"
#include "driver.h"
#include "handle.h"
#include "machine.h"
#include "notifier.h"
#include "pmu.h"

static int hotplug_state __ro_after_init;

static int __init pmuuser_init(void)
{
	int err;

	err = pmuuser_machine_discover();
	if (err)
		return err;
	pmuuser_cpu_init();
	if (pmuuser_machine.family->init)
		pmuuser_machine.family->init();

	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perf/pmuuser:online",
					  pmuuser_cpu_online, NULL);
	if (hotplug_state < 0)
		return hotplug_state;
	err = pmuuser_handle_init();
	if (err)
		goto err_hotplug;
	err = pmuuser_pmu_register();
	if (err)
		goto err_handle;
	err = pmuuser_driver_wrap();
	if (err)
		goto err_pmu;
	pmuuser_backstop_init();
	pmuuser_notifiers_init();
	err = misc_register(&pmuuser_device);
	if (err)
		goto err_driver;
	pmuuser_pmu_open_doors();
	return 0;

err_driver:
	pmuuser_notifiers_exit();
	pmuuser_backstop_exit();
	pmuuser_driver_unwrap();
err_pmu:
	perf_pmu_unregister(&pmuuser_pmu);
err_handle:
	pmuuser_handle_exit();
err_hotplug:
	cpuhp_remove_state_nocalls(hotplug_state);
	return err;
}

static void __exit pmuuser_exit(void)
{
	misc_deregister(&pmuuser_device);
	pmuuser_notifiers_exit();
	if (pmuuser_machine.family->exit)
		pmuuser_machine.family->exit();
	pmuuser_backstop_exit();
	pmuuser_driver_unwrap();
	perf_pmu_unregister(&pmuuser_pmu);
	pmuuser_handle_exit();
	cpuhp_remove_state_nocalls(hotplug_state);
}

module_init(pmuuser_init);
module_exit(pmuuser_exit);

MODULE_DESCRIPTION("Per-thread performance counters, read directly from EL0");
MODULE_LICENSE("GPL");
MODULE_VERSION(PMUUSER_RELEASE);
