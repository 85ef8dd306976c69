# SPDX-License-Identifier: MIT
"""Performance counters that belong to a thread.

A failure of the library is an OSError, with its errno and its sentence.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from . import _core
from ._core import core_types
from .zones import start_zones, zone

__all__ = ["Metric", "Set", "core_types", "metric_events", "start_zones", "zone"]

_CALLER, _THREAD, _PROCESS = range(3)
_DISABLED, _NEED_MODULE, _NEED_DIRECT = 1, 2, 4


def _as_list(names: str | Iterable[str]) -> str:
    return names if isinstance(names, str) else ",".join(names)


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

    __slots__ = ()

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
        self._open(_as_list(events), flags, target, who)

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

    def metrics(self, metrics: str | Iterable[str]) -> dict[str, Metric]:
        """Work out some metrics, whose metric_events() the set must have."""
        return self._metrics(metrics if type(metrics) is str else _as_list(metrics))


Set._complete(Metric)
