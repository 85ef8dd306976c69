# SPDX-License-Identifier: MIT
#
#   make          the library and the command for arm64, in build/arm64/;
#                 on arm64, the module for the running kernel too
#   make native   the library and the command for this machine
#   make demo     move a thread between clusters and compare the counts
#   make check    the tests
#   make doctor   check that this machine counts right
#
# Each file under mk/ adds the targets of one job.

VERSION := $(shell sed -n 's/^.define PMUUSER_RELEASE "\(.*\)"/\1/p' uapi/pmuuser_release.h)
HOST := $(patsubst aarch64,arm64,$(shell uname -m))
TARGET ?= arm64
O := build/$(TARGET)
PREPARE := lab/prepare

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

.PHONY: all native clean
all:

native:
	$(MAKE) TARGET=$(HOST) product

clean:
	rm -rf build
	rm -f Module.symvers modules.order .*.cmd .*.o
	rm -f kmod/*.o kmod/*.ko kmod/*.mod kmod/*.mod.c kmod/*.probe kmod/.*.cmd kmod/modules.order

FIRST := mk/needs.mk mk/product.mk mk/tests.mk
include $(FIRST) $(filter-out $(FIRST),$(sort $(wildcard mk/*.mk)))

.PHONY: libraries
libraries: | $(LIBRARY_NEEDS)

-include $(shell find build -path 'build/*/obj/*.d' 2>/dev/null)
