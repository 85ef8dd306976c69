/* SPDX-License-Identifier: MIT */
/* The device metrics, the kinds of PMU that give them, and the formula on each. */
#ifndef PMUUSER_LIB_EVENTS_DEVICE_TABLE_H
#define PMUUSER_LIB_EVENTS_DEVICE_TABLE_H

#include "events/pci.h"

/* What a formula gives, which decides the metric's unit. */
enum quantity { BYTES, SHARE, NANOSECONDS, COUNT };

/* These hold no pointers, which every program would have to relocate as it starts. */
struct device_metric {
	char name[32];
	char group[16];
	uint8_t quantity;
	char description[72];
};

/**
 * struct device_kind - PMUs that share their formulas
 * @pmus: a pattern for their names, or empty for the cores
 * @identifier: a pattern for their file of that name, or empty for any
 * @core: the MIDR_CORE() that the machine must have, or 0 for any
 * @everything: terms without which they would count no device
 * @filter: how to make one count a single PCI device
 */
struct device_kind {
	char pmus[32];
	char identifier[12];
	uint32_t core;
	char everything[16];
	uint8_t filter;
};

/* Each event of @text is in braces, without its PMU. */
struct device_row {
	uint8_t metric;
	uint8_t kind;
	char text[126];
};

/* These two end with an empty name or text. Of a metric's rows, the first that fits is used. */
extern const struct device_metric pmuuser__device_metrics[];
extern const struct device_row pmuuser__device_rows[];
extern const struct device_kind pmuuser__device_kinds[];

#endif /* PMUUSER_LIB_EVENTS_DEVICE_TABLE_H */
