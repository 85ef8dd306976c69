# SPDX-License-Identifier: MIT
"""Samples with native stacks and symbols."""

from __future__ import annotations

import os
from array import array
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ._options import Path, as_cpus, as_flags, as_list_or_none, as_path_or_none, choose

try:
    import pmuuser._profile as _profile
except ModuleNotFoundError as error:
    raise ImportError(
        "pmuuser was built without its profiler. Install libpmuuser-profile, or else pkg-config, "
        "libdw and libtraceevent with their headers, and then install pmuuser again."
    ) from error

__all__ = ["Branch", "Frame", "Profile", "Sample", "Source", "Spe"]

# In the order of the library's numbers.
_PROCESS, _THREAD, _CPUS = range(3)

# A signal that comes just before a wait does not end it.
_WAIT_MS = 100


class Frame(NamedTuple):
    """A place in the code. Its function is None if no symbol covers it."""

    function: str | None
    object: str
    address: int
    offset: int
    kernel: bool
    jit: bool
    inlined: bool


class Source(NamedTuple):
    file: str
    line: int


class Branch(NamedTuple):
    """A branch that was taken. Its cycles are since the branch before, or 0."""

    origin: Frame
    target: Frame
    cycles: int
    mispredicted: bool


class Spe(NamedTuple):
    """An operation that SPE followed, as in struct pmuuser_spe."""

    operation: Literal["load", "store", "branch", "other"]
    source: int | None
    source_name: str | None
    events: int
    physical_address: int
    branch_target: int
    timestamp: int
    latency: int
    issue_latency: int
    translation_latency: int
    from_peer: bool
    modified: bool
    remote: bool


class Sample(NamedTuple):
    """Add up the weights, rather than count samples. A stack has its innermost frame first.

    The result is what a syscall or function returned, and the fields are a tracepoint's.
    In a profile of the kind "wall", off_cpu tells a wait from a tick of the running time.
    """

    stack: tuple[Frame, ...]
    time: int
    weight: int
    pid: int
    tid: int
    cpu: int
    core_type: int
    comm: str
    name: str
    result: int
    ip: int
    data_address: int
    truncated: bool
    preempted: bool
    unfinished: bool
    off_cpu: bool
    cgroup: str | None
    fields: dict[str, int | str | bytes]
    branches: tuple[Branch, ...]
    spe: Spe | None


_profile.use_types(Frame, Sample, Branch, Spe)


def _pack(ids: int | Iterable[int] | None) -> bytes:
    packed = array("i", [0] if ids is None else [ids] if isinstance(ids, int) else list(ids))
    if not packed:
        raise ValueError("the list of processes or threads is empty")
    return packed.tobytes()


class Profile(_profile.Profile):
    """Samples of this process, or of processes, threads, cpus or cgroups.

    Iterating waits for more until the target ends or the profile is disabled.
    The options are the fields and flags of struct pmuuser_profile_options.
    """

    __slots__ = ()

    def __init__(
        self,
        event: str | Iterable[str] | None = None,
        *,
        period: int = 0,
        frequency: int = 0,
        pid: int | Iterable[int] | None = None,
        tid: int | Iterable[int] | None = None,
        cpus: str | int | Iterable[int] | None = None,
        cgroup: Path | Iterable[Path] | None = None,
        kind: Literal["event", "off-cpu", "syscalls", "calls", "wall"] = "event",
        stacks: Literal["fp", "dwarf", "none"] = "fp",
        function: str | Iterable[str] | None = None,
        object: Path | None = None,
        syscalls: str | Iterable[str] | None = None,
        branch_filter: str | Iterable[str] | None = None,
        perf_data: Path | None = None,
        ring_bytes: int = 0,
        stack_bytes: int = 0,
        disabled: bool = False,
        from_exec: bool = False,
        branches: bool = False,
        replace_return: bool = False,
        once: bool = False,
        waiting: bool = False,
        name_later: bool = False,
        inlined: bool = False,
        ask_jvm: bool = False,
    ) -> None:
        if sum(choice is not None for choice in (pid, tid, cgroup)) > 1:
            raise ValueError("give one of pid, tid and cgroup")
        is_wide = pid is None and (cpus is not None or cgroup is not None)
        flags = as_flags(
            _profile.FLAGS,
            disabled=disabled,
            from_exec=from_exec,
            branches=branches,
            replace_return=replace_return,
            once=once,
            waiting=waiting,
            name_later=name_later,
            inlined=inlined,
            ask_jvm=ask_jvm,
        )
        self._open(
            as_list_or_none(event),
            period,
            frequency,
            _THREAD if tid is not None else _CPUS if is_wide else _PROCESS,
            _pack(pid if tid is None else tid),
            choose("kind", kind, _profile.KINDS),
            choose("stacks", stacks, _profile.STACKS),
            as_cpus(cpus),
            os.fspath(cgroup) if isinstance(cgroup, os.PathLike) else as_list_or_none(cgroup),
            as_list_or_none(function),
            as_path_or_none(object),
            as_list_or_none(syscalls),
            as_list_or_none(branch_filter),
            as_path_or_none(perf_data),
            ring_bytes,
            stack_bytes,
            flags,
        )

    @classmethod
    def from_file(cls, path: Path, *, name_later: bool = False, inlined: bool = False) -> Profile:
        """Take the samples from a perf.data."""
        profile = cls.__new__(cls)
        flags = as_flags(_profile.FLAGS, name_later=name_later, inlined=inlined)
        profile._open_file(os.fsencode(path), flags)
        return profile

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

    def source(self, frame: Frame) -> Source | None:
        """Find a frame's file and line. The first call for an object reads its DWARF."""
        found = self._source(frame)
        return Source(*found) if found else None

    def name(self, samples: Iterable[Sample]) -> list[Sample]:
        """Give these samples again, after the naming that is too slow to do between samples.

        That adds the kernel's names under name_later, and the inlined frames under inlined.
        """
        samples = list(samples)
        pairs = self._name()
        # Equal stacks of unnamed frames can be different code, so go by identity.
        named = {id(before): after for before, after in pairs}
        return [each._replace(stack=named.get(id(each.stack), each.stack)) for each in samples]

    def _present(self) -> Iterator[Sample]:
        """Take them one by one, so that a loop that ends early leaves the rest."""
        return iter(self._next, None)
