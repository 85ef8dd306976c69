# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Build the module for a lab kernel. kbuild writes beside the sources, so each
# kernel gets a copy of them under the build directory.

# shellcheck source=lab/kernels.sh
. "$(dirname "${BASH_SOURCE[0]}")/kernels.sh"

LAB_BUILD=$(realpath -m "${PMUUSER_BUILD:-$LAB_TOP/build/arm64}")

# The module's sources, with the scripts and fragments that probe a kernel's features.
module_sources()
(
	cd "$LAB_TOP" || exit
	find Kbuild kmod uapi -type f \
		\( -name '*.[chS]' -o -name '*.mk' -o -name '*.sh' -o -name '*.awk' -o ! -name '*.*' \) \
		! -name '*.mod.c' ! -path '*/.*' | sort
)

# Leave unchanged files alone, so that kbuild recompiles only what it must.
sync_module()
{
	local copy=$1 file

	mkdir -p "$copy"
	touch "$copy/.sources"
	while read -r file; do
		[[ -e $LAB_TOP/$file ]] || rm -f "$copy/$file"
	done <"$copy/.sources"
	module_sources >"$copy/.sources"
	while read -r file; do
		cmp -s "$LAB_TOP/$file" "$copy/$file" || install -D "$LAB_TOP/$file" "$copy/$file"
	done <"$copy/.sources"
}

# sign_module KERNEL_DIR FILE
sign_module()
{
	local build=$1/build

	tail -c 28 "$2" | grep -aq '~Module signature appended~' ||
		"$build/scripts/sign-file" sha512 "$build"/certs/signing_key.{pem,x509} "$2"
}

update_module()
{
	local kernel=$1 copy=$2 state tools

	# Packaged headers are older than any object, so kbuild cannot see a new kernel.
	[[ $(readlink "$copy/.kernel") == "$kernel" ]] || rm -rf "$copy"
	state=$(cd "$LAB_TOP" && module_sources | xargs sha256sum | digest)
	[[ $# == 2 && -e $copy/.built-$state ]] && return

	toolchain
	[[ $(<"$kernel/release") != *-hardened ]] || llvm_toolchain
	read -ra tools <<<"$(sh "$LAB_TOP/kmod/toolchain.sh" "$kernel/build")"
	rm -f "$copy"/.built-*
	sync_module "$copy"
	ln -sfn "$kernel" "$copy/.kernel"
	unset MAKEFLAGS MAKELEVEL
	# The tools are never Debian's very own, and kbuild would say so each time.
	# shellcheck disable=SC2016
	((${#tools[@]})) || tools=(CC_VERSION_TEXT='$(CONFIG_CC_VERSION_TEXT)')
	# shellcheck disable=SC2016
	"${KBUILD[@]}" -s -j "$(nproc)" -C "$kernel/build" M="$copy" "${tools[@]}" \
		KCPPFLAGS="-ffile-prefix-map=$copy/=" CONFIG_DEBUG_INFO_BTF_MODULES= \
		PAHOLE_VERSION='$(CONFIG_PAHOLE_VERSION)' "${@:3}" modules >&2 ||
		die "the module does not build for Linux $(<"$kernel/release")"
	[[ $(<"$kernel/release") != *-hardened ]] || sign_module "$kernel" "$copy/kmod/pmuuser.ko"
	(($# > 2)) || touch "$copy/.built-$state"
}

# module_path KERNEL: where the module for that kernel is, once built.
module_path()
{
	echo "$LAB_BUILD/kmod-$1/kmod/pmuuser.ko"
}

# with_module_lock KERNEL COMMAND [ARG...]: run COMMAND while no build changes it.
with_module_lock()
{
	locked "$LAB_BUILD/kmod-$1.lock" "${@:2}"
}

# build_module KERNEL [MAKEARG...]
build_module()
{
	local kernel

	kernel=$(kernel_dir "$1")
	with_module_lock "$1" update_module "$kernel" "$LAB_BUILD/kmod-$1" "${@:2}"
}
