# SPDX-License-Identifier: GPL-2.0-only
# Building the tests. A file named *_test.c or *_test.sh under selftests/ is a
# test, and *_prog.c a program that tests run. A *_host_test.c runs on
# this machine under the sanitizers; the rest run on arm64.

TEST_DIRS := $(wildcard selftests/*/) lab/ lab/model/
TEST_SOURCES := $(filter-out %_host_test.c,$(wildcard $(TEST_DIRS:=*_test.c) $(TEST_DIRS:=*_prog.c)))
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
	$$(LINK) -o $$@ $$^ $$(OWN_LIBS) $$(USED_LIBS)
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
HOST_TEST_SOURCES := $(wildcard selftests/*/*_host_test.c)
HOST_TESTS := $(addprefix build/sanitized/,$(notdir $(HOST_TEST_SOURCES:.c=)))

$(call objects,$(HOST_TEST_SOURCES)): OWN_CFLAGS = $(TEST_CFLAGS) -iquote tools
$(call objects,$(HOST_TEST_SOURCES)): | build/deps/kselftest

define host_test
$(O)/$(notdir $(1:.c=)): $(call objects,$(1)) $(O)/libpmuuser.a
	$$(LINK) -o $$@ $$^ $$(OWN_LIBS) $$(USED_LIBS)
endef

ifeq ($(O),build/sanitized)
$(foreach source,$(HOST_TEST_SOURCES),$(eval $(call host_test,$(source))))
endif

.PHONY: guest selftests host-tests
guest: product
selftests: product $(GUEST_FILES)

host-tests:
	$(MAKE) TARGET=$(HOST) O=build/sanitized CFLAGS='$(SANITIZE)' product $(HOST_TESTS)
