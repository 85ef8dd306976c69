// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the cores under one PMUv3 driver have. The driver asks one of them, but
 * a device tree may give unlike cores one node. So a type has what all have.
 */
#include <linux/bitfield.h>
#include <linux/cpu.h>
#include <linux/smp.h>

#include <asm/cputype.h>

#include "compat.h"
#include "pmuv3.h"

#define DFR0_PMUVER GENMASK(11, 8)
#define DFR1_PMICNTR GENMASK_ULL(39, 36)
#define PMUVER_NOT_V3 15

/* Of the CPU that calls this. One with no PMUv3 has nothing. */
void pmuuser_pmuv3_ask_core(struct pmuuser_core *core)
{
	u8 version = FIELD_GET(DFR0_PMUVER, read_sysreg(id_aa64dfr0_el1));
	u64 low, high;

	*core = (struct pmuuser_core){};
	if (!version || version == PMUVER_NOT_V3)
		return;
	low = read_sysreg(pmceid0_el0);
	high = read_sysreg(pmceid1_el0);
	core->version = version;
	core->slots = BIT(FIELD_GET(PMCR_N, read_sysreg(pmcr_el0))) - 1;
	core->slots |= BIT(PMUUSER_SLOT_PMUV3_CYCLES);
	if (version >= PMUVER_V3P9 && read_sysreg(id_aa64dfr1_el1) & DFR1_PMICNTR)
		core->slots |= BIT(PMUUSER_SLOT_PMUV3_INSTRUCTIONS);
	core->events = lower_32_bits(low) | high << 32;
	core->extended_events = low >> 32 | (high & GENMASK_ULL(63, 32));
	/* The driver makes 64-bit counters overflow at 64 bits, so they never chain. */
	if (version >= PMUVER_V3P5)
		core->events &= ~BIT(EVENT_CHAIN);
}

static void keep_shared(void *data)
{
	struct pmuuser_core *common = data, core;

	pmuuser_pmuv3_ask_core(&core);
	common->version = min(common->version, core.version);
	common->slots &= core.slots;
	common->events &= core.events;
	common->extended_events &= core.extended_events;
}

/* Fill in pmuuser_type::common. For CPUs that are offline there is only the driver's word. */
void pmuuser_pmuv3_survey(struct pmuuser_type *type)
{
	const struct arm_pmu *pmu = type->pmu;
	unsigned int cpu;

	type->common = (struct pmuuser_core){
		.version = pmu->pmuver,
		.slots = type->slots,
		.events = pmu->pmceid_bitmap[0],
		.extended_events = pmu->pmceid_ext_bitmap[0],
	};
	if (pmu->pmuver >= PMUVER_V3P5)
		type->common.events &= ~BIT(EVENT_CHAIN);

	cpus_read_lock();
	for_each_cpu_and(cpu, &pmu->supported_cpus, cpu_online_mask)
		smp_call_function_single(cpu, keep_shared, &type->common, true);
	cpus_read_unlock();
	if (type->common.slots != type->slots)
		pr_notice("%s has unlike cores; using the %lu general counters that all have\n",
			  pmu->name, hweight64(type->common.slots & ~PMUV3_FIXED_SLOTS));
}

/* Whether @core, which calls this, has all that sets on @type rely on. Logs it if not. */
bool pmuuser_pmuv3_measures_up(const struct pmuuser_core *core, const struct pmuuser_type *type)
{
	const struct pmuuser_core *common = &type->common;

	if (core->version >= common->version && !(common->slots & ~core->slots) &&
	    !(common->events & ~core->events & ~BIT(EVENT_CHAIN)) &&
	    !(common->extended_events & ~core->extended_events))
		return true;
	pr_err("CPU %u (MIDR %#x) lacks counters or events that the rest of %s has\n",
	       raw_smp_processor_id(), read_cpuid_id(), type->pmu->name);
	return false;
}
