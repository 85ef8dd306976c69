#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# However stat, profile and compare end, each writes the outputs that it can,
# and leaves no child, uprobe or temporary file.
# shellcheck disable=SC2317,SC2016 # functions are called through check; the victim expands its own

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
mkdir "$dir/tmp"
export TMPDIR="$dir/tmp"

# The command that is measured. It does what $dir/deed says once $dir/wait has run down.
cat >"$dir/victim" <<END
#!/bin/sh
echo \$\$ >$dir/pid
./rounds_prog 1
read -r left <$dir/wait
echo \$((left - 1)) >$dir/wait
[ "\$left" != 0 ] || . $dir/deed
END
chmod +x "$dir/victim"

# Each writes a table to stdout, and all but stat a drawing too.
run_stat()
{
	echo 0 >"$dir/wait"
	$wrapper pmuuser stat -e instructions -o - "$dir/victim"
}

run_profile()
{
	echo 0 >"$dir/wait"
	$wrapper pmuuser profile --calls main --in ./rounds_prog --report - --flamegraph "$drawing" \
		"$dir/victim"
}

# The deed comes in the last run, after one to warm up and one that counts.
run_compare()
{
	echo 2 >"$dir/wait"
	$wrapper taskset 1 pmuuser compare -r 2 --svg "$drawing" true "$dir/victim"
}

ignoring()
{
	(trap '' "$1" && shift && exec "$@")
}

# Its stdout is a pipe whose reader has left.
unread()
{
	rm -f "$dir/fifo" && mkfifo "$dir/fifo"
	# shellcheck disable=SC2094
	(exec 3<>"$dir/fifo" >"$dir/fifo" 3<&- && exec "$@")
}

onto_a_full_disk()
{
	"$@" >/dev/full
}

# The table's file is at the limit on a file's size, which the drawing is within.
over_the_limit()
{
	truncate -s 1M "$dir/large"
	(ulimit -f 1024 && exec "$@" >>"$dir/large")
}

is_gone()
{
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		grep -qs '^State:.[^Z]' "/proc/$1/status" || return 0
		sleep 0.1
	done
	echo "process $1 is still there"
	return 1
}

nothing_is_left()
{
	is_gone "$(cat "$dir/pid")" && [ -z "$(ls "$TMPDIR")" ] &&
		! grep pmuuser /sys/kernel/tracing/uprobe_events
}

# ends TOOL STATUS OUTPUTS WRAPPER DEED
ends()
{
	wrapper=$4 drawing=$dir/drawing
	rm -f "$drawing" "$dir/pid"
	[ "$3" != table ] || drawing=/dev/full
	echo "$5" >"$dir/deed"
	"run_$1" >"$dir/table" </dev/null
	status=$?
	echo "exit $status, for $2" && cat "$dir/table"
	[ "$status" = "$2" ] && nothing_is_left || return
	case $3 in
	both | table) grep -Eq '[1-9].* (instructions|main)|instructions +[1-9]' "$dir/table" || return ;;
	esac
	case $1:$3 in
	stat:*) ;;
	*:both | *:drawing) grep -q '</svg>' "$drawing" ;;
	esac
}

# A status of - is a row that the tool has no part in. One in brackets comes with no outputs.
while IFS='|' read -r name stat profile compare outputs wrapper deed; do
	for pair in "stat $stat" "profile $profile" "compare $compare"; do
		# shellcheck disable=SC2086
		set -- $pair $outputs
		[ "$2" != - ] || continue
		[ "$2" != '(2)' ] || set -- "$1" 2 none
		check "$1: ${name%%  *}" ends "$@" "$wrapper" "$deed"
	done
done <<'END'
the command succeeds  |0  |0  |0  |both   |                |true
the command fails     |3  |3  |(2)|both   |                |exit 3
the command is killed |137|137|(2)|both   |                |kill -KILL $$
SIGINT                |130|130|2  |both   |                |kill -INT $PPID; exec sleep 999
SIGTERM               |143|143|2  |both   |                |kill -TERM $PPID; exec sleep 999
SIGHUP                |129|129|2  |both   |                |kill -HUP $PPID; exec sleep 999
SIGUSR1               |138|138|2  |both   |                |kill -USR1 $PPID; exec sleep 999
SIGINT in a script    |143|143|2  |both   |ignoring INT    |kill -INT $PPID; exec sleep 999
SIGHUP under nohup    |0  |0  |0  |both   |ignoring HUP    |kill -HUP $PPID; sleep 0.1
SIGCHLD is ignored    |3  |3  |(2)|both   |ignoring CHLD   |exit 3
the command handles it|7  |7  |2  |both   |                |trap 'exit 7' TERM; kill $PPID; while :; do :; done
the command is stopped|143|143|2  |both   |                |(sleep 0.2; kill $PPID) & kill -STOP $$
a closed pipe         |141|141|141|drawing|unread          |true
a full disk           |125|125|2  |drawing|onto_a_full_disk|true
a limit on file size  |125|125|2  |drawing|over_the_limit  |true
the drawing fails     |-  |125|2  |table  |                |true
END

stops_when_unread()
{
	echo 0 >"$dir/wait" && echo 'exec sleep 999' >"$dir/deed"
	says 141 '' unread pmuuser stat -I 200 -e instructions -o - "$dir/victim" && nothing_is_left
}

stops_the_shells_child()
{
	echo 0 >"$dir/wait" && echo 'kill $TOP; exec sleep 999' >"$dir/deed"
	says 2 interrupted sh -c 'TOP=$$ exec pmuuser compare true "$0 >/dev/null 2>&1; true"' "$dir/victim" &&
		nothing_is_left
}

stops_the_assembler()
{
	echo 0 >"$dir/wait" && echo 'kill $PPID; exec sleep 999 >&- 2>&-' >"$dir/deed"
	says 143 '' env AS="$dir/victim" pmuuser asm nop && nothing_is_left
}

check 'stat -I: a closed pipe stops the command' stops_when_unread
check "compare: a signal reaches the child of a command's shell" stops_the_shells_child
check 'asm: a signal leaves no assembler and no file' stops_the_assembler
check 'list: a closed pipe needs no message' test "$(unread pmuuser list 2>&1; echo $?)" = 141
finish
