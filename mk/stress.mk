# SPDX-License-Identifier: MIT
# "make stress", "make fuzz-guest" and "make mutants", and the parts that the
# tests in selftests/kmod/ share. docs/stress.md is the manual.

parts_in = $(call objects,$(filter-out %_test.c %_prog.c,$(wildcard selftests/$(1)/*.c)))
programs_in = $(patsubst selftests/$(1)/%.c,$(O)/selftests/%, \
	$(filter selftests/$(1)/%,$(TEST_SOURCES)))

KMOD_TEST_PARTS := $(call parts_in,kmod)
STRESS_PARTS := $(call parts_in,stress)
DIFFERENTIAL_PARTS := $(call parts_in,differential)
KMOD_TEST_PROGRAMS := $(call programs_in,kmod) $(call programs_in,stress) \
	$(O)/selftests/differential_prog

$(KMOD_TEST_PARTS) $(STRESS_PARTS) $(DIFFERENTIAL_PARTS): OWN_CFLAGS = $(TEST_CFLAGS)
$(KMOD_TEST_PROGRAMS): $(KMOD_TEST_PARTS)
$(KMOD_TEST_PROGRAMS): OWN_LIBS = $(O)/libsupport.a $(O)/libpmuuser.a
$(O)/selftests/stress_prog: $(STRESS_PARTS)
$(O)/selftests/differential_prog: $(DIFFERENTIAL_PARTS)

# The player has no C library.
$(call objects,selftests/differential/player_prog.c): OWN_CFLAGS = $(TEST_CFLAGS) -fno-stack-protector
$(O)/selftests/player_prog: OWN_LIBS = -nostdlib -static -Wl,--entry=player_main

STRESS_FLAGS = $(if $(SEED),--seed '$(SEED)') $(if $(MINUTES),--minutes '$(MINUTES)')

.PHONY: stress fuzz-guest mutants
stress:
	@$(MAKE) -s product $(addprefix $(O)/selftests/,stress_prog differential_prog player_prog)
	@selftests/stress/run $(STRESS_FLAGS)

fuzz-guest:
	@$(MAKE) -s product $(O)/selftests/ioctl_fuzz_prog
	@selftests/stress/run --fuzz $(STRESS_FLAGS)

mutants:
	@$(MAKE) -s product $(O)/selftests/after_exec_prog
	@selftests/kmod/mutants "$$ONLY"
