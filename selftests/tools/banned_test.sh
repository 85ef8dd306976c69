#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# A kernel booted with module_blacklist=pmuuser.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab
check 'load names the ban' says 1 'take pmuuser out of module_blacklist=' pmuuser load
finish
