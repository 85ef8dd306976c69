# SPDX-License-Identifier: GPL-2.0-only
# What the tests of reading and measuring need beyond the usual rules.

# Overheads must cancel with lazy binding through the PLT, however the caller is compiled.
OVERHEAD_O0 := -O0
OVERHEAD_hardened := -Os -mbranch-protection=standard -fstack-protector-all
$(O)/selftests/overhead-%: selftests/measure/overhead.c $(PUBLIC_HEADERS) $(O)/libpmuuser.so
	@mkdir -p $(@D)
	$(AS_A_USER) $(OVERHEAD_$*) -Wl,-z,lazy

# A program that nothing can be preloaded into.
$(O)/selftests/bare_mrs_prog $(O)/selftests/plain_prog: OWN_LIBS = -static

selftests: $(addprefix $(O)/selftests/,overhead-O0 overhead-hardened)

$(O)/obj/selftests/measure/throw.o: selftests/measure/throw.cc | $(TOOLCHAIN)
	@mkdir -p $(@D)
	@command -v $(firstword $(CXX)) >/dev/null || $(call lacking,$(CXX),g++$(if $(CROSS_COMPILE),-aarch64-linux-gnu))
	$(CXX) $(CFLAGS) -c -o $@ $<

$(O)/selftests/unwind_test: $(O)/obj/selftests/measure/throw.o
$(O)/selftests/unwind_test: OWN_LIBS := -lstdc++

# The library's weak reference then finds nothing, as with glibc 2.34.
$(O)/selftests/own_rseq_test: OWN_LIBS += -Wl,--wrap=__rseq_size
