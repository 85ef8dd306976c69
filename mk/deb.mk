# SPDX-License-Identifier: MIT
#
#   make deb         Debian packages for arm64, or for TARGET, in build/deb/
#   make check-deb   install, use and purge them in a Debian guest; slow

DEB_ARCH := $(patsubst x86_64,amd64,$(TARGET))
DEB_TREE := build/deb/pmuuser-$(VERSION)
DEB_SOURCES := CONTRIBUTING.md Kbuild LICENSE LICENSES Makefile NEWS README.md bindings debian docs \
	examples kmod lab lib mk packaging selftests tools uapi

# The build is in a copy, which dpkg-buildpackage may clean and litter. A cross
# build links with the lab's libraries, so dpkg cannot check what it depends on.
.PHONY: deb check-deb
deb: | $(TOOLCHAIN) libraries
	@$(PREPARE) packages build-essential debhelper dh-dkms fakeroot python3-dev python3-pip \
		python3-setuptools python3-wheel
	rm -rf build/deb
	mkdir -p $(DEB_TREE)
	cp -R $(DEB_SOURCES) $(DEB_TREE)
	cd $(DEB_TREE) && env -u MAKEFLAGS -u MAKELEVEL -u PREFIX -u DESTDIR -u LIBDIR -u TARGET \
		DEB_BUILD_OPTIONS="noautodbgsym $$DEB_BUILD_OPTIONS" \
		dpkg-buildpackage --build=binary --no-sign --host-arch $(DEB_ARCH) \
		$(if $(filter $(HOST),$(TARGET)),,--no-check-builddeps)
	rm -rf $(DEB_TREE)
	@ls build/deb/*.deb

check-deb: deb product
	selftests/packaging/debian
