# SPDX-License-Identifier: MIT
# What the build takes from elsewhere: a compiler, kernel headers and libraries.
#
# Building and installing only name what is missing. The other goals, such as
# demo and check, have the lab install it.

PLAIN_GOALS := all native product module man examples install uninstall clean build/%
ifneq ($(filter-out $(PLAIN_GOALS),$(MAKECMDGOALS)),)
export PMUUSER_SET_UP := 1
endif

# lacking WHAT,PACKAGES: a command for when WHAT, which Debian's PACKAGES hold, is missing.
ifdef PMUUSER_SET_UP
lacking = $(PREPARE) packages $(2)
else
lacking = { echo "Cannot find $(1). On Debian or Ubuntu: sudo apt install $(2)" >&2; false; }
endif

# Something that the lab fetches, such as build/deps/kselftest, linked from its cache.
build/deps/%:
	@mkdir -p $(@D)
	@dir=$$($(PREPARE) $(or $(FETCH_$*),$*)) && ln -sfn "$$dir" $@

ifeq ($(TARGET),$(HOST))
TOOLCHAIN_PACKAGES := gcc libc6-dev
library_cflags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1)))
library_libs = $(shell pkg-config --libs $(1))
library_need = need-libraries
else
CROSS_COMPILE ?= aarch64-linux-gnu-
CROSS_CC ?= $(CROSS_COMPILE)gcc
override CC := $(CROSS_CC)
override CXX := $(CROSS_COMPILE)g++
override AR := $(CROSS_COMPILE)ar
TOOLCHAIN_PACKAGES := gcc-aarch64-linux-gnu libc6-dev-arm64-cross
library_cflags = -isystem $(library_need)/include
library_libs = -L$(library_need)/lib $(addprefix -l,$(1:lib%=%)) -Wl,--allow-shlib-undefined
library_need = build/deps/$(firstword $(1))
endif

TOOLCHAIN := $(if $(shell command -v $(firstword $(CC))),,need-toolchain)

# uses TARGETS,NAMES,PACKAGES: these objects, and the programs or shared libraries
# that link them, use the libraries that pkg-config knows as NAMES and Debian
# ships in PACKAGES. For example:
#
#   $(call uses,$(TOOL_OBJECTS) $(O)/pmuuser,libdw libelf,libdw-dev)
#
# $(COMPILE) has their flags. A recipe that links ends in $(USED_LIBS). A cross
# build has no pkg-config, so write <json-c/json.h> and not <json.h>.
uses = $(eval $(call uses_rules,$(1),$(strip $(2)),$(strip $(3))))

define uses_rules
LIBRARIES += $(2)
LIBRARY_NEEDS += $(call library_need,$(2))
LIBRARY_CFLAGS += $$(call library_cflags,$(2))
$(foreach name,$(2),$(eval PACKAGES_$(name) := $(3)))
FETCH_$(firstword $(2)) := arm64 $(3)
$(1): private USED_CFLAGS += $$(call library_cflags,$(2))
$(1): private USED_LIBS += $$(call library_libs,$(2))
$(1): | $(call library_need,$(2))
endef

# Recursive, so that pkg-config runs only when a recipe needs it.
LIBRARY_CFLAGS =
MISSING = $(strip $(if $(shell command -v pkg-config),,pkg-config) \
	$(foreach name,$(sort $(LIBRARIES)),$(shell pkg-config --exists $(name) 2>/dev/null || echo $(name))))
MISSING_PACKAGES = $(sort $(foreach name,$(MISSING),$(or $(PACKAGES_$(name)),$(name))))

.PHONY: need-toolchain need-libraries need-headers
need-toolchain:
	@$(call lacking,$(firstword $(CC)),$(TOOLCHAIN_PACKAGES))

need-libraries:
	@$(if $(MISSING),$(call lacking,$(MISSING),$(MISSING_PACKAGES)))

need-headers:
	@test -d $(KDIR) || $(call lacking,the kernel's headers in $(KDIR),linux-headers-$$(uname -r))
