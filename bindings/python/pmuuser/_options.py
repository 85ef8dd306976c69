# SPDX-License-Identifier: MIT
"""Turning what a caller writes into what the library takes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Union

from . import _core

Path = Union[str, "os.PathLike[str]"]


def as_list(items: str | Iterable[object]) -> str:
    return items if isinstance(items, str) else ",".join(map(str, items))


def as_list_or_none(items: str | int | Iterable[object] | None) -> str | None:
    return None if items is None else as_list([items] if isinstance(items, int) else items)


def as_cpus(cpus: str | int | Iterable[int] | None) -> str | None:
    """None is all of them."""
    text = as_list_or_none(cpus)
    return None if text is None or text.strip().lower() == "all" else text


def as_path_or_none(path: Path | None) -> str | None:
    return None if path is None else os.fspath(path)


def as_flags(known: Mapping[str, int], **wanted: bool) -> int:
    return sum(known[name] for name, on in wanted.items() if on)


def choose(option: str, word: str, choices: Mapping[str, int]) -> int:
    tidy = word.strip().lower().replace("_", "-")
    if tidy not in choices:
        raise ValueError(f"{option} is one of {', '.join(choices)}, not {word!r}")
    return choices[tidy]


def core_type_number(core_type: int | str) -> int:
    """Take a core type's name, or its place in core_types()."""
    names = _core.core_types()
    if isinstance(core_type, str):
        core_type = core_type.strip().lower()
        if core_type in names:
            return names.index(core_type)
    elif 0 <= core_type < len(names):
        return core_type
    known = ", ".join(f"{number} ({name})" for number, name in enumerate(names))
    raise ValueError(f"there is no core type {core_type!r}: this machine has {known or 'no PMU'}")
