# SPDX-License-Identifier: MIT
# The examples, built as a user would: with the public header and the shared library.

EXAMPLES := $(patsubst %.c,$(O)/%,$(wildcard examples/*.c))
PUBLIC_HEADERS := $(wildcard lib/include/*.h lib/include/pmuuser/*.h)
AS_A_USER = $(CC) $(WARNINGS) -Ilib/include $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -pthread \
	-o $@ $< -L$(O) -lpmuuser -Wl,-rpath,'$$ORIGIN/..'

$(O)/examples/%: examples/%.c $(PUBLIC_HEADERS) $(O)/libpmuuser.so
	@mkdir -p $(@D)
	$(AS_A_USER)

$(O)/selftests/example-%: $(O)/examples/%
	install -D $< $@

.PHONY: examples
examples: $(EXAMPLES)
selftests: $(EXAMPLES:$(O)/examples/%=$(O)/selftests/example-%)
