# SPDX-License-Identifier: MIT
#
#   make install     for this machine, or with TARGET=arm64 for another
#   make uninstall
#   make man         the library's manual pages, in build/man/
#
# docs/install.md describes PREFIX, DESTDIR and LIBDIR.

# They reach the script in its environment, where any character is safe.
export PREFIX ?= $(or $(prefix),/usr/local)
export DESTDIR
export LIBDIR

INSTALL_TARGET := $(if $(filter file,$(origin TARGET)),$(HOST),$(TARGET))
INSTALLER = VERSION=$(VERSION) SONAME=$(SONAME) TARGET=$(INSTALL_TARGET) HOST=$(HOST) \
	packaging/install

MAN_PAGES := $(patsubst lib/include/pmuuser/%.h,build/man/pmuuser_%.3, \
	$(wildcard lib/include/pmuuser/*.h))

build/man/pmuuser_%.3: lib/include/pmuuser/%.h packaging/header-to-man.awk docs/man/libpmuuser.3
	@mkdir -p $(@D)
	awk -f packaging/header-to-man.awk -v page=pmuuser_$* \
		-v heading="$$(grep '^\.TH' docs/man/libpmuuser.3)" \
		-v family='$(basename $(notdir $(MAN_PAGES)))' $< >$@

.PHONY: man install uninstall
man: $(MAN_PAGES)

# Then "sudo make install" leaves nothing of root's in build/.
all native selftests: man

install:
	@$(MAKE) TARGET=$(INSTALL_TARGET) product man
	@$(INSTALLER) install

uninstall:
	@$(INSTALLER) uninstall
