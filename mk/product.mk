# SPDX-License-Identifier: MIT
# The library and the command.

include lib/sources.mk

# With no path in them, the same commit gives the same files, and so the same run in the lab.
DEBUG_INFO := -g '-ffile-prefix-map=$(CURDIR)=.'
CFLAGS ?= -O2 $(DEBUG_INFO)
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wundef -Wformat=2 \
	$(if $(WERROR),-Werror)
INCLUDES := $(LIB_DEFINES:%=-D%) $(LIB_INCLUDES:%=-I%)
SONAME := libpmuuser.so.0

COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(OWN_CFLAGS) \
	$(USED_CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS) $(LIB_LINK_FLAGS)

$(O)/obj/%.o: %.c | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(O)/obj/%.o: %.S | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

objects = $(patsubst %,$(O)/obj/%.o,$(basename $(1)))
sources_under = $(sort $(shell find $(1) -name '[!.]*.[cS]'))

# The profiler is a library of its own, since it needs more than libc.
LIB_SOURCES := $(filter-out $(PROFILE_FOLDER)/%,$(call sources_under,$(LIB_FOLDER)))
LIB_OBJECTS := $(call objects,$(LIB_SOURCES))
LIB_CFLAGS := $(LIB_QUOTE_INCLUDES:%=-iquote %) $(LIB_FLAGS)
$(LIB_OBJECTS): OWN_CFLAGS := $(LIB_CFLAGS)

$(O)/libpmuuser.a: $(LIB_OBJECTS)
	rm -f $@
	$(AR) rcsD $@ $^

$(O)/obj/imports.map: lib/profile/imports.map uapi/pmuuser_release.h
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

$(O)/$(SONAME): $(LIB_OBJECTS) lib/libpmuuser.map $(O)/obj/imports.map
	$(LINK) -shared -o $@ $(LIB_OBJECTS) -Wl,-soname,$(SONAME),-z,defs,-z,now \
		-Wl,--version-script,lib/libpmuuser.map,--version-script,$(O)/obj/imports.map

# It keeps the machine's description, a descriptor and static TLS for the life of the process.
$(O)/$(SONAME): private LINK += -Wl,-z,nodelete

$(O)/libpmuuser.so: $(O)/$(SONAME)
	ln -sf $(SONAME) $@

# The command uses lib/private.h, so it links the static one.
TOOL_SOURCES := $(filter-out %/shim.c tools/profile/%,$(sort $(wildcard tools/*.c tools/*/*.c)))
TOOL_OBJECTS := $(call objects,$(TOOL_SOURCES))
$(TOOL_OBJECTS): OWN_CFLAGS = -iquote lib -iquote tools
$(call uses,$(TOOL_OBJECTS) $(O)/pmuuser,libkmod,libkmod-dev)

$(O)/pmuuser: $(TOOL_OBJECTS) $(O)/libpmuuser.a
	$(LINK) -o $@ $(filter-out %.a,$^) -Wl,--start-group $(filter %.a,$^) -Wl,--end-group \
		-Wl,--as-needed $(USED_LIBS) -ldl -lm

# What the command preloads into other programs.
SHIM_SOURCES := $(wildcard tools/*/shim.c)
SHIMS := $(SHIM_SOURCES:tools/%/shim.c=$(O)/pmuuser-%.so)
$(call objects,$(SHIM_SOURCES)): OWN_CFLAGS := -iquote tools -fPIC

$(O)/pmuuser-%.so: $(O)/obj/tools/%/shim.o
	$(LINK) -shared -o $@ $^ -ldl

.PHONY: product
product: $(O)/libpmuuser.a $(O)/libpmuuser.so $(O)/pmuuser $(SHIMS)

all: product
