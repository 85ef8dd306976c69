# SPDX-License-Identifier: MIT
# What names, metrics, the harness and comparisons need beyond the usual rules.

$(O)/obj/selftests/measure/throw.o: selftests/measure/throw.cc | $(TOOLCHAIN)
	@mkdir -p $(@D)
	@command -v $(firstword $(CXX)) >/dev/null || $(call lacking,$(CXX),g++$(if $(CROSS_COMPILE),-aarch64-linux-gnu))
	$(CXX) $(CFLAGS) -c -o $@ $<

$(O)/selftests/unwind_test: $(O)/obj/selftests/measure/throw.o
$(O)/selftests/unwind_test: OWN_LIBS := -lstdc++
