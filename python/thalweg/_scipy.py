"""thalweg as a method of scipy.optimize.minimize."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._callables import conform
from ._errors import warn
from ._limits import Function, Vector
from ._minimize import minimize
from ._minimum import TW_LIMIT, Iterate, Minimum

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

# Where SciPy's methods have a number for the same ending, it is theirs.
STATUS_NUMBERS = {
    "converged": 0,
    "limit": 1,
    "stalled": 2,
    "no-minimum": 3,
    "infeasible": 4,
    "interrupted": 99,
}

# SciPy's `tol` is mostly of the objective, whose error is the square of the distance that ours measures.
LEAST_TOL, MOST_TOL = 1e-6, 0.1

OWN_OPTIONS = frozenset(minimize.__kwdefaults__ or ())


def _adapt(callback: Function) -> Callable[[Iterate], object]:
    """Tells SciPy's three kinds of callback apart by their parameters."""
    from scipy.optimize import OptimizeResult

    try:
        parameters = inspect.signature(callback).parameters
    except ValueError:  # a builtin
        return lambda at: callback(at.x)

    def state(at: Iterate) -> OptimizeResult:
        return OptimizeResult(x=at.x, fun=at.objective, nit=at.iteration, constr_violation=at.violation)

    def with_state(at: Iterate) -> None:
        if callback(at.x.copy(), state(at)):
            raise StopIteration

    if set(parameters) == {"intermediate_result"}:
        return lambda at: callback(intermediate_result=state(at))
    needed = [p for p in parameters.values() if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    return with_state if len(needed) == 2 else lambda at: callback(at.x)


def _watcher(callback: Function | None, path: list[Vector] | None) -> Callable[[Iterate], None] | None:
    adapted = _adapt(callback) if callback else None

    def watch(at: Iterate) -> None:
        if path is not None:
            path.append(at.x.copy())
        if adapted and at.iteration > 0:
            adapted(at)

    return watch if adapted or path is not None else None


def _final_gradient(found: Minimum, core: dict[str, Any]) -> tuple[Vector, int, int]:
    """With the calls that it took of the function and of its gradient."""
    value, gradient, x = core["value"], core["gradient"], found.x
    if gradient and gradient.function:
        return conform(gradient.function(x.copy()), gradient).copy(), 0, 1
    if gradient:
        return conform(value.function(x.copy())[1], gradient).copy(), 1, 1
    steps = 1.5e-8 * np.maximum(abs(x), 1)
    if "upper" in core:
        steps = np.where(x + steps <= core["upper"], steps, np.maximum(core["lower"] - x, -steps))
    slopes = np.zeros(len(x))
    for j in np.flatnonzero(steps):
        moved = x.copy()
        moved[j] += steps[j]
        slopes[j] = (conform(value.function(moved), value)[0] - found.objective) / steps[j]
    return slopes, int(np.count_nonzero(steps)), 0


def _multipliers(found: Minimum, core: dict[str, Any]) -> list[Vector]:
    """As trust-constr gives them: an array for each constraint, and then one for any bounds."""
    rows = np.frombuffer(found._cells["constraints"], TW_LIMIT)["multiplier"]
    multipliers, first = [], 0
    for part in core.get("constraints", ()):
        multipliers.append(rows[first : first + part.rows].copy())
        first += part.rows
    if "upper" in core:
        bounds = np.frombuffer(found._cells["bounds"], TW_LIMIT)["multiplier"]
        multipliers.append(bounds.copy() if len(bounds) else np.zeros(len(found.x)))
    return multipliers


def scipy_method(
    fun: Function,
    x0: Any,
    args: Any = (),
    *,
    jac: Any = None,
    callback: Function | None = None,
    tol: float | None = None,
    maxiter: float | None = None,
    disp: bool = False,
    return_all: bool = False,
    **options: Any,
) -> "OptimizeResult":
    """For scipy.optimize.minimize(fun, x0, method=thalweg.scipy_method).

    `options` may hold maxiter, disp, return_all, and the keywords of thalweg.minimize. The result also has
    `verdict`, which is thalweg's status, and `point`.
    """
    import scipy.optimize

    if foreign := sorted(options.keys() - OWN_OPTIONS):
        warn(f"thalweg does not use these options: {', '.join(foreign)}", scipy.optimize.OptimizeWarning)
        options = {name: value for name, value in options.items() if name in OWN_OPTIONS}
    if type(fun).__name__ == "MemoizeJac":  # SciPy's wrapper for jac=True, which only costs time here
        fun, jac = fun.fun, True  # type: ignore[attr-defined]
    if maxiter is not None:
        options["max_iter"] = int(min(maxiter, 2**62))
    if tol is not None:
        options["tol"] = min(max(tol, LEAST_TOL), MOST_TOL)
    path: list[Vector] | None = [] if return_all else None
    found = minimize(fun, x0, args, jac=jac, callback=_watcher(callback, path), **options)

    values, gradients, hessians = found._cells["calls"]
    result = scipy.optimize.OptimizeResult(
        x=found.x,
        fun=found.objective,
        success=found.success,
        status=STATUS_NUMBERS[found.status],
        message=f"{found.status}: {found.reason}",
        nit=found.iterations,
        nfev=values,
        njev=gradients,
        nhev=hessians,
        verdict=found.status,
        point=found.point,
    )
    if isinstance(core := found._problem.core, dict):  # a global search has a formula in their place
        result["jac"], more_values, more_gradients = _final_gradient(found, core)
        result.update(nfev=values + more_values, njev=gradients + more_gradients)
        if "upper" in core or "constraints" in core:
            result.update(v=_multipliers(found, core), maxcv=found.violation)
    if path is not None:
        result["allvecs"] = path
    if disp:
        print(found)
    return result
