// SPDX-License-Identifier: GPL-2.0-only
/*
 * What each event counts. Instructions and their kinds are real. Cycles, stalls,
 * misses and mispredictions are invented from them, as docs/model.md tabulates.
 */
#include "qemu/osdep.h"
#include "model/model.h"

#define LOADS (BIT(KIND_LOAD) | BIT(KIND_INDEXED_LOAD))
#define STORES BIT(KIND_STORE)

/* An A64 instruction is of the first kind whose bits it has. */
static const struct {
	uint32_t mask, bits;
	enum model_kind kind;
} patterns[] = {
	{ 0x3ffffc00, 0x38bfc000, KIND_LOAD }, /* LDAPR */
	{ 0x3b200c00, 0x38200000, KIND_STORE }, /* atomic operations */
	{ 0x3b600c00, 0x38600800, KIND_INDEXED_LOAD },
	{ 0x3fa00c00, 0x38a00800, KIND_INDEXED_LOAD }, /* that extend the sign */
	{ 0x3e800000, 0x38800000, KIND_LOAD }, /* likewise */
	{ 0x3b000000, 0x18000000, KIND_LOAD }, /* of a literal */
	{ 0x0a400000, 0x08400000, KIND_LOAD },
	{ 0x0a400000, 0x08000000, KIND_STORE },
	{ 0xff3e0c00, 0x4e280800, KIND_CRYPTO }, /* AES */
	{ 0xff3e0c00, 0x5e280800, KIND_CRYPTO }, /* SHA, of two registers */
	{ 0xff208c00, 0x5e000000, KIND_CRYPTO }, /* and of three */
	{ 0xff000000, 0xce000000, KIND_CRYPTO }, /* SHA-512, SHA-3, SM3 and SM4 */
	{ 0x5e000000, 0x1e000000, KIND_FLOAT },
	{ 0x0e000000, 0x0e000000, KIND_SIMD },
};

enum model_kind model_classify(uint32_t instruction)
{
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if ((instruction & patterns[i].mask) == patterns[i].bits)
			return patterns[i].kind;
	return NR_KINDS;
}

static void define_instructions(uint32_t *events)
{
	events[0x06] = LOADS; /* LD_RETIRED */
	events[0x07] = STORES; /* ST_RETIRED */
	events[INST_RETIRED] = EVENT_INSTRUCTIONS;
	events[0x0c] = EVENT_TAKEN; /* PC_WRITE_RETIRED */
	events[0x0d] = EVENT_BRANCHES & ~EVENT_INDIRECT; /* BR_IMMED_RETIRED */
	events[0x0e] = EVENT_RETURNS; /* BR_RETURN_RETIRED */
	events[0x12] = EVENT_BRANCHES; /* BR_PRED */
	events[0x13] = LOADS | STORES; /* MEM_ACCESS */
	events[0x1b] = EVENT_INSTRUCTIONS; /* INST_SPEC */
	events[0x21] = EVENT_BRANCHES; /* BR_RETIRED */
	events[0x70] = LOADS; /* LD_SPEC */
	events[0x71] = STORES; /* ST_SPEC */
	events[0x72] = LOADS | STORES; /* LDST_SPEC */
	events[0x73] = OTHER_KIND; /* DP_SPEC */
	events[0x74] = BIT(KIND_SIMD); /* ASE_SPEC */
	events[0x75] = BIT(KIND_FLOAT); /* VFP_SPEC */
	events[0x76] = EVENT_BRANCHES; /* PC_WRITE_SPEC */
	events[0x77] = BIT(KIND_CRYPTO); /* CRYPTO_SPEC */
	events[0x78] = EVENT_BRANCHES & ~EVENT_INDIRECT; /* BR_IMMED_SPEC */
	events[0x79] = EVENT_RETURNS; /* BR_RETURN_SPEC */
	events[0x7a] = EVENT_INDIRECT; /* BR_INDIRECT_SPEC */
	events[0x7c] = BIT(KIND_ISB); /* ISB_SPEC */
}

/* A core of 2 cycles to an instruction misses on more kinds than one of 1, and so on. */
static uint32_t misses(unsigned int cycles, uint32_t all, uint32_t from_2, uint32_t from_3)
{
	return all | (cycles >= 2 ? from_2 : 0) | (cycles >= 3 ? from_3 : 0);
}

static void define_misses(uint32_t *events, unsigned int cycles)
{
	uint32_t indexed = BIT(KIND_INDEXED_LOAD), indirect = BIT(BRANCH_INDIRECT_CALL);

	events[0x10] = misses(cycles, BIT(BRANCH_INDIRECT_JUMP), BIT(BRANCH_TEST_UNTAKEN),
			      BIT(BRANCH_COND_UNTAKEN)); /* BR_MIS_PRED */
	events[0x22] = events[0x10]; /* BR_MIS_PRED_RETIRED */

	events[0x14] = EVENT_INSTRUCTIONS; /* L1I_CACHE */
	events[0x01] = misses(cycles, EVENT_CALLS, BIT(BRANCH_JUMP), EVENT_RETURNS); /* _REFILL */
	events[0x04] = LOADS | STORES; /* L1D_CACHE */
	events[0x03] = misses(cycles, indexed, STORES, 0); /* _REFILL */
	events[0x16] = events[0x01] | events[0x03]; /* L2D_CACHE */
	events[0x17] = misses(cycles, EVENT_CALLS, indexed, BIT(BRANCH_JUMP)); /* _REFILL */
	events[0x36] = events[0x17]; /* LL_CACHE_RD */
	events[0x37] = misses(cycles, indirect, indexed, BIT(BRANCH_JUMP)); /* LL_CACHE_MISS_RD */

	events[0x26] = EVENT_INSTRUCTIONS; /* L1I_TLB */
	events[0x02] = misses(cycles, indirect | BIT(BRANCH_INDIRECT_JUMP), BIT(BRANCH_CALL),
			      BIT(BRANCH_JUMP)); /* _REFILL */
	events[0x25] = LOADS | STORES; /* L1D_TLB */
	events[0x05] = misses(cycles, indexed, 0, STORES); /* _REFILL */
	events[0x2f] = events[0x02] | events[0x05]; /* L2D_TLB */
	events[0x34] = indexed; /* DTLB_WALK */
	events[0x35] = misses(cycles, indirect, BIT(BRANCH_INDIRECT_JUMP), 0); /* ITLB_WALK */
	events[0x2d] = events[0x34] | events[0x35]; /* L2D_TLB_REFILL */
}

static void define_cycles(uint32_t *events, unsigned int cycles)
{
	events[CPU_CYCLES] = EVERY(cycles);
	events[0x23] = EVERY((cycles - 1) / 2) + EVENT_TAKEN; /* STALL_FRONTEND */
	events[0x24] = EVERY(cycles / 2) + LOADS; /* STALL_BACKEND */
	events[0x3c] = events[0x23] + events[0x24]; /* STALL */
}

/* The Neoverse N2 up to r0p2, and Microsoft's Cobalt 100, which is one. */
static bool overcounts_starved_slots(uint32_t midr)
{
	return ((midr & ~0xf) == 0x410fd490 || (midr & ~0xf) == 0x6d0fd490) && (midr & 0xf) < 3;
}

/*
 * Of the slots in an instruction's cycles, it takes one, and a second goes to a
 * stall or to an operation that never retires. The rest always stall.
 */
static void define_slots(uint32_t *events, const struct core_type *type, uint32_t midr)
{
	unsigned int slots = type->slots * type->cycles_per_instruction;
	unsigned int starved = type->starved_slots;

	events[0x3a] = EVERY(1); /* OP_RETIRED */
	events[0x3b] = EVERY(1) + (ALL_KINDS & ~(EVENT_TAKEN | LOADS)); /* OP_SPEC */
	events[0x3d] = EVERY(slots - 2 - starved) + LOADS; /* STALL_SLOT_BACKEND */
	events[0x3e] = EVERY(starved) + EVENT_TAKEN; /* STALL_SLOT_FRONTEND */
	if (overcounts_starved_slots(midr))
		events[0x3e] += events[CPU_CYCLES];
	events[0x3f] = events[0x3d] + events[0x3e]; /* STALL_SLOT */
}

void model_define_events(struct model_core *core)
{
	const struct core_type *type = core->type;

	define_instructions(core->events);
	define_misses(core->events, type->cycles_per_instruction);
	define_cycles(core->events, type->cycles_per_instruction);
	if (type->slots)
		define_slots(core->events, type, core->cpu->midr);
}
