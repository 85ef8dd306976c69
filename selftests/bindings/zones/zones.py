# SPDX-License-Identifier: GPL-2.0-only
"""The scene that ../zones.sh describes, in Python."""

import contextlib
import os
import sys
import types
import warnings
from collections.abc import Iterator

import pmuuser
from pmuuser import zone


@zone(f"built {1}")
def decorated() -> None:
    pass


def nest(rounds: int) -> None:
    for _ in range(rounds):
        with zone("outer"):
            with zone("empty"):
                pass
            decorated()


@types.coroutine
def pause() -> Iterator[None]:
    yield


@zone("light")
async def light() -> None:
    await pause()
    await pause()


@contextlib.contextmanager
def wrapped(name: str) -> Iterator[None]:
    with zone(name):
        yield


async def heavy() -> None:
    with zone("refused"):
        await pause()
    with wrapped("refused too"):
        await pause()
    with wrapped("heavy"):
        sum(range(100_000))


def take_turns() -> None:
    tasks = [heavy(), light()]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(3):
            for task in tasks:
                with contextlib.suppress(StopIteration):
                    task.send(None)
    if any(name.startswith("PMUUSER_ZONES") for name in os.environ):
        assert len(caught) == 2 and "'refused' is not counted" in str(caught[0].message), caught
    else:
        assert not caught


def bench() -> None:
    def with_zones() -> None:
        for _ in range(1000):
            with pmuuser.zone("bench"):
                pass

    def without() -> None:
        for _ in range(1000):
            pass

    counters = pmuuser.Set("instructions")
    counts = []
    for loop in (with_zones, without) * 2:
        before = counters.read(0)
        loop()
        counts.append(counters.read(0) - before)
    print("zone:", round((counts[2] - counts[3]) / 1000))


if sys.argv[1:]:
    bench()
else:
    nest(100)
    with contextlib.suppress(KeyError), zone("thrown"):
        raise KeyError
    take_turns()
