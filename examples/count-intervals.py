# SPDX-License-Identifier: MIT
"""Count two events on every CPU, and print what each of three seconds gained. Run it as root."""

import time

import pmuuser

with pmuuser.Set("r11:uk,cycles:uk", cpus="all") as counters:
    for _ in range(3):
        counters.reset()
        time.sleep(1)
        for event, count in counters.counts().items():
            print(count, event)
