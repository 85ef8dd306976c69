# SPDX-License-Identifier: MIT
# "make check": the tests, in the lab or, on arm64 with a PMU, on this machine.
#
#   FULL=1         every job, with every test at its full size
#   ONLY=PATTERN   the jobs that match, of those that "selftests/run --list" prints
#   LAB=1          use the lab even on arm64
#
# "make doctor" is a short check of this machine that works on any distribution.

export ONLY
CHECK_FLAGS = $(if $(FULL),--full) $(if $(LAB),,$(if $(ON_HARDWARE),--native))

.PHONY: check
check:
	@$(PREPARE) packages build-essential >/dev/null
	@echo "Building the library, the command and the tests." >&2
	@$(MAKE) -s -j$$(nproc) selftests host-tests
	@selftests/run $(CHECK_FLAGS) "$$ONLY"

.PHONY: doctor
doctor:
	@$(MAKE) -s -j$$(nproc) TARGET=$(HOST) product
	@$(if $(filter arm64,$(HOST)),selftests/support/native doctor) build/$(HOST)/pmuuser doctor
