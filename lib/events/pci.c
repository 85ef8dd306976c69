// SPDX-License-Identifier: MIT
/* Counting one PCI device. The rules are from Linux's Documentation/admin-guide/perf. */
#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "events/pci.h"

#define PCI_BUS(id) ((id) >> 8)
#define PCI_SLOT(id) ((id) >> 3 & 0x1f)
#define HISILICON 0x48

#define CONFIG_SIZE 4096
#define FIRST_EXTENDED_CAPABILITY 0x100
#define CAPABILITY_DVSEC 0x23
/* Where a Tegra410's root port says which it is. */
enum { TEGRA_VENDOR = 0x10de, TEGRA_DVSEC = 4, TEGRA_PORT = 0xe, TEGRA_COMPLEX, TEGRA_SOCKET };

static bool take_hex(char **text, const char *end, uint64_t most, uint64_t *value)
{
	const char *digits = *text ? strsep(text, end) : "";

	return pmuuser__parse_u64(digits, 16, value) && *value <= most;
}

static bool parse_address(const char *text, struct pci_address *address)
{
	uint64_t domain = 0, bus, slot, function;
	char copy[NAME_BYTES], *rest = copy;

	(void)snprintf(copy, sizeof(copy), "%s", text);
	if (strchr(copy, ':') != strrchr(copy, ':') && !take_hex(&rest, ":", UINT32_MAX, &domain))
		return false;
	if (!take_hex(&rest, ":", 0xff, &bus) || !take_hex(&rest, ".", 0x1f, &slot) ||
	    !take_hex(&rest, "", 7, &function))
		return false;
	*address = (struct pci_address){ domain, bus << 8 | slot << 3 | function };
	return true;
}

static void name_address(struct pci_address address, char name[24])
{
	(void)snprintf(name, 24, "%04x:%02x:%02x.%x", address.domain, PCI_BUS(address.id),
		       PCI_SLOT(address.id), address.id & 7);
}

static bool read_link(const char *sys, const char *device, const char *file, char target[PATH_MAX])
{
	char path[PATH_MAX];
	ssize_t length;

	(void)snprintf(path, sizeof(path), "%s/bus/pci/devices/%s%s", sys, device, file);
	length = readlink(path, target, PATH_MAX - 1);
	target[length < 0 ? 0 : length] = '\0';
	return length > 0;
}

int pmuuser__pci_find(const char *sys, const char *text, struct pci_device *device)
{
	char target[PATH_MAX], *rest = target;

	if (!parse_address(text, &device->address))
		return 0;
	name_address(device->address, device->name);
	if (!read_link(sys, device->name, "", target))
		return pmuuser__fail(ENODEV, "there is no PCI device %s; lspci lists them",
				     device->name);
	/* Its path names each bridge above it, from the top. */
	device->port = device->address;
	while (rest && !parse_address(strsep(&rest, "/"), &device->port))
		;
	name_address(device->port, device->port_name);
	return 1;
}

static int unseen(const struct pci_device *device, const char *pmus)
{
	return pmuuser__fail(EOPNOTSUPP, "none of the PMUs %s sees the PCI device %s", pmus,
			     device->name);
}

static uint64_t read_hex(int pmu, const char *file, uint64_t otherwise)
{
	uint64_t value;
	char text[32];

	pmuuser__read_text(pmu, file, text, sizeof(text));
	return pmuuser__parse_u64(text, 16, &value) ? value : otherwise;
}

struct port_search {
	unsigned int id;
	char found[NAME_BYTES];
};

/* An older kernel shows only the bus of a PMU's ports. */
static int has_hisi_port(void *arg, const char *name, int pmu)
{
	struct port_search *search = arg;

	if (read_hex(pmu, "bus", UINT64_MAX) != PCI_BUS(search->id) ||
	    search->id < read_hex(pmu, "bdf_min", 0) ||
	    search->id > read_hex(pmu, "bdf_max", UINT16_MAX))
		return 0;
	(void)snprintf(search->found, sizeof(search->found), "%s", name);
	return 1;
}

static int choose_hisi(const char *sys, const struct pci_device *device, bool whole_port,
		       struct pmu_choice *choice)
{
	struct port_search search = { .id = device->port.id };
	char devices[PATH_MAX];
	int found;

	(void)snprintf(devices, sizeof(devices), "%s" PMUS_IN_SYS, sys);
	found = pmuuser__pmus_each(devices, choice->pmus, has_hisi_port, &search);
	if (found < 0)
		return found;
	/* A PMU does not say which domain it is in. */
	if (!found || device->port.domain)
		return unseen(device, choice->pmus);
	if (found > 1)
		return pmuuser__fail(
			EOPNOTSUPP,
			"this kernel does not say which of %d PMUs has the root port %s", found,
			device->port_name);
	memcpy(choice->pmus, search.found, sizeof(choice->pmus));
	if (whole_port || device->address.id == device->port.id)
		(void)snprintf(choice->terms, sizeof(choice->terms), "port=%#x",
			       1U << 2 * (PCI_SLOT(device->port.id) & 7));
	else
		(void)snprintf(choice->terms, sizeof(choice->terms), "bdf=%#x", device->address.id);
	return 0;
}

static uint32_t word_at(const char *config, size_t offset)
{
	uint32_t word;

	memcpy(&word, config + offset, sizeof(word));
	return le32toh(word);
}

/* The offset of NVIDIA's capability among @size bytes, or 0. The list may be a loop. */
static size_t find_tegra_capability(const char *config, size_t size)
{
	size_t at = FIRST_EXTENDED_CAPABILITY;

	for (size_t steps = 0; at && at + TEGRA_SOCKET < size && steps < size / 4; steps++) {
		if ((uint16_t)word_at(config, at) == CAPABILITY_DVSEC &&
		    (uint16_t)word_at(config, at + 4) == TEGRA_VENDOR &&
		    (uint16_t)word_at(config, at + 8) == TEGRA_DVSEC)
			return at;
		at = word_at(config, at) >> 20 & ~3U;
	}
	return 0;
}

static int choose_tegra(const char *sys, const struct pci_device *device, bool target,
			struct pmu_choice *choice)
{
	char path[PATH_MAX], config[CONFIG_SIZE + 1];
	const unsigned char *capability;
	ssize_t size;
	size_t at;

	(void)snprintf(path, sizeof(path), "%s/bus/pci/devices/%s/config", sys, device->port_name);
	size = pmuuser__read_file(AT_FDCWD, path, config, sizeof(config));
	if (size < FIRST_EXTENDED_CAPABILITY)
		return pmuuser__fail(EACCES, "only root can read which PMU has the root port %s",
				     device->port_name);
	at = find_tegra_capability(config, size);
	capability = (const unsigned char *)config + at;
	if (!at || capability[TEGRA_PORT] > 7)
		return unseen(device, choice->pmus);
	(void)snprintf(choice->pmus, sizeof(choice->pmus), "nvidia_pcie_%spmu_%u_rc_%u",
		       target ? "tgt_" : "", capability[TEGRA_SOCKET], capability[TEGRA_COMPLEX]);
	if (target || device->address.id == device->port.id)
		(void)snprintf(choice->terms, sizeof(choice->terms), "%s_rp_mask=%#x",
			       target ? "dst" : "src", 1U << capability[TEGRA_PORT]);
	else
		(void)snprintf(choice->terms, sizeof(choice->terms), "src_bdf=%#x,src_bdf_en=1",
			       device->address.id);
	return 0;
}

/*
 * Firmware decides a device's stream ID and where its SMMU's PMU is, and Linux shows neither.
 * On Kunpeng, as libkperf has it, the first is its address and the second is at a fixed offset.
 */
static int choose_smmu(const char *sys, const struct pci_device *device, uint32_t midr,
		       struct pmu_choice *choice)
{
	static const char prefix[] = "smmu3.";
	char target[PATH_MAX];
	const char *name;
	uint64_t base;

	read_link(sys, device->name, "/iommu", target);
	name = strrchr(target, '/') ? pmuuser__after(strrchr(target, '/') + 1, prefix) : NULL;
	if (!name || !pmuuser__parse_u64(name, 16, &base))
		return pmuuser__fail(EOPNOTSUPP, "the PCI device %s is behind no SMMUv3",
				     device->name);
	if (MIDR_IMPLEMENTER(midr) != HISILICON || device->address.domain)
		return pmuuser__fail(
			EOPNOTSUPP,
			"the stream ID of %s is not known; count events with filter_enable=1,filter_stream_id=ID",
			device->name);
	(void)snprintf(choice->pmus, sizeof(choice->pmus), "smmuv3_pmcg_%jx",
		       (uintmax_t)(base + 0x20000) >> 12);
	(void)snprintf(choice->terms, sizeof(choice->terms), "filter_enable=1,filter_stream_id=%#x",
		       device->address.id);
	return 0;
}

int pmuuser__pci_choose(const char *sys, const struct pci_device *device, enum pci_filter filter,
			uint32_t midr, struct pmu_choice *choice)
{
	struct pmu_choice all = *choice;
	char path[PATH_MAX];
	int ret = 0;

	if (filter == PCI_HISI_DEVICE || filter == PCI_HISI_PORT)
		ret = choose_hisi(sys, device, filter == PCI_HISI_PORT, choice);
	else if (filter == PCI_TEGRA_DEVICE || filter == PCI_TEGRA_PORT)
		ret = choose_tegra(sys, device, filter == PCI_TEGRA_PORT, choice);
	else if (filter == PCI_SMMU_STREAM)
		ret = choose_smmu(sys, device, midr, choice);
	else if (filter == PCI_DWC_PORT)
		(void)snprintf(choice->pmus, sizeof(choice->pmus), "dwc_rootport_%x",
			       device->port.domain << 16 | device->port.id);
	else
		ret = pmuuser__fail(EOPNOTSUPP, "the PMUs %s cannot be kept to one PCI device",
				    all.pmus);
	(void)snprintf(path, sizeof(path), "%s" PMUS_IN_SYS "/%s", sys, choice->pmus);
	return ret ?: access(path, F_OK) ? unseen(device, all.pmus) : 0;
}
