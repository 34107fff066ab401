"""What minimize returns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._display import Grid, Shown, Summary
from ._limits import Vector
from ._pictures import Picture
from ._problem import Point, Problem, items

TW_LIMIT = np.dtype(
    [("value", float), ("multiplier", float), ("active", bool), ("in_conflict", bool)], align=True
)


class Limit(NamedTuple):
    """A constraint, or an unknown's bounds, at the point.

    Raising the limit by a small d changes what is minimised by -multiplier * d. Under `maximize` that is
    the negated objective.
    """

    value: float
    multiplier: float
    active: bool
    in_conflict: bool  # with the status `infeasible`: one of those that cannot be met together


class Iterate(NamedTuple):
    """One point on a run's path, as a callback gets it. The start is iteration 0."""

    iteration: int
    x: Point
    objective: float
    gradient_norm: float
    step: float
    violation: float


class LocalMinimum(NamedTuple):
    x: Point
    objective: float
    hits: int  # the descents that ended there


def _limits(names: list[str] | None, cells: bytearray) -> Any:
    limits = [Limit(*row) for row in np.frombuffer(cells, TW_LIMIT).tolist()]
    return limits if names is None else dict(zip(names, limits, strict=False))


def _state(limit: Limit) -> tuple[float | None, str]:
    return (
        (limit.multiplier, "in conflict" if limit.in_conflict else "active") if any(limit[2:]) else (None, "")
    )


@dataclass(repr=False, eq=False)
class Minimum(Shown):
    """A point, and what the check made of it. The fields are the keys of `thalweg minimize --json`.

    `x`, `bounds` and `constraints` are dicts by name for a formula, and go by position for a function.
    result["y"] is the unknown y, or the array of y[1], y[2], ...
    """

    status: str
    reason: str
    x: Point
    objective: float
    point: str
    optimum: str | None
    gradient_norm: float
    violation: float
    distance: float
    method: str
    iterations: int
    evaluations: int
    seconds: float
    _problem: Problem
    _cells: dict[str, Any]
    lower_bound: float | None = None  # this and the next are from a global search
    minima: Sequence[LocalMinimum] = field(default_factory=tuple)

    @property
    def success(self) -> bool:
        return self.status == "converged"

    @property
    def fun(self) -> float:
        """SciPy's name for the objective."""
        return self.objective

    @cached_property
    def bounds(self) -> Any:
        """A Limit for each unknown, if any has bounds."""
        return _limits(self._problem.names, self._cells["bounds"])

    @cached_property
    def constraints(self) -> Any:
        """A Limit for each row of each constraint."""
        return _limits(self._problem.constraint_names, self._cells["constraints"])

    def __getitem__(self, name: str) -> float | Vector:
        named = dict(items(self.x))
        if name in named:
            return float(named[name])
        family = {key: x for key, x in named.items() if key.startswith(f"{name}[")}
        if not family:
            raise KeyError(name)
        subscripts = np.array([re.findall(r"-?\d+", key[len(name) :]) for key in family], dtype=int)
        subscripts -= subscripts.min(axis=0)
        array = np.full(subscripts.max(axis=0) + 1, np.nan)  # ranges may depend on each other, and leave gaps
        array[tuple(subscripts.T)] = list(family.values())
        return array

    def summary(self) -> Summary:
        """The verdict, the unknowns and the constraints, as text or as tables in a notebook."""
        unknowns = Grid(items(self.x), ("Unknown", "Value"))
        if self.bounds:
            rows = [(name, limit.value, *_state(limit)) for name, limit in items(self.bounds)]
            unknowns = Grid(rows, ("Unknown", "Value", "Multiplier", "Bound"))
        parts: list[str | Grid] = [f"{self.status}: {self.reason}", unknowns]
        if self.constraints:
            rows = [(name, limit.value, *_state(limit)) for name, limit in items(self.constraints, "c")]
            parts.append(Grid(rows, ("Constraint", "Value", "Multiplier", "State")))
        goal = "maximum" if self._problem.maximize else "minimum"
        facts = [
            ("Objective", f"{self.objective:.10g}"),
            ("Optimum", f"a {self.optimum} {goal}" if self.optimum else "none was confirmed"),
            ("Method", f"{self.method}: {self.iterations:,} iterations, {self.evaluations:,} evaluations"),
        ]
        if self.lower_bound is not None:
            facts.insert(2, ("Proven bound", f"{self.lower_bound:.10g}"))
        return Summary([*parts, Grid(facts)])

    def plot(self) -> Picture:
        """The function and the path that the run took. It calls the function again, within the bounds."""
        return self._problem.picture(_core.plot_minimum)
