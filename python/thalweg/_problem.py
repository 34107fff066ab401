"""A problem in any of its three forms: a formula, a .opt file, or Python's functions."""

import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core, _options
from ._callables import Callables
from ._errors import InputError, warn
from ._limits import Function, read_bounds
from ._pictures import Picture
from ._tracing import as_formula

Source = str | os.PathLike[str] | Function
Point = Any  # a dict by name for a formula, and an array for a function

_POWER_OF_E = re.compile(r"\be *(\^|\*\*)")
_PLOTTING = threading.RLock()  # a formula serves one thread at a time


def quiet_numpy() -> np.errstate:
    """A trial point may be far out, and a NaN only says that there is no value there."""
    actions: dict[str, Any] = {fault: "ignore" for fault, action in np.geterr().items() if action == "warn"}
    return np.errstate(**actions)


@dataclass
class Problem:
    """`core`, and the `outcome` of its run, are for _core. A pickle drops them."""

    core: object
    maximize: bool
    names: list[str] | None = None  # of a formula's unknowns
    constraint_names: list[str] | None = None
    outcome: object = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "core": None, "outcome": None}

    def picture(self, plot: Callable[[object, object], object]) -> Picture:
        if self.core is None:
            raise InputError("a picture needs the problem, which a pickle or a copy of a result leaves out")
        with _PLOTTING, quiet_numpy():
            return Picture(plot(self.core, self.outcome))

    def point(self, cells: bytearray) -> Point:
        return by_name(self.names, cells)


def by_name(names: list[str] | None, cells: bytearray) -> Point:
    numbers = np.frombuffer(cells)
    return numbers if names is None else dict(zip(names, numbers.tolist(), strict=True))


def items(point: Point, letter: str = "x") -> list[tuple[str, Any]]:
    """The names and the values of a dict or an array."""
    return (
        list(point.items())
        if isinstance(point, dict)
        else [(f"{letter}[{j}]", x) for j, x in enumerate(point)]
    )


def _assignments(given: Any) -> list[str] | None:
    """A name may have a list of values, for an indexed unknown or a param."""
    if isinstance(given, Mapping):
        return [f"{name}={np.asarray(value, dtype=float).tolist()}" for name, value in given.items()]
    return _options.texts(given)


def is_by_position(given: Any) -> bool:
    if given is None or isinstance(given, str | Mapping):
        return False
    return not (isinstance(given, Sequence) and all(isinstance(each, str) for each in given))


def _read(source: str | os.PathLike[str], options: dict[str, Any]) -> Problem:
    is_file = not isinstance(source, str) or source.lower().endswith(".opt") or os.path.isfile(source)  # noqa: PTH113
    capsule, names, constraint_names, maximize = _core.read_formula(os.fsencode(source), is_file, options)
    return Problem(capsule, maximize, names, constraint_names)


def read_formula(
    source: str | os.PathLike[str],
    start: Any,
    bounds: Any,
    constraints: Any,
    values: Any,
    threads: int | None,
) -> Problem:
    """A start or bounds without names go by the order of the unknowns."""
    if is_by_position(constraints) or isinstance(constraints, Mapping):
        raise InputError(f'the constraints of a formula are texts, such as "x + y <= 1", not {constraints!r}')
    options = {"subject_to": _options.texts(constraints), "set": _assignments(values), "threads": threads}
    if is_by_position(start) or is_by_position(bounds):
        names = _read(source, options).names or []
        if is_by_position(start):
            if np.size(start) != len(names):
                raise InputError(f"the start has {np.size(start)} numbers, for {len(names)} unknowns")
            start = dict(zip(names, np.ravel(start), strict=True))
        if is_by_position(bounds):
            bounds = dict(zip(names, zip(*read_bounds(bounds, len(names)), strict=True), strict=True))
    problem = _read(source, {**options, "start": _assignments(start), "bounds": _options.ranges(bounds)})
    if "e" in (problem.names or ()) and _POWER_OF_E.search(str(source)):
        warn("e is solved for, like any other name; the exponential function is exp(x)")
    return problem


def trace(functions: Callables, returns_gradient: bool, threads: int | None) -> Problem:
    formula = _read(as_formula(functions, returns_gradient), {"threads": threads})
    return Problem(formula.core, formula.maximize)


def either(**synonyms: Any) -> Any:
    """One argument that has both SciPy's name and the command line's."""
    first, second = synonyms.values()
    if first is not None and second is not None:
        raise InputError(f"{' and '.join(synonyms)} mean the same, so give one of them")
    return second if first is None else first


def refuse_any(given: Mapping[str, object], why: str) -> None:
    for name, value in given.items():
        if value is not None and value is not False and not (isinstance(value, tuple) and not value):
            raise InputError(f"{name} {why}")
