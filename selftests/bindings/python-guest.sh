# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2317
#
# What the guest checks of Python alone, with the module loaded.

# The guest has a library of its own, which the package must not need.
python_uses_its_copy()
{
	PYTHONPATH=alone python3 -c 'import pmuuser; print(open("/proc/self/maps").read())' >maps &&
		grep alone/pmuuser/libpmuuser maps && ! grep libpmuuser maps | grep -v alone/pmuuser/
}

# python_example FILE LINES PATTERN: it prints at least so many such lines.
python_example()
{
	PYTHONPATH=tested python3 "$1" >example.txt && cat example.txt &&
		[ "$(grep -Ec "$3" example.txt)" -ge "$2" ]
}

python_words()
{
	./python-words --no-time --json >"$1"
}

python_words_repeat()
{
	python_words before.json && python_words after.json && gate 0 index &&
		(export SLOWER=1 && python_words after.json) && gate 1 index
}

check_python()
{
	check 'python: pip builds the library if none is installed' python_uses_its_copy
	check 'python: the example of the harness' says 0 'adler32 +size=4096 .*[1-9]' \
		./python-benchmark --samples 3
	check 'python: the example of a profile' says 0 '[0-9]% +[_A-Za-z]' ./python-profile
	check 'python: count-process.py' python_example count-process.py 1 '^[1-9][0-9]* cycles$'
	check 'python: count-cpus.py' python_example count-cpus.py 1 '^[1-9][0-9]* cycles:uk$'
	check 'python: count-intervals.py' python_example count-intervals.py 6 '^[1-9][0-9]* (r11|cycles):uk$'
	check 'python: profile-lines.py' python_example profile-lines.py 10 ' _?Py\w+\+0x.*/python3.*, at '
	check 'python: hashes and garbage do not move the gate' python_words_repeat
	test_gate python
}
