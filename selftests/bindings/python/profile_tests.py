# SPDX-License-Identifier: GPL-2.0-only
"""Source lines, files, tracepoints' fields, results and cgroups."""

import errno
import os
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from pmuuser.profile import Profile
from support import cgroup, raises, work


def take(profile, action):
    action()
    profile.disable()
    return list(profile)


def spin():
    work.descend(2, 5_000_000)


def in_descend(samples):
    return [sample for sample in samples if sample.stack[0].function == "descend"]


def source_lines_and_files():
    with tempfile.NamedTemporaryFile() as file:
        options = {"stacks": "dwarf", "stack_bytes": 512, "perf_data": Path(file.name)}
        with Profile("task-clock", period=200_000, **options) as profile:
            hits = in_descend(take(profile, spin))
            inner, outer = hits[len(hits) // 2].stack[:2]
            loop, call = profile.source(inner), profile.source(outer)
            assert loop.file.endswith("tour.h") and call.file == loop.file, (loop, call)
            assert 0 < loop.line - call.line <= 3 and inner.offset and not inner.kernel
            assert hits[0].fields == {} and hits[0].branches == () and hits[0].spe is None
            profile.forget()
            with raises(ValueError, "not a frame of this profile"):
                profile.source(inner)
        with Profile.from_file(file.name) as profile:
            assert [hit.time for hit in in_descend(profile)] == [hit.time for hit in hits]
    with raises(OSError, "", errno.EBADMSG):
        Profile.from_file(__file__)
    with raises(ValueError, "empty"):
        Profile(pid=[])


def inlined_frames():
    with Profile("task-clock", period=200_000, inlined=True) as profile:
        taken = take(profile, lambda: work.spin_inline(5_000_000))
        hits = [sample for sample in taken if sample.stack[0].function == "spin_inline"]
        inner, outer = profile.name(hits)[len(hits) // 2].stack[:2]
        assert (inner.function, inner.inlined) == ("count_down", True), inner
        assert (outer.function, outer.inlined) == ("spin_inline", False), outer
        assert profile.source(inner).line < profile.source(outer).line


def tracepoint_fields():
    def rename():
        Path("/proc/self/comm").write_text("renamed")
        Path("/proc/self/comm").write_text("python3")

    with Profile("task:task_rename", tid=[threading.get_native_id()]) as profile:
        first, second = take(profile, rename)
    assert first.fields["newcomm"] == second.fields["oldcomm"] == "renamed", first.fields
    assert first.fields["oom_score_adj"] == 0 and first.fields["pid"] == os.getpid()


def results():
    def calls():
        os.getppid()
        with suppress(FileNotFoundError):
            os.chdir("/no/such/folder")

    with Profile(kind="syscalls", syscalls=["getppid", "chdir"]) as profile:
        found = [(sample.name, sample.result) for sample in take(profile, calls)]
    assert found == [("getppid", os.getppid()), ("chdir", -errno.ENOENT)], found
    with Profile(kind="calls", function="meter", object=Path("libtour.so").resolve()) as profile:
        value = work.meter()
        assert [sample.result for sample in take(profile, int)] == [value]
        assert profile.left_out == [] and profile.missed_returns == 0


def cgroups():
    with cgroup() as path, Profile("instructions", period=1_000_000, cgroup=path) as profile:
        spin()
        assert not profile.poll()
        Path(path, "cgroup.procs").write_text("0")
        hits = in_descend(take(profile, spin))
        assert hits and {sample.cgroup for sample in hits} == {str(path)}, hits[:1]


ANYWHERE = [source_lines_and_files, inlined_frames]
IN_THE_LAB = [tracepoint_fields, results, cgroups]
