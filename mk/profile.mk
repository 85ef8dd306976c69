# SPDX-License-Identifier: MIT
# libpmuuser-profile and "pmuuser profile", with their tests, fuzzers and benchmark.
#
#   make fuzz-profile-file fuzz-profile-records fuzz-profile-text fuzz-profile-names
#
# They need libraries that the rest does not, so a plain build leaves them out
# where those are missing, and says so. WITH_PROFILER=0 leaves them out too.

PROFILE_SONAME := libpmuuser-profile.so.0
PROFILE_EXAMPLES := $(patsubst %.c,$(O)/%,$(wildcard examples/profile-*.c))

# This test needs none of them. It extends a structure by naming it inside another.
$(O)/obj/selftests/profile/options_host_test.o: WARNINGS += -fms-extensions

# A cross build fetches them, and the goals that test install them.
ifeq ($(filter arm64 x86_64,$(TARGET)),)
WITH_PROFILER := 0
else ifeq ($(TARGET)$(PMUUSER_SET_UP),$(HOST))
WITH_PROFILER ?= $(shell pkg-config --exists $(PROFILE_LIBRARIES) 2>/dev/null && echo 1)
else
WITH_PROFILER ?= 1
endif

ifneq ($(WITH_PROFILER),1)

.PHONY: no-profile
product: no-profile
no-profile:
	@rm -f $(O)/libpmuuser-profile.so* $(O)/pmuuser-profile
	@echo "Leaving out libpmuuser-profile and 'pmuuser profile', which need arm64 or x86-64," \
		"libdw and libtraceevent. On Debian or Ubuntu: sudo apt install $(PROFILE_PACKAGES)" >&2

$(PROFILE_EXAMPLES): no-profile
	@:

else

PROFILE_OBJECTS := $(call objects,$(call sources_under,$(PROFILE_FOLDER)))
PROFILE_TOOL_OBJECTS := $(call objects,$(sort $(wildcard tools/profile/*.c)))
PROFILE_MAP := lib/profile/libpmuuser-profile.map
PROFILE_LIBS = $(USED_LIBS) $(PROFILE_LINK_FLAGS) $(RUST_DEMANGLER)

# libiberty has Rust's. It is optional, is only an archive, and is unknown to pkg-config.
ifeq ($(TARGET),$(HOST))
LIBIBERTY = $(filter /%,$(shell $(CC) -print-file-name=$(PROFILE_OPTIONAL_ARCHIVE)))
LIBIBERTY_NEED := need-libiberty
else
LIBIBERTY := build/deps/libiberty/lib/$(PROFILE_OPTIONAL_ARCHIVE)
LIBIBERTY_NEED := build/deps/libiberty
FETCH_libiberty := arm64 libiberty-dev
endif
RUST_DEMANGLER = $(if $(LIBIBERTY),-u $(PROFILE_OPTIONAL_SYMBOL) $(LIBIBERTY))
LIBRARY_NEEDS += $(LIBIBERTY_NEED)
$(O)/$(PROFILE_SONAME) $(O)/pmuuser-profile: | $(LIBIBERTY_NEED)

.PHONY: need-libiberty
need-libiberty:
	@$(if $(LIBIBERTY),,$(call lacking,the optional demangler for Rust,libiberty-dev) || true)

$(PROFILE_OBJECTS): OWN_CFLAGS := $(LIB_CFLAGS) -I$(O)/obj/lib/profile
$(PROFILE_TOOL_OBJECTS): OWN_CFLAGS := -iquote tools -iquote lib

$(O)/obj/lib/profile/syscalls.o: $(O)/obj/lib/profile/$(PROFILE_HEADER)
lint-tidy: $(O)/obj/lib/profile/$(PROFILE_HEADER)
LIBRARY_CFLAGS += -I$(O)/obj/lib/profile
%/$(PROFILE_HEADER): $(PROFILE_HEADER_SCRIPT) | $(TOOLCHAIN)
	@mkdir -p $(@D)
	sh $< $(CC) >$@

# A program's own run path does not serve its libraries, so this one looks beside itself.
$(O)/$(PROFILE_SONAME): $(PROFILE_OBJECTS) $(O)/$(SONAME) $(PROFILE_MAP)
	$(LINK) -shared -o $@ $(filter-out %.map,$^) $(PROFILE_LIBS) -Wl,-rpath,'$$ORIGIN' \
		-Wl,-soname,$(PROFILE_SONAME),--version-script,$(PROFILE_MAP),-z,defs,-z,now

$(O)/libpmuuser-profile.so: $(O)/$(PROFILE_SONAME)
	ln -sf $(PROFILE_SONAME) $@

$(O)/pmuuser-profile: $(PROFILE_TOOL_OBJECTS) $(PROFILE_OBJECTS) \
		$(call objects,$(addprefix tools/common/,child.c cli.c control.c flame.c options.c outfile.c program.c xml.c)) $(O)/libpmuuser.a
	$(LINK) -o $@ $^ $(PROFILE_LIBS)

product: $(O)/libpmuuser-profile.so $(O)/pmuuser-profile

# As a user's program would, but for where a cross build finds what the library needs.
PROFILE_AS_A_USER = -L$(O) -lpmuuser-profile -Wl,--allow-shlib-undefined,-rpath,'$$ORIGIN:$$ORIGIN/..' \
	-Wl,-rpath-link,build/deps/libdw/lib

$(PROFILE_EXAMPLES): $(O)/%: %.c $(PUBLIC_HEADERS) $(O)/libpmuuser-profile.so
	@mkdir -p $(@D)
	$(LINK) $(WARNINGS) -Ilib/include $(CPPFLAGS) -o $@ $< $(PROFILE_AS_A_USER)

# What the tests find beside them.
PROFILED := $(addprefix $(O)/selftests/profiled,-bare -no-id)
PROFILED_FLAGS := -fno-omit-frame-pointer
$(O)/selftests/profiled-bare: PROFILED_FLAGS := -fomit-frame-pointer -mbranch-protection=standard
$(O)/selftests/profiled-no-id: PROFILED_FLAGS += -Wl,--build-id=none
$(O)/selftests/profiled $(PROFILED): selftests/profile/profiled.c selftests/profile/jit.h $(O)/libsupport.a
	@mkdir -p $(@D)
	$(CC) -O2 $(DEBUG_INFO) $(WARNINGS) $(INCLUDES) $(TEST_CFLAGS) -pthread -Wl,--build-id $(PROFILED_FLAGS) \
		-o $@ $(filter-out %.h,$^)

$(O)/selftests/profiled-stripped: $(O)/selftests/profiled
	$(CROSS_COMPILE)objcopy --only-keep-debug $< $<.debug
	$(CROSS_COMPILE)objcopy --strip-all --add-gnu-debuglink=$<.debug $< $@

# One name is markup, and another is long once it is demangled.
$(O)/selftests/profiled-renamed: $(O)/selftests/profiled
	$(CROSS_COMPILE)objcopy --strip-debug \
		--redefine-sym 'heavy=]]></text></title><script>window.ran=1</script><a>&amp;' \
		--redefine-sym light=_ZN4shop6basketISt6vectorIiSaIiEEE3addERKS3_ $< $@

PROFILE_COPIES := $(addprefix $(O)/selftests/,pmuuser-profile $(PROFILE_SONAME) $(SONAME))
$(PROFILE_COPIES): $(O)/selftests/%: $(O)/%
	install -D $< $@

$(O)/selftests/profile.sh: selftests/profile/profile.sh
	install -D $< $@

PROFILE_USERS := profile_api_test profile_calls_test profile_file_test profile_later_test profile_dump_prog
$(PROFILE_USERS:%=$(O)/selftests/%): | $(O)/libpmuuser-profile.so
$(PROFILE_USERS:%=$(O)/selftests/%): OWN_LIBS = $(PROFILE_AS_A_USER)
# Named first, the shared library leaves nothing for the static one to supply.
$(PROFILE_USERS:%=$(O)/selftests/%): private LINK += -Wl,--no-as-needed $(O)/$(SONAME)
$(O)/obj/selftests/profile/profile_sharing_prog.o: OWN_CFLAGS += -O2 -g
$(PROFILE_USERS:%=$(O)/obj/selftests/profile/%.o): OWN_CFLAGS += -O2 -g -fno-omit-frame-pointer

.PHONY: profile-tests
selftests: profile-tests
profile-tests: $(PROFILED) $(PROFILE_COPIES) $(addprefix $(O)/selftests/,profiled-stripped \
	profiled-renamed profile_answers_test.sh profile_timing_test.sh profile_sharing_prog \
	profile.sh tap.sh stage.sh mover_prog example-profile-self example-profile-lines \
	$(PROFILE_USERS) profile_split_test.sh profile_command_test.sh)

# The fuzzers are for this machine, whatever TARGET is.
PROFILE_FUZZERS := fuzz-profile-file fuzz-profile-records fuzz-profile-text fuzz-profile-names
PROFILE_FUZZ_OBJECTS := $(patsubst %.c,build/fuzz/obj/%.o,$(wildcard lib/profile/*.c) \
	$(wildcard lib/target/*.c) lib/set/set.c lib/set/module/device.c lib/set/perf/order.c)

.PHONY: need-profile-libraries $(PROFILE_FUZZERS)
fuzz: $(PROFILE_FUZZERS)

need-profile-libraries:
	@pkg-config --exists $(PROFILE_LIBRARIES) 2>/dev/null || $(PREPARE) packages pkg-config $(PROFILE_PACKAGES)

$(PROFILE_FUZZ_OBJECTS) $(PROFILE_FUZZERS:fuzz-profile-%=build/fuzz/obj/selftests/profile/fuzz-%.o): \
	| need-profile-libraries
build/fuzz/obj/lib/profile/syscalls.o: build/fuzz/$(PROFILE_HEADER)
build/fuzz/obj/lib/profile/syscalls.o: FUZZ_CFLAGS += -Ibuild/fuzz
build/fuzz/$(PROFILE_HEADER): override CC = $(FUZZ_CC)
build/fuzz/$(PROFILE_HEADER): | need-libfuzzer

build/fuzz/profile-%: build/fuzz/obj/selftests/profile/fuzz-%.o $(PROFILE_FUZZ_OBJECTS) $(FUZZ_OBJECTS)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -o $@ $^ $$(pkg-config --libs $(PROFILE_LIBRARIES))

# Each line of a seed file is one input. Records are in hexadecimal, and files are compressed.
fuzz-profile-file: SEED_FILTER = --filter='base64 -d | gunzip >$$FILE'
fuzz-profile-records fuzz-profile-names: SEED_FILTER = --filter='basenc --base16 -d >$$FILE'
$(PROFILE_FUZZERS): fuzz-profile-%: build/fuzz/profile-%
	rm -rf $<.corpus && mkdir $<.corpus
	split -l 1 $(SEED_FILTER) selftests/profile/fuzz-$*.seeds $<.corpus/
	$< $(FUZZ_LIMIT) -seed=$(or $(SEED),0) -max_len=5000 -len_control=0 -timeout=10 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$<- $<.corpus

PROFILE_BENCHES := $(addprefix $(BENCH_DIR)/,bindings_bench profiler_bench)
$(PROFILE_BENCHES): | $(O)/libpmuuser-profile.so
$(PROFILE_BENCHES): OWN_LIBS = $(PROFILE_AS_A_USER)
$(PROFILE_BENCHES): private LINK += -Wl,--no-as-needed $(O)/$(SONAME)

$(call uses,$(PROFILE_OBJECTS) $(O)/$(PROFILE_SONAME) $(O)/pmuuser-profile,$(PROFILE_LIBRARIES),$(PROFILE_PACKAGES))

endif
