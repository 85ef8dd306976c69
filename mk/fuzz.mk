# SPDX-License-Identifier: MIT
#
#   make fuzz [MINUTES=n | RUNS=n] [SEED=n]
#
# Runs libFuzzer on the parsers of event lists and of sysfs text, and on the reader
# of a program's zones, for 10 minutes each by default. fuzz-events, fuzz-sysfs and
# fuzz-zones run one. An input that fails is saved in build/fuzz/, and the fuzzer
# there replays a file given to it.

FUZZERS := events sysfs zones
FUZZ_CC ?= clang
FUZZ_CFLAGS := -std=gnu11 -O1 -g $(INCLUDES) -iquote lib -iquote selftests/support \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_OBJECTS := $(patsubst %.c,build/fuzz/obj/%.o,$(wildcard lib/base/*.c lib/events/*.c lib/machine/*.c))
FUZZ_LIMIT = $(if $(RUNS),-runs=$(RUNS),-max_total_time=$$((60 * $(or $(MINUTES),10))))

.PHONY: fuzz need-libfuzzer $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)

need-libfuzzer:
	@ls "$$($(FUZZ_CC) -print-runtime-dir 2>/dev/null)"/libclang_rt.fuzzer* >/dev/null 2>&1 || \
		$(PREPARE) packages clang libclang-rt-dev

build/fuzz/obj/%.o: %.c | need-libfuzzer
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -MMD -MP -c -o $@ $<

# Tracing each step of the edit distance would take most of the time, and guide nothing.
build/fuzz/obj/lib/events/nearest.o: FUZZ_CFLAGS += -fno-sanitize=fuzzer-no-link,fuzzer

$(FUZZERS:%=build/fuzz/%): build/fuzz/%: build/fuzz/obj/selftests/fuzz/%.o $(FUZZ_OBJECTS)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -o $@ $^

# A snapshot's metrics need a little of the rest of the library.
build/fuzz/zones: $(patsubst %.c,build/fuzz/obj/%.o,$(addprefix lib/zones/,\
	board.c copy.c notes.c print.c prometheus.c report.c))
build/fuzz/zones: build/fuzz/libpmuuser.a

.PHONY: build/fuzz/libpmuuser.a
build/fuzz/libpmuuser.a:
	$(MAKE) -s TARGET=$(HOST) build/$(HOST)/libpmuuser.a
	install -D -m 644 build/$(HOST)/libpmuuser.a $@

# Each line of a seed file is one input. Every run starts from those alone.
$(FUZZERS:%=fuzz-%): fuzz-%: build/fuzz/%
	rm -rf $<.corpus && mkdir $<.corpus && split -l 1 selftests/fuzz/$*.seeds $<.corpus/
	TMPDIR=$$(test -w /dev/shm && echo /dev/shm || echo /tmp) $< $(FUZZ_LIMIT) \
		-seed=$(or $(SEED),0) -max_len=5000 -timeout=10 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$<- $<.corpus
