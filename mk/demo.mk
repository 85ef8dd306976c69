# SPDX-License-Identifier: MIT
# "make demo": in Debian's own QEMU, which needs no building.
#
# The module has never met silicon, so the demo, the tests and the benchmark load it
# into this machine's kernel only with HARDWARE=1.

ON_HARDWARE := $(filter 1,$(HARDWARE))
ifneq ($(HARDWARE:0=),$(and $(filter arm64,$(HOST)),$(ON_HARDWARE)))
$(error HARDWARE takes 0, or 1 on an arm64 machine)
endif

METER_OBJECTS := $(call objects,selftests/bench/meter.c selftests/support/support.c)
DEMO_OBJECT := $(call objects,selftests/bench/demo.c)
# What is measured must not depend on CFLAGS.
MEASURED_CFLAGS := -O2 -iquote selftests/support -Wno-unused-parameter \
	-Wno-missing-field-initializers
$(DEMO_OBJECT) $(firstword $(METER_OBJECTS)): OWN_CFLAGS = $(MEASURED_CFLAGS)

$(O)/demo: $(DEMO_OBJECT) $(METER_OBJECTS) $(O)/libpmuuser.a
	$(LINK) -o $@ $^

.PHONY: demo
demo:
	@echo "Building the library and the demo." >&2
	@$(MAKE) -s -j$$(nproc) product $(O)/demo
ifneq ($(ON_HARDWARE),)
	@selftests/support/native demo $(O)/demo
else
	@echo "Building the module, and booting a two-cluster arm64 guest." >&2
	@lab/run --machine stock --kernel 6.12 --lean --no-module --copy $(O)/demo -- \
		sh -c 'exec ./demo "$$PMUUSER_KO"'
endif
