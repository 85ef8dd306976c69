# SPDX-License-Identifier: GPL-2.0-only
"""Calibrated regions, pinning, the open flags, and sets that count others."""

import errno
import os
import subprocess
import sys
import time
from pathlib import Path

import pmuuser
from support import ALLOCATOR, ROUNDS, TOUR, cgroup, in_thread, mode, raises, tour, work


def a_set_closed_during_calibration():
    def close_soon(frame, event, argument):
        if frame.f_code.co_name == "_empty_block":
            counters.close()

    def interrupt(frame, event, argument):
        if frame.f_code.co_name == "_empty_block":
            raise KeyboardInterrupt

    with pmuuser.Set("task-clock") as counters:
        with raises(KeyboardInterrupt):
            sys.setprofile(interrupt)
            counters.region()
        sys.setprofile(close_soon)
        region = counters.region()
        sys.setprofile(None)
        with raises(ValueError, "closed"), region:
            pass


def each_block_has_its_own_counts():
    kept = []
    with pmuuser.Set("task-clock") as counters:
        for block in range(9):
            with counters.region() as counts:
                assert not counts
            counts["block"] = block
            kept += [counts] * (block % 3 == 0)
    assert [(len(counts), counts["block"]) for counts in kept] == [(2, 0), (2, 3), (2, 6)]


def regions_are_calibrated():
    def least(rounds):
        found = []
        for _ in range(30):
            with counters.region() as counts:
                work.descend(0, rounds)
            found.append(counts["instructions"])
        return min(found)

    def empty():
        for _ in range(30):
            with counters.region() as counts:
                pass
        return counts["instructions"]

    with pmuuser.Set("instructions") as counters:
        assert empty() <= 10, empty()
        _, short, long, longer = map(least, (1, 1000, 2000, 3000))
        assert long - short >= 2000 and abs(longer - 2 * long + short) <= ALLOCATOR, (short, long)
        region = counters.region()
        with raises(RuntimeError, "not ended"):
            _ = region.disturbed
        with region:
            tour(1)
        assert region.disturbed and region.migrations >= 7 and region.switches >= 7
        assert (region.cpu, region.core_type) == (2, 1) and region.overhead["instructions"] > 100
        for _ in range(3):
            with region:
                pass
            if not region.disturbed:
                break
        assert (region.disturbed, region.switches) == (False, 0)
    with pmuuser.Set("instructions", pid=os.getpid()) as counters:
        with (region := counters.region()) as counts:
            pass
        assert counts["instructions"] > 0 == region.overhead["instructions"]


def pinning():
    os.sched_setaffinity(0, range(4))
    pmuuser.pin_cpu(3)
    assert os.sched_getaffinity(0) == {3}
    pmuuser.pin_core_type(f" {pmuuser.core_types()[0].upper()}")
    assert os.sched_getaffinity(0) == {0, 1}
    pmuuser.pin_core_type(1)
    assert os.sched_getaffinity(0) == {2, 3}
    pmuuser.unpin()
    assert os.sched_getaffinity(0) == {0, 1, 2, 3}
    with raises(OSError, "CPU 99", errno.EINVAL):
        pmuuser.pin_cpu(99)
    with raises(ValueError, pmuuser.core_types()[1]):
        pmuuser.pin_core_type("big")


def publish_and_snapshot():
    def watch():
        seen.append(counters.snapshot()["instructions"])
        with raises(OSError, "only the thread", errno.EPERM):
            counters.publish()
        seen.append(counters.read(0))

    seen = []
    with pmuuser.Set("instructions") as counters:
        work.descend(0, ROUNDS)
        before = counters.read(0)
        counters.publish()
        in_thread(watch).join()
    assert 2 * ROUNDS < before < seen[0] <= seen[1]


def cpus_and_cgroups():
    with cgroup() as path:
        little = pmuuser.Set("instructions", cpus=[0, 1])
        every = pmuuser.Set("instructions", cpus="all", estimate=True)
        inside = pmuuser.Set("instructions", cgroup=path)
        with little, every, inside:
            tour(10 * ROUNDS)
            assert inside.counts() == {"instructions": 0}
            assert 5 * TOUR <= little.read(0) < 6 * TOUR and every.read(0) >= 10 * TOUR
            Path(path, "cgroup.procs").write_text("0")
            tour(ROUNDS)
            assert TOUR <= inside.read(0) < 2 * TOUR
            assert every.coverage() == {"instructions": 1} and every.scale("instructions") == (
                1,
                "",
            )
    with raises(ValueError, "only one"):
        pmuuser.Set("instructions", pid=1, cpus=0)


def open_flags():
    def kernel_work(**flags):
        with pmuuser.Set("instructions:k", **flags) as counters:
            return min(-counters.read(0) + counters.read(0) for _ in range(5))

    if mode == "module":
        assert (
            kernel_work(need_direct=True, need_module=True) == 0 < kernel_work(syscall_reads=True)
        )
    else:
        with raises(OSError, "module", errno.ENODEV):
            pmuuser.Set("instructions", need_module=True)
    with raises(OSError, "cycles", errno.EINVAL):
        pmuuser.Set("instructions", raw_cycles=True)
    for flag in "estimate", "give_way":
        with raises(OSError, "flag", errno.EINVAL):
            pmuuser.Set("instructions", **{flag: True})
    both = pmuuser.Set("instructions", tid=0, inherit=True)
    with both, pmuuser.Set("instructions", tid=0) as one:
        in_thread(lambda: tour(10 * ROUNDS)).join()
        assert both.read(0) > 10 * TOUR > one.read(0)
    child = subprocess.Popen(["sh", "-c", "read line; exec /bin/true"], stdin=subprocess.PIPE)
    time.sleep(0.1)
    with pmuuser.Set("instructions", pid=child.pid, from_exec=True) as counters:
        child.stdin.write(b"half a line")
        child.stdin.flush()
        time.sleep(0.1)
        assert counters.read(0) == 0
        child.communicate()
        assert counters.read(0) > 0


ANYWHERE = [a_set_closed_during_calibration, each_block_has_its_own_counts]
IN_THE_LAB = [regions_are_calibrated, pinning, publish_and_snapshot, cpus_and_cgroups, open_flags]
