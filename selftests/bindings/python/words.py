# SPDX-License-Identifier: GPL-2.0-only
"""All that makes Python's counts vary: hashes of text and of objects, and garbage in cycles."""

import os

import pmuuser

LENGTH = 202 if "SLOWER" in os.environ else 200


class Node:
    def __init__(self) -> None:
        self.itself = self


def index() -> int:
    nodes = {f"word {number}": Node() for number in range(LENGTH)}
    return len(set(nodes.values()))


pmuuser.main(lambda harness: harness.run("index", index), "instructions", samples=5)
