# SPDX-License-Identifier: GPL-2.0-only
# The programs that profile_names_test.sh profiles: one source, stripped in several ways.

NAMED := $(O)/selftests/named

$(NAMED): NAMED_FLAGS := -Wl,--build-id
$(NAMED)-no-id: NAMED_FLAGS := -Wl,--build-id=none
$(NAMED) $(NAMED)-no-id: selftests/profile/named.c selftests/profile/jit.h $(O)/libsupport.a
	@mkdir -p $(@D)
	$(CC) -O2 -g $(WARNINGS) $(INCLUDES) $(TEST_CFLAGS) -pthread -fno-omit-frame-pointer \
		-fno-optimize-sibling-calls -Wl,--export-dynamic-symbol=sizeless $(NAMED_FLAGS) \
		-o $@ $(filter-out %.h,$^)

$(NAMED).symbols: $(NAMED)
	{ $(CROSS_COMPILE)nm $< && $(CROSS_COMPILE)readelf -n $<; } >$@

$(NAMED)-stripped: $(NAMED)
	$(CROSS_COMPILE)objcopy --strip-all $< $@

$(NAMED)-linked: $(NAMED)-no-id
	$(CROSS_COMPILE)objcopy --only-keep-debug $< $<.debug
	$(CROSS_COMPILE)objcopy --strip-all --add-gnu-debuglink=$<.debug $< $@

$(NAMED)-mini: $(NAMED)
	@command -v xz >/dev/null || $(call lacking,xz,xz-utils)
	$(CROSS_COMPILE)objcopy --only-keep-debug --remove-section='.debug_*' $< $@.symbols
	xz -f $@.symbols
	$(CROSS_COMPILE)objcopy --strip-all --add-section .gnu_debugdata=$@.symbols.xz $< $@
	rm $@.symbols.xz

profile-tests: $(addprefix $(NAMED),.symbols -stripped -linked -mini) \
	$(O)/selftests/profile_names_test.sh
