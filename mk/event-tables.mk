# SPDX-License-Identifier: MIT
# "make event-tables": write each core's list of events afresh, from the kernel's source and
# lib/machine/arm-events.txt.

.PHONY: event-tables
event-tables:
	@$(PREPARE) packages python3
	source=$$($(PREPARE) source) && lib/machine/generate-events "$$source" >lib/machine/events-cores.c

# Its test reads the same source.
ifeq ($(O),build/sanitized)
$(call uses,$(O)/obj/selftests/events/cores_host_test.o $(O)/cores_host_test,json-c,libjson-c-dev)
$(O)/cores_host_test: | build/deps/source
endif
