# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
#
# Staging what the command should notice. For root in a lab guest.

# only_in_lab: skip the whole test anywhere else.
only_in_lab()
{
	[ -z "${PMUUSER_LAB_MACHINE-}" ] || return 0
	skip "${0##*/}" 'it upsets the system, so it runs in the lab alone'
	finish
}

# As the C function of this name.
counts_are_exact()
{
	case ${PMUUSER_LAB_MACHINE:-stock}:${PMUUSER_LAB_OPTIONS-} in
	stock:* | *noise=* | *stale=* | *faster=*) return 1 ;;
	esac
}

# after SCRIPT COMMAND [ARG]...: run it with mounts that nothing else sees.
after()
{
	after_script=$1
	shift
	unshare -m sh -ec "$after_script; exec \"\$@\"" sh "$@"
}

# shown FILE TEXT: a script for after() that makes FILE read as TEXT.
shown()
{
	shown_file=$(mktemp)
	printf '%s\n' "$2" >"$shown_file"
	chmod 644 "$shown_file"
	echo "mount --bind $shown_file $1"
}

# hidden DIRECTORY: a script for after() that empties it.
hidden()
{
	echo "mount -t tmpfs none $1"
}

# tells STATUS PATTERN COMMAND [ARG]...: says(), but a pattern can span lines,
# which it sees joined by '|'.
tells()
{
	tells_status=$1
	tells_pattern=$2
	shift 2
	tells_output=$("$@" 2>&1)
	tells_got=$?
	printf 'exit %s: %s\n' "$tells_got" "$tells_output"
	[ "$tells_got" = "$tells_status" ] &&
		printf '%s\n' "$tells_output" | tr '\n' '|' | grep -Eq -- "$tells_pattern"
}

# The rest of a line of doctor's, and the start of its cure.
# shellcheck disable=SC2034
CURE='[^|]*\| *cure: [^|]*'

on_apple()
{
	[ -e /sys/bus/event_source/devices/apple_icestorm_pmu ] ||
		[ -e /sys/bus/event_source/devices/apple_blizzard_pmu ]
}

# core_types: for each, its name, its CPUs, and its PMU's file "cpus".
core_types()
{
	for types_file in /sys/bus/event_source/devices/*/cpus; do
		types_name=$(basename "$(dirname "$types_file")")
		case ${PMUUSER_LAB_MACHINE-}:${PMUUSER_LAB_OPTIONS-} in
		onenode:*probed=little*) printf "$types_name.%s $types_file\n" 'd05 0-1' 'd47 2-3' ;;
		onenode:*) printf "$types_name.%s $types_file\n" 'd47 0-1' 'd05 2-3' ;;
		*) echo "$types_name $(cat "$types_file") $types_file" ;;
		esac
	done
}
