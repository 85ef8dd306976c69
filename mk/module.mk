# SPDX-License-Identifier: MIT
#
#   make module   the module, for the running kernel or the one in KDIR

KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: module module-if-possible
module: | need-headers
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

# The library and the command work without it, so it must not stand in their way.
module-if-possible: product
	@$(MAKE) module || echo "The module was not built, for the reason above." \
		"The library and the command were, and count through stock perf without it." >&2

all: $(if $(filter arm64,$(HOST)),module-if-possible)
