# SPDX-License-Identifier: MIT
# "make check": the tests, in the lab.
# "make check-all": also the slow ones, and those that need more kernels and tools.
#
#   REST=1         with check-all, only the jobs that "make check" leaves out
#   FULL=1         every job, with every test at its full size
#   ONLY=PATTERN   the jobs that match, of those that "selftests/run --list" prints
#   HARDWARE=1     with check, load the module into this arm64 machine and test that
#
# "make doctor" is a short check of this machine that works on any distribution.

export ONLY
check: JOB_FLAGS = $(if $(ON_HARDWARE),--native)
check-all: JOB_FLAGS = $(if $(REST),--rest,--all)

.PHONY: check check-all
check check-all:
	@$(PREPARE) packages build-essential >/dev/null
	@selftests/run --build $(JOB_FLAGS) $(if $(FULL),--full) "$$ONLY"

.PHONY: doctor
doctor:
	@$(MAKE) -s -j$$(nproc) TARGET=$(HOST) product
	@$(if $(filter arm64,$(HOST)),selftests/support/native doctor) build/$(HOST)/pmuuser doctor
