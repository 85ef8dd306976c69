# SPDX-License-Identifier: GPL-2.0-only
# What the tests in selftests/measure/ need beyond the usual rules.

# Overheads must cancel with lazy binding through the PLT, however the caller is compiled.
OVERHEAD_O0 := -O0
OVERHEAD_hardened := -Os -mbranch-protection=standard -fstack-protector-all
$(O)/selftests/overhead-%: selftests/measure/overhead.c $(PUBLIC_HEADERS) $(O)/libpmuuser.so
	@mkdir -p $(@D)
	$(AS_A_USER) $(OVERHEAD_$*) -Wl,-z,lazy

# Code that sets up the PMU itself: in a program, and in a library that one needs.
SETS_UP := selftests/tools/sets-up-pmu.c
$(O)/selftests/sets-up-pmu: $(SETS_UP) | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(LINK) -o $@ $<

$(O)/selftests/libsets-up-pmu.so: $(SETS_UP) | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(LINK) -shared -fPIC -o $@ $<

$(O)/selftests/links-sets-up-pmu: $(O)/selftests/libsets-up-pmu.so
	$(LINK) -o $@ -L$(@D) -lsets-up-pmu -Wl,-rpath,'$$ORIGIN'

selftests: $(addprefix $(O)/selftests/,overhead-O0 overhead-hardened sets-up-pmu links-sets-up-pmu)
