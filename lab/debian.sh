# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Fetch from Debian's archive through a private apt state, so that the host's
# own is never changed. Signatures are checked against Debian's keyring.
#
# A SUITE is a release, which includes its security updates, RELEASE-backports
# or sid. These functions use the network: call them from recipes.

# shellcheck source=lab/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# debian_name TEXT: print it in lower case, if it can be the name of a package.
debian_name()
{
	[[ ${1,,} =~ ^[a-z0-9][a-z0-9.+-]*[a-z0-9+]$ ]] || die "'$1' is not the name of a package"
	echo "${1,,}"
}

# debian_mirror LABEL DEFAULT: where the host gets the archive with that label.
debian_mirror()
{
	local uri

	# shellcheck disable=SC2016
	uri=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | sed -n 1p)
	echo "${uri:-$2}"
}

debian_sources_list()
{
	local suite=$1 arch=$2 release=${1%-backports} type=deb options mirror security

	mirror=${PMUUSER_MIRROR:-$(debian_mirror Debian http://deb.debian.org/debian)}
	security=${PMUUSER_SECURITY_MIRROR:-$(debian_mirror Debian-Security \
		http://deb.debian.org/debian-security)}
	[[ $arch != source ]] || type='deb-src'
	options="[signed-by=$DEBIAN_KEYRING]"

	echo "$type $options $mirror $release main"
	[[ $release == sid ]] || echo "$type $options $security $release-security main"
	[[ $suite == "$release" ]] || echo "$type $options $mirror $suite main"
}

debian_update()
{
	local suite=$1 arch=$2 state=$3 sources
	local mirrors=${PMUUSER_MIRROR-}${PMUUSER_SECURITY_MIRROR:+ $PMUUSER_SECURITY_MIRROR}

	# The archive drops superseded files, so old lists name packages that are gone.
	if [[ -n $(find "$state/updated" -mmin -60 2>/dev/null) &&
	      $mirrors == "$(<"$state/updated")" ]]; then
		return
	fi

	sources=$(debian_sources_list "$suite" "$arch")
	[[ $arch != source ]] || arch=$(dpkg --print-architecture)
	mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
	echo "$sources" >"$state/sources.list"
	: >"$state/status"
	printf 'Package: *\nPin: release n=*-backports\nPin-Priority: 500\n' >"$state/preferences"
	cat >"$state/apt.conf" <<-CONF
		#clear APT::Architectures;
		#clear APT::Default-Release;
		#clear APT::Update;
		#clear Acquire::IndexTargets::deb::DEP-11;
		#clear Acquire::IndexTargets::deb::CNF;
		#clear DPkg;
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		APT::Install-Recommends "false";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Debug::NoLocking "true";
		Dir::Cache "$state/cache";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::Preferences "$state/preferences";
		Dir::Etc::PreferencesParts "$state/empty";
		Dir::Etc::SourceList "$state/sources.list";
		Dir::Etc::SourceParts "$state/empty";
		Dir::State "$state";
		Dir::State::Lists "$state/lists";
		Dir::State::status "$state/status";
	CONF
	apt-get -c "$state/apt.conf" -q --error-on=any update >&2 ||
		die "cannot read Debian's $suite; PMUUSER_MIRROR and" \
			"PMUUSER_SECURITY_MIRROR choose other mirrors"
	echo "$mirrors" >"$state/updated"
}

# debian_apt SUITE ARCH TOOL [ARG...]: run apt-get or apt-cache on that archive.
debian_apt()
{
	local state=$LAB_CACHE/apt/$1-$2

	host_packages debian-archive-keyring
	locked "$state.lock" debian_update "$1" "$2" "$state"
	LC_ALL=C "$3" -c "$state/apt.conf" "${@:4}"
}

# debian_depends SUITE ARCH PACKAGE PATTERN: its dependencies that match the regex.
debian_depends()
{
	debian_apt "$1" "$2" apt-cache depends "$3" |
		awk -v pattern="$4" '$1 ~ /Depends:$/ && $2 ~ pattern { print $2; found = 1 }
				     END { exit !found }'
}

# debian_download SUITE ARCH DIR PACKAGE...: put just these .deb files in DIR.
debian_download()
(
	mkdir -p "$3"
	cd "$3" || exit
	debian_apt "$1" "$2" apt-get -q download "${@:4}" >&2
)

# Unpack the .deb files of one directory into another, and delete the first.
unpack_debs()
{
	mkdir -p "$2"
	printf '%s\0' "$1"/*.deb | xargs -0 -P "$(nproc)" -I {} dpkg-deb -x {} "$2"
	rm -rf "$1"
}

# debian_extract SUITE ARCH DIR PACKAGE...: unpack just these packages into DIR.
debian_extract()
{
	local debs

	debs=$(mktemp -d "$PWD/debs.XXXXXX")
	debian_download "$1" "$2" "$debs" "${@:4}"
	unpack_debs "$debs" "$3"
}

# debian_unpack SUITE ARCH DIR PACKAGE...: the same, with all that they depend on.
debian_unpack()
{
	local debs

	debs=$(mktemp -d "$PWD/debs.XXXXXX")
	mkdir "$debs/partial"
	debian_apt "$1" "$2" apt-get -qy -o "Dir::Cache::Archives=$debs" \
		--download-only install "${@:4}" >&2
	unpack_debs "$debs" "$3"
}

# debian_source SUITE PACKAGE DIR: unpack the source as DIR, with Debian's patches.
debian_source()
{
	local files

	host_packages dpkg-dev xz-utils
	files=$(mktemp -d "$PWD/source.XXXXXX")
	(cd "$files" && debian_apt "$1" source apt-get -q --download-only source "$2" >&2)
	[[ ! -d $3 ]] || rmdir "$3"
	# apt has checked the files against the signed index; the uploader's key is not needed.
	dpkg-source --no-check --no-copy -x "$files"/*.dsc "$3" >&2
	rm -rf "$files"
}
