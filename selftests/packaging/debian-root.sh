# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The root of a Debian 12 arm64 system, made on any host without running any of
# its code. Its packages are left unpacked, for "dpkg --configure" in the guest.

# shellcheck source=lab/kernels.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../lab/kernels.sh"

# unpack_package ROOT DEB: what "dpkg --unpack" does, short of the preinst.
unpack_package()
{
	local root=$1 deb=$2 name file

	name=$(dpkg-deb -f "$deb" Package)
	[[ $(dpkg-deb -f "$deb" Multi-Arch) != same ]] || name+=:arm64
	rm -rf control
	dpkg-deb -e "$deb" control
	dpkg-deb --fsys-tarfile "$deb" |
		tar -xpv -C "$root" --keep-directory-symlink --quoting-style=literal |
		sed 's|^\./$|/.|; s|^\./|/|; s|/$||' >control/list

	{
		cat control/control
		echo 'Status: install ok unpacked'
		[[ ! -s control/conffiles ]] || echo 'Conffiles:'
		[[ ! -s control/conffiles ]] || while read -r file; do
			[[ $file == /* ]] || continue
			echo " $file $(md5sum <"$root$file" | cut -d ' ' -f 1)"
		done <control/conffiles
		echo
	} >>"$root/var/lib/dpkg/status"
	rm control/control
	for file in control/*; do
		cp "$file" "$root/var/lib/dpkg/info/$name.${file#*/}"
	done
}

# build_debian_root DIR DEPENDS: the essential packages, and all that DEPENDS needs.
build_debian_root()
{
	local root=$1/root essential deb dir

	umask 022
	essential=$(debian_apt bookworm arm64 apt-cache dumpavail |
		awk '$1 == "Package:" { name = $2 } $0 == "Essential: yes" { printf "%s, ", name }')
	mkdir -p debs/partial
	debian_apt bookworm arm64 apt-get -qy -o "Dir::Cache::Archives=$PWD/debs" \
		--download-only satisfy "${essential}usr-is-merged, mawk, $2"

	mkdir -p "$root"/var/lib/dpkg/{info,updates}
	echo 1 >"$root/var/lib/dpkg/info/format"
	for dir in bin lib sbin; do
		mkdir -p "$root/usr/$dir"
		ln -s "usr/$dir" "$root/$dir"
	done
	for deb in debs/*.deb; do
		unpack_package "$root" "$deb"
	done
	# As in a container image: every file costs the guest time to unpack.
	rm -rf "$root"/usr/share/{doc,info,locale}/*
	find "$root/usr/share/man" ! -type d -delete
}

# debian_root DEPENDS: print the directory of such a root.
debian_root()
{
	local dir

	dir=$(cached debian-root "$(declare -f unpack_package)" build_debian_root "$1")
	echo "$dir/root"
}
