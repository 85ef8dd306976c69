# SPDX-License-Identifier: MIT
"""The fixture pmu_benchmark. pytest finds this file by the package's entry point."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import pytest

from .harness import RANDOM_SEED, Harness, seed_is_left_to_chance

_T = TypeVar("_T")


class Benchmark:
    """Measures functions in one test, under the name of the test."""

    def __init__(self, harness: Harness, test: str) -> None:
        self._harness = harness
        self._test = test
        self._names: list[str] = []

    def __call__(self, function: Callable[..., _T], /, *args: object, **keywords: object) -> _T:
        """Measure function(*args, **keywords), and return what its first call does."""
        result = function(*args, **keywords)
        if keywords:
            function = functools.partial(function, **keywords)
        self.run(function, setup=lambda: args)
        return result

    def run(self, function: Callable[..., object], **options: Any) -> None:
        """Measure a function, with the options of Harness.run()."""
        name = f"{self._test}#{len(self._names) + 1}" if self._names else self._test
        # A tool such as coverage would be most of what is counted.
        tracer = sys.gettrace()
        sys.settrace(None)
        try:
            self._harness.run(name, function, **options)
        finally:
            sys.settrace(tracer)
        self._names.append(name)

    @property
    def results(self) -> list[dict[str, Any]]:
        """This test's part of Harness.results."""
        return [result for result in self._harness.results if result["name"] in self._names]


class _Session:
    """The one harness that the tests share. It is opened by the first that needs it."""

    def __init__(self, config: Any) -> None:
        self._options = config.option
        self._path = self._options.pmuuser_json
        self._harness: Harness | None = None
        if not self._path:
            return
        if seed_is_left_to_chance():
            raise pytest.UsageError(f"--pmuuser-json: {RANDOM_SEED}")
        self._path = config.invocation_params.dir / self._path
        # Each of xdist's workers adds a report to the file that their controller has emptied.
        try:
            open(self._path, "a" if hasattr(config, "workerinput") else "w").close()
        except OSError as error:
            raise pytest.UsageError(f"--pmuuser-json: {error}") from error

    def harness(self) -> Harness:
        self._harness = self._harness or Harness(
            self._options.pmuuser_events,
            metrics=self._options.pmuuser_metrics,
            samples=self._options.pmuuser_samples,
            budget=self._options.pmuuser_budget,
            wall_time=True,
        )
        return self._harness

    def pytest_sessionfinish(self) -> None:
        if self._path and self._harness:
            with open(self._path, "ab", buffering=0) as file:
                file.write(self._harness.format("json").encode())

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._harness and self._harness.results:
            terminalreporter.section("pmuuser")
            terminalreporter.write(self._harness.format())


def pytest_addoption(parser: Any) -> None:
    add = parser.getgroup("pmuuser", "counting with the fixture pmu_benchmark").addoption
    add("--pmuuser-json", metavar="FILE", help="save the results, for 'pmuuser compare'")
    add("--pmuuser-events", metavar="LIST", help="what to count (default: instructions,cycles)")
    add("--pmuuser-metrics", metavar="LIST", help="metrics to work out, such as ipc")
    add("--pmuuser-samples", metavar="N", type=int, default=0, help="calls to keep (default: 101)")
    add(
        "--pmuuser-budget",
        metavar="SECONDS",
        type=float,
        default=1,
        help="about how long a case may take on each core type (default: 1)",
    )


def pytest_configure(config: Any) -> None:
    config.pluginmanager.register(_Session(config), "pmuuser-session")


@pytest.fixture
def pmu_benchmark(request: Any) -> Benchmark:
    """Count what a function costs: pmu_benchmark(function, *args, **keywords)."""
    session = request.config.pluginmanager.get_plugin("pmuuser-session")
    return Benchmark(session.harness(), request.node.nodeid)
