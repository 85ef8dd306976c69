#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# -D -1 and --control, for stat and profile.
# shellcheck disable=SC2016,SC2086,SC2317

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

ctl=$work/ctl ack=$work/ack
mkfifo "$ctl" "$ack"
FIFOS=--control=fifo:$ctl,$ack
TOLD="./told_prog $ctl $ack"

# counts MILLIONS OPTION...: of instructions, in all of the reports.
counts()
{
	millions=$1
	shift
	pmuuser stat --csv -o "$out" -e instructions "$@" || return
	within "$(awk -F, '$2 == "instructions" { sum += $3 } END { print sum }' "$out")" \
		"${millions}000000" "${millions}400000"
}

# samples MILLIONS OPTION...
samples()
{
	millions=$1
	shift
	profile -e instructions -c 10000 "$@" &&
		within "$(weight .)" $((millions * 1000000 - 100000)) "${millions}400000"
}

# running TEST MILLIONS OPTION...: with -p, of a process that ends while it is not measured.
running()
{
	$TOLD ping 1 enable 2 disable 4 &
	"$@" -p $!
}

by_descriptors()
{
	"$@" -D -1 --control fd:7,8 $TOLD 1 enable 2 disable 4 7<>"$ctl" 8<>"$ack"
}

# A shell's read drops the NUL after each ack.
as_typed()
{
	counts 2 -D ' -1' --control "FIFO:$ctl, $ack" sh -c "printf ' Enable\r\n' >$ctl; read -r _ <$ack
		./told_prog /dev/null /dev/null 2; printf disable >$ctl; read -r _ <$ack
		./told_prog /dev/null /dev/null 4"
}

time_counted()
{
	pmuuser stat --csv -o "$out" -e task-clock -D -1 "$FIFOS" "$@" sh -c \
		"sleep 1; $TOLD enable; sleep 0.25; $TOLD disable; sleep 1"
}

elapsed()
{
	time_counted && within "$(awk -F, 'NR == 2 { print $1 }' "$out")" 0.25 0.27
}

intervals()
{
	time_counted -I 100 && within "$(grep -c task-clock "$out")" 3 4
}

# More acks than a pipe holds.
deaf()
{
	counts 2 -D -1 "$FIFOS" timeout 60 sh -c "yes ping | head -n 15000 >$ctl; sleep 1
		echo enable >$ctl; sleep 0.1; exec ./told_prog /dev/null /dev/null 2"
}

closed()
{
	echo enable | says 0 '^0\.9.*,task-clock' pmuuser stat -x, -e task-clock -D -1 --control fd:0 sleep 0.95
}

for test in counts samples; do
	check "$test between enable and disable" $test 10 -D -1 "$FIFOS" $TOLD 1 enable 2 disable 4 enable 8
	check "$test from the start without -D" $test 5 "$FIFOS" $TOLD 1 disable 2 enable 4
	check "$test the same if told twice" $test 6 -D -1 "$FIFOS" $TOLD disable 1 enable 2 enable 4 ping
	check "$test before the delay is over" $test 2 -D 9999 "$FIFOS" $TOLD 1 enable 2
	check "$test until stop, which ends the command" $test 1 "$FIFOS" $TOLD 1 stop 999999
	check "$test a running process" running $test 2 -D -1 "$FIFOS"
	check "$test by descriptors" by_descriptors $test 2
done
check 'CPUs' counts 2 -a -D -1 "$FIFOS" $TOLD 1 enable 2 disable 4
check 'each run starts off' counts 2 -r 3 -D -1 "$FIFOS" $TOLD 1 enable 2
check 'an unknown command is answered' says 0 "not 'snapshot'" pmuuser stat "$FIFOS" $TOLD snapshot
check 'commands as people type them' as_typed
check 'the time elapsed is the time counted' elapsed
check 'an interval that is not counted has no report' intervals
check 'a program that reads no acks' deaf
check 'a channel that is closed' closed
check 'never enabled' says 125 'never said enable' pmuuser stat -D -1 "$FIFOS" true
check '-D -1 alone' says 125 'needs --control' pmuuser stat -D -1 true
check 'no FIFO' says 125 mkfifo pmuuser stat --control fifo:nothing true
check 'a plain file' says 125 'not a FIFO' pmuuser stat --control "fifo:$0" true
check 'one FIFO for both' says 125 'another for acks' pmuuser stat --control "fifo:$ctl,$ctl" true
check 'a descriptor that is not open' says 125 'not open for reading' pmuuser stat --control fd:3 true 3<&-
check 'another kind' says 125 'takes fifo:' pmuuser stat --control tcp:1 true
check 'times of the whole command' says 125 'whole of a command' pmuuser stat -e user_time "$FIFOS" true
finish
