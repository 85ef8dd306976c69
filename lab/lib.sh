# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What every lab script needs: messages, host packages and the build-once cache.

[[ -v LAB_STDERR ]] && return

set -euo pipefail
shopt -s inherit_errexit

LAB_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck disable=SC2034
LAB_TOP=${LAB_DIR%/*}
LAB_CACHE=$(realpath -m "${PMUUSER_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pmuuser}")

# Debian keeps depmod and mke2fs off an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

# Messages reach the user even from a recipe whose output goes to a log.
exec {LAB_STDERR}>&2

say()
{
	printf 'lab: %s\n' "$*" >&"$LAB_STDERR"
}

die()
{
	say "$@"
	exit "${LAB_DIE_STATUS:-1}"
}

# locked FILE COMMAND [ARG...]: run COMMAND in a subshell that holds FILE's lock.
# shellcheck disable=SC2030
locked()
(
	mkdir -p "$(dirname "$1")"
	exec {lock}>"$1"
	if ! flock -w 10 "$lock"; then
		say "waiting for another run to finish with $(basename "$1" .lock)"
		flock "$lock"
	fi
	"${@:2}"
)

# digest: a short hash of standard input.
digest()
{
	local sum

	sum=$(sha256sum)
	echo "${sum:0:12}"
}

missing_packages()
{
	local installed package

	installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null) || true
	for package; do
		[[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || echo "$package"
	done
}

install_packages()
{
	local log=$LAB_CACHE/host-packages.log missing
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=600)

	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0

	say "installing with apt-get: ${missing[*]}"
	if ((EUID)); then
		command -v sudo >/dev/null ||
			die "there is no sudo; as root, run: apt-get install ${missing[*]}"
		apt=(sudo "${apt[@]}")
	fi
	# An unrelated broken source fails the update without harming the install.
	"${apt[@]}" update &>"$log" </dev/null || true
	if ! "${apt[@]}" install --no-install-recommends "${missing[@]}" &>>"$log" </dev/null; then
		tail -n 20 "$log" >&"$LAB_STDERR"
		die "apt-get failed; as root, run: apt-get install ${missing[*]}"
	fi
}

# host_packages PACKAGE...: install those that the host lacks.
host_packages()
{
	command -v dpkg-query >/dev/null ||
		die "this needs Debian's or Ubuntu's packages: $*; elsewhere, install what matches them"
	[[ -z $(missing_packages "$@") ]] ||
		locked "$LAB_CACHE/host-packages.lock" install_packages "$@"
}

report_progress()
{
	local name=$1 log=$2 start=$SECONDS

	while sleep 1 && [[ -d /proc/$$ ]]; do
		(((SECONDS - start) % 30)) ||
			say "$name: $((SECONDS - start)) s: $(tail -n 1 "$log" | cut -c 1-70)"
	done
}

run_recipe()
{
	local name=$1 dir=$2 progress status

	[[ -e $dir/.done ]] && return
	rm -rf "$dir" "$dir.tmp"
	mkdir -p "$dir" "$dir.tmp"

	say "preparing $name"
	# shellcheck disable=SC2031
	report_progress "$name" "$dir.log" </dev/null &>/dev/null {lock}>&- &
	progress=$!
	set +e
	(
		set -e
		cd "$dir.tmp"
		"$3" "$dir" "${@:4}"
	) </dev/null &>"$dir.log"
	status=$?
	set -e
	kill "$progress" 2>/dev/null || true

	if ((status)); then
		tail -n 30 "$dir.log" >&"$LAB_STDERR"
		die "could not prepare $name; the whole log is $dir.log"
	fi
	rm -rf "$dir.tmp"
	touch "$dir/.done"
}

# cached NAME KEY RECIPE [ARG...]: print the directory that RECIPE fills.
#
# The function RECIPE is called as "RECIPE DIR ARG..." in a scratch directory,
# once for each combination of KEY, ARGs and its own text. DIR is its final
# place, and counts only when RECIPE has succeeded. Bash turns errexit off
# under "if", "&&" and "||", so call this as a plain "dir=$(cached ...)".
cached()
{
	local dir

	dir=$LAB_CACHE/$1-$({ declare -f "$3" && printf '%s\n' "${@:2}"; } | digest)
	[[ -e $dir/.done ]] || locked "$dir.lock" run_recipe "$1" "$dir" "${@:3}"
	echo "$dir"
}
