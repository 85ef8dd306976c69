# SPDX-License-Identifier: MIT
#
#   make abi-check    fail if a program built against the baseline could break
#   make abi-update   add what is new to the baseline; with BREAK=1, accept anything

GUARDED = $(O)/$(SONAME) $(O)/libpmuuser-profile.so
ABI_GUARD = $(if $(filter-out arm64,$(TARGET)),$(error the baseline is for TARGET=arm64)) \
	CC='$(CC)' selftests/abi/guard

.PHONY: abi-check abi-update need-abigail
need-abigail:
	@command -v abidw >/dev/null || $(PREPARE) packages abigail-tools

abi-check: $(GUARDED) | need-abigail
	@$(ABI_GUARD) check $^

abi-update: $(GUARDED) | need-abigail
	@$(ABI_GUARD) $(if $(filter 1,$(BREAK)),replace,update) $^
