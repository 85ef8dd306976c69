/* SPDX-License-Identifier: MIT */
/* The packets of Arm's Statistical Profiling Extension. */
#ifndef PMUUSER_LIB_PROFILE_SPE_H
#define PMUUSER_LIB_PROFILE_SPE_H

#include "profile/common.h"

/* @context is the thread, on a kernel with CONFIG_PID_IN_CONTEXTIDR, and otherwise -1. */
struct spe_record {
	struct pmuuser_spe public;
	uint64_t pc;
	uint64_t data_address;
	int32_t context;
};

/* Decode the next whole record that has a PC, and move *@at past it. False at @end. */
bool spe_next(const uint8_t **at, const uint8_t *end, struct spe_record *record);

#endif /* PMUUSER_LIB_PROFILE_SPE_H */
