// SPDX-License-Identifier: MIT
/*
 * Where a load's data came from. Each designer numbers that in its own way. The numbers,
 * and the cores that use them, are those that Linux 7.3's perf knows.
 */
#include "machine/machine.h"
#include "profile/record.h"

#define PEER PMUUSER_SPE_FROM_PEER
#define MODIFIED PMUUSER_SPE_MODIFIED
#define REMOTE PMUUSER_SPE_REMOTE
#define NR_SOURCES 19

struct spe_sources {
	struct {
		const char *name;
		uint32_t flags;
	} of[NR_SOURCES];
};

static const struct spe_sources arm = { {
	[0] = { "L1", 0 },
	[8] = { "L2", 0 },
	[9] = { "peer core", PEER },
	[10] = { "own cluster", PEER },
	[11] = { "system cache", 0 },
	[12] = { "peer cluster", PEER },
	[13] = { "remote chip", PEER | REMOTE },
	[14] = { "memory", 0 },
} };

static const struct spe_sources ampere = { {
	[0] = { "peer core or device", PEER },
	[3] = { "system cache", 0 },
	[5] = { "remote chip", PEER | REMOTE },
	[7] = { "memory", 0 },
	[8] = { "L1", 0 },
	[9] = { "L2", 0 },
} };

static const struct spe_sources hisilicon = { {
	[0] = { "peer core", PEER },
	[1] = { "peer core, modified", PEER | MODIFIED },
	[2] = { "L3", 0 },
	[3] = { "L3, modified", MODIFIED },
	[4] = { "peer cluster", PEER },
	[5] = { "peer cluster, modified", PEER | MODIFIED },
	[6] = { "remote chip", PEER | REMOTE },
	[7] = { "remote chip, modified", PEER | REMOTE | MODIFIED },
	[8] = { "memory", 0 },
	[9] = { "remote memory", REMOTE },
	[13] = { "device or uncached", 0 },
	[16] = { "L2", 0 },
	[17] = { "L2, modified", MODIFIED },
	[18] = { "L1", 0 },
} };

const struct spe_sources *spe_sources_of(uint32_t midr)
{
	switch (MIDR_IMPLEMENTER(midr) << 12 | MIDR_PART(midr)) {
	case 0x41d0c: /* Neoverse N1 */
	case 0x41d49: /* N2 */
	case 0x41d40: /* V1 */
	case 0x41d4f: /* V2 */
	case 0x41d84: /* V3 */
	case 0x41d4b: /* Cortex-A78C */
	case 0x41d4d: /* A715 */
	case 0x41d81: /* A720 */
	case 0x41d89: /* A720AE */
	case 0x41d87: /* A725 */
	case 0x41d44: /* X1 */
	case 0x41d4c: /* X1C */
	case 0x41d4e: /* X3 */
	case 0x41d82: /* X4 */
	case 0x41d85: /* X925 */
	case 0x4e010: /* NVIDIA's Olympus */
	case 0x6dd49: /* Cobalt 100, which is an N2 under Microsoft's name */
		return &arm;
	case 0xc0ac4: /* AmpereOne, the 1A */
		return &ampere;
	case 0x48d06: /* HIP12 */
		return &hisilicon;
	default:
		return NULL;
	}
}

/* A store's number tells nothing. */
void spe_name_source(const struct spe_sources *sources, struct pmuuser_spe *spe)
{
	if (!sources || spe->operation != PMUUSER_SPE_LOAD || (uint32_t)spe->source >= NR_SOURCES)
		return;
	spe->source_name = sources->of[spe->source].name;
	spe->flags |= sources->of[spe->source].flags;
}
