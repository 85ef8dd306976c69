# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Bash completion for pmuuser. Commands, options and events come from pmuuser itself.

# _pmuuser_offer WORD COMPGEN-OPTION...
_pmuuser_offer()
{
	mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

_pmuuser_events()
{
	local last=${1##*[,/\{]} names

	names=$("${COMP_WORDS[0]}" list 2>/dev/null | awk '
		/^Core types:/ { for (i = 3; i <= NF; i += 2) print $i "/" }
		/[Mm]etrics for -M, / { sub(/:$/, ""); print $NF }
		/^  / && $1 !~ /\// { print $1 }
		sub(/.*; also in /, "")')
	_pmuuser_offer "$last" -P "${1%"$last"}" -W "$names"
	compopt -o nospace
}

# _pmuuser_program INDEX: complete the command line that starts at that word.
_pmuuser_program()
{
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif (($1 == COMP_CWORD)); then
		_pmuuser_offer "${COMP_WORDS[COMP_CWORD]}" -c
	else
		compopt -o default
	fi
}

# The index of the first word after the options of stat, profile, zones or run, if it has been reached.
_pmuuser_operand()
{
	local i

	for ((i = 2; i <= COMP_CWORD; i++)); do
		case ${COMP_WORDS[i]} in
		--)
			((i == COMP_CWORD)) || echo $((i + 1))
			return
			;;
		-[eMptDIrxo] | --metrics | --tid | --delay | --timeout | --interval-count | --log-fd | \
			--event | --pid | --interval-print | --repeat | --field-separator | --output | \
			--control | --for-each-cgroup)
			((i++))
			[[ ${COMP_WORDS[i]-} != = ]] || ((i++))
			;;
		-[FcCGn] | --freq | --count | --cpu | --cgroup | --top | --calls | --in | --ring | \
			--call-graph | --stack-bytes | --report | --folded | --flamegraph | --interval | \
			--prometheus | --trace | --trace-calls | --input | --by | --callers | --callees | \
			--sort | --pprof | --line-size | --branch-filter)
			((i++))
			[[ ${COMP_WORDS[i]-} != = ]] || ((i++))
			;;
		-i) [[ ${COMP_WORDS[1]} != profile ]] || ((i++)) ;;
		: | =) ((i++)) ;; # bash splits "cycles:k" into three words
		-*) ;;
		*)
			echo "$i"
			return
			;;
		esac
	done
}

_pmuuser()
{
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]} operand=''

	COMPREPLY=()
	[[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $command != stat && $command != profile && $command != zones && $command != run ]] ||
		operand=$(_pmuuser_operand)

	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		_pmuuser_offer "$word" -W "--help --version $("${COMP_WORDS[0]}" --help |
			awk '/^  [a-z]/ { print $1 }')"
	elif [[ $command == profile && " ${COMP_WORDS[*]} " == *' --diff '* && $word != -* &&
		$before != --by && $before != --sort ]]; then
		compopt -o default
	elif [[ -n $operand ]]; then
		_pmuuser_program "$operand"
	elif [[ $word == -* ]]; then
		_pmuuser_offer "$word" -W "--help $("${COMP_WORDS[0]}" "$command" --help 2>/dev/null |
			sed -En 's/^ +(-., )?(--[a-z-]+).*/\2/p')"
	else
		case $command:$before in
		list:* | *:-[eM] | *:--event | *:--metrics) _pmuuser_events "$word" ;;
		*:-p | *:--pid) _pmuuser_offer "$word" -W "$(cd /proc && echo [0-9]*)" ;;
		stat:-o | stat:--output | compare:* | asm:--file | doctor:--report) compopt -o default ;;
		profile:-o | profile:--output | profile:--in | profile:--report | profile:--folded | \
			profile:--flamegraph | profile:--pprof | profile:-i | profile:--input) compopt -o default ;;
		zones:-o | zones:--output | zones:--folded | zones:--flamegraph | zones:--prometheus | \
			zones:--trace) compopt -o default ;;
		*:-G | *:--cgroup)
			_pmuuser_offer "$word" -W "$(cd /sys/fs/cgroup 2>/dev/null && compgen -d -- "$word")"
			;;
		profile:--by) _pmuuser_offer "$word" -W 'function process thread object cgroup source branch' ;;
		profile:--branch-filter)
			_pmuuser_offer "$word" -W 'any any_call any_ret call ind_call ind_jmp cond u k'
			;;
		profile:--sort) _pmuuser_offer "$word" -W 'self total' ;;
		profile:--call-graph) _pmuuser_offer "$word" -W 'fp dwarf none' ;;
		rr:rr | rr:--any-core) _pmuuser_offer "$word" -W 'record replay' ;;
		rr:record) _pmuuser_program "$COMP_CWORD" ;;
		rr:*) compopt -o default ;;
		load:*)
			_pmuuser_offer "$word" -W 'adopt= apple_el0= max_sets= notifiers= reserve= serve='
			compopt -o nospace -o default
			;;
		esac
	fi
}

complete -F _pmuuser pmuuser
