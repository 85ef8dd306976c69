# SPDX-License-Identifier: MIT
# The library, the command and the module.

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wundef -Wformat=2 \
	$(if $(WERROR),-Werror)
INCLUDES := -D_GNU_SOURCE -Ilib/include -Iuapi
SONAME := libpmuuser.so.0
KDIR ?= /lib/modules/$(shell uname -r)/build

# Something that the lab fetches, such as build/deps/kselftest, linked from its cache.
build/deps/%:
	@mkdir -p $(@D)
	@dir=$$($(PREPARE) $*) && ln -sfn "$$dir" $@

ifeq ($(TARGET),$(HOST))
KMOD_CFLAGS = $(shell pkg-config --cflags libkmod)
KMOD_LIBS = $(shell pkg-config --libs libkmod)
KMOD_DEPS := need-libkmod
else
CROSS_COMPILE ?= aarch64-linux-gnu-
override CC := $(CROSS_COMPILE)gcc
override CXX := $(CROSS_COMPILE)g++
override AR := $(CROSS_COMPILE)ar
TOOLCHAIN := $(if $(shell command -v $(CC)),,need-toolchain)
KMOD_CFLAGS = -isystem build/deps/libkmod/include
KMOD_LIBS = -Lbuild/deps/libkmod/lib -lkmod -Wl,--allow-shlib-undefined
KMOD_DEPS := build/deps/libkmod
endif

.PHONY: need-toolchain need-libkmod need-headers
need-toolchain:
	@$(PREPARE) toolchain >/dev/null

need-libkmod:
	@pkg-config --exists libkmod 2>/dev/null || $(PREPARE) packages pkg-config libkmod-dev

need-headers:
	@test -d $(KDIR) || $(PREPARE) packages linux-headers-$$(uname -r)

COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(OWN_CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread

$(O)/obj/%.o: %.c | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(O)/obj/%.o: %.S | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

objects = $(patsubst %,$(O)/obj/%.o,$(basename $(1)))

LIB_SOURCES := $(sort $(wildcard lib/*/*.[cS] lib/*/*/*.[cS]))
LIB_OBJECTS := $(call objects,$(LIB_SOURCES))
$(LIB_OBJECTS): OWN_CFLAGS := -iquote lib -fPIC -fno-semantic-interposition

$(O)/libpmuuser.a: $(LIB_OBJECTS)
	rm -f $@
	$(AR) rcsD $@ $^

$(O)/$(SONAME): $(LIB_OBJECTS) lib/libpmuuser.map
	$(LINK) -shared -o $@ $(LIB_OBJECTS) \
		-Wl,-soname,$(SONAME),--version-script,lib/libpmuuser.map,-z,defs,-z,now

$(O)/libpmuuser.so: $(O)/$(SONAME)
	ln -sf $(SONAME) $@

# The command uses lib/private.h, so it links the static one.
TOOL_SOURCES := $(filter-out %/shim.c,$(sort $(wildcard tools/*.c tools/*/*.c)))
TOOL_OBJECTS := $(call objects,$(TOOL_SOURCES))
$(TOOL_OBJECTS): OWN_CFLAGS = -iquote lib -iquote tools $(KMOD_CFLAGS)
$(TOOL_OBJECTS): | $(KMOD_DEPS)

$(O)/pmuuser: $(TOOL_OBJECTS) $(O)/libpmuuser.a
	$(LINK) -o $@ $^ -Wl,--as-needed $(KMOD_LIBS) -lm

# What the command preloads into other programs.
SHIM_SOURCES := $(wildcard tools/*/shim.c)
SHIMS := $(SHIM_SOURCES:tools/%/shim.c=$(O)/pmuuser-%.so)
$(call objects,$(SHIM_SOURCES)): OWN_CFLAGS := -iquote tools -fPIC

$(O)/pmuuser-%.so: $(O)/obj/tools/%/shim.o
	$(LINK) -shared -o $@ $^ -ldl

.PHONY: product module
product: $(O)/libpmuuser.a $(O)/libpmuuser.so $(O)/pmuuser $(SHIMS)

module: | need-headers
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

all: product $(if $(filter arm64,$(HOST)),module)
