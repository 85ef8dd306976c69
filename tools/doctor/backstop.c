// SPDX-License-Identifier: MIT
/*
 * pmuuser doctor: whether the module really catches a trapped access to the PMU.
 *
 * Its kprobe can be registered and yet never fire. The same probe serves
 * "pmuuser run", under which a read of PMCR_EL0 always traps.
 */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "doctor/report.h"

/* It interrupts the mrs alone, so stdio is safe. */
static void on_trap(int signo)
{
	(void)signo;
	/* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c) */
	report(FAIL, "backstop", "the module's kprobe does not fire, so a read could get SIGILL");
	cure("write 1 to /sys/kernel/debug/kprobes/enabled; if it is 1, report this as a bug, with this output");
	/* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */
	_exit(0);
}

void check_backstop(const struct trial *trial)
{
	struct pmuuser_ioc_run arg = { .size = sizeof(arg) };
	int ret = device_ioctl(PMUUSER_IOC_RUN, &arg);

	if (ret) {
		report(SKIP, "backstop", "it needs the cycle counter: %s", strerror(-ret));
		return;
	}
	signal(SIGILL, on_trap);
#ifdef __aarch64__
	__asm__ __volatile__("mrs x0, pmcr_el0" : : : "x0", "memory");
#endif
	finding(trial, PASS, "the module caught a trapped access");
}
