# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# A machine's device tree. These functions read machine_setup()'s variables.
# shellcheck disable=SC2154

machine_dts_cpus()
{
	local capacity cluster compatible core cpu idle='' map='' mpidr

	echo 'cpus { #address-cells = <1>; #size-cells = <0>;'
	[[ ${option[idle]-} != powerdown ]] || idle='cpu-idle-states = <&powerdown>;'
	for cluster in "${!cores[@]}"; do
		read -r compatible capacity _ <<<"${MACHINE_CORE[${cores[cluster]}]}"
		map+="cluster$cluster {"
		core=0
		for cpu in $(machine_cluster "$cluster"); do
			printf -v mpidr %x $((cpu >> 4 << 8 | cpu & 15))
			map+=" core$((core++)) { cpu = <&cpu$cpu>; };"
			cat <<-DTS
				cpu$cpu: cpu@$mpidr {
					device_type = "cpu";
					compatible = "$compatible";
					reg = <0x$mpidr>;
					enable-method = "psci";
					capacity-dmips-mhz = <$capacity>;
					$idle
				};
			DTS
		done
		map+=' }; '
	done
	echo "cpu-map { $map};"
	[[ -z $idle ]] || cat <<-DTS
		idle-states {
			entry-method = "psci";
			powerdown: cpu-powerdown {
				compatible = "arm,idle-state";
				arm,psci-suspend-param = <0x10000>;
				entry-latency-us = <10>;
				exit-latency-us = <10>;
				min-residency-us = <50>;
			};
		};
	DTS
	echo '};'
}

# Every PMU interrupts on PPI 7, so a sound tree splits that into a partition for each.
machine_partitioned()
{
	((${#cores[@]} > 1)) && [[ $name != onenode && $name != overlap ]]
}

# Their order decides which gets plain events. Boards differ in it, and so modern's is reversed.
machine_dts_pmus()
{
	local cluster compatible partition=0 order=("${!cores[@]}")

	if [[ $name == onenode ]]; then
		echo 'pmu { compatible = "arm,armv8-pmuv3"; interrupts = <1 7 4 0>; };'
		return
	fi
	[[ $name != modern ]] || order=(1 0)
	for cluster in "${order[@]}"; do
		read -r compatible _ <<<"${MACHINE_CORE[${cores[cluster]}]}"
		compatible=\"$compatible-pmu\"
		# For a kernel that is older than the core.
		[[ $compatible != \"arm,* ]] || compatible+=', "arm,armv8-pmuv3"'
		! machine_partitioned || partition="&partition$cluster"
		echo "pmu-$cluster { compatible = $compatible; interrupts = <1 7 4 $partition>; };"
	done
}

machine_dts_gic()
{
	local cluster cpu

	cat <<-DTS
		gic: interrupt-controller@8000000 {
			compatible = "arm,gic-v3";
			reg = <0 0x8000000 0 0x10000>, <0 0x80a0000 0 0xf60000>;
			interrupt-controller;
			#interrupt-cells = <4>;
			#address-cells = <0>;
			${MACHINE_EL2:+interrupts = <1 9 4 0>;}
	DTS
	if machine_partitioned; then
		echo 'ppi-partitions {'
		for cluster in "${!cores[@]}"; do
			echo "partition$cluster: interrupt-partition-$cluster { affinity = <"
			for cpu in $(machine_cluster "$cluster"); do
				echo "&cpu$cpu"
			done
			echo '>; };'
		done
		echo '};'
	fi
	echo '};'
}

# The devices of QEMU's virt board that guests use. QEMU adds memory and PSCI.
machine_dts()
{
	local address slot

	cat <<-DTS
		/dts-v1/;
		/ {
		model = "pmuuser lab $name";
		compatible = "linux,dummy-virt";
		#address-cells = <2>;
		#size-cells = <2>;
		interrupt-parent = <&gic>;
		chosen {
			stdout-path = "/serial@9000000";
			rng-seed = <$MACHINE_SEED 2 3 4 5 6 7 8>;
		};
		timer {
			compatible = "arm,armv8-timer";
			interrupts = <1 13 4 0>, <1 14 4 0>, <1 11 4 0>, <1 10 4 0>;
			always-on;
		};
		clock: apb-pclk {
			compatible = "fixed-clock";
			#clock-cells = <0>;
			clock-frequency = <24000000>;
		};
		serial@9000000 {
			compatible = "arm,pl011", "arm,primecell";
			reg = <0 0x9000000 0 0x1000>;
			interrupts = <0 1 4 0>;
			clocks = <&clock>, <&clock>;
			clock-names = "uartclk", "apb_pclk";
		};
		rtc@9010000 {
			compatible = "arm,pl031", "arm,primecell";
			reg = <0 0x9010000 0 0x1000>;
			interrupts = <0 2 4 0>;
			clocks = <&clock>;
			clock-names = "apb_pclk";
		};
	DTS
	for slot in {0..31}; do
		printf -v address %x $((0xa000000 + slot * 0x200))
		cat <<-DTS
			virtio@$address {
				compatible = "virtio,mmio";
				reg = <0 0x$address 0 0x200>;
				interrupts = <0 $((16 + slot)) 1 0>;
				dma-coherent;
			};
		DTS
	done
	machine_dts_cpus
	machine_dts_gic
	[[ ${option[pmu]-} == off || ${option[pmu-dt]-} == off ]] || machine_dts_pmus
	echo '};'
}
