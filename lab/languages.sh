# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the bindings and their like take from Debian, other than the host's own compilers.

# shellcheck source=lab/debian.sh
. "$(dirname "${BASH_SOURCE[0]}")/debian.sh"

fetch_rust_std()
{
	debian_extract bookworm arm64 . libstd-rust-dev
	# Only the static one is linked.
	find usr/lib/rustlib -xtype l -delete
	mv usr/lib "$1"
}

# A --sysroot for arm64. It suits Debian 12's rustc alone.
sdk_rust()
{
	cached rust '' fetch_rust_std
}

fetch_crates()
{
	local packages

	packages=$(debian_apt bookworm arm64 apt-get -s install librust-criterion-dev |
		awk '$1 == "Inst" && $2 ~ /^librust-/ { print $2 }')
	# shellcheck disable=SC2086
	debian_extract bookworm arm64 . $packages
	mv usr/share/cargo/registry/* "$1"
}

# A directory that stands in for the crates' registry, with Criterion and what it needs.
sdk_crates()
{
	cached crates '' fetch_crates
}

fetch_rust_trixie()
{
	local loader packages tool

	debian_unpack trixie "$(dpkg --print-architecture)" "$1" rustc cargo
	packages=$(debian_apt trixie arm64 apt-get -s install librust-criterion-dev |
		awk '$1 == "Inst" && $2 ~ /^librust-/ { print $2 }')
	# shellcheck disable=SC2086
	debian_extract trixie arm64 "$1" libstd-rust-dev $packages
	mv "$1/usr/share/cargo/registry" "$1/crates"
	find "$1/usr/lib/rustlib" -xtype l -delete

	loader=$(find "$1" -type f -name 'ld-linux-*')
	for tool in cargo "rustc --sysroot $1/usr"; do
		printf '#!/bin/sh\nexec "%s" --library-path "%s" %s "$@"\n' "$loader" "${loader%/*}" \
			"$1/usr/bin/$tool" | install -D /dev/stdin "$1/tools/${tool%% *}"
	done
}

# Debian 13's cargo and rustc in tools/, which bring their own libc, and its Criterion in crates/.
sdk_rust_trixie()
{
	cached rust-trixie '' fetch_rust_trixie
}

# Only unstable has it, so it brings its own libc.
fetch_ruff()
{
	local loader

	debian_unpack sid "$(dpkg --print-architecture)" "$1" ruff
	loader=$(find "$1" -type f -name 'ld-linux-*')
	printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' "$loader" "${loader%/*}" \
		"$1/usr/bin/ruff" | install /dev/stdin "$1/ruff"
}

sdk_ruff()
{
	local dir

	dir=$(cached ruff '' fetch_ruff)
	echo "$dir/ruff"
}

# Installing its package would start a server.
fetch_promtool()
{
	debian_extract bookworm "$(dpkg --print-architecture)" . prometheus
	mv usr/bin/promtool "$1"
}

sdk_promtool()
{
	local dir

	dir=$(cached promtool '' fetch_promtool)
	echo "$dir/promtool"
}
