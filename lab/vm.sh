# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The machine "vm": a host that runs the guest under KVM. Part of lab/run, whose
# functions and variables it uses.
# shellcheck disable=SC2154

# vm_make_host: write the host's initramfs, which has the guest's inside it.
vm_make_host()
{
	local stage=$work/host arguments

	boot_arguments Image initramfs "$(kernel_arguments)" console stdout stderr verdict
	mkdir -p "$stage$GUEST_CWD"
	cp "$LAB_DIR/kvm-host" "$kernel_dir/Image" "$stage$GUEST_CWD"
	mv "$work/initramfs" "$stage$GUEST_CWD"
	stage_command "$1" ./kvm-host "$cpus" qemu-system-aarch64 -accel kvm -cpu host \
		-M virt,gic-version=3,its=off -smp "$cpus" -m "$MACHINE_MEMORY" \
		-rtc "$MACHINE_RTC" "${arguments[@]}"
	pack_initramfs base kvm toolchain
}

# Set the caller's "arguments" to boot the host, with the guest's files as further ports.
vm_arguments()
{
	local host_dir

	host_dir=$(kernel_dir 6.12)
	vm_make_host "$host_dir" >"$work/host-initramfs"
	# A vCPU that polls before it sleeps would keep the clock from leaping.
	boot_arguments "$host_dir/Image" "$work/host-initramfs" \
		"${KERNEL_ARGUMENTS[*]} loglevel=5 kvm.halt_poll_ns=0" \
		"$work"/host-{console,stdout,stderr,verdict} \
		"$work"/{stdout,stderr,verdict} "$console"
}

# Fail unless the host, and its QEMU, ended well.
vm_judge()
{
	[[ $(<"$work/host-verdict") == 'exit 0' ]] ||
		fail "the KVM host failed: $(cat "$work"/host-{verdict,stderr})"
}
