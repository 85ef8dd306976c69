# SPDX-License-Identifier: GPL-2.0-only
# Building the tests. A file named *_test.c or *_test.sh under selftests/ is a
# test, and *_prog.c a program that tests run. Those in selftests/host/ run on
# this machine under the sanitizers; the rest run on arm64.

TEST_DIRS := $(filter-out selftests/host/,$(wildcard selftests/*/)) lab/ lab/model/
TEST_SOURCES := $(wildcard $(TEST_DIRS:=*_test.c) $(TEST_DIRS:=*_prog.c))
TEST_SCRIPTS := $(wildcard $(TEST_DIRS:=*_test.sh) selftests/support/*.sh)
SUPPORT_OBJECTS := $(call objects,$(wildcard selftests/support/*.c))
TEST_CFLAGS := -iquote selftests/support -iquote lib -isystem build/deps/kselftest \
	-Wno-unused-parameter -Wno-sign-compare -Wno-missing-prototypes -Wno-shadow \
	-Wno-unused-result -Wno-format-nonliteral -Wno-missing-field-initializers

$(call objects,$(TEST_SOURCES)) $(SUPPORT_OBJECTS): OWN_CFLAGS = $(TEST_CFLAGS)
$(call objects,$(TEST_SOURCES)): | build/deps/kselftest

$(O)/libsupport.a: $(SUPPORT_OBJECTS)
	rm -f $@
	$(AR) rcsD $@ $^

define test_program
$(O)/selftests/$(notdir $(1:.c=)): $(call objects,$(1)) $(O)/libsupport.a $(O)/libpmuuser.a
	@mkdir -p $$(@D)
	$$(LINK) -o $$@ $$^ $$(OWN_LIBS)
GUEST_FILES += $(O)/selftests/$(notdir $(1:.c=))
endef

define test_script
$(O)/selftests/$(notdir $(1)): $(1)
	install -D $$< $$@
GUEST_FILES += $(O)/selftests/$(notdir $(1))
endef

$(foreach source,$(TEST_SOURCES),$(eval $(call test_program,$(source))))
$(foreach script,$(TEST_SCRIPTS),$(eval $(call test_script,$(script))))

SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g
HOST_TEST_SOURCES := $(wildcard selftests/host/*_test.c)
HOST_TESTS := $(HOST_TEST_SOURCES:selftests/host/%.c=build/sanitized/%)

$(call objects,$(HOST_TEST_SOURCES)): OWN_CFLAGS = $(TEST_CFLAGS) -iquote tools
$(call objects,$(HOST_TEST_SOURCES)): | build/deps/kselftest

ifeq ($(O),build/sanitized)
$(HOST_TESTS): $(O)/%: $(O)/obj/selftests/host/%.o $(O)/libpmuuser.a
	$(LINK) -o $@ $^
endif

.PHONY: guest selftests host-tests
guest: product
selftests: product $(GUEST_FILES)

host-tests:
	$(MAKE) TARGET=$(HOST) O=build/sanitized CFLAGS='$(SANITIZE)' product $(HOST_TESTS)
