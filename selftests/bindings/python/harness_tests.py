# SPDX-License-Identifier: GPL-2.0-only
"""The harness, its main program and the pytest fixture."""

import errno
import gc
import json
import os
import subprocess
import sys
import tempfile
import threading
import warnings
from pathlib import Path

import pmuuser
from support import ALLOCATOR, in_thread, raises, work


def quick(events="task-clock", **options):
    return pmuuser.Harness(events, samples=3, **options)


def sweeps_pass_their_values():
    seen = set()
    with quick() as harness:
        harness.run(
            "pairs",
            lambda *args: seen.add(args),
            sweep={"size": range(2, 4), "level": [7]},
            per=("item", lambda size, level: size * level),
        )
        harness.run("made", seen.add, sweep={"n": [5]}, setup=str, per=("byte", "n"))
        harness.run("bare", lambda: seen.add(None), setup=lambda: None)
        assert seen == {(2, 7), (3, 7), "5", None}
        cases = {
            (r["name"], r.get("value"), r.get("value2"), r.get("amount")) for r in harness.results
        }
        assert cases == {
            ("pairs", 2, 7, 14),
            ("pairs", 3, 7, 21),
            ("made", 5, None, 5),
            ("bare", None, None, None),
        }
        assert "size=3" in str(harness) and harness.format(" CSV").startswith("name,")


def exceptions_pass_and_add_nothing():
    def fails_late():
        calls.append(gc.isenabled())
        if len(calls) == 5:
            raise KeyboardInterrupt

    calls, cpus = [], os.sched_getaffinity(0)
    with quick() as harness:
        with raises(KeyboardInterrupt):
            harness.run("late", fails_late)
        with raises(ZeroDivisionError):
            harness.run("setup", calls.append, setup=lambda: 1 / 0)
        for misuse in harness.close, harness.format, lambda: harness.run("inner", int):
            with raises(RuntimeError, "middle of a run"):
                harness.run("outer", misuse)
        assert calls == [False] * 5 and gc.isenabled() and os.sched_getaffinity(0) == cpus
        assert not harness.results
        harness.run("after", int)
        assert harness.results
    with raises(ValueError, "closed"):
        harness.run("closed", int)


def bad_options_are_refused():
    with raises(OSError, "task-clock", errno.ENOENT):
        quick("task-clok")
    with raises(OSError, "limit", errno.E2BIG):
        pmuuser.Harness("task-clock", samples=1 << 32)
    for options in {"warmup": -1}, {"threads": "some"}, {"core_types": 9}:
        with raises(ValueError):
            quick(**options)
    harness = quick()
    with raises(OSError, "1024", errno.E2BIG):
        harness.run("long", int, sweep={"n": range(1 << 60)})
    for values in [-1], [0.5], ["a"]:
        with raises(ValueError, "whole numbers"):
            harness.run("bad", int, sweep={"n": values})
    with raises(ValueError, "one or two"):
        harness.run("three", int, sweep=dict.fromkeys("abc", (1,)))
    with raises(ValueError, "no such parameter"):
        harness.run("per", int, per=("byte", "size"))
    with raises(TypeError, "NoneType"):
        harness.run("none", None)
    with warnings.catch_warnings(), raises(RuntimeWarning, "PYTHONHASHSEED"):
        warnings.simplefilter("error")
        os.environ.pop("PYTHONHASHSEED", None)
        harness.format("json")


def counts_are_exact():
    def spin(rounds):
        work.descend(0, rounds)

    os.sched_setaffinity(0, range(4))
    with quick("instructions", metrics="ipc", keep_samples=True) as harness:
        harness.run("empty", lambda a, b: None, sweep={"a": [1], "b": [2]})
        harness.run("spin", spin, sweep={"rounds": [1000, 2000, 3000]}, setup=lambda n: spin(999))
        harness.run("less", lambda: spin(2000), against=lambda: spin(1000))
        results = [result for result in harness.results if result["event"] == "instructions"]
        assert all(metric["median"] > 0 for metric in harness.metrics if metric["name"] == "spin")
    assert [result["core_type"] for result in results] == pmuuser.core_types() * 5
    empty, short, long, longer, less = (result["median"] for result in results[::2])
    assert empty == 0 and less >= 2000, results
    assert max(abs(step - less) for step in (long - short, longer - long)) <= ALLOCATOR, results
    assert len(results[2]["counts"]) == 3
    with quick("instructions", core_types=pmuuser.core_types()[1]) as harness:
        harness.run("big", int)
        assert [result["core_type"] for result in harness.results] == pmuuser.core_types()[1:]


def only_the_functions_threads_count():
    def bystander():
        while not done.wait(0.003):
            work.descend(0, 100_000)

    done = threading.Event()
    with quick("instructions", core_types=0, warmup=1) as harness:
        harness.run("helped", lambda: in_thread(lambda: work.descend(0, 500_000)).join())
        thread = in_thread(bystander)
        try:
            harness.run("alone", lambda: None)
        finally:
            done.set()
            thread.join()
        helped, alone = harness.results
    assert helped["threaded"] and helped["median"] > 1_000_000, helped
    assert "threaded" not in alone and alone["median"] < 1000, alone


def run_python(source, *words, **variables):
    """Run Python in a new directory, where source is in test_it.py. Gives what is in out.json."""
    environment = {name: text for name, text in os.environ.items() if name != "PYTHONHASHSEED"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_it.py").write_text(source)
        done = subprocess.run(
            [sys.executable, *words],
            cwd=folder,
            env={**environment, **variables},
            capture_output=True,
            text=True,
        )
        saved = Path(folder, "out.json")
        text = saved.read_text() if saved.exists() else ""
    names = {result["name"] for result in json.loads(text)["results"]} if text else None
    return done.returncode, done.stdout + done.stderr, names


def main_has_a_command_line():
    source = """if True:
        import pmuuser, sys
        def benchmarks(harness):
            print("hash", hash("text"), sys.flags.optimize)
            harness.run("one", int)
            harness.run("two", int)
            harness.run("broken", lambda: 1 / 0)
        pmuuser.main(benchmarks, "task-clock", samples=3)
    """
    words = "-O", "test_it.py", "--json", "-o", "out.json", "two"
    first = run_python(source, *words)
    assert first[0] == 0 and first[1].endswith(" 1\n") and first[2] == {"two"}, first
    assert run_python(source, *words) == first
    assert run_python(source, *words, PYTHONHASHSEED="1")[1] != first[1]
    for word, status, text in (
        ("--help", 0, "--json"),
        ("--wrong", 2, "wrong"),
        ("broken", 1, "ZeroDivisionError"),
        ("absent", 1, "no case matches"),
    ):
        done = run_python(source, "test_it.py", word)
        assert done[0] == status and text in done[1], done


def the_fixture():
    source = Path("documented_fixture.py").read_text()
    source += """if True:
        def test_twice(pmu_benchmark):
            assert pmu_benchmark(int, "11", base=2) == 3
            assert pmu_benchmark(len, (1, 2)) == 2
            assert len({result["name"] for result in pmu_benchmark.results}) == 2
        def test_fails(pmu_benchmark):
            pmu_benchmark.run(lambda: 1 / 0)
    """
    words = "-m", "pytest", "--pmuuser-events=task-clock", "--pmuuser-json=out.json"
    status, output, names = run_python(source, *words, PYTHONHASHSEED="0")
    assert status == 1 and "1 failed, 3 passed" in output and "task-clock" in output, output
    assert names == {f"test_it.py::test_{n}" for n in ("loads", "sorting", "twice", "twice#2")}
    status, output, names = run_python(source, *words)
    assert status == 4 and "PYTHONHASHSEED=0" in output and names is None, output


ANYWHERE = [sweeps_pass_their_values, exceptions_pass_and_add_nothing, bad_options_are_refused]
IN_THE_LAB = [counts_are_exact, only_the_functions_threads_count]
ON_THE_HOST = [main_has_a_command_line, the_fixture]
