# SPDX-License-Identifier: MIT
"""Performance counters that belong to a thread.

A failure of the library is an OSError, with its errno and its sentence.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from . import _core
from ._core import Region, core_types, pin_cpu, unpin
from ._options import Path, as_cpus, as_flags, as_list, as_path_or_none, core_type_number
from .harness import Harness, main
from .zones import start_zones, zone

__all__ = [
    "Harness",
    "Metric",
    "Region",
    "Set",
    "core_types",
    "main",
    "metric_events",
    "pin_core_type",
    "pin_cpu",
    "start_zones",
    "unpin",
    "zone",
]

_CALLER, _THREAD, _PROCESS, _CPUS = range(4)


def pin_core_type(core_type: int | str) -> None:
    """Bind the calling thread to the CPUs of a core type, by its name or its number."""
    _core.pin_core_type(core_type_number(core_type))


def metric_events(metrics: str | Iterable[str], events: str | Iterable[str] = "") -> str:
    """List the events to count for some metrics, after any events of one's own."""
    return _core.metric_events(as_list(metrics), as_list(events))


class Metric(NamedTuple):
    """A value is None if a divisor was zero, or a core type has no formula."""

    all: float | None
    by_core_type: dict[str, float | None]


class Set(_core.Set):
    """Counters for the calling thread, the thread tid, the process pid, or some cpus.

    The cpus may be "all", which is the default with a cgroup.
    Any thread may read or close it, and any use after that is a ValueError.
    """

    __slots__ = ()

    def __init__(
        self,
        events: str | Iterable[str],
        *,
        tid: int | None = None,
        pid: int | None = None,
        cpus: str | int | Iterable[int] | None = None,
        cgroup: Path | None = None,
        disabled: bool = False,
        need_module: bool = False,
        need_direct: bool = False,
        syscall_reads: bool = False,
        raw_cycles: bool = False,
        from_exec: bool = False,
        inherit: bool = False,
        give_way: bool = False,
        estimate: bool = False,
    ) -> None:
        given = {_THREAD: tid, _PROCESS: pid, _CPUS: cgroup if cpus is None else cpus}
        targets = [target for target, choice in given.items() if choice is not None]
        if len(targets) > 1:
            raise ValueError("give a tid, a pid, or cpus and a cgroup, but only one of those")
        flags = as_flags(
            _core.FLAGS,
            disabled=disabled,
            need_module=need_module,
            need_direct=need_direct,
            syscall_reads=syscall_reads,
            raw_cycles=raw_cycles,
            from_exec=from_exec,
            inherit=inherit,
            give_way=give_way,
            estimate=estimate,
        )
        self._open(
            as_list(events),
            flags,
            targets[0] if targets else _CALLER,
            tid if tid is not None else pid if pid is not None else 0,
            as_cpus(cpus),
            as_path_or_none(cgroup),
        )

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
        return self._metrics(metrics if type(metrics) is str else as_list(metrics))


def _empty_block(region: Region) -> None:
    with region as _counts:
        pass


Set._complete(Metric)
Region._calibrate_with(_empty_block)
