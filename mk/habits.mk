# SPDX-License-Identifier: MIT
# Links that the habits of real processes call for.

# It keeps the machine's description, a descriptor and static TLS for the life of the process.
$(O)/$(SONAME): private LINK += -Wl,-z,nodelete

# The library's weak reference then finds nothing, as with glibc 2.34.
$(O)/selftests/own_rseq_test: OWN_LIBS += -Wl,--wrap=__rseq_size
