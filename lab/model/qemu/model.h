/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the model share. docs/model.md describes its behaviour. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "cpu.h"
#include "cpregs.h"
#include "internals.h"
#include "model/hooks.h"

#define MAX_COUNTERS 33
#define NEVER UINT64_MAX

/*
 * An event is a set of kinds of instruction, each of which adds one to it, and
 * a whole number that every instruction adds. With no fraction to carry, counts
 * add up the same however they are cut. Event 0 never occurs.
 */
#define OTHER_KIND BIT(NR_KINDS)
#define EVERY(weight) ((weight) << (NR_KINDS + 1))
#define ALL_KINDS (EVERY(1) - 1)

#define EVENT_INSTRUCTIONS EVERY(1)
#define EVENT_BRANCHES (BIT(BRANCH_RETURN + 1) - 1)
#define EVENT_TAKEN (EVENT_BRANCHES & ~(BIT(BRANCH_COND_UNTAKEN) | BIT(BRANCH_TEST_UNTAKEN)))
#define EVENT_CONDITIONAL (BIT(BRANCH_COND_UNTAKEN) | BIT(BRANCH_COND_TAKEN))
#define EVENT_CALLS (BIT(BRANCH_CALL) | BIT(BRANCH_INDIRECT_CALL))
#define EVENT_RETURNS BIT(BRANCH_RETURN)
#define EVENT_INDIRECT (BIT(BRANCH_INDIRECT_JUMP) | BIT(BRANCH_INDIRECT_CALL) | EVENT_RETURNS)

/* The events that the model counts have PMUv3's numbers, below this. */
#define NR_EVENTS 0x80
#define INST_RETIRED 0x08
#define CPU_CYCLES 0x11

/* The values of ID_AA64DFR0_EL1.PMUVer. */
#define PMUVER_V3P1 4
#define PMUVER_V3P5 6
#define PMUVER_V3P9 9
#define PMUVER_IMPDEF 0xf

/* What the meters count, apart for EL0 and EL1, and for EL2. */
enum meter { METER_ACCESSES, METER_BARRIERS, NR_METERS };

struct model_core;

/**
 * struct pmu_family - an architecture of PMU
 * @init: allocate a new core's state, and add the family's properties
 * @realize: define its registers
 * @wipe: lose all state, as when the power goes
 * @survives_idle: whether a power-down idle state spares it; optional
 * @enabled: a mask that includes each counter that is counting
 * @event: what counter @n counts at the current exception level
 * @headroom: how many events make counter @n overflow, or NEVER
 * @add: count events on counter @n
 * @interrupt: bring the interrupt's state up to date, and return its level
 */
struct pmu_family {
	void (*init)(struct model_core *core);
	void (*realize)(struct model_core *core);
	void (*wipe)(struct model_core *core);
	bool (*survives_idle)(struct model_core *core);
	uint64_t (*enabled)(struct model_core *core);
	uint32_t (*event)(struct model_core *core, unsigned int n);
	uint64_t (*headroom)(struct model_core *core, unsigned int n);
	void (*add)(struct model_core *core, unsigned int n, uint64_t events);
	bool (*interrupt)(struct model_core *core);
};

extern const struct pmu_family pmuv3_family, apple_family;

/**
 * struct core_type - a kind of core
 * @name: QEMU's name for it
 * @family: its PMU
 * @cycles_per_instruction: whole, so that cycles add up the same however they are cut
 * @counters: PMUv3's event counters
 * @width: their bits
 * @common_events: PMUv3's events 0 to 63 that it has
 * @midr: set for the types that QEMU lacks, which are built on its Cortex-A76
 *	or, if they have PMUv3p9, on its Neoverse N2
 * @slots: PMMIR's number of operations in a cycle, if it has the slot events
 * @starved_slots: how many of them the front end always leaves empty
 * @extended_events: those of 0x4000 to 0x403f that it has
 * @v3p9: it has PMUv3p9, and may have the instruction counter
 */
struct core_type {
	const char *name;
	const struct pmu_family *family;
	unsigned int cycles_per_instruction;
	unsigned int counters;
	unsigned int width;
	uint64_t common_events;
	uint32_t midr;
	unsigned int slots;
	unsigned int starved_slots;
	uint64_t extended_events;
	bool v3p9;
};

/**
 * struct flaws - what the architecture allows a PMU, each set by the property pmu-NAME
 * @skid: instructions from an overflow to its interrupt
 * @linger: instructions for which the interrupt outlasts its cause
 * @stale: the most events by which a read may be behind
 * @noise: the most instructions' worth of events that an exception or a return adds
 * @faster: how many of the invented cycles make one count of cycles
 * @hidden: the core claims to have PMUv3p1, as under some hypervisors
 */
struct flaws {
	uint32_t skid;
	uint32_t linger;
	uint32_t stale;
	uint32_t noise;
	uint32_t faster;
	uint32_t hidden;
};

/**
 * struct model_core - one virtual CPU
 * @cpu: QEMU's side of it
 * @type: its kind
 * @family: its PMU, or NULL if it has none
 * @pmu: the family's own state
 * @counters: the property pmu-counters
 * @icntr: the property pmu-icntr: whether it has the instruction counter
 * @flaws: how it falls short of the ideal
 * @events: what each of PMUv3's event numbers counts
 * @meters: what software has done below EL2, and at it
 * @barriers_seen: the tally of ISBs when @meters were last brought up to date
 * @exceptions: how many it has taken or returned from
 * @retired: instructions so far, less those that QEMU has yet to report
 * @counting: the counters that have an @event
 * @event: what each is counting
 * @seen: the total of that event when the counter was last brought up to date
 * @unsettled: how much of each count a read may yet miss
 * @irq: the level of the interrupt line
 * @irq_due: the instruction at which that level is to change, or NEVER
 * @deadline: the instruction at which the PMU next needs attention, or NEVER
 * @powered_down: in a suspend or an idle state that cuts its power
 */
struct model_core {
	ARMCPU *cpu;
	const struct core_type *type;
	const struct pmu_family *family;
	void *pmu;
	uint32_t counters;
	uint32_t icntr;
	struct flaws flaws;
	uint32_t events[NR_EVENTS];
	uint64_t meters[2][NR_METERS];
	uint64_t barriers_seen;
	uint64_t exceptions;

	uint64_t retired;
	uint64_t counting;
	uint32_t event[MAX_COUNTERS];
	uint64_t seen[MAX_COUNTERS];
	uint64_t unsettled[MAX_COUNTERS];
	bool irq;
	uint64_t irq_due;
	uint64_t deadline;
	bool powered_down;
};

static inline struct model_core *env_core(CPUARMState *env)
{
	return env_archcpu(env)->model;
}

static inline struct model_core *cpu_core(CPUState *cs)
{
	return env_core(cpu_env(cs));
}

static inline uint64_t model_tally(struct model_core *core, enum model_kind kind)
{
	return core->cpu->model_branches[kind];
}

/* This changes at each context synchronisation event. */
static inline uint64_t model_context(struct model_core *core)
{
	return core->exceptions + model_tally(core, KIND_ISB);
}

void model_add_property(struct model_core *core, const char *name, uint32_t *value);
void model_init_flaws(struct model_core *core);
void model_realize_flaws(struct model_core *core);
void model_synchronise(struct model_core *core);
uint64_t model_staleness(struct model_core *core, unsigned int n);
uint64_t model_next_disorder(void);
void model_define_events(struct model_core *core);
void model_define_meters(struct model_core *core);
void model_meter_access(struct model_core *core);
void model_meter_barriers(struct model_core *core);
uint64_t model_instructions(struct model_core *core);
void model_count(struct model_core *core);
void model_stop_at_deadline(struct model_core *core);
void model_settle_irq(struct model_core *core);
void model_power_up(struct model_core *core);

#endif /* MODEL_MODEL_H */
