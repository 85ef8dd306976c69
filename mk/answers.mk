# SPDX-License-Identifier: MIT
# What names, metrics, the harness and comparisons need beyond the usual rules.

$(O)/obj/selftests/measure/throw.o: selftests/measure/throw.cc | $(TOOLCHAIN)
	@mkdir -p $(@D)
	@command -v $(firstword $(CXX)) >/dev/null || $(call lacking,$(CXX),g++$(if $(CROSS_COMPILE),-aarch64-linux-gnu))
	$(CXX) $(CFLAGS) -c -o $@ $<

$(O)/selftests/unwind_test: $(O)/obj/selftests/measure/throw.o
$(O)/selftests/unwind_test: OWN_LIBS := -lstdc++

.PHONY: event-tables
event-tables:
	@$(PREPARE) packages python3
	source=$$($(PREPARE) source) && lib/machine/generate-events "$$source" >lib/machine/events-cores.c

ifeq ($(O),build/sanitized)
$(call uses,$(O)/obj/selftests/events/cores_host_test.o $(O)/cores_host_test,json-c,libjson-c-dev)
$(O)/cores_host_test: | build/deps/source
endif

# A cross build links it in, so that the lab's guests need no further package.
ifneq ($(TARGET),$(HOST))
$(O)/pmuuser: private USED_LIBS += -l:libjson-c.a
endif
$(call uses,$(call objects,$(wildcard tools/compare/*.c)) $(O)/pmuuser,json-c,libjson-c-dev)
