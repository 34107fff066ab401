"""Bounds and constraints in any of SciPy's forms, which are told by their attributes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError, warn

Vector = NDArray[np.float64]
Function = Callable[..., Any]


@dataclass
class Constraint:
    """lower <= function(x) <= upper, with an entry for each row."""

    name: str
    function: Function
    lower: list[float]
    upper: list[float]
    jacobian: Function | None = None
    hessian: Function | None = None  # of x and the rows' multipliers
    matrix: Any = None  # of one that is linear, dense or sparse


def with_arguments(function: Any, arguments: tuple[Any, ...]) -> Function | None:
    """None for what is no function, such as the name of one of SciPy's own approximations."""
    if not callable(function):
        return None
    return (lambda *first: function(*first, *arguments)) if arguments else function


def _spread(limits: Any, count: int, what: str) -> Vector:
    spread = np.empty(count)
    try:
        spread[:] = limits
    except ValueError:
        raise InputError(f"{what} must be one number or {count}, not {limits!r}") from None
    return spread


def _bound(given: Any, none: float) -> Any:
    if given is None:
        return none
    return given if isinstance(given, (int, float)) else np.asarray(given).item()


def read_bounds(bounds: Any, size: int) -> tuple[Vector, Vector]:
    """From a scipy.optimize.Bounds, or from pairs in which None is no bound."""
    if hasattr(bounds, "lb"):
        lower, upper = bounds.lb, bounds.ub
    else:
        try:
            lower = [_bound(low, -np.inf) for low, _ in bounds]
            upper = [_bound(high, np.inf) for _, high in bounds]
        except (TypeError, ValueError):
            raise InputError(f"bounds must be a pair (low, high) for each unknown, not {bounds!r}") from None
    return _spread(lower, size, "the lower bounds"), _spread(upper, size, "the upper bounds")


def _from_mapping(given: Mapping[str, Any], name: str, start: Vector) -> Constraint:
    kind = str(given.get("type")).lower()
    arguments = tuple(given.get("args", ()))
    function = with_arguments(given.get("fun"), arguments)
    if kind not in ("eq", "ineq") or function is None:
        raise InputError(f'{name} needs a "type", which is "eq" or "ineq", and a function as its "fun"')
    rows = np.size(function(start.copy()))
    upper = [0.0 if kind == "eq" else np.inf] * rows
    return Constraint(name, function, [0.0] * rows, upper, with_arguments(given.get("jac"), arguments))


def _from_object(given: Any, name: str, start: Vector) -> Constraint:
    if np.count_nonzero(getattr(given, "keep_feasible", False)):
        warn(f"{name} has keep_feasible, but only bounds are kept on the way to the answer")
    linear = hasattr(given, "A")
    if linear and given.A.shape[1] != len(start):
        raise InputError(f"{name} has {given.A.shape[1]} columns, for {len(start)} unknowns")
    rows = given.A.shape[0] if linear else np.size(given.fun(start.copy()))
    lower, upper = (
        _spread(limits, rows, f"the limits of {name}").tolist() for limits in (given.lb, given.ub)
    )
    if linear:
        matrix = given.A if hasattr(given.A, "tocoo") else np.ascontiguousarray(given.A, dtype=float)
        return Constraint(name, matrix.dot, lower, upper, matrix=matrix)
    return Constraint(
        name, given.fun, lower, upper, with_arguments(given.jac, ()), with_arguments(given.hess, ())
    )


def read_constraints(constraints: Any, start: Vector) -> list[Constraint]:
    """From dicts, LinearConstraints and NonlinearConstraints. A function is called once, for its size."""
    if constraints is None:
        return []
    if not isinstance(constraints, (list, tuple)):
        is_one = isinstance(constraints, Mapping | str) or not isinstance(constraints, Iterable)
        constraints = [constraints] if is_one else constraints
    read = []
    for number, given in enumerate(constraints):
        name = f"constraints[{number}]"
        if isinstance(given, (dict, Mapping)):
            read.append(_from_mapping(given, name, start))
        elif hasattr(given, "A") or hasattr(given, "fun"):
            read.append(_from_object(given, name, start))
        else:
            raise InputError(
                f"{name} must be a dict, a LinearConstraint or a NonlinearConstraint, not {given!r}"
            )
    return read
