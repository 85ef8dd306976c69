# SPDX-License-Identifier: MIT
"""Performance counters that belong to a thread.

A failure of the library is an OSError, with its errno and its sentence.
"""

from __future__ import annotations

import errno
import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from . import _core
from ._core import core_types

__all__ = ["Metric", "Set", "core_types", "metric_events"]

_CALLER, _THREAD, _PROCESS = range(3)
_DISABLED, _NEED_MODULE, _NEED_DIRECT = 1, 2, 4
_NO_COUNT = 2**64 - 1


def _as_list(names: str | Iterable[str]) -> str:
    return names if isinstance(names, str) else ",".join(names)


def _number(value: float) -> float | None:
    return None if math.isnan(value) else value


def metric_events(metrics: str | Iterable[str], events: str | Iterable[str] = "") -> str:
    """List the events to count for some metrics, after any events of one's own."""
    return _core.metric_events(_as_list(metrics), _as_list(events))


class Metric(NamedTuple):
    """A value is None if a divisor was zero, or a core type has no formula."""

    all: float | None
    by_core_type: dict[str, float | None]


class Set(_core.Set):
    """Counters for the calling thread, or for the thread tid or the whole process pid.

    Any thread may read or close it, and any use after that is a ValueError.
    """

    __slots__ = ("_owner", "_resets", "names")

    def __init__(
        self,
        events: str | Iterable[str],
        *,
        tid: int | None = None,
        pid: int | None = None,
        disabled: bool = False,
        need_module: bool = False,
        need_direct: bool = False,
    ) -> None:
        if tid is not None and pid is not None:
            raise ValueError("give a tid or a pid, not both")
        target = _THREAD if tid is not None else _PROCESS if pid is not None else _CALLER
        flags = _DISABLED if disabled else 0
        flags |= _NEED_MODULE if need_module else 0
        flags |= _NEED_DIRECT if need_direct else 0
        who = tid if tid is not None else pid if pid is not None else 0
        self.names = tuple(self._open(_as_list(events), flags, target, who))
        self._owner = threading.get_native_id() if target == _CALLER else None
        self._resets = 0

    def __enter__(self) -> Set:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, event: object) -> bool:
        if not isinstance(event, str):
            return False
        try:
            self.read(event)
        except KeyError:
            return False
        return True

    def __repr__(self) -> str:
        return f"<pmuuser.Set {','.join(self.names)}>"

    def counts(self) -> dict[str, int]:
        """Read every event."""
        return dict(zip(self.names, self.read_all()))

    def split(self) -> dict[str, dict[str, int]]:
        """Read each event's total on each core type. One that cannot be split has none."""
        return {
            name: {} if row[0] == _NO_COUNT else dict(zip(core_types(), row))
            for name, row in zip(self.names, self._split())
        }

    def reset(self) -> None:
        """Set the counts to zero."""
        self._resets += 1
        super().reset()

    def metrics(self, metrics: str | Iterable[str]) -> dict[str, Metric]:
        """Work out some metrics, whose metric_events() the set must have."""
        return {
            name: Metric(_number(whole), dict(zip(core_types(), map(_number, row))))
            for name, whole, row in self._metrics(_as_list(metrics))
        }

    def _is_callers(self) -> bool:
        return self._owner in (None, threading.get_native_id())

    def _check_thread(self) -> None:
        if not self._is_callers():
            raise OSError(
                errno.EPERM,
                "a region is for the thread that opened its set; "
                "open a set in each thread or forked child",
            )

    @contextmanager
    def region(self) -> Iterator[dict[str, int]]:
        """Give a dictionary that gets, when the block ends, what each event gained in it."""
        gains: dict[str, int] = {}
        self._check_thread()
        resets = self._resets
        before = self.read_all()
        try:
            yield gains
        finally:
            after = self.read_all()
            whole = resets == self._resets and all(a <= b for a, b in zip(before, after))
            if whole and self._is_callers():
                gains.update((name, b - a) for name, a, b in zip(self.names, before, after))
        self._check_thread()
        if not whole:
            raise ValueError("the set was reset inside the region")


Set.read = Set._make_read()  # type: ignore[assignment]
