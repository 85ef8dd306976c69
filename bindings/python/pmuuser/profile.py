# SPDX-License-Identifier: MIT
"""Samples with native stacks and symbols."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from . import _profile

__all__ = ["Frame", "Profile", "Sample"]

# In the order of the library's numbers.
_KINDS = ("event", "off-cpu", "syscalls", "calls")
_STACKS = ("fp", "dwarf", "none")
_PROCESS, _THREAD, _CPUS = range(3)

# A signal that comes just before a wait does not end it.
_WAIT_MS = 100


def _choose(option: str, word: str, choices: tuple[str, ...]) -> int:
    tidy = word.strip().lower().replace("_", "-")
    if tidy not in choices:
        raise ValueError(f"{option} is one of {', '.join(choices)}, not {word!r}")
    return choices.index(tidy)


class Frame(NamedTuple):
    """A place in the code. Its function is None if no symbol covers it."""

    function: str | None
    object: str
    address: int


class Sample(NamedTuple):
    """Add up the weights, rather than count samples. A stack has its innermost frame first."""

    stack: tuple[Frame, ...]
    time: int
    weight: int
    pid: int
    tid: int
    cpu: int
    core_type: int
    comm: str
    name: str


_profile.use_types(Frame, Sample)


class Profile(_profile.Profile):
    """Samples of this process, or of the process pid, the thread tid or some cpus.

    Iterating waits for more until the target ends or the profile is disabled.
    """

    __slots__ = ()

    def __init__(
        self,
        event: str | None = None,
        *,
        period: int = 0,
        frequency: int = 0,
        pid: int | None = None,
        tid: int | None = None,
        cpus: str | Iterable[int] | None = None,
        kind: Literal["event", "off-cpu", "syscalls", "calls"] = "event",
        stacks: Literal["fp", "dwarf", "none"] = "fp",
        function: str | None = None,
        object: str | os.PathLike[str] | None = None,
        disabled: bool = False,
    ) -> None:
        if sum(choice is not None for choice in (pid, tid, cpus)) > 1:
            raise ValueError("give one of pid, tid and cpus")
        self._open(
            event,
            period,
            frequency,
            _CPUS if cpus is not None else _THREAD if tid is not None else _PROCESS,
            pid or tid or 0,
            _choose("kind", kind, _KINDS),
            _choose("stacks", stacks, _STACKS),
            cpus if cpus is None or isinstance(cpus, str) else ",".join(map(str, cpus)),
            function,
            None if object is None else os.fspath(object),
            bool(disabled),
        )

    def __enter__(self) -> Profile:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Sample]:
        yield from self._present()
        while self._wait(_WAIT_MS):
            yield from self._present()

    def poll(self) -> list[Sample]:
        """Take the samples that are there now, without waiting."""
        return list(self._present())

    def _present(self) -> Iterator[Sample]:
        """Take them one by one, so that a loop that ends early leaves the rest."""
        return iter(self._next, None)
