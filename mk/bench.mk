# SPDX-License-Identifier: MIT
#
#   make bench       measure pmuuser beside its peers; fails if a goal is missed
#   make bench-lab   the same without the profiler's figures
#   make bench-docs  put the lab's figures and their chart in docs/

BENCH_SOURCES := $(addprefix selftests/bench/,bench.c events.c opening.c peers.c plain.c \
	reads.c switches.c table.c)
BENCH_RAW := $(O)/obj/selftests/bench/raw-PMUV3.o $(O)/obj/selftests/bench/raw-APPLE.o
BENCH_OBJECTS := $(call objects,$(BENCH_SOURCES)) $(BENCH_RAW)
BENCH_PEERS := build/deps/libperf build/deps/sysroot
BENCH_DIR := $(O)/bench

$(BENCH_OBJECTS): OWN_CFLAGS = $(MEASURED_CFLAGS) $(BENCH_PEERS:%=-isystem %/include)
$(BENCH_OBJECTS): | $(BENCH_PEERS)

$(BENCH_RAW): $(O)/obj/selftests/bench/raw-%.o: selftests/bench/raw.c | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(COMPILE) -DPMUUSER_FOR_$* -c -o $@ $<

# The peers are linked statically, as pmuuser is. Only PAPI's event tables are not.
$(BENCH_DIR)/bench: $(BENCH_OBJECTS) $(O)/libpmuuser.a \
		$(call objects,selftests/bench/meter.c selftests/support/support.c)
	install -D -t $(@D) build/deps/sysroot/lib/libpfm.so.4
	$(LINK) -o $@ $^ build/deps/libperf/lib/libperf.a build/deps/sysroot/lib/libpapi.a \
		$(@D)/libpfm.so.4 -Wl,-rpath,'$$ORIGIN'

# bench_guest MACHINE KERNEL OPTIONS: show the table and keep it.
bench_guest = lab/run --machine $(1) --kernel $(2) --lean --no-module \
	--copy $(BENCH_DIR) -- sh -c 'exec bench/bench $(3) --module "$$PMUUSER_KO"' \
	>build/bench-$(1).md; status=$$((status | $$?)); cat build/bench-$(1).md

.PHONY: bench bench-lab bench-docs bench-program
bench-program:
	@$(MAKE) -s -j$$(nproc) product $(BENCH_DIR)/bench

bench: bench-program
	@$(if $(ON_HARDWARE),selftests/support/native bench $(BENCH_DIR)/bench,$(MAKE) -s bench-lab)

bench-lab: bench-program
	@status=0; \
	$(call bench_guest,biglittle,6.12,); echo; \
	$(call bench_guest,vm,6.12,--short); echo; \
	$(call bench_guest,server,6.12,--reads); echo; \
	$(call bench_guest,m1,debug,--reads); echo; \
	selftests/bindings/run --bench >build/bench-bindings.md; status=$$((status | $$?)); \
	cat build/bench-bindings.md; \
	exit $$status

bench-docs:
	-@$(MAKE) -s bench-lab
	selftests/bench/update-docs $(patsubst %,build/bench-%.md,biglittle vm server m1 bindings)
