// SPDX-License-Identifier: MIT
/* The formulas of the device metrics. docs/devices.md says where each comes from. */
#include "events/device-table.h"
#include "events/smmu.h"

enum {
	MEMORY,
	MEMORY_READ,
	MEMORY_WRITE,
	MEMORY_LATENCY,
	CACHE,
	CACHE_READ,
	CACHE_WRITE,
	CACHE_MISSES,
	SNOOP_HITS,
	L3_LATENCY,
	L3,
	L3_ACCESSES,
	L3_MISSES,
	L3_MISS_RATIO,
	PCIE,
	PCIE_READ,
	PCIE_WRITE,
	HOST_READ,
	HOST_WRITE,
	PCIE_RX,
	PCIE_TX,
	PCIE_READ_LATENCY,
	PCIE_WRITE_LATENCY,
	HOST_READ_LATENCY,
	IO_READ,
	IO_WRITE,
	MEMORY_RETRIES,
	CACHE_RETRIES,
	IO_RETRIES,
	SMMU_TRANSACTIONS,
	SMMU_MISSES,
	CROSS_SOCKET,
	CROSS_DIE,
	NR_METRICS
};

/* clang-format off */
const struct device_metric pmuuser__device_metrics[NR_METRICS + 1] = {
	[MEMORY] = { "memory_bandwidth", "dram", BYTES, "data read from memory and written to it" },
	[MEMORY_READ] = { "memory_read_bandwidth", "dram", BYTES, "data read from memory" },
	[MEMORY_WRITE] = { "memory_write_bandwidth", "dram", BYTES, "data written to memory" },
	[MEMORY_LATENCY] = { "memory_read_latency", "dram", NANOSECONDS,
		"the mean time that the interconnect waits for a read" },
	[CACHE] = { "system_cache_bandwidth", "system_cache", BYTES,
		"data read from the system cache and written to it" },
	[CACHE_READ] = { "system_cache_read_bandwidth", "system_cache", BYTES,
		"data read from the system cache" },
	[CACHE_WRITE] = { "system_cache_write_bandwidth", "system_cache", BYTES,
		"data written to the system cache" },
	[CACHE_MISSES] = { "system_cache_miss_ratio", "system_cache", SHARE,
		"lookups in the system cache that miss" },
	[SNOOP_HITS] = { "snoop_filter_hit_ratio", "system_cache", SHARE,
		"lookups that find the line in the snoop filter" },
	[L3_LATENCY] = { "l3_latency", "system_cache", NANOSECONDS,
		"the mean time that L3 takes over a core's request" },
	[L3] = { "l3_bandwidth", "l3", BYTES, "data that the cores ask of L3" },
	[L3_ACCESSES] = { "l3_accesses", "l3", COUNT, "the cores' requests to L3" },
	[L3_MISSES] = { "l3_misses", "l3", COUNT, "the cores' requests that miss L3" },
	[L3_MISS_RATIO] = { "l3_miss_ratio", "l3", SHARE, "the share of requests that miss L3" },
	[PCIE] = { "pcie_bandwidth", "pcie", BYTES, "what PCIe devices read and write" },
	[PCIE_READ] = { "pcie_read_bandwidth", "pcie", BYTES, "what PCIe devices read from memory" },
	[PCIE_WRITE] = { "pcie_write_bandwidth", "pcie", BYTES, "what PCIe devices write to memory" },
	[HOST_READ] = { "pcie_host_read_bandwidth", "pcie", BYTES,
		"what the host reads from PCIe devices" },
	[HOST_WRITE] = { "pcie_host_write_bandwidth", "pcie", BYTES,
		"what the host writes to PCIe devices" },
	[PCIE_RX] = { "pcie_rx_bandwidth", "pcie", BYTES, "payload that root ports receive" },
	[PCIE_TX] = { "pcie_tx_bandwidth", "pcie", BYTES, "payload that root ports send" },
	[PCIE_READ_LATENCY] = { "pcie_read_latency", "pcie", NANOSECONDS,
		"the mean time of a PCIe device's read" },
	[PCIE_WRITE_LATENCY] = { "pcie_write_latency", "pcie", NANOSECONDS,
		"the mean time of a PCIe device's write" },
	[HOST_READ_LATENCY] = { "pcie_host_read_latency", "pcie", NANOSECONDS,
		"the mean time of the host's read from a PCIe device" },
	[IO_READ] = { "io_read_bandwidth", "io", BYTES, "what devices read through the mesh" },
	[IO_WRITE] = { "io_write_bandwidth", "io", BYTES, "what devices write through the mesh" },
	[MEMORY_RETRIES] = { "memory_retry_ratio", "retries", SHARE,
		"requests that a memory controller is too busy to take" },
	[CACHE_RETRIES] = { "system_cache_retry_ratio", "retries", SHARE,
		"requests that the system cache is too busy to take" },
	[IO_RETRIES] = { "io_retry_ratio", "retries", SHARE,
		"devices' requests that are sent again" },
	[SMMU_TRANSACTIONS] = { "smmu_transactions", "smmu", COUNT,
		"devices' accesses that an SMMU translates" },
	[SMMU_MISSES] = { "smmu_tlb_misses", "smmu", COUNT, "those accesses that miss an SMMU's TLB" },
	[CROSS_SOCKET] = { "cross_socket_ratio", "numa", SHARE,
		"requests that come from another socket" },
	[CROSS_DIE] = { "cross_die_ratio", "numa", SHARE,
		"requests that come from another die of the socket" },
};

enum {
	HISI_DDRC,
	HISI_HHA,
	HISI_L3C,
	HISI_D01,
	HISI_D02,
	HISI_D06,
	HISI_PCIE,
	HISI_PORT,
	YITIAN,
	IMX8MM,
	IMX8MN,
	IMX8MP,
	IMX93,
	IMX95,
	GRACE,
	GRACE_PCIE,
	T410,
	T410_LATENCY,
	T410_PCIE,
	T410_TARGET,
	CMN,
	CMN_32_BYTES,
	DWC,
	SMMU,
};

#define KUNPENG(part) (0x48000000 | (part) << 4)

const struct device_kind pmuuser__device_kinds[] = {
	[HISI_DDRC] = { .pmus = "hisi_sccl*_ddrc*" },
	[HISI_HHA] = { .pmus = "hisi_sccl*_hha*" },
	[HISI_L3C] = { .pmus = "hisi_sccl*_l3c*", .core = KUNPENG(0xd02),
		.everything = "tt_core=0xff" },
	[HISI_D01] = { .core = KUNPENG(0xd01) },
	[HISI_D02] = { .core = KUNPENG(0xd02) },
	[HISI_D06] = { .core = KUNPENG(0xd06) },
	[HISI_PCIE] = { .pmus = "hisi_pcie*_core*",
		.everything = "port=0xffff", .filter = PCI_HISI_DEVICE },
	[HISI_PORT] = { .pmus = "hisi_pcie*_core*",
		.everything = "port=0xffff", .filter = PCI_HISI_PORT },
	[YITIAN] = { .pmus = "ali_drw_*" },
	[IMX8MM] = { .pmus = "imx8_ddr*", .identifier = "i.MX8M[MQ]" },
	[IMX8MN] = { .pmus = "imx8_ddr*", .identifier = "i.MX8MN" },
	[IMX8MP] = { .pmus = "imx8_ddr*", .identifier = "i.MX8MP",
		.everything = "axi_mask=0xffff" },
	[IMX93] = { .pmus = "imx9_ddr*", .identifier = "imx9[13]" },
	[IMX95] = { .pmus = "imx9_ddr*", .identifier = "imx9[45]" },
	[GRACE] = { .pmus = "nvidia_scf_pmu" },
	[GRACE_PCIE] = { .pmus = "nvidia_pcie_pmu", .everything = "root_port=0x3ff" },
	[T410] = { .pmus = "nvidia_ucf_pmu" },
	[T410_LATENCY] = { .pmus = "nvidia_cmem_latency_pmu" },
	[T410_PCIE] = { .pmus = "nvidia_pcie_pmu_*_rc_*", .filter = PCI_TEGRA_DEVICE },
	[T410_TARGET] = { .pmus = "nvidia_pcie_tgt_pmu_*_rc_*", .filter = PCI_TEGRA_PORT },
	[CMN] = { .pmus = "arm_cmn" },
	[CMN_32_BYTES] = { .pmus = "arm_cmn", .identifier = "43[46ac]*" },
	[DWC] = { .pmus = "dwc_rootport_*", .filter = PCI_DWC_PORT },
	[SMMU] = { .pmus = SMMU_PMUS, .filter = PCI_SMMU_STREAM },
};

/* @all is followed by the metric of reads and that of writes. */
#define BOTH_WAYS(all, kind, read, written) \
	{ all, kind, read "+" written }, { (all) + 1, kind, read }, { (all) + 2, kind, written }

/* The PMU's own clock makes nanoseconds of its cycles, however many PMUs are added up. */
#define LATENCY(waiting, requests) "{" waiting "}/{" requests "}/{cycles}*{duration_time}"

#define CORE_L3(kind)                                            \
	{ L3, kind, "64*{r32}" }, { L3_ACCESSES, kind, "{r32}" }, \
	{ L3_MISSES, kind, "{r33}" }, { L3_MISS_RATIO, kind, "{r33}/{r32}" }

const struct device_row pmuuser__device_rows[] = {
	BOTH_WAYS(MEMORY, HISI_DDRC, "32*{flux_rd}", "32*{flux_wr}"),
	{ CROSS_SOCKET, HISI_HHA, "{rx_outer}/{rx_ops_num}" },
	{ CROSS_DIE, HISI_HHA, "{rx_sccl}/{rx_ops_num}" },
	/* Cycles of waiting at 2.9 GHz, over the requests that were not retried. */
	{ L3_LATENCY, HISI_L3C, "{event=0x80}/({event=0xb8}-{event=0xce})/2.9" },
	CORE_L3(HISI_D01),
	CORE_L3(HISI_D02),
	CORE_L3(HISI_D06),
	BOTH_WAYS(PCIE, HISI_PCIE, "4*{rx_mrd_flux}", "4*{rx_mwr_flux}"),
	{ HOST_READ, HISI_PCIE, "4*{tx_mrd_flux}" },
	{ HOST_WRITE, HISI_PCIE, "4*{tx_mwr_flux}" },
	{ PCIE_READ_LATENCY, HISI_PORT, "{rx_mrd_latency}/{rx_mrd_cnt}" },
	{ PCIE_WRITE_LATENCY, HISI_PORT, "{rx_mwr_latency}/{rx_mwr_cnt}" },
	{ HOST_READ_LATENCY, HISI_PORT, "{tx_mrd_latency}/{tx_mrd_cnt}" },

	BOTH_WAYS(MEMORY, YITIAN, "64*{hif_rd}", "64*({hif_wr}+{hif_rmw})"),

	BOTH_WAYS(MEMORY, IMX8MM, "16*{read-cycles}", "16*{write-cycles}"),
	BOTH_WAYS(MEMORY, IMX8MN, "8*{read-cycles}", "8*{write-cycles}"),
	BOTH_WAYS(MEMORY, IMX8MP, "{axid-read}", "{axid-write}"),
	BOTH_WAYS(MEMORY, IMX93, "16*{ddrc_pm_0}",
		  "32*({ddrc_pm_3}+{ddrc_pm_5}+{ddrc_pm_7}+{ddrc_pm_9}-"
		  "{ddrc_pm_2}-{ddrc_pm_4}-{ddrc_pm_6}-{ddrc_pm_8})"),
	BOTH_WAYS(MEMORY, IMX95, "32*{eddrtq_pm_rd_beat_filt0}", "32*{eddrtq_pm_wr_beat_filt}"),

	BOTH_WAYS(MEMORY, GRACE, "32*{cmem_rd_data}", "{cmem_wr_total_bytes}"),
	{ MEMORY_LATENCY, GRACE, LATENCY("cmem_rd_outstanding", "cmem_rd_access") },
	BOTH_WAYS(PCIE, GRACE_PCIE, "{rd_bytes_loc}+{rd_bytes_rem}", "{wr_bytes_loc}+{wr_bytes_rem}"),

	BOTH_WAYS(MEMORY, T410, "{mem_bytes_rd}", "{mem_bytes_wr}"),
	BOTH_WAYS(CACHE, T410, "{slc_bytes_rd}", "{slc_bytes_wr}"),
	{ MEMORY_LATENCY, T410_LATENCY, LATENCY("rd_cum_outs", "rd_req") },
	BOTH_WAYS(PCIE, T410_PCIE, "{rd_bytes}", "{wr_bytes}"),
	{ PCIE_READ_LATENCY, T410_PCIE, LATENCY("rd_cum_outs", "rd_req") },
	{ HOST_READ, T410_TARGET, "{rd_bytes}" },
	{ HOST_WRITE, T410_TARGET, "{wr_bytes}" },

	/* The mesh comes after the memory controllers, which know better. It has HN-Fs or HN-Ss. */
	{ MEMORY, CMN, "64*({hnf_mc_reqs}-{hnf_mc_retries})" },
	{ MEMORY, CMN, "64*({hns_mc_reqs_local_sn}+{hns_mc_reqs_remote_sn})" },
	{ CACHE_MISSES, CMN, "{hnf_cache_miss}/{hnf_slc_sf_cache_access}" },
	{ CACHE_MISSES, CMN, "{hns_cache_miss_all}/{hns_slc_sf_cache_access_all}" },
	{ SNOOP_HITS, CMN, "{hnf_sf_hit}/{hnf_slc_sf_cache_access}" },
	{ SNOOP_HITS, CMN, "{hns_sf_hit_all}/{hns_slc_sf_cache_access_all}" },
	{ MEMORY_RETRIES, CMN, "{hnf_mc_retries}/{hnf_mc_reqs}" },
	{ MEMORY_RETRIES, CMN, "{hns_mc_retries_local}/{hns_mc_reqs_local_all}" },
	{ CACHE_RETRIES, CMN, "{hnf_pocq_retry}/{hnf_pocq_reqs_recvd}" },
	{ CACHE_RETRIES, CMN, "{hns_pocq_retry_all}/{hns_pocq_reqs_recvd_all}" },
	{ IO_RETRIES, CMN, "{rnid_txreq_flits_retried}/{rnid_txreq_flits_total}" },
	{ IO_READ, CMN_32_BYTES, "32*{rnid_rxdat_flits}" },
	{ IO_WRITE, CMN_32_BYTES, "32*{rnid_txdat_flits}" },

	{ PCIE_RX, DWC, "{rx_pcie_tlp_data_payload}" },
	{ PCIE_TX, DWC, "{tx_pcie_tlp_data_payload}" },

	{ SMMU_TRANSACTIONS, SMMU, "{transaction}" },
	{ SMMU_MISSES, SMMU, "{tlb_miss}" },
	{},
};
/* clang-format on */
