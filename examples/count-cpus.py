# SPDX-License-Identifier: MIT
"""Count the cycles of every CPU for a second. Run it as root."""

import time

import pmuuser

with pmuuser.Set("cycles:uk", cpus="all") as counters:
    time.sleep(1)
    print(counters.read(0), counters.names[0])
