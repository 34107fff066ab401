"""Proofs about a formula."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._callables import Callables
from ._display import Grid, Shown, Summary
from ._errors import InputError
from ._limits import Vector
from ._options import Values
from ._pictures import Picture
from ._problem import Point, Problem, Source, by_name, either, items, read_formula, refuse_any, trace

_VERDICTS = ("unknown", "yes", "no", None)  # by tw_verdict


class Witness(NamedTuple):
    """f(alpha * a + (1 - alpha) * b) > alpha * f(a) + (1 - alpha) * f(b)"""

    a: Point
    b: Point
    alpha: float


class CriticalPoint(NamedTuple):
    x: Point
    objective: float
    kind: str
    multipliers: Point


class PointReport(NamedTuple):
    x: Point
    objective: float
    gradient: Vector
    hessian: Vector
    eigenvalues: Vector
    kind: str


@dataclass(repr=False, eq=False)
class Analysis(Shown):
    """Each claim is proven, or else "unknown". The fields are the keys of `thalweg analyze --json`."""

    convexity: str
    coercive: str | None
    minimum_exists: str | None
    minimum_unique: str | None
    complete: bool  # it is proven that there are no other critical points
    reasons: dict[str, str]  # for each of those five
    witness: Witness | None
    critical_points: list[CriticalPoint]
    at: PointReport | None
    _problem: Problem

    def summary(self) -> Summary:
        """The claims with their reasons, and the critical points, as text or as tables in a notebook."""
        claims = [(name, getattr(self, name), reason) for name, reason in self.reasons.items()]
        parts = [Grid([claim for claim in claims if claim[1] is not None])]
        if self.critical_points:
            names = [name for name, _ in items(self.critical_points[0].x)]
            rows = [
                (each.kind, each.objective, *dict(items(each.x)).values()) for each in self.critical_points
            ]
            parts.append(Grid(rows, ("Critical point", "Objective", *names)))
        if at := self.at:
            slopes = [(*item, slope) for item, slope in zip(items(at.x), at.gradient, strict=True)]
            parts.append(Grid(slopes, ("At", "Value", "Slope")))
            eigenvalues = np.array2string(at.eigenvalues, precision=6)
            parts.append(Grid([("Objective", at.objective), ("Kind", at.kind), ("Eigenvalues", eigenvalues)]))
        return Summary(parts)

    def plot(self) -> Picture:
        """The function with its critical points."""
        return self._problem.picture(_core.plot_analysis)


def _in_order(at: Any, names: list[str] | None, size: int) -> Vector:
    if isinstance(at, Mapping) and names is not None:
        if odd := sorted(set(at) ^ set(names)):
            raise InputError(f"at needs a value for each unknown and no other name, which {odd[0]} breaks")
        at = [at[name] for name in names]
    if isinstance(at, str | Mapping) or np.size(at) != size:
        raise InputError(f"at must be {size} numbers, or for a formula a dict of them, not {at!r}")
    return np.array(at, dtype=float).ravel()


def _read_answer(answer: dict[str, Any], problem: Problem) -> Analysis:
    problem.outcome = answer["outcome"]
    answer["convexity"] = answer["convex"]
    claims = ("convexity", "coercive", "minimum_exists", "minimum_unique", "complete")
    convex, coercive, exists, unique, complete = (_VERDICTS[answer[claim]["verdict"]] for claim in claims)
    convexity = {"yes": "strictly-convex" if answer["strictly"] else "convex", "no": "non-convex"}
    witness = at = None
    if "witness" in answer:
        a, b, alpha = answer["witness"]
        witness = Witness(problem.point(a), problem.point(b), alpha)
    if "at" in answer:
        x, objective, *derivatives, kind = answer["at"]
        gradient, hessian, eigenvalues = map(np.frombuffer, derivatives)
        at = PointReport(
            problem.point(x), objective, gradient, hessian.reshape(-1, len(gradient)), eigenvalues, kind
        )
    points = [
        CriticalPoint(
            problem.point(x), objective, kind, by_name(problem.constraint_names, multipliers or bytearray())
        )
        for x, objective, kind, multipliers in answer["critical_points"]
    ]
    reasons = {claim: answer[claim]["reason"] for claim in claims}
    shape = convexity.get(str(convex), "unknown")
    return Analysis(shape, coercive, exists, unique, complete == "yes", reasons, witness, points, at, problem)


def analyze(
    fun: Source,
    x0: Any = None,
    args: Any = (),
    *,
    bounds: Any = None,
    constraints: Any = None,
    subject_to: Any = None,
    set: Values | None = None,  # noqa: A002
    at: Any = None,
) -> Analysis:
    """Proves whether a problem is convex and has a minimum, and finds all its critical points.

    >>> analyze("x^2 + exp(y) - y").convexity
    'strictly-convex'

    fun: a formula, the path of a .opt file, or a function of a vector. That is called on symbols, so it may
        use arithmetic and NumPy's elementary functions, but not compare its unknowns.
    x0: for a function, any point. It gives the number of unknowns, as `at` or pairs of bounds do too.
    at: a point at which to report the value, the gradient, the Hessian and its eigenvalues.

    The others are as for `minimize`.
    """
    constraints = either(constraints=constraints, subject_to=subject_to)
    if callable(fun):
        refuse_any({"set": set}, "is for a formula; a function takes args")
        if x0 is None:
            x0 = np.ones(len(bounds)) if at is None and hasattr(bounds, "__len__") else at
        functions = Callables(fun, x0, args, bounds, constraints, maximize=False)
        problem, size = trace(functions, False, None), functions.size
    else:
        refuse_any({"args": args}, "is for a function, and this is a formula")
        problem = read_formula(fun, x0, bounds, constraints, set, None)
        size = len(problem.names or ())
    point = None if at is None else _in_order(at, problem.names, size)
    return _read_answer(_core.analyze(problem.core, point), problem)
