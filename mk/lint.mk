# SPDX-License-Identifier: MIT
# "make lint": style checks on every file, and type checks on the source.
# "make format" puts right what clang-format finds.
#
#   FILES=...   check only these, in the linters that take one file at a time

# Other releases lay code out differently.
CLANG_FORMAT ?= clang-format-14
CLANG_TIDY ?= clang-tidy-14

TRACKED = $(wildcard $(or $(FILES),$(shell git ls-files --cached --others --exclude-standard)))
C_FILES = $(filter %.c %.h,$(TRACKED))
FORMATTED = $(C_FILES) $(filter %.cc %.hpp,$(TRACKED))
SHELL_FILES = $(shell grep -lE '^(.!/bin/(ba)?sh|. shellcheck shell=)' /dev/null \
	$(filter-out %.md,$(TRACKED)))
TIDY_FILES = $(filter-out %.bpf.c,$(filter %.c,$(filter lib/% tools/% examples/%,$(TRACKED))))
LINTERS := $(addprefix lint-,includes format checkpatch shell werror module tidy bindings)

# Advice that fits only the kernel's own tree, or contradicts clang-format.
CHECKPATCH_IGNORE := CONSTANT_COMPARISON,COMPLEX_MACRO,MACRO_WITH_FLOW_CONTROL
CHECKPATCH_IGNORE := $(CHECKPATCH_IGNORE),SPLIT_STRING,TRAILING_STATEMENTS,PREFER_ALIGNED
CHECKPATCH_IGNORE := $(CHECKPATCH_IGNORE),ALLOC_WITH_SIZEOF,MULTISTATEMENT_MACRO_USE_DO_WHILE
# And what is about the kernel's library, for code that runs outside it.
USER_IGNORE := PREFER_DEFINED_ATTRIBUTE_MACRO,VOLATILE,NEW_TYPEDEFS,STRCPY,STRNCPY,ARRAY_SIZE
USER_IGNORE := $(USER_IGNORE),INLINE,AVOID_EXTERNS,ENOSYS,SSCANF_TO_KSTRTO,NAKED_SSCANF,USE_NEGATIVE_ERRNO
CHECKPATCH = $$($(PREPARE) checkpatch) --no-tree --file --quiet --terse --show-types --no-summary

# each FILES: run the command that follows on every core, with {} for one of the FILES.
each = printf '%s\n' $(1) | xargs -r -P $$(nproc) -I {}
# The same with several at the end of each command, for one that is slow to start.
batches = echo $(1) | xargs -r -P $$(nproc) -n 20

.PHONY: lint format need-linters $(LINTERS)
lint: $(LINTERS)
$(filter-out lint-includes,$(LINTERS)) format: need-linters

need-linters:
	@$(PREPARE) packages git perl $(CLANG_FORMAT) $(CLANG_TIDY) shellcheck sparse

format:
	@$(CLANG_FORMAT) -i $(FORMATTED)
	@selftests/lint/bindings --fix

lint-includes:
	@selftests/lint/includes

lint-format:
	@echo $(FORMATTED) | xargs -r $(CLANG_FORMAT) --dry-run --Werror

lint-checkpatch:
	@$(call batches,$(filter kmod/% uapi/%,$(C_FILES))) \
		$(CHECKPATCH) --ignore $(CHECKPATCH_IGNORE)
	@$(call batches,$(filter-out kmod/% uapi/%,$(C_FILES))) \
		$(CHECKPATCH) --ignore $(CHECKPATCH_IGNORE),$(USER_IGNORE)

lint-shell:
	@$(call each,$(SHELL_FILES)) shellcheck --external-sources {}

lint-werror:
	@$(MAKE) -s -j$$(nproc) WERROR=1 O=build/lint-arm64 product examples
	@$(MAKE) -s -j$$(nproc) WERROR=1 O=build/lint-native TARGET=$(HOST) product

lint-module:
	@for kernel in 6.1 6.12 debug; do \
		PMUUSER_BUILD=build/lint-arm64 $(PREPARE) module $$kernel W=1 KCFLAGS=-Werror >/dev/null || exit; \
	done
	@! $(CROSS_COMPILE)readelf -SW build/lint-arm64/kmod-*/kmod/pmuuser.ko | grep -F .rela.data..percpu
	@PMUUSER_BUILD=build/lint-arm64 $(PREPARE) module 6.1 W=1 C=2 CF=-Wsparse-error >/dev/null

# With the analyzer's full budget of paths, this takes longer than all the tests.
lint-tidy: | libraries
	@$(call each,$(TIDY_FILES)) $(CLANG_TIDY) --quiet {} -- --target=aarch64-linux-gnu \
		-Xclang -analyzer-config -Xclang max-nodes=40000 -std=gnu11 -fno-caret-diagnostics \
		$(INCLUDES) -iquote lib -iquote tools $(LIBRARY_CFLAGS)

lint-bindings:
	@CLANG_TIDY=$(CLANG_TIDY) selftests/lint/bindings
