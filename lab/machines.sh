# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The lab's machines: an emulator, its arguments and a device tree for each.
# docs/model.md describes them and their options.

# shellcheck source=lab/debian.sh
. "$(dirname "${BASH_SOURCE[0]}")/debian.sh"
# shellcheck source=lab/devicetree.sh
. "$LAB_DIR/devicetree.sh"

# The core types of each machine, in the order of its CPUs.
declare -gA MACHINE_CORES=(
	[stock]='a55 a76'
	[biglittle]='a55 a76'
	[bigbig]='a76 n1'
	[server]='n2'
	[modern]='a725 x925'
	[uneven]='a55x4 a710'
	[small]='n2x2'
	[three]='a55 a76 n1'
	[onenode]='a710 a55x4'
	[overlap]='a55 a76'
	[acpi]='n2'
	[vm]='n2'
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
	[n2]='arm,neoverse-n2 1024 neoverse-n2 sve=off pauth-impdef=on'
	[a725]='arm,cortex-a725 720 model-a725 sve=off pauth-impdef=on'
	[x925]='arm,cortex-x925 1024 model-x925 sve=off pauth-impdef=on'
	[n2x2]='arm,neoverse-n2 1024 neoverse-n2 sve=off pauth=off pmu-counters=2'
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

MACHINE_RTC=clock=vm,base=2036-01-02

MACHINE_SEED=${PMUUSER_SEED:-1}

machine_names()
{
	printf '%s\n' stock biglittle bigbig server modern uneven small three onenode overlap \
		acpi vm m1 m2
}

# machine_option_patterns NAME: KEY=REGEX for each option that the machine takes.
machine_option_patterns()
{
	echo 'pmu=on|off'
	[[ $1 == acpi || $1 == vm ]] || echo 'pmu-dt=on|off'
	[[ $1 != stock ]] || return 0
	[[ $1 == acpi || $1 == vm ]] || echo 'idle=wfi|powerdown'
	printf '%s\n' {skid,linger,noise}'=[0-9]{1,6}' 'midr1=0x[0-9a-fA-F]{1,8}'
	[[ $1 == m[12] ]] || printf '%s\n' 'stale=[0-9]{1,6}' 'faster=[1-9]' 'version=shown|hidden'
	[[ $1 != modern ]] || echo 'icntr=both|big|little|none'
	case $1 in
	m[12]) printf '%s\n' 'unknowns=default|flipped' "${MACHINE_UNKNOWNS[@]}" ;;
	onenode) echo 'probed=big|little' ;;
	*) echo 'counters=[0-9]|[12][0-9]|3[01]' ;;
	esac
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
	seq $(($1 * cpus / ${#cores[@]})) $((($1 + 1) * cpus / ${#cores[@]} - 1))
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

# machine_properties CLUSTER TYPE: the CPU properties that the options ask for there.
machine_properties()
{
	local key size=little

	for key in counters skid linger noise stale faster; do
		[[ ! -v option[$key] ]] || echo "pmu-$key=$((10#${option[$key]}))"
	done
	[[ ${option[pmu]-} != off ]] || echo pmu=off
	[[ ${option[version]-} != hidden ]] || echo pmu-hidden=1
	[[ ! -v option[midr1] ]] || (($1 < ${#cores[@]} - 1)) || echo "midr=${option[midr1]}"
	(($1 == 0)) || size=big
	[[ ${option[icntr]-both} =~ both|$size ]] || echo pmu-icntr=0
	[[ $2 != apple-* ]] || machine_flipped_unknowns
}

# shellcheck disable=SC2034
machine_use_model()
{
	local cluster properties property type types=''

	QEMU=$("$LAB_DIR/model/build")
	for cluster in "${!cores[@]}"; do
		read -r _ _ type properties <<<"${MACHINE_CORE[${cores[cluster]}]}"
		((cluster)) || QEMU_ARGS+=(-cpu "$type")
		for _ in $(machine_cluster "$cluster"); do
			types+=:$type-arm-cpu
		done

		for property in $properties $(machine_properties "$cluster" "$type"); do
			QEMU_ARGS+=(-global "$type-arm-cpu.$property")
		done
	done
	QEMU_ARGS+=(-M "cpu-types=${types#:}")
}

fetch_firmware()
{
	debian_extract bookworm arm64 . qemu-efi-aarch64
	cp usr/share/qemu-efi-aarch64/QEMU_EFI.fd "$1"
}

# machine_setup NAME CPUS WORKDIR: set QEMU and the array QEMU_ARGS.
#
# Reads MACHINE_MEMORY in megabytes, MACHINE_EL2 (empty or 1) and the array
# MACHINE_OPTS of KEY=VALUE. The device tree is left in WORKDIR.
# shellcheck disable=SC2034
machine_setup()
{
	local name=$1 cpus=$2 dtb=$3/machine.dtb cores firmware
	local memory=${MACHINE_MEMORY:-1024} MACHINE_EL2=${MACHINE_EL2-}
	local -A option=()

	[[ -n $name && -n ${MACHINE_CORES[$name]-} ]] ||
		die "no machine '$name'; there are: $(machine_names | xargs)"
	if [[ ! $cpus =~ ^[1-9][0-9]{0,2}$ ]] || ((cpus > MACHINE_MAX_CPUS)); then
		die "a machine has 1 to $MACHINE_MAX_CPUS CPUs, not '$cpus'"
	fi
	[[ $MACHINE_SEED =~ ^[1-9][0-9]{0,8}$ ]] ||
		die "PMUUSER_SEED takes a number from 1 to 999999999, not '$MACHINE_SEED'"
	machine_parse_options "$name"

	read -ra cores <<<"${MACHINE_CORES[$name]}"
	[[ ${option[probed]-} != little ]] || cores=("${cores[1]}" "${cores[0]}")
	cores=("${cores[@]:0:cpus}")
	# A host holds the guest's memory, and two copies of its files.
	[[ $name != vm ]] || MACHINE_EL2=1 memory=$((2 * memory + 512))

	# No time or randomness comes from the host, so that a run repeats.
	QEMU_ARGS=(
		-M "virt,gic-version=3,its=off,dtb-randomness=off${MACHINE_EL2:+,virtualization=on}"
		-smp "$cpus" -m "$memory"
		-icount 'shift=0,sleep=off' -rtc "$MACHINE_RTC" -seed "$MACHINE_SEED"
	)
	if [[ $name == acpi ]]; then
		firmware=$(cached uefi '' fetch_firmware)
		# QEMU's tables list an ITS whether or not there is one.
		QEMU_ARGS+=(-bios "$firmware/QEMU_EFI.fd" -M its=on)
	else
		host_packages device-tree-compiler
		machine_dts | dtc -q -I dts -O dtb -o "$dtb"
		QEMU_ARGS+=(-dtb "$dtb")
	fi
	if [[ $name == stock ]]; then
		machine_use_stock
	else
		machine_use_model
	fi
}
