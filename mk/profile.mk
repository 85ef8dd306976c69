# SPDX-License-Identifier: MIT
# libpmuuser-profile and "pmuuser profile", with their tests, fuzzers and benchmark.
#
# They need libraries that the rest does not, so a plain build leaves them out
# where those are missing, and says so. PROFILE=0 leaves them out anywhere.

PROFILE_LIBRARIES := libdw libelf libtraceevent
PROFILE_PACKAGES := libdw-dev libtraceevent-dev
PROFILE_SONAME := libpmuuser-profile.so.0

# A cross build fetches them, and the goals that test install them.
ifeq ($(TARGET)$(PMUUSER_SET_UP),$(HOST))
PROFILE ?= $(shell pkg-config --exists $(PROFILE_LIBRARIES) 2>/dev/null && echo 1)
else
PROFILE ?= 1
endif

ifneq ($(PROFILE),1)

.PHONY: no-profile
product: no-profile
no-profile:
	@rm -f $(O)/libpmuuser-profile.so* $(O)/pmuuser-profile
	@echo "Leaving out libpmuuser-profile and 'pmuuser profile', which need libdw and" \
		"libtraceevent. On Debian or Ubuntu: sudo apt install $(PROFILE_PACKAGES)" >&2

$(O)/examples/profile-self: no-profile
	@:

else

PROFILE_OBJECTS := $(call objects,$(sort $(wildcard lib/profile/*.c)))
PROFILE_TOOL_OBJECTS := $(call objects,$(sort $(wildcard tools/profile/src/*.c)))
PROFILE_MAP := lib/profile/libpmuuser-profile.map
# The C++ runtime is there for its demangler.
PROFILE_LIBS = $(USED_LIBS) -l:libstdc++.so.6

$(PROFILE_OBJECTS): OWN_CFLAGS := -iquote lib -I$(O)/obj/lib/profile -fPIC -fno-semantic-interposition
$(PROFILE_TOOL_OBJECTS): OWN_CFLAGS := -iquote tools -iquote lib

$(O)/obj/lib/profile/spans.o: $(O)/obj/lib/profile/syscall-names.h
%/syscall-names.h: | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(CC) -E -dM -include asm/unistd.h -xc /dev/null | LC_ALL=C sort | \
		sed -nE -e '/__NR_(syscalls|arch_specific_syscall) /d' \
			-e 's/^.define __NR_(\w+) .*/[__NR_\1] = "\1",/p' >$@

# The archive supplies what it needs of libpmuuser's lower layers, and the map hides that.
$(O)/$(PROFILE_SONAME): $(PROFILE_OBJECTS) $(O)/libpmuuser.a $(PROFILE_MAP)
	$(LINK) -shared -o $@ $(filter-out %.map,$^) $(PROFILE_LIBS) \
		-Wl,-soname,$(PROFILE_SONAME),--version-script,$(PROFILE_MAP),-z,defs,-z,now

$(O)/libpmuuser-profile.so: $(O)/$(PROFILE_SONAME)
	ln -sf $(PROFILE_SONAME) $@

$(O)/pmuuser-profile: $(PROFILE_TOOL_OBJECTS) $(PROFILE_OBJECTS) \
		$(call objects,tools/common/cli.c tools/common/program.c) $(O)/libpmuuser.a
	$(LINK) -o $@ $^ $(PROFILE_LIBS)

product: $(O)/libpmuuser-profile.so $(O)/pmuuser-profile

# As a user's program would, but for where a cross build finds what the library needs.
WITH_PROFILE = -L$(O) -lpmuuser-profile -Wl,--allow-shlib-undefined,-rpath,'$$ORIGIN:$$ORIGIN/..' \
	$(if $(CROSS_COMPILE),-Wl$(comma)-rpath-link$(comma)build/deps/libdw/lib)
comma := ,

$(O)/examples/profile-self: examples/profile-self.c $(PUBLIC_HEADERS) $(O)/libpmuuser-profile.so
	@mkdir -p $(@D)
	$(LINK) $(WARNINGS) -Ilib/include $(CPPFLAGS) -o $@ $< $(WITH_PROFILE)

# What the tests find beside them.
PROFILED := $(addprefix $(O)/selftests/profiled,-bare -no-id)
PROFILED_FLAGS := -fno-omit-frame-pointer
$(O)/selftests/profiled-bare: PROFILED_FLAGS := -fomit-frame-pointer -mbranch-protection=standard
$(O)/selftests/profiled-no-id: PROFILED_FLAGS += -Wl,--build-id=none
$(O)/selftests/profiled $(PROFILED): selftests/profile/profiled.c selftests/profile/jit.h $(O)/libsupport.a
	@mkdir -p $(@D)
	$(CC) -O2 -g $(WARNINGS) $(INCLUDES) $(TEST_CFLAGS) -pthread -Wl,--build-id $(PROFILED_FLAGS) \
		-o $@ $(filter-out %.h,$^)

$(O)/selftests/profiled-stripped: $(O)/selftests/profiled
	$(CROSS_COMPILE)objcopy --only-keep-debug $< $<.debug
	$(CROSS_COMPILE)objcopy --strip-all --add-gnu-debuglink=$<.debug $< $@

PROFILE_COPIES := $(addprefix $(O)/selftests/,pmuuser-profile $(PROFILE_SONAME))
$(PROFILE_COPIES): $(O)/selftests/%: $(O)/%
	install -D $< $@

$(O)/selftests/profile.sh: selftests/profile/profile.sh
	install -D $< $@

$(O)/selftests/profile_api_test: | $(O)/libpmuuser-profile.so
$(O)/selftests/profile_api_test: OWN_LIBS = $(WITH_PROFILE)
$(call objects,selftests/profile/profile_api_test.c): OWN_CFLAGS += -O2 -g -fno-omit-frame-pointer

.PHONY: profile-tests
selftests: profile-tests
profile-tests: $(PROFILED) $(PROFILE_COPIES) $(addprefix $(O)/selftests/,profiled-stripped \
	profile.sh tap.sh stage.sh mover_prog example-profile-self \
	profile_api_test profile_split_test.sh profile_command_test.sh)

$(call uses,$(PROFILE_OBJECTS) $(O)/$(PROFILE_SONAME) $(O)/pmuuser-profile,$(PROFILE_LIBRARIES),$(PROFILE_PACKAGES))

endif
