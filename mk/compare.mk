# SPDX-License-Identifier: MIT
# "pmuuser compare" reads saved results with json-c.

# A cross build links it in, so that the lab's guests need no further package.
ifneq ($(TARGET),$(HOST))
$(O)/pmuuser: private USED_LIBS += -l:libjson-c.a
endif
$(call uses,$(call objects,$(wildcard tools/compare/*.c)) $(O)/pmuuser,json-c,libjson-c-dev)

# "make fuzz" has a fuzzer of its readers. Its seeds are the tests' samples, each alone and
# beside a copy with other figures. The messages about bad files are dropped.
COMPARE_FUZZED := $(filter-out %/compare.c %/live.c,$(wildcard tools/compare/*.c)) \
	tools/common/cli.c tools/common/xml.c selftests/fuzz/compare.c
COMPARE_FUZZ_OBJECTS := $(COMPARE_FUZZED:%.c=build/fuzz/obj/%.o)

$(COMPARE_FUZZ_OBJECTS): FUZZ_CFLAGS += -iquote tools
$(COMPARE_FUZZ_OBJECTS): | need-host-json-c

.PHONY: fuzz-compare need-host-json-c
fuzz: fuzz-compare

need-host-json-c:
	@$(PREPARE) packages libjson-c-dev

build/fuzz/compare: $(COMPARE_FUZZ_OBJECTS) build/fuzz/libpmuuser.a
	$(FUZZ_CC) $(FUZZ_CFLAGS) -o $@ $^ -ljson-c

fuzz-compare: build/fuzz/compare
	rm -rf $<.corpus && cp -R selftests/compare/samples $<.corpus
	for seed in $<.corpus/*; do \
		{ cat $$seed && printf '\f' && tr 79 97 <$$seed; } >$$seed.pair; done
	$< $(FUZZ_LIMIT) -seed=$(or $(SEED),0) -max_len=30000 -timeout=10 -verbosity=0 \
		-close_fd_mask=2 -print_final_stats=1 -artifact_prefix=$<- $<.corpus
