# SPDX-License-Identifier: MIT
"""Zones as decorators, and keeping them from coroutines and generators that are suspended."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from . import _zones
from ._zones import zone

__all__ = ["start_zones", "zone"]

_ALWAYS_PLAIN, _PLAIN_HERE, _SUSPENDS = range(3)
# As in the module inspect, which is slow to import.
_CO_GENERATOR, _CO_COROUTINE, _CO_ASYNC_GENERATOR = 0x20, 0x80, 0x200


def start_zones(events: str = "", metrics: str = "", *, quiet: bool = False) -> None:
    """Turn zones on, unless they are. Without quiet, their tree is printed at exit."""
    _zones.start(events, metrics, quiet)


class _Steps:
    """A coroutine or generator that is in a zone only while it runs."""

    def __init__(self, around: _zones.Zone, steps: Any) -> None:
        self._zone = around
        self._steps = steps

    def __iter__(self) -> _Steps:
        return self

    def __await__(self) -> Any:
        return self

    def send(self, value: object = None) -> Any:
        with self._zone:
            return self._steps.send(value)

    __next__ = send

    def throw(self, *exception: object) -> Any:
        with self._zone:
            return self._steps.throw(*exception)

    def close(self) -> None:
        with self._zone:
            self._steps.close()


def _wrap(name: str | None, function: Callable[..., Any]) -> Callable[..., Any]:
    around = _zones.Zone(name, True)

    def wrapper(*args: object, **keywords: object) -> Any:
        with around:
            return function(*args, **keywords)

    return wrapper


def _decorate(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    import inspect

    around = _zones.Zone(name, True)

    async def coroutine(*args: object, **keywords: object) -> Any:
        return await _Steps(around, function(*args, **keywords))

    def generator(*args: object, **keywords: object) -> Any:
        return (yield from _Steps(around, function(*args, **keywords)))

    if inspect.isasyncgenfunction(function):
        raise TypeError(f"the zone {name!r} cannot decorate an asynchronous generator")
    if inspect.iscoroutinefunction(function):
        return functools.wraps(function)(coroutine)
    if inspect.isgeneratorfunction(function):
        return functools.wraps(function)(generator)
    return functools.wraps(function)(_wrap(name, function))


@functools.lru_cache(maxsize=4096)
def _can_suspend(code: CodeType, offset: int) -> bool:
    """Whether the with statement that is being entered at offset has an await or yield in it."""
    import dis

    bytecode = dis.Bytecode(code)
    steps = list(bytecode)
    yields = [step.offset for step in steps if step.opname in ("YIELD_VALUE", "YIELD_FROM")]
    here = [step for step in steps if step.offset <= offset][-1]
    if here.opname == "SETUP_WITH":
        return any(offset < place < here.argval for place in yields)

    # From Python 3.11, the block is whatever has its exception handler.
    def handlers(place: int) -> Iterator[int]:
        for entry in getattr(bytecode, "exception_entries", ()):
            if entry.start <= place < entry.end:
                yield entry.target
                yield from handlers(entry.target)

    own = next(handlers(steps[steps.index(here) + 1].offset), offset)
    if "WITH_EXCEPT_START" not in [step.opname for step in steps if step.offset >= own][:2]:
        return bool(yields)
    return any(own in handlers(place) for place in yields)


def _judge(name: str, frame: FrameType) -> int:
    flags = frame.f_code.co_flags
    if not flags & (_CO_GENERATOR | _CO_COROUTINE | _CO_ASYNC_GENERATOR):
        return _ALWAYS_PLAIN
    if not _can_suspend(frame.f_code, frame.f_lasti):
        return _PLAIN_HERE
    # The yield of a contextlib.contextmanager stands for the block of whoever uses it.
    back = frame.f_back
    is_plain = flags & _CO_GENERATOR
    if is_plain and back and back.f_back and back.f_globals.get("__name__") == "contextlib":
        return max(_judge(name, back.f_back), _PLAIN_HERE)
    warnings.warn(
        f"the zone {name!r} is not counted here: other code would run inside it at an await or "
        "yield; use it as a decorator of the function instead",
        RuntimeWarning,
        stacklevel=2,
    )
    return _SUSPENDS


def _block_probe() -> None:
    with zone(None), zone(None):
        pass


_inner_probe = _wrap(None, lambda: None)
_wrapper_probe = _wrap(None, lambda: _inner_probe())
_zones.set_helpers(_block_probe, _wrapper_probe, _judge, _decorate)
# The interpreter speeds up code that has run a few times, as that of a zone that matters has.
for _ in range(32):
    _block_probe()
    _wrapper_probe()
