# SPDX-License-Identifier: MIT
#
#   make module   the module, for the running kernel or the one in KDIR

KDIR ?= /lib/modules/$(shell uname -r)/build

# The tools that built the kernel, unless the user has named others.
KERNEL_TOOLS = $(if $(LLVM)$(filter CC=%,$(MAKEOVERRIDES)),,$(shell sh kmod/toolchain.sh $(KDIR)))
KERNEL_PROGRAMS = $(patsubst CC=%,%,$(patsubst LD=%,%,$(filter CC=% LD=%,$(KERNEL_TOOLS))))

.PHONY: module module-if-possible
module: | need-headers
	@for tool in $(KERNEL_PROGRAMS); do \
		command -v $$tool >/dev/null || \
			$(call lacking,$$tool for a kernel that LLVM built,clang lld llvm) || exit; \
	done
	$(MAKE) -C $(KDIR) M=$(CURDIR) $(KERNEL_TOOLS) modules

# The library and the command work without it, so it must not stand in their way.
module-if-possible: product
	@$(MAKE) module || echo "The module was not built, for the reason above." \
		"The library and the command were, and count through stock perf without it." >&2

all: $(if $(filter arm64,$(HOST)),module-if-possible)
