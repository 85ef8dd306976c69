# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of the Python binding share."""

import ctypes
import os
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

ROUNDS = 100_000
TOUR = 8 * 2 * ROUNDS
# What a call through ctypes costs depends a little on the state of the allocator.
ALLOCATOR = 50
mode = sys.argv[1]
work = ctypes.CDLL("./libtour.so")
work.meter.restype = ctypes.c_ulong
tour = work.tour


@contextmanager
def raises(kind, words="", number=None):
    try:
        yield
    except kind as error:
        assert words in str(error) and getattr(error, "errno", None) == number, repr(error)
    else:
        raise AssertionError(f"no {kind.__name__}")


def in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    return thread


@contextmanager
def cgroup():
    """Give an empty cgroup's directory. This process is out of it again at the end."""
    root = Path("/sys/fs/cgroup")
    (root / "cgroup.subtree_control").write_text("+cpu")
    (root / "python").mkdir()
    try:
        yield root / "python"
    finally:
        (root / "cgroup.procs").write_text(str(os.getpid()))
        (root / "python").rmdir()
