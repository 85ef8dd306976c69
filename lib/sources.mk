# SPDX-License-Identifier: MIT
#
# What the two libraries are made of. make, CMake, cargo's build.rs and setup.py all read
# this file, so each line is only "NAME = words", and paths start at the top of the tree.

# libpmuuser is each .c and .S file at any depth under here, except for the profiler's.
LIB_FOLDER = lib
# For -I, -iquote and -D.
LIB_INCLUDES = lib/include uapi
LIB_QUOTE_INCLUDES = lib
LIB_DEFINES = _GNU_SOURCE
LIB_FLAGS = -std=gnu11 -fPIC -fno-semantic-interposition
LIB_LINK_FLAGS = -pthread

# libpmuuser-profile is each one under here. It is compiled as above, and links with libpmuuser.
PROFILE_FOLDER = lib/profile
# As pkg-config and Debian name them.
PROFILE_LIBRARIES = libdw libelf libtraceevent
PROFILE_PACKAGES = libdw-dev libtraceevent-dev
# The C++ runtime is there for its demangler.
PROFILE_LINK_FLAGS = -l:libstdc++.so.6 -ldl
# Rust's demangler is this symbol, for -u, in this archive. It is optional.
PROFILE_OPTIONAL_SYMBOL = rust_demangle
PROFILE_OPTIONAL_ARCHIVE = libiberty.a
# "sh SCRIPT COMPILER..." prints this header, which must be on the include path.
PROFILE_HEADER = syscall-names.h
PROFILE_HEADER_SCRIPT = lib/profile/list-syscalls
