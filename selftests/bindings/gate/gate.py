# SPDX-License-Identifier: GPL-2.0-only
"""The small benchmark of ../gate.sh, in Python."""

import os

import pmuuser

DATA = bytes(i % 256 for i in range(1010))
PERCENT = 101 if "SLOWER" in os.environ else 100


def checksum(data: bytes, rounds: int) -> int:
    """FNV-1a"""
    value = 2166136261
    for _ in range(rounds):
        for byte in data:
            value = (value ^ byte) * 16777619 & 0xFFFFFFFF
    return value


def total(data: bytes, rounds: int) -> int:
    return sum(sum(data) for _ in range(rounds))


def benchmarks(harness: pmuuser.Harness) -> None:
    sweep = {"size": (500, 1000), "rounds": (1, 2)}
    per = ("byte", lambda size, rounds: size * rounds)
    harness.run(
        "checksum",
        checksum,
        sweep=sweep,
        per=per,
        setup=lambda size, rounds: (DATA[: size * PERCENT // 100], rounds),
    )
    harness.run("sum", total, sweep=sweep, per=per, setup=lambda size, n: (DATA[:size], n))


pmuuser.main(benchmarks)
