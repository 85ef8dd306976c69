// SPDX-License-Identifier: GPL-2.0-only
/* What the stand-in PMUs cannot stage: other cores, other kernels' sysfs, and odd devices. */
#include <unistd.h>

#include "events/devices.h"
#include "events/metrics.h"
#include "fake_cores.h"

#include <kselftest_harness.h>

#define KUNPENG_920 0x481fd010
#define KUNPENG_920B 0x480fd020
#define KUNPENG_HIP12 0x480fd060

static struct pmuuser__machine *machine;
static char text[4096];

static void use(uint32_t midr)
{
	pmuuser__machine_free(machine);
	machine = machine_of(midr, 0, 0);
	new_tree("0-3\n");
}

static int keep_text(void *arg, const struct device_formula *formula)
{
	stpcpy(text, formula->text);
	return 0;
}

#define WRITES(name, part)                                                                  \
	do {                                                                                \
		ASSERT_EQ(0, pmuuser__device_formulas(sys, machine, name, keep_text, NULL)) \
		TH_LOG("%s", pmuuser_error());                                              \
		EXPECT_NE(NULL, strstr(text, part))                                         \
		TH_LOG("%s", text);                                                         \
	} while (0)

#define REFUSED(name, error, words)                                                       \
	do {                                                                              \
		EXPECT_EQ(-(error),                                                       \
			  pmuuser__device_formulas(sys, machine, name, keep_text, NULL)); \
		EXPECT_NE(NULL, strstr(pmuuser_error(), words))                           \
		TH_LOG("%s", pmuuser_error());                                            \
	} while (0)

static void put_link(const char *target, const char *file)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", sys, file);
	if (symlink(target, path))
		err(1, "%s", path);
}

/* A device behind a switch, and its root port. */
static void put_pci(void)
{
	put("bus/pci/devices/README", "");
	put("devices/pci0000:38/0000:38:04.0/0000:39:00.0/0000:3a:1f.7/class", "");
	put_link("../../../devices/pci0000:38/0000:38:04.0", "bus/pci/devices/0000:38:04.0");
	put_link("../../../devices/pci0000:38/0000:38:04.0/0000:39:00.0/0000:3a:1f.7",
		 "bus/pci/devices/0000:3a:1f.7");
}

TEST(kunpeng_cores_count_their_l3)
{
	static const uint32_t midrs[] = { KUNPENG_920, KUNPENG_920B, KUNPENG_HIP12 };
	/* Accesses, nanoseconds and misses. */
	static const uint64_t counts[] = { 5000, 2000000, 1000 };
	struct pmuuser_metric_value values[4];
	struct pmuuser_metrics *metrics;

	for (size_t i = 0; i < ARRAY_SIZE(midrs); i++) {
		use(midrs[i]);
		remove_tree();
		ASSERT_EQ(0, pmuuser__metrics_new(&metrics, machine, "l3:uk", NULL,
						  METRICS_OF_A_PROGRAM))
		TH_LOG("%s", pmuuser_error());
		ASSERT_EQ(4, pmuuser_metrics_size(metrics));
		EXPECT_EQ(0x32, metrics->events->event[0].config[0]);
		EXPECT_EQ(0x33, metrics->events->event[2].config[0]);
		EXPECT_TRUE(metrics->events->event[2].kernel);
		ASSERT_EQ(0, pmuuser_metrics_compute(metrics, counts, NULL, values));
		EXPECT_TRUE(values[0].all == 160 && values[1].all == 5000);
		EXPECT_TRUE(values[2].all == 1000 && values[3].all == 20);
		pmuuser_metrics_close(metrics);
	}
	EXPECT_EQ(-EOPNOTSUPP, pmuuser__metrics_new(&metrics, machine, "l3", NULL, 0));
}

TEST(other_cores_get_no_kunpeng_formula)
{
	use(NEOVERSE_N2);
	put_pci();
	put_pmu("smmuv3_pmcg_148020", "events/tlb_miss event=2");
	put_link("../smmu3.0x0000000148000000", "bus/pci/devices/0000:3a:1f.7/iommu");
	REFUSED("l3_misses", EOPNOTSUPP, "Kunpeng");
	REFUSED("smmu_tlb_misses:3a:1f.7", EOPNOTSUPP, "stream ID");
	REFUSED("smmu_tlb_misses:38:04.0", EOPNOTSUPP, "behind no SMMU");
	WRITES("smmu_tlb_misses", "{smmuv3_pmcg_*/tlb_miss/}");
	remove_tree();

	use(KUNPENG_920);
	put_pmu("hisi_sccl1_l3c0", "type 20");
	REFUSED("l3_latency", EOPNOTSUPP, "Kunpeng");
	remove_tree();
}

#define TBU "events/transaction event=1|events/pcie_ats_trans_passed event=7"
#define TCU "events/transaction event=1|events/trans_table_walk_access event=4"
#define WHOLE_SMMU TCU "|events/pcie_ats_trans_passed event=7"

TEST(an_smmu_total_is_of_one_level)
{
	use(NEOVERSE_N2);
	put_pmu("smmuv3_pmcg_23ffe0042", TBU);
	WRITES("smmu_transactions", "{smmuv3_pmcg_*/transaction/}");
	put_pmu("smmuv3_pmcg_23ffe0002", TCU);
	WRITES("smmu_transactions", "{smmuv3_pmcg_*/transaction,tbu/}");
	/* Firmware shows none of this one's TBUs. */
	put_pmu("smmuv3_pmcg_27ffe0002", TCU);
	REFUSED("smmu_transactions", EOPNOTSUPP, "smmu:smmuv3_pmcg_27ffe0002");
	remove_tree();

	use(NEOVERSE_N2);
	put_pmu("smmuv3_pmcg_100020", WHOLE_SMMU);
	put_pmu("smmuv3_pmcg_140020", WHOLE_SMMU);
	WRITES("smmu_transactions", "{smmuv3_pmcg_*/transaction/}");
	put_pmu("smmuv3_pmcg_148020", TBU);
	REFUSED("smmu_transactions", EOPNOTSUPP, "twice");
	remove_tree();

	use(NEOVERSE_N2);
	put_pmu("smmuv3_pmcg_11002", WHOLE_SMMU "|identifier 0x4870043b");
	REFUSED("smmu_transactions", EOPNOTSUPP, "miss accesses");
	remove_tree();
}

TEST(every_pmu_must_fit)
{
	use(NEOVERSE_N2);
	put_pmu("imx8_ddr0", "identifier i.MX8MM|events/read-cycles event=0x2a");
	WRITES("memory_read_bandwidth", "16*{imx8_ddr*/read-cycles/}");
	REFUSED("memory_bandwidth", EOPNOTSUPP, "no event 'write-cycles'");
	put_pmu("imx8_ddr1", "identifier i.MX8MN|events/read-cycles event=0x2a");
	REFUSED("memory_read_bandwidth", EOPNOTSUPP, "imx8_ddr1");
	WRITES("memory_read_bandwidth:imx8_ddr1", "8*{imx8_ddr1/read-cycles/}");
	remove_tree();
}

TEST(a_root_port_has_one_pmu)
{
	use(KUNPENG_920B);
	put_pci();
	put_pmu("hisi_pcie0_core0", "bus 0x38|events/rx_mrd_flux config=0x804");
	WRITES("pcie_read_bandwidth:3A:1F.7", "{hisi_pcie0_core0/rx_mrd_flux,bdf=0x3aff/}");
	put_pmu("hisi_pcie0_core1", "bus 0x38|events/rx_mrd_flux config=0x804");
	REFUSED("pcie_read_bandwidth:3a:1f.7", EOPNOTSUPP, "which of 2 PMUs");
	REFUSED("pcie_read_bandwidth:3a:20.0", EOPNOTSUPP, "neither");
	REFUSED("pcie_read_bandwidth:3a:1f", EOPNOTSUPP, "neither");
	REFUSED("pcie_read_bandwidth:::", EOPNOTSUPP, "neither");
	REFUSED("pcie_read_bandwidth:3a:1f.6", ENODEV, "0000:3a:1f.6");
	REFUSED("pcie:a_name_that_is_too_long_to_follow_that_of_a_metric", EINVAL, "at most");
	remove_tree();
}

TEST(tegra_ports_say_where_they_are)
{
	static const char path[] = "bus/pci/devices/0000:38:04.0/config";
	uint32_t config[1024] = { [0x100 / 4] = 0x10010001 };

	use(NEOVERSE_V3);
	put_pci();
	put_pmu("nvidia_pcie_pmu_1_rc_4", "events/rd_bytes event=0");
	put_pmu("nvidia_pcie_tgt_pmu_1_rc_4", "events/rd_bytes event=0");
	put_bytes(path, config, 64);
	REFUSED("pcie_read_bandwidth:3a:1f.7", EACCES, "only root");
	/* The one capability leads back to itself. */
	put_bytes(path, config, sizeof(config));
	REFUSED("pcie_read_bandwidth:3a:1f.7", EOPNOTSUPP, "sees");

	config[0x100 / 4] = 0x20010001;
	memcpy(&config[0x200 / 4], (uint32_t[]){ 0x10023, 0x10de, 4, 0x04020038, 1 }, 20);
	put_bytes(path, config, sizeof(config));
	WRITES("pcie_read_bandwidth:3a:1f.7", "pmu_1_rc_4/rd_bytes,src_bdf=0x3aff,src_bdf_en=1/");
	WRITES("pcie_read_bandwidth:38:04.0", "pcie_pmu_1_rc_4/rd_bytes,src_rp_mask=0x4/");
	WRITES("pcie_host_read_bandwidth:3a:1f.7", "tgt_pmu_1_rc_4/rd_bytes,dst_rp_mask=0x4/");
	remove_tree();
}

static const char *place_of(const char *name)
{
	struct pmuuser_instance_info instance = { 0 };

	stpcpy(instance.name, name);
	pmuuser__place_instance(sys, &instance);
	snprintf(text, sizeof(text), "%s %d %d", instance.channel, instance.node, instance.socket);
	return text;
}

TEST(a_place_is_known_or_said_not_to_be)
{
	new_tree("0-3\n");
	put_pmu("ali_drw_21080", "cpumask 3");
	put_pmu("arm_cmn_1", "cpumask 0|device/numa_node 2");
	put_pmu("arm_dsu_0", "cpumask 2|associated_cpus 2-3");
	put("devices/system/cpu/cpu0/topology/package_cpus_list", "0-3\n");
	EXPECT_STREQ("ali_drw_21000 0 0", place_of("ali_drw_21080"));

	put("devices/system/cpu/cpu0/topology/package_cpus_list", "0-1\n");
	put("devices/system/cpu/cpu2/topology/package_cpus_list", "2-3\n");
	put("devices/system/node/online", "0-2\n");
	put("devices/system/node/node0/cpulist", "0-1\n");
	put("devices/system/node/node1/cpulist", "2\n");
	put("devices/system/node/node2/cpulist", "3\n");
	EXPECT_STREQ("ali_drw_21000 -1 -1", place_of("ali_drw_21080"));
	EXPECT_STREQ("arm_cmn_1 2 1", place_of("arm_cmn_1"));
	EXPECT_STREQ("arm_dsu_0 -1 1", place_of("arm_dsu_0"));
	remove_tree();
}

static int keep_event(void *arg, const char *event, unsigned int instances)
{
	pmuuser__append(text, sizeof(text), "%s %u;", event, instances);
	return 0;
}

TEST(like_pmus_are_listed_once)
{
	char devices[2 * PATH_MAX];

	new_tree("0\n");
	put_pmuv3("armv8_pmuv3", "type 8|cpus 0");
	put_pmu("arm_spe_0", "cpumask 0|events/none event=0");
	put_pmu("imx8_ddr0", "cpumask 0|events/read event=1,port=?|events/read.unit MiB");
	put_pmu("smmuv3_pmcg_ff88840", "cpumask 0|events/cycles event=0|events/tlb_miss event=2");
	put_pmu("smmuv3_pmcg_100020", "cpumask 0|events/cycles event=0");
	snprintf(devices, sizeof(devices), "%s" PMUS_IN_SYS, sys);
	EXPECT_EQ(0, pmuuser__list_uncore(devices, keep_event, NULL));
	EXPECT_STREQ(
		"imx8_ddr0/read,port=?/ 1;smmuv3_pmcg_*/cycles/ 2;smmuv3_pmcg_ff88840/tlb_miss/ 1;",
		text);
	remove_tree();
}

TEST_HARNESS_MAIN
