# SPDX-License-Identifier: GPL-2.0-only
"""test.py module|fallback|software|bench CALL: the Python binding."""

import array
import errno
import gc
import os
import signal
import sys
import threading
import time
import timeit

import harness_tests
import pmuuser
import profile_tests
import set_tests
from pmuuser.profile import Profile
from support import ROUNDS, TOUR, in_thread, mode, raises, tour, work


def software_events():
    with pmuuser.Set(["task-clock", "page-faults"]) as counters, counters.region() as gains:
        bytearray(b"x") * (8 << 20)
    assert gains["page-faults"] > 0 and gains["task-clock"] > 0
    with pmuuser.Set("page-faults") as counters:
        assert len(counters) == 1 and 5 not in counters
        bytearray(b"x") * (64 << 20)
        with raises(ValueError, "reset"), counters.region():
            counters.reset()
    with raises(TypeError):
        pmuuser.Set("page-faults", pid="")


def regions_that_cannot_count():
    def refused():
        with raises(OSError, "thread that opened", errno.EPERM), counters.region():
            pass
        refusals.append(True)

    refusals = []
    with pmuuser.Set("task-clock") as counters:
        in_thread(refused).join()
        if not (child := os.fork()):
            try:
                refused()
            finally:
                os._exit(len(refusals) != 2)
        assert refusals and os.waitpid(child, 0)[1] == 0
        counters.reset()
        with raises(ValueError, "reset"), counters.region() as gains:
            counters.reset()
            sum(range(100_000))
        assert not gains


def regions_nest_and_let_exceptions_pass():
    with pmuuser.Set("task-clock") as counters:
        with raises(KeyError), counters.region() as outer:
            with counters.region() as inner:
                assert not inner
                sum(range(1000))
            raise KeyError
        assert 0 < inner["task-clock"] < outer["task-clock"]
        with raises(KeyError), counters.region() as gains:
            counters.reset()
            raise KeyError
        assert not gains
        region = counters.region()
        with region, raises(RuntimeError, "already"), region:
            pass
        with raises(TypeError):
            type(region)()
        with raises(ValueError, "closed"), counters.region():
            counters.close()


def exact_across_migrations():
    def count(rounds):
        before = counters.read(0)
        tour(rounds)
        return counters.read(0) - before

    with pmuuser.Set("instructions") as counters:
        assert counters.uses_module == (mode == "module")
        # The interpreter's own work varies as it specialises, and with the objects that are alive.
        least = array.array("q", [1 << 62] * 2)
        rounds = 1000, 1000 + ROUNDS
        for more in (0, 1) * 20:
            least[more] = min(least[more], count(rounds[more]))
    assert least[1] - least[0] == TOUR, least


def split_and_metrics():
    with pmuuser.Set(pmuuser.metric_events("ipc"), disabled=True) as counters:
        assert counters.metrics("ipc")["ipc"].all is None
        counters.enable()
        tour(ROUNDS)
        counters.disable()
        split = counters.split()["instructions"]
        assert list(split) == pmuuser.core_types() and len(split) == 2
        assert all(TOUR / 2 <= count < TOUR / 2 + 50_000 for count in split.values()), split
        ipc = counters.metrics("ipc")["ipc"]
        assert ipc.all == counters[" Inst_Retired"] / counters.counts()["cycles"]
        assert list(ipc.by_core_type) == pmuuser.core_types()
        assert isinstance(ipc, pmuuser.Metric)
        assert counters.metrics(["cpi", "twice=2*ipc"])["twice"].all == 2 * ipc.all
        with raises(ValueError):
            counters.metrics("ipc\0")
        counters.reset()
        assert counters.read_all() == [0, 0]


def attached():
    process = pmuuser.Set("instructions", pid=os.getpid())
    thread = pmuuser.Set("instructions", tid=threading.get_native_id())
    in_thread(lambda: tour(10 * ROUNDS)).join()
    assert process["instructions"] > 10 * TOUR > thread["instructions"]
    assert pmuuser.Set("task-clock", pid=os.getpid()).split() == {"task-clock": {}}


def misuse():
    with raises(OSError, "instructions", errno.ENOENT):
        pmuuser.Set("instrucions")
    with raises(ProcessLookupError, "no process", errno.ESRCH):
        pmuuser.Set("instructions", pid=4_000_000)
    with raises(ValueError):
        pmuuser.Set("instructions\0cycles")
    counters = pmuuser.Set("instructions")
    for key, kind in ("cycles", KeyError), (1, IndexError), (-1, IndexError), (0.5, TypeError):
        with raises(kind):
            counters.read(key)
    assert "INST_RETIRED" in counters and "cycles" not in counters
    seen = [counters.read(0)]
    in_thread(lambda: seen.append(counters.read(0))).join()
    assert seen[0] < seen[1] < counters.read(0)
    in_thread(counters.close).join()
    for use in counters.counts, counters.split, counters.reset, lambda: counters.read(0):
        with raises(ValueError, "closed"):
            use()


def samples():
    with Profile("instructions", period=100_000, tid=threading.get_native_id()) as profile:
        tour(5 * ROUNDS)
        profile.disable()
        taken = [next(iter(profile)), *profile]
        hits = [sample for sample in taken if sample.stack[0].function == "tour"]
        assert profile.lost == 0
        assert profile.missed_ns == 0
        if not (child := os.fork()):
            with raises(OSError, "forked", errno.ECHILD):
                profile.poll()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
    assert abs(sum(sample.weight for sample in hits) - 5 * TOUR) <= 200_000
    assert all(a.time < b.time for a, b in zip(hits, hits[1:]))
    assert {(s.pid, s.tid, s.name) for s in hits} == {(os.getpid(), os.getpid(), "instructions")}
    assert {(s.cpu, s.comm) for s in hits} == {(0, "python3"), (2, "python3")}
    assert hits[0].stack[0].object.endswith("libtour.so") and len(hits[0].stack) > 1
    assert {sample.core_type for sample in hits} == {0, 1}
    with raises(ValueError, "closed"):
        list(profile)


def waits_let_others_run():
    def soon(action):
        return in_thread(lambda: (time.sleep(0.25), action()))

    signal.signal(signal.SIGINT, signal.default_int_handler)
    with Profile("instructions", period=1 << 40, tid=threading.get_native_id()) as profile:
        with raises(KeyboardInterrupt):
            soon(lambda: os.kill(os.getpid(), signal.SIGINT))
            list(profile)
        # This one never returns to the interpreter, so it ends only if the GIL is free.
        soon(profile.close)
        profile._wait(-1)
        with raises(ValueError, "closed"):
            list(profile)


def round_of(statement, counters):
    """Count the instructions in a round of a loop, which are the least if no interrupt came."""
    timer = timeit.Timer(
        statement, "counters = given; gc.enable()", work.meter, {"given": counters, "gc": gc}
    )
    return (min(timer.repeat(8, 400)) - min(timer.repeat(8, 200))) / 200


def sample_cost(frames=28):
    def take(levels):
        profile.enable()
        work.descend(levels, 5_000_000)
        profile.disable()
        before = work.meter()
        taken = profile.poll()
        return (work.meter() - before) / len(taken), len(taken[len(taken) // 2].stack)

    tid = threading.get_native_id()
    with Profile("instructions", period=20_011, tid=tid, disabled=True) as profile:
        levels = 2 + frames - take(2)[1]
        take(levels)
        cost, depth = take(levels)
    assert depth == frames, depth
    return cost


def cost_of(call):
    if call == "sample":
        return sample_cost()
    statements = {
        "read": "counters.read(1)",
        "read_all": "counters.read_all()",
        "counts": "counters.counts()",
        "split": "counters.split()",
        "metrics": "counters.metrics('ipc')",
        "region": "with counters.region(): pass",
    }
    more = "" if call in ("metrics", "region") else ",cycles:k,cycles:uk"
    with pmuuser.Set("cycles,instructions" + more) as counters:
        return round_of(statements[call], counters) - round_of("pass", counters)


def run(test):
    try:
        test()
    except Exception as error:
        if mode == "software" and "perf_event" in str(error):
            print(f"ok Python, {test.__name__} # SKIP {error}")
            return True
        sys.excepthook(*sys.exc_info())
        print(f"not ok Python, {mode}: {test.__name__}", flush=True)
        return False
    print(f"ok Python, {mode}: {test.__name__}", flush=True)
    return True


if mode == "bench":
    print("cost", cost_of(sys.argv[2]))
    sys.exit()
tests = [software_events, regions_that_cannot_count, regions_nest_and_let_exceptions_pass]
if mode == "software":
    tests += harness_tests.ON_THE_HOST
else:
    tests += [exact_across_migrations, split_and_metrics, attached, misuse]
    tests += [samples, waits_let_others_run]
    tests += [*harness_tests.IN_THE_LAB, *profile_tests.IN_THE_LAB, *set_tests.IN_THE_LAB]
tests += [*harness_tests.ANYWHERE, *profile_tests.ANYWHERE, *set_tests.ANYWHERE]
sys.exit([run(test) for test in tests].count(False))
