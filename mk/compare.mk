# SPDX-License-Identifier: MIT
# "pmuuser compare" reads saved results with json-c.

# A cross build links it in, so that the lab's guests need no further package.
ifneq ($(TARGET),$(HOST))
$(O)/pmuuser: private USED_LIBS += -l:libjson-c.a
endif
$(call uses,$(call objects,$(wildcard tools/compare/*.c)) $(O)/pmuuser,json-c,libjson-c-dev)
