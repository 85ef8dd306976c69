# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The lab's machines: an emulator, its arguments and a device tree for each.
# docs/model.md describes them and their options.

# shellcheck source=lab/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# The core types of each machine, little first.
declare -gA MACHINE_CORES=(
	[stock]='a55 a76'
	[biglittle]='a55 a76'
	[bigbig]='a76 n1'
	[server]='n2'
	[uneven]='a55x4 a710'
	[m1]='icestorm firestorm'
	[m2]='blizzard avalanche'
)

# For each core type: its name in the device tree, its capacity, and the
# emulator's CPU type followed by properties of that type.
declare -gA MACHINE_CORE=(
	[a55]='arm,cortex-a55 512 cortex-a55'
	[a55x4]='arm,cortex-a55 512 cortex-a55 pmu-counters=4'
	[a76]='arm,cortex-a76 1024 cortex-a76'
	[a710]='arm,cortex-a710 1024 model-a710'
	[n1]='arm,neoverse-n1 1024 neoverse-n1'
	[n2]='arm,neoverse-n2 1024 neoverse-n2 sve=off pauth=off'
	[icestorm]='apple,icestorm 714 apple-icestorm'
	[firestorm]='apple,firestorm 1024 apple-firestorm'
	[blizzard]='apple,blizzard 714 apple-blizzard'
	[avalanche]='apple,avalanche 1024 apple-avalanche'
)

# What is not known of Apple's PMU: KEY=DEFAULT|FLIPPED.
MACHINE_UNKNOWNS=(
	'idle-state=lost|kept'
	'iact=level|edge'
	'iact-write=clear|set'
	'pmsr=always|enabled'
	'forbidden=nothing|cycles'
	'high-bits=zero|stored'
	'el0-extra=allow|trap'
	'el0-trap=undef|sysreg'
	'guest-el0=allow|trap'
)

# The redistributors that fit in the board's first region.
MACHINE_MAX_CPUS=123

machine_names()
{
	printf '%s\n' stock biglittle bigbig server uneven m1 m2
}

# machine_option_patterns NAME: KEY=REGEX for each option that the machine takes.
machine_option_patterns()
{
	printf '%s\n' 'pmu=on|off' 'pmu-dt=on|off'
	[[ $1 != stock ]] || return 0
	printf '%s\n' 'idle=wfi|powerdown' 'skid=[0-9]{1,6}' 'midr1=0x[0-9a-fA-F]{1,8}'
	[[ $1 == m[12] ]] || return 0
	printf '%s\n' 'unknowns=default|flipped' "${MACHINE_UNKNOWNS[@]}"
}

# machine_parse_options NAME: fill the caller's "option" from MACHINE_OPTS.
machine_parse_options()
{
	local -A patterns
	local entry key keys=()

	while read -r entry; do
		keys+=("${entry%%=*}")
		patterns[${entry%%=*}]=${entry#*=}
	done < <(machine_option_patterns "$1")
	for entry in "${MACHINE_OPTS[@]}"; do
		key=${entry%%=*}
		[[ $entry == ?*=* && -n ${patterns[$key]-} ]] ||
			die "machine $1 has no option '$entry'; it takes KEY=VALUE for: ${keys[*]}"
		[[ ${entry#*=} =~ ^(${patterns[$key]})$ ]] ||
			die "bad value in '$entry'; $key takes ${patterns[$key]}"
		option[$key]=${entry#*=}
	done
}

# machine_cluster INDEX: the CPUs of that cluster.
machine_cluster()
{
	if (($1)); then
		seq "$split" $((cpus - 1))
	else
		seq 0 $((split - 1))
	fi
}

machine_dts_cpus()
{
	local capacity cluster compatible cpu idle='' map='' mpidr

	echo 'cpus { #address-cells = <1>; #size-cells = <0>;'
	[[ ${option[idle]-} != powerdown ]] || idle='cpu-idle-states = <&powerdown>;'
	for cluster in "${!cores[@]}"; do
		read -r compatible capacity _ <<<"${MACHINE_CORE[${cores[cluster]}]}"
		map+="cluster$cluster {"
		for cpu in $(machine_cluster "$cluster"); do
			printf -v mpidr %x $((cpu >> 4 << 8 | cpu & 15))
			map+=" core$((cpu - cluster * split)) { cpu = <&cpu$cpu>; };"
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

# Both PMUs interrupt on PPI 7, so the GIC splits it into a partition for each.
machine_dts_pmus()
{
	local cluster compatible partition=0

	for cluster in "${!cores[@]}"; do
		read -r compatible _ <<<"${MACHINE_CORE[${cores[cluster]}]}"
		((${#cores[@]} == 1)) || partition="&partition$cluster"
		cat <<-DTS
			pmu-$cluster {
				compatible = "$compatible-pmu";
				interrupts = <1 7 4 $partition>;
			};
		DTS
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
	if ((${#cores[@]} > 1)); then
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
			rng-seed = <1 2 3 4 5 6 7 8>;
			lab-options = "${MACHINE_OPTS[*]}";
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

# Stock QEMU has one CPU type per machine: only the device tree tells of two.
machine_use_stock()
{
	local cpu=cortex-a76

	host_packages qemu-system-arm
	QEMU=qemu-system-aarch64
	[[ ${option[pmu]-} != off ]] || cpu+=,pmu=off
	QEMU_ARGS+=(-cpu "$cpu")
}

# The Apple switches that are not at their defaults, as CPU properties.
machine_flipped_unknowns()
{
	local default entry key

	for entry in "${MACHINE_UNKNOWNS[@]}"; do
		key=${entry%%=*}
		default=${entry#*=}
		default=${default%|*}
		[[ ${option[unknowns]-} != flipped ]] || default=${entry#*|}
		[[ ${option[$key]-$default} != "${entry#*|}" ]] || echo "$key-${entry#*|}=on"
	done
}

# shellcheck disable=SC2034
machine_use_model()
{
	local cluster properties property type

	QEMU=$("$LAB_DIR/model/build")
	for cluster in "${!cores[@]}"; do
		read -r _ _ type properties <<<"${MACHINE_CORE[${cores[cluster]}]}"
		if ((cluster)); then
			QEMU_ARGS+=(-M "second-cpu-type=$type-arm-cpu,second-cpu-index=$split")
		else
			QEMU_ARGS+=(-cpu "$type")
		fi

		[[ ${option[pmu]-} != off ]] || properties+=' pmu=off'
		[[ ! -v option[skid] ]] || properties+=" pmu-skid=$((10#${option[skid]}))"
		[[ ! -v option[midr1] ]] || ((cluster < ${#cores[@]} - 1)) ||
			properties+=" midr=${option[midr1]}"
		[[ $type != apple-* ]] || properties+=" $(machine_flipped_unknowns)"
		for property in $properties; do
			QEMU_ARGS+=(-global "$type-arm-cpu.$property")
		done
	done
}

# machine_setup NAME CPUS WORKDIR: set QEMU and the array QEMU_ARGS.
#
# Reads MACHINE_MEMORY in megabytes, MACHINE_EL2 (empty or 1) and the array
# MACHINE_OPTS of KEY=VALUE. The device tree is left in WORKDIR.
# shellcheck disable=SC2034
machine_setup()
{
	local name=$1 cpus=$2 dtb=$3/machine.dtb cores split
	local -A option=()

	[[ -n $name && -n ${MACHINE_CORES[$name]-} ]] ||
		die "no machine '$name'; there are: $(machine_names | xargs)"
	if [[ ! $cpus =~ ^[1-9][0-9]{0,2}$ ]] || ((cpus > MACHINE_MAX_CPUS)); then
		die "a machine has 1 to $MACHINE_MAX_CPUS CPUs, not '$cpus'"
	fi
	machine_parse_options "$name"

	read -ra cores <<<"${MACHINE_CORES[$name]}"
	((cpus > 1)) || cores=("${cores[0]}")
	split=$((cpus / ${#cores[@]}))

	host_packages device-tree-compiler
	machine_dts | dtc -q -I dts -O dtb -o "$dtb"

	# No time or randomness comes from the host, so that a run repeats.
	QEMU_ARGS=(
		-M "virt,gic-version=3,its=off,dtb-randomness=off${MACHINE_EL2:+,virtualization=on}"
		-smp "$cpus" -m "${MACHINE_MEMORY:-1024}" -dtb "$dtb"
		-icount 'shift=0,sleep=off' -rtc 'clock=vm,base=2036-01-02' -seed 1
	)
	if [[ $name == stock ]]; then
		machine_use_stock
	else
		machine_use_model
	fi
}
