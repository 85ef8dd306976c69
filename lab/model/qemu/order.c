// SPDX-License-Identifier: GPL-2.0-only
/*
 * The order checker. A write to a PMUv3 register is sure to be seen at once only
 * by accesses to that register under the same name. All else must wait for an
 * ISB, an exception or a return from one.
 *
 * The model could delay the writes, but most runs would then come out right by
 * luck. It applies them at once, and reports each access that relied on that.
 */
#include "qemu/osdep.h"
#include "model/pmuv3.h"

/* These stand for any counter's, the fixed ones included. */
#define COUNT PMEVCNTR0
#define TYPE PMEVTYPER0

enum {
	READ = BIT(0),
	WRITE = BIT(1),
	/* Only for the counters that are enabled. */
	IF_ENABLED = BIT(2),
	/* With the PMU off, Linux's driver takes back a group that does not fit, and has no ISB. */
	IF_ON = BIT(3),
};

/*
 * The accesses, by the second index, that depend on a write of the first for the
 * same counter. Three dependencies are missing on purpose:
 *
 * - EL0's on PMUSERENR and PMUACR. Only a higher level writes those, and the
 *   return to EL0 synchronises.
 * - A count's on a write that clears PMCR.E, and a write of a count on one that
 *   sets PMCR.P. Linux's driver does without an ISB in its interrupt handler and
 *   after a power-down.
 * - A read of a count on its enabling. It may be stale in any case.
 */
static const uint8_t dependencies[TYPE + 1][TYPE + 1] = {
	/* The two names of one mask. */
	[PMCNTENSET][PMCNTENCLR] = READ | WRITE | IF_ON,
	[PMCNTENCLR][PMCNTENSET] = READ | WRITE,
	[PMINTENSET][PMINTENCLR] = READ | WRITE | IF_ON,
	[PMINTENCLR][PMINTENSET] = READ | WRITE,
	[PMOVSSET][PMOVSCLR] = READ | WRITE,
	[PMOVSCLR][PMOVSSET] = READ | WRITE,

	/* A counter must have stopped before it is taken for final, or changed. */
	[PMCNTENCLR][COUNT] = READ | WRITE,
	[PMCNTENCLR][TYPE] = WRITE,
	[PMCNTENCLR][PMZR] = WRITE,
	[PMCNTENCLR][PMCR_RESET] = WRITE,
	[PMCNTENCLR][PMOVSCLR] = READ | WRITE,
	[PMCNTENCLR][PMOVSSET] = READ,
	[PMCNTENCLR][PMCR_START] = WRITE,

	/* It must be set up before it starts. */
	[COUNT][PMCNTENSET] = WRITE,
	[TYPE][PMCNTENSET] = WRITE,
	[PMZR][PMCNTENSET] = WRITE,
	[PMCR][PMCNTENSET] = WRITE,
	[PMOVSCLR][PMCNTENSET] = WRITE,
	[COUNT][PMCR_START] = WRITE | IF_ENABLED,
	[TYPE][PMCR_START] = WRITE | IF_ENABLED,
	[PMZR][PMCR_START] = WRITE | IF_ENABLED,
	[PMOVSCLR][PMCR_START] = WRITE | IF_ENABLED,

	/* A flag and its interrupt must not overlap by accident. */
	[PMOVSCLR][PMINTENSET] = WRITE,
	[PMINTENCLR][PMOVSSET] = WRITE,

	/* Other ways of changing a count. */
	[COUNT][PMZR] = WRITE,
	[PMZR][COUNT] = READ | WRITE,
	[COUNT][PMCR_RESET] = WRITE,
	[PMCR_RESET][COUNT] = READ,
	[COUNT][PMSWINC] = WRITE,
	[TYPE][PMSWINC] = WRITE,
	[PMZR][PMSWINC] = WRITE,
	[PMCR][PMSWINC] = WRITE,
	[PMCNTENSET][PMSWINC] = WRITE,
	[PMCNTENCLR][PMSWINC] = WRITE,
	[PMSWINC][COUNT] = READ | WRITE,
	[PMSWINC][PMOVSCLR] = READ | WRITE,
	[PMSWINC][PMOVSSET] = READ,
};

/* The addresses in the reports, for the guest to put names to. */
static GQueue unnamed = G_QUEUE_INIT;

static enum reg kind_of(enum reg reg)
{
	return reg < COUNT ? reg : reg - counter_of(reg);
}

static bool is_selected(const struct access *access)
{
	enum reg named = (uintptr_t)access->info->opaque;

	return named == PMXEVCNTR || named == PMXEVTYPER;
}

static bool depends(const struct access *access, const struct access *earlier, uint64_t enabled,
		    bool on)
{
	unsigned int rule = dependencies[kind_of(earlier->reg)][kind_of(access->reg)];
	uint64_t counters = earlier->counters & access->counters;

	if (earlier->reg == PMSELR)
		return is_selected(access);
	if (earlier->reg == access->reg)
		return is_selected(earlier) != is_selected(access);
	if (!(rule & (access->write ? WRITE : READ)) || (rule & IF_ON && !on))
		return false;
	return rule & IF_ENABLED ? counters & enabled : counters;
}

/* lab/run looks for these lines. Each pair of instructions gets one. */
static void report(const struct access *access, const struct access *earlier)
{
	static GHashTable *reported;
	char *line = g_strdup_printf("order: the %s of %s at %#" PRIx64
				     " depends on the write of %s at %#" PRIx64 "\n",
				     access->write ? "write" : "read", access->info->name,
				     access->pc, earlier->info->name, earlier->pc);

	if (!reported)
		reported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (!g_hash_table_add(reported, line))
		return;
	fputs(line, stderr);
	g_queue_push_tail(&unnamed, (void *)access->pc);
	g_queue_push_tail(&unnamed, (void *)earlier->pc);
}

/* Returns 0 when there are no more. */
uint64_t model_next_disorder(void)
{
	return (uintptr_t)g_queue_pop_head(&unnamed);
}

static void remember(struct order *order, const struct access *write)
{
	struct access *slot = order->writes, *end = slot + order->nr_writes;
	uint64_t counters = write->counters;

	while (slot < end && slot->reg != write->reg)
		slot++;
	if (slot < end)
		counters |= slot->counters;
	else
		order->nr_writes++;
	*slot = *write;
	slot->counters = counters;
}

void order_check(struct model_core *core, struct order *order, struct access *access,
		 uint64_t enabled, bool on)
{
	/* The translator tallies only A64's ISB. */
	if (!is_a64(&core->cpu->env))
		return;
	if (order->context != model_context(core)) {
		order->context = model_context(core);
		order->nr_writes = 0;
	}
	access->pc = core->cpu->env.pc;
	for (unsigned int i = 0; i < order->nr_writes; i++)
		if (depends(access, &order->writes[i], enabled, on))
			report(access, &order->writes[i]);
	if (access->write && (access->counters || access->reg == PMSELR))
		remember(order, access);
}
