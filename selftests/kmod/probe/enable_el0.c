// SPDX-License-Identifier: GPL-2.0-only
/* What the usual enable-EL0 modules do: open every CPU's PMU to everyone. */
#include <linux/module.h>
#include <linux/smp.h>

#include <asm/sysreg.h>

static void set_access(void *on)
{
	write_sysreg(on ? 0xf : 0, pmuserenr_el0);
	if (on)
		return;
	write_sysreg(U32_MAX, pmcntenclr_el0);
	isb();
	write_sysreg(U32_MAX, pmovsclr_el0);
	/* As the driver resets it: P, C, LC and LP. */
	write_sysreg(0xc6, pmcr_el0);
}

static int enable_again(const char *text, const struct kernel_param *param)
{
	on_each_cpu(set_access, THIS_MODULE, true);
	return 0;
}
module_param_call(again, enable_again, NULL, NULL, 0200);

static int __init enable_init(void)
{
	on_each_cpu(set_access, THIS_MODULE, true);
	return 0;
}

static void __exit enable_exit(void)
{
	on_each_cpu(set_access, NULL, true);
}

module_init(enable_init);
module_exit(enable_exit);
MODULE_DESCRIPTION("Real EL0 access to the PMU, for comparison");
MODULE_LICENSE("GPL");
