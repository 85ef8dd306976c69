# SPDX-License-Identifier: MIT
# "make bench": measure pmuuser beside its peers, and fail if a goal is missed.
# "make bench-docs": put the lab's figures and their chart in docs/.
#
#   ONLY=GROUP   one selftests/bench/GROUP_bench.c, or the jobs that match a pattern
#   QUICK=1      the part that takes a few minutes
#   HARDWARE=1   measure this arm64 machine

BENCH_DIR := $(O)/bench
BENCH_GROUPS := $(wildcard selftests/bench/*_bench.c)
BENCH_PROGRAMS := $(BENCH_GROUPS:selftests/bench/%.c=$(BENCH_DIR)/%)
BENCH_RAW := $(O)/obj/selftests/bench/raw-PMUV3.o $(O)/obj/selftests/bench/raw-APPLE.o
BENCH_SHARED := $(BENCH_RAW) $(call objects,$(filter-out \
	%_bench.c %_prog.c %/demo.c %/meter.c %/raw.c,$(wildcard selftests/bench/*.c)))
BENCH_OBJECTS := $(call objects,$(BENCH_GROUPS)) $(BENCH_SHARED)
BENCH_PEERS := build/deps/libperf build/deps/sysroot

$(BENCH_OBJECTS): OWN_CFLAGS = $(MEASURED_CFLAGS) -iquote selftests $(BENCH_PEERS:%=-isystem %/include)
$(BENCH_OBJECTS): | $(BENCH_PEERS)

$(BENCH_RAW): $(O)/obj/selftests/bench/raw-%.o: selftests/bench/raw.c | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(COMPILE) -DPMUUSER_FOR_$* -c -o $@ $<

$(O)/libbench.a: $(BENCH_SHARED) $(call objects,selftests/bench/meter.c)
	rm -f $@
	$(AR) rcsD $@ $^

$(BENCH_DIR)/libpfm.so.4: | $(BENCH_PEERS)
	install -D -t $(@D) build/deps/sysroot/lib/libpfm.so.4

# The peers are linked statically, as pmuuser is. Only PAPI's event tables are not.
$(BENCH_PROGRAMS): $(BENCH_DIR)/%: $(O)/obj/selftests/bench/%.o $(O)/libbench.a $(O)/libsupport.a \
		$(O)/libpmuuser.a | $(BENCH_DIR)/libpfm.so.4
	$(LINK) -o $@ $^ build/deps/libperf/lib/libperf.a build/deps/sysroot/lib/libpapi.a \
		-Wl,--as-needed $(@D)/libpfm.so.4 $(OWN_LIBS) $(USED_LIBS) -Wl,-rpath,'$$ORIGIN'

.PHONY: $(O)/bindings
$(O)/bindings: product
	selftests/bindings/run --bench $@

.PHONY: bench bench-docs bench-programs
bench-programs: product $(BENCH_PROGRAMS)

bench:
	@selftests/bench/run $(if $(QUICK),--quick) $(if $(ON_HARDWARE),--native) "$$ONLY"

bench-docs:
	-@selftests/bench/run
	selftests/bench/update-docs
