# SPDX-License-Identifier: MIT
# "pmuuser stat --bpf-counters", which takes clang and libbpf's headers to build.
#
# A build leaves it out where those are missing, and says so. So does WITH_BPF=0. clang is a
# large download, so "make check" does not install it, and only the goals below do.

BPF_CC ?= clang
BPF_GOALS := check-all check-deb deb lint lint-tidy lint-werror
BPF_GOALS += $(if $(QUICK)$(filter 1,$(HARDWARE)),,bench bench-docs)

ifneq ($(filter $(BPF_GOALS),$(MAKECMDGOALS)),)
WITH_BPF ?= 1
else ifeq ($(TARGET),$(HOST))
WITH_BPF ?= $(shell command -v $(BPF_CC) >/dev/null && pkg-config --exists 'libbpf >= 1' 2>/dev/null && echo 1)
else
WITH_BPF ?= $(shell command -v $(BPF_CC) >/dev/null && echo 1)
endif
WITH_BPF := $(WITH_BPF)

.PHONY: need-bpf
need-bpf:
	@$(PREPARE) packages clang libbpf-dev >/dev/null

ifeq ($(WITH_BPF),1)

BPF_OBJECTS := $(call objects,$(addprefix tools/stat/bpf/,ledger.c programs.c))
BPF_PROGRAM := $(O)/obj/tools/stat/bpf/ledger.bpf.o
BPF_CFLAGS := -DLEDGER_OBJECT='"$(BPF_PROGRAM)"'
BPF_CHOICE := $(O)/obj/bpf-present

$(BPF_GOALS): | need-bpf
LIBRARY_CFLAGS += $(BPF_CFLAGS)
$(O)/obj/tools/stat/bpf/programs.o: $(BPF_PROGRAM)

# clang has no system headers for BPF, so it borrows the other compiler's. libbpf needs -g.
$(BPF_PROGRAM): tools/stat/bpf/ledger.bpf.c | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(BPF_CC) --target=bpf -mcpu=v2 -O2 $(DEBUG_INFO) -Wall $(if $(WERROR),-Werror) $(USED_CFLAGS) \
		$$($(CC) -E -v -xc /dev/null 2>&1 | sed -n 's|^ \(/[^ ]*\)$$|-idirafter \1|p') \
		-MMD -MP -c -o $@ $<

$(call uses,$(BPF_OBJECTS) $(BPF_PROGRAM),libbpf,libbpf-dev)

else

BPF_OBJECTS := $(call objects,tools/stat/bpf/absent.c)
BPF_CFLAGS := -Wno-unused-parameter
BPF_CHOICE := $(O)/obj/bpf-absent

endif

$(BPF_OBJECTS): OWN_CFLAGS := -iquote lib -iquote tools $(BPF_CFLAGS)
$(O)/pmuuser: $(BPF_OBJECTS)

# So that the command is linked again when the choice changes. Under .SECONDARY, a file that
# is only missing would not be enough.
.PHONY: $(filter-out $(wildcard $(BPF_CHOICE)),$(BPF_CHOICE))
$(BPF_OBJECTS): $(BPF_CHOICE)
$(BPF_CHOICE):
	@mkdir -p $(@D) && rm -f $(O)/obj/bpf-* && touch $@
	@$(if $(filter 1 0,$(WITH_BPF)),,echo "Leaving out 'pmuuser stat --bpf-counters', which needs" \
		"clang and libbpf 1. On Debian or Ubuntu: sudo apt install clang libbpf-dev" >&2)
