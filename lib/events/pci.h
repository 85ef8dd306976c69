/* SPDX-License-Identifier: MIT */
/* Which uncore PMU sees a PCI device, and the terms that make it count that one alone. */
#ifndef PMUUSER_LIB_EVENTS_PCI_H
#define PMUUSER_LIB_EVENTS_PCI_H

#include "events/pmus.h"

struct pci_address {
	unsigned int domain;
	unsigned int id; /* bus, device and function, as in a request */
};

struct pci_device {
	struct pci_address address;
	struct pci_address port; /* the root port above it, or itself if there is none */
	char name[24]; /* as in sysfs */
	char port_name[24];
};

/* Those that end in PORT count all that is under the device's root port. */
enum pci_filter {
	PCI_NO_FILTER,
	PCI_HISI_DEVICE,
	PCI_HISI_PORT,
	PCI_TEGRA_DEVICE,
	PCI_TEGRA_PORT,
	PCI_DWC_PORT,
	PCI_SMMU_STREAM,
};

/* The PMUs to count on, and terms to add to each event, which may be empty. */
struct pmu_choice {
	char pmus[NAME_BYTES];
	char terms[NAME_BYTES];
};

/* Returns 1, or 0 if @text is not of the form "[0000:]39:00.0", or -ENODEV if there is none. */
int pmuuser__pci_find(const char *sys, const char *text, struct pci_device *device);

/*
 * Narrow @choice down to @device, on a machine whose cores have the MIDR @midr.
 * -EOPNOTSUPP means that none of its PMUs can count that.
 */
int pmuuser__pci_choose(const char *sys, const struct pci_device *device, enum pci_filter filter,
			uint32_t midr, struct pmu_choice *choice);

#endif /* PMUUSER_LIB_EVENTS_PCI_H */
