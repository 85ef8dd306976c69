# SPDX-License-Identifier: MIT
# How the library is linked so that plugins can come and go.

# It keeps the machine's description, a descriptor and static TLS for the life of the process.
$(O)/$(SONAME): private LINK += -Wl,-z,nodelete
