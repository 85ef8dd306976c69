# SPDX-License-Identifier: GPL-2.0-only
# What the tests in selftests/measure/ need beyond the usual rules.

# Overheads must cancel with lazy binding through the PLT, however the caller is compiled.
OVERHEAD_O0 := -O0
OVERHEAD_hardened := -Os -mbranch-protection=standard -fstack-protector-all
$(O)/selftests/overhead-%: selftests/measure/overhead.c $(PUBLIC_HEADERS) $(O)/libpmuuser.so
	@mkdir -p $(@D)
	$(AS_A_USER) $(OVERHEAD_$*) -Wl,-z,lazy

# A program that nothing can be preloaded into.
$(O)/selftests/bare_mrs_prog $(O)/selftests/plain_prog: OWN_LIBS = -static

selftests: $(addprefix $(O)/selftests/,overhead-O0 overhead-hardened)
