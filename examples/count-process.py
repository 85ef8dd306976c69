# SPDX-License-Identifier: MIT
"""Count a process's cycles for a second. It is the one in the first argument, or else this one."""

import os
import sys
import time

import pmuuser

with pmuuser.Set("cycles", pid=int(sys.argv[1]) if sys.argv[1:] else os.getpid()) as counters:
    time.sleep(1)
    print(counters.read(0), counters.names[0])
