#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# One table of spellings, for all that takes an event, on the lab's biglittle.
# shellcheck disable=SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab

ALL='stat profile open harness'

# SPELLING|who takes it|the name that they give it|what the others say
table()
{
	cat <<-EOT
		cycles|$ALL|cycles
		 CPU_Cycles : K ,|$ALL|cpu-cycles:k
		l1d-read-miss|$ALL|L1-dcache-load-misses
		INST-RETIRED:ku|$ALL|inst_retired:uk
		0x08|$ALL|0x08
		cpu/event=0x08,long/k|$ALL|cpu/event=0x08/k
		armv8_cortex_a76/branches/|$ALL|armv8_cortex_a76/branches/
		pmuuser/thread_cycles/|$ALL|pmuuser/cycles/
		{instructions}:k|$ALL|instructions:k
		cycles/name='a:b'/|$ALL|a:b
		cycles/name=period/|$ALL|period
		cycles:pp|$ALL|cycles
		cycles:D|$ALL|cycles
		PAPI_TOT_INS|$ALL|PAPI_TOT_INS
		perf::CYCLES|$ALL|cycles
		instructions:u=1:k=0|$ALL|instructions:u
		PERF_COUNT_HW_CACHE_L1D:READ:MISS|$ALL|L1-dcache-load-misses
		task-clock:u|$ALL|task-clock:u
		page-faults:k|$ALL|page-faults:k
		software/faults/|$ALL|faults
		cycles/period=1000/|stat open harness|cycles|as an option
		cycles:freq=99|stat open harness|cycles|as an option
		 Sched : sched-switch :k|stat profile|sched:sched_switch|is a tracepoint
		duration_time|stat|duration_time|whole run of a program
		cylces|||did you mean 'cycles'
		ipc|||ask for it as a metric\$
		cycles:h|||':h' is not supported
		cycles:u=0:k=0|||nothing to count
		r10000|||out of range
		cpu/event=8|||a closing '/'
		nowhere/r8/|||not a core PMU
		mem:0x1000|||is a breakpoint
	EOT
}

use()
{
	case $1 in
	stat | profile) pmuuser "$1" --json -e "$2" -- true ;;
	*) ./spelled_prog "$@" ;;
	esac
}

row()
{
	for user in $ALL; do
		echo "$user:"
		case " $2 " in
		*" $user "*) says 0 "(^|\"(name|event)\": ?)\"$3\"" use "$user" "$1" ;;
		*) says 125 "$4" use "$user" "$1" ;;
		esac || return
	done
}

while IFS='|' read -r spelling users name refusal; do
	check "$spelling" row "$spelling" "$users" "$name" "$refusal"
done <<EOT
$(table)
EOT
finish
