// SPDX-License-Identifier: GPL-2.0-only
/*
 * The types of core, and a machine with several of them.
 *
 * All the cores of a machine share translated code, so its types must all have
 * the same instruction set.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/units.h"
#include "model/model.h"

/* The events that perf's tables list for each core, and CHAIN. */
#define A55_EVENTS 0x01f0ae7f7fffffffULL
#define A76_EVENTS 0x00f2ae7f7fff0f3fULL
#define A710_EVENTS 0xfef2ae7f7fff0f3fULL
#define N1_EXTENDED 0xfULL
#define N2_EXTENDED 0x770f0f1a7fULL
#define A710_EXTENDED 0x770f0f1a70ULL

#define DFR1_PMICNTR BIT_ULL(36)

static const struct core_type core_types[] = {
	{ "cortex-a55", &pmuv3_family, 3, 6, 32, A55_EVENTS },
	{ "cortex-a76", &pmuv3_family, 2, 6, 32, A76_EVENTS },
	{ "neoverse-n1", &pmuv3_family, 1, 6, 32, A76_EVENTS, .extended_events = N1_EXTENDED },
	{ "neoverse-n2", &pmuv3_family, 1, 6, 64, A710_EVENTS, .slots = 5, .starved_slots = 1,
	  .extended_events = N2_EXTENDED },
	{ "model-a710", &pmuv3_family, 1, 20, 64, A710_EVENTS, 0x412fd471, 5, 2,
	  .extended_events = A710_EXTENDED },
	{ "model-a725", &pmuv3_family, 2, 6, 64, A710_EVENTS, 0x410fd871, 5, 2,
	  .extended_events = N2_EXTENDED, .v3p9 = true },
	{ "model-x925", &pmuv3_family, 1, 6, 64, A710_EVENTS, 0x410fd851, 10, 2,
	  .extended_events = N2_EXTENDED, .v3p9 = true },
	{ "apple-icestorm", &apple_family, 2, .width = 48, .midr = 0x611f0221 },
	{ "apple-firestorm", &apple_family, 1, .width = 48, .midr = 0x611f0231 },
	{ "apple-blizzard", &apple_family, 2, .width = 64, .midr = 0x611f0320 },
	{ "apple-avalanche", &apple_family, 1, .width = 64, .midr = 0x611f0330 },
};

/* The machine's property cpu-types: the type of each CPU, with colons between. */
static char **cpu_types;

static void set_cpu_types(Object *machine, const char *list, Error **errp)
{
	g_strfreev(cpu_types);
	cpu_types = g_strsplit(list, ":", 0);
}

void model_add_machine_properties(ObjectClass *machine)
{
	object_class_property_add_str(machine, "cpu-types", NULL, set_cpu_types);
}

const char *model_cpu_type(unsigned int index, const char *first_type)
{
	return cpu_types && index < g_strv_length(cpu_types) ? cpu_types[index] : first_type;
}

static const struct core_type *type_of(Object *cpu)
{
	g_autofree char *name = cpu_model_from_type(object_get_typename(cpu));

	for (size_t i = 0; i < ARRAY_SIZE(core_types); i++)
		if (!strcmp(name, core_types[i].name))
			return &core_types[i];
	error_report("the model has no core of type %s", name);
	exit(1);
}

void model_add_property(struct model_core *core, const char *name, uint32_t *value)
{
	object_property_add_uint32_ptr(OBJECT(core->cpu), name, value, OBJ_PROP_FLAG_READWRITE);
}

void model_init(CPUState *cs)
{
	struct model_core *core = g_new0(struct model_core, 1);

	core->cpu = ARM_CPU(cs);
	core->cpu->model = core;
	core->type = type_of(OBJECT(cs));
	core->counters = core->type->counters;
	core->irq_due = NEVER;
	core->deadline = NEVER;
	core->icntr = core->type->v3p9;
	model_add_property(core, "pmu-counters", &core->counters);
	if (core->icntr)
		model_add_property(core, "pmu-icntr", &core->icntr);
	model_init_flaws(core);
	core->type->family->init(core);
}

static gboolean is_pmu_register(gpointer key, gpointer value, gpointer unused)
{
	const ARMCPRegInfo *reg = value;

	return g_str_has_prefix(reg->name, "PM");
}

static void set_version(ARMCPU *cpu, unsigned int version)
{
	cpu->isar.id_aa64dfr0 = FIELD_DP64(cpu->isar.id_aa64dfr0, ID_AA64DFR0, PMUVER, version);
}

static void identify_pmu(struct model_core *core)
{
	ARMCPU *cpu = core->cpu;

	cpu->isar.reset_pmcr_el0 &= core->type->v3p9 ? 0 : ~PMCRN_MASK;
	cpu->isar.reset_pmcr_el0 |= core->counters << PMCRN_SHIFT;
	if (!arm_feature(&cpu->env, ARM_FEATURE_PMU))
		return;
	if (core->flaws.hidden)
		set_version(cpu, PMUVER_V3P1);
	else if (core->icntr)
		cpu->isar.id_aa64dfr1 |= DFR1_PMICNTR;
}

/* Define the core's system registers, with our PMU in the place of QEMU's. */
void model_realize(CPUState *cs)
{
	struct model_core *core = cpu_core(cs);
	ARMCPU *cpu = core->cpu;

	if (core->counters > PMCRN_MASK >> PMCRN_SHIFT) {
		error_report("pmu-counters is at most %d", PMCRN_MASK >> PMCRN_SHIFT);
		exit(1);
	}
	identify_pmu(core);
	register_cp_regs_for_features(cpu);
	g_hash_table_foreach_remove(cpu->cp_regs, is_pmu_register, NULL);

	if (arm_feature(&cpu->env, ARM_FEATURE_PMU)) {
		core->family = core->type->family;
		core->family->realize(core);
		model_define_events(core);
		model_define_meters(core);
		model_realize_flaws(core);
	}
}

/* The size of the pages that the running core's TLB maintenance may be about. */
uint64_t model_page_size(void)
{
	static const uint64_t granules[] = { 4 * KiB, 64 * KiB, 16 * KiB, 64 * KiB };
	const uint64_t *tcr;

	if (!current_cpu)
		return 64 * KiB;
	tcr = cpu_env(current_cpu)->cp15.tcr_el;
	return MAX(granules[extract64(tcr[1], 14, 2)], granules[extract64(tcr[2], 14, 2)]);
}

static void derived_core_init(Object *object)
{
	ARMCPU *cpu = ARM_CPU(object);
	const struct core_type *type = cpu->model->type;
	bool apple = type->family == &apple_family;

	cpu->midr = type->midr;
	if (!apple) {
		set_version(cpu, type->v3p9 ? PMUVER_V3P9 : PMUVER_V3P5);
		return;
	}
	set_version(cpu, PMUVER_IMPDEF);
	/* Apple's cores have no AArch32, and PMCR3 is where a Cortex has CBAR. */
	cpu->isar.id_aa64pfr0 = FIELD_DP64(cpu->isar.id_aa64pfr0, ID_AA64PFR0, EL0, 1);
	unset_feature(&cpu->env, ARM_FEATURE_CBAR);
	unset_feature(&cpu->env, ARM_FEATURE_CBAR_RO);
}

static void register_derived_cores(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(core_types); i++) {
		g_autofree char *name =
			g_strdup_printf(ARM_CPU_TYPE_NAME("%s"), core_types[i].name);
		TypeInfo info = {
			.name = name,
			.parent = core_types[i].v3p9 ? ARM_CPU_TYPE_NAME("neoverse-n2") :
						       ARM_CPU_TYPE_NAME("cortex-a76"),
			.instance_init = derived_core_init,
		};

		if (core_types[i].midr)
			type_register_static(&info);
	}
}

type_init(register_derived_cores);
