# SPDX-License-Identifier: MIT
"""The harness, and what it takes for an interpreter's counts to repeat."""

from __future__ import annotations

import functools
import gc
import itertools
import operator
import os
import sys
import warnings
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import FunctionType
from typing import Any, Literal, NoReturn, Union

from . import _core
from ._options import Path, as_flags, as_list_or_none, choose, core_type_number

__all__ = ["Harness", "main"]

Amount = Union[int, str, Callable[..., int]]
Format = Literal["summary", "table", "core-types", "json", "csv", "samples"]

RANDOM_SEED = (
    "each Python process has its own hash seed, so the counts of code that uses a dict or a set "
    "differ from run to run; set PYTHONHASHSEED=0 in the environment"
)


def seed_is_left_to_chance() -> bool:
    """Whoever sets PYTHONHASHSEED, even to "random", has chosen."""
    return bool(sys.flags.ignore_environment) or not os.environ.get("PYTHONHASHSEED")


@functools.cache
def _empty_function(arguments: int) -> FunctionType:
    names = tuple(f"_{place}" for place in range(arguments))
    code = (lambda: None).__code__
    code = code.replace(co_argcount=arguments, co_nlocals=arguments, co_varnames=names)
    return FunctionType(code, {})


def _amount_function(amount: Amount, parameters: list[str]) -> Callable[..., int]:
    if callable(amount):
        return amount
    if not isinstance(amount, str):
        number = amount
        return lambda *values: number
    if amount not in parameters:
        raise ValueError(f"the amount is {amount!r}, but the sweep has no such parameter")
    place = parameters.index(amount)
    return lambda *values: values[place]


def _pack(parameter: str, values: Iterable[int]) -> bytes:
    """One value too many is enough for the library to refuse."""
    try:
        return array("Q", itertools.islice(values, _core.MAX_SWEEP + 1)).tobytes()
    except (TypeError, OverflowError) as error:
        raise ValueError(f"the values of {parameter!r} must be whole numbers from 0") from error


class Harness(_core.Harness):
    """Measures functions on each core type, and keeps the results.

    The budget is in seconds, for one case on one core type.
    """

    __slots__ = ("_command_line",)
    _command_line: tuple[bytes, ...]

    def __init__(
        self,
        events: str | Iterable[str] | None = None,
        *,
        metrics: str | Iterable[str] | None = None,
        samples: int = 0,
        warmup: int = 0,
        budget: float = 0,
        core_types: int | str | Iterable[int | str] = (),
        threads: Literal["auto", "caller", "all", "waited"] = "auto",
        wall_time: bool = False,
        keep_samples: bool = False,
        need_module: bool = False,
        need_direct: bool = False,
        syscall_reads: bool = False,
    ) -> None:
        if not min(samples, warmup, budget) >= 0:
            raise ValueError("samples, warmup and budget cannot be negative")
        if isinstance(core_types, (int, str)):
            core_types = [core_types]
        command_line = getattr(self, "_command_line", None)
        if events is None and command_line is None:
            events = "instructions,cycles"
        status = self._open(
            command_line,
            as_list_or_none(events),
            as_list_or_none(metrics),
            samples,
            warmup,
            sum({1 << core_type_number(core_type) for core_type in core_types}),
            as_flags(
                _core.FLAGS,
                need_module=need_module,
                need_direct=need_direct,
                syscall_reads=syscall_reads,
            ),
            bool(keep_samples),
            choose("threads", threads, _core.THREADS),
            bool(wall_time),
            round(budget * 1e9),
        )
        if status is not None:
            sys.exit(status)

    def __enter__(self) -> Harness:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __str__(self) -> str:
        return self.format().rstrip("\n")

    def run(
        self,
        name: str,
        function: Callable[..., object],
        *,
        sweep: Mapping[str, Iterable[int]] | None = None,
        setup: Callable[..., object] | None = None,
        per: tuple[str, Amount] | None = None,
        against: Callable[..., object] | None = None,
    ) -> None:
        """Measure a function, and add its results. An exception passes through, and adds none.

        sweep: one or two parameters and their values, which are the function's arguments.
        setup: takes those values before each call, and is not counted. Unless it returns None,
            the function gets what it returns instead; a tuple is several arguments.
        per: a unit, and how many of it a call has. That is a number, the name of a parameter,
            or a function of the values.
        against: the function whose counts are subtracted, in the place of an empty one.
        """
        sweep = sweep or {}
        if len(sweep) > 2:
            raise ValueError(f"a sweep has one or two parameters, not {len(sweep)}")
        if not callable(function):
            raise TypeError(
                f"the harness needs a function to call, not a {type(function).__name__}"
            )
        if isinstance(per, str):
            raise TypeError(f"per is a unit and an amount, such as ({per!r}, 'size')")
        unit, amount = per or (None, 0)
        amount_at = _amount_function(amount, list(sweep))
        packed = [part for each in sweep.items() for part in (each[0], _pack(*each))]
        parameters = len(sweep)

        def prepare(*values: int) -> tuple[object, object, tuple[object, ...], int]:
            # The collector is off during the calls, so free the cycles that the last one left.
            gc.collect(0)
            values = values[:parameters]
            made = setup(*values) if setup else None
            args = values if made is None else made if type(made) is tuple else (made,)
            baseline = against
            if baseline is None and isinstance(function, FunctionType):
                baseline = _empty_function(len(args))
            return function, baseline, args, operator.index(amount_at(*values))

        was_collecting = gc.isenabled()
        try:
            gc.disable()
            gc.collect()
            self._run(name, prepare, unit, *[*packed, None, b"", None, b""][:4])
        finally:
            (gc.enable if was_collecting else gc.disable)()

    def format(self, format: Format = "summary") -> str:
        """Give every result as text."""
        number = choose("the format", format, _core.FORMATS)
        if number == _core.FORMATS["json"] and seed_is_left_to_chance():
            warnings.warn(RANDOM_SEED, RuntimeWarning, stacklevel=2)
        return self._format(number)

    def save(self, path: Path) -> None:
        """Write the JSON that "pmuuser compare" reads."""
        text = self.format("json")
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)

    @property
    def results(self) -> list[dict[str, Any]]:
        """One for each function, value, core type and event, with the fields of the JSON."""
        return self._part("results")

    @property
    def metrics(self) -> list[dict[str, Any]]:
        """One for each function, value, core type and metric, likewise."""
        return self._part("metrics")

    @property
    def times(self) -> list[dict[str, Any]]:
        """With wall_time, one for each function, value and core type."""
        return self._part("times")

    def _part(self, key: str) -> list[dict[str, Any]]:
        import json

        return list(json.loads(self._format(_core.FORMATS["json"])).get(key, ()))


def _restart() -> None:
    """Run this program again with a fixed hash seed and fixed addresses, or return if it cannot."""
    program = sys.argv[0]
    if sys.flags.ignore_environment or not (program == "-c" or os.path.isfile(program)):
        return
    try:
        with open("/proc/self/cmdline", "rb") as file:
            words = [os.fsdecode(word) for word in file.read().split(b"\0")[1:-1]]
        Harness._fix_addresses_from_exec()
        os.execve(sys.executable, [sys.executable, *words], {**os.environ, "PYTHONHASHSEED": "0"})
    except OSError:
        return


def main(
    benchmarks: Callable[[Harness], object],
    events: str | Iterable[str] | None = None,
    *,
    argv: Sequence[str] | None = None,
    **options: Any,
) -> NoReturn:
    """Be a benchmark's main program: call benchmarks(harness), print the results and exit.

    The command line overrides the events and the options, which are those of Harness.
    Unless PYTHONHASHSEED is set or argv is given, the program is first started again.
    """
    sys.stdout.flush()
    if seed_is_left_to_chance():
        if argv is None:
            _restart()
        warnings.warn(RANDOM_SEED, RuntimeWarning, stacklevel=2)
    harness = Harness.__new__(Harness)
    harness._command_line = tuple(map(os.fsencode, sys.argv if argv is None else argv))
    Harness.__init__(harness, events, **options)
    with harness:
        benchmarks(harness)
        sys.stdout.flush()
        sys.exit(harness._finish())
