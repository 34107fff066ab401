"""Minimising a formula, a .opt file or a function."""

from collections.abc import Callable
from typing import Any

from . import _core
from ._callables import Callables
from ._errors import in_python_words, warn_unless_successful
from ._minimum import Iterate, LocalMinimum, Minimum
from ._options import LINE_SEARCHES, METHODS, Values, choice, kept_share, positive
from ._problem import Problem, Source, either, quiet_numpy, read_formula, refuse_any, trace


def _observer(callback: Callable[[Iterate], object], problem: Problem) -> Callable[..., bool]:
    def stops(iteration: int, x: bytearray, *measures: float) -> bool:
        try:
            callback(Iterate(iteration, problem.point(x), *measures))
        except StopIteration:
            return True
        return False

    return stops


def _solve(problem: Problem, options: dict[str, Any], is_global: bool, callback: Any) -> Minimum:
    with quiet_numpy():
        answer = _core.minimize(problem.core, options, is_global, callback and _observer(callback, problem))
    problem.outcome = answer.pop("outcome")
    cells = {key: answer.pop(key) for key in ("bounds", "constraints", "calls")}
    answer["x"] = problem.point(answer["x"])
    answer["reason"] = in_python_words(answer["reason"])
    if is_global:
        answer["minima"] = [LocalMinimum(problem.point(x), *rest) for x, *rest in answer["minima"]]
    return Minimum(**answer, _problem=problem, _cells=cells)


def minimize(
    fun: Source,
    x0: Any = None,
    args: Any = (),
    *,
    jac: Any = None,
    hess: Any = None,
    hessp: Any = None,
    bounds: Any = None,
    constraints: Any = None,
    maximize: bool = False,
    start: Any = None,
    subject_to: Any = None,
    set: Values | None = None,  # noqa: A002
    global_search: bool = False,
    max_boxes: int | None = None,
    method: str = "auto",
    line_search: str = "auto",
    learning_rate: float | None = None,
    momentum: float | None = None,
    memory: int | None = None,
    tol: float | None = None,
    skip_curvature: bool = False,
    max_iter: int | None = None,
    max_time: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    callback: Callable[[Iterate], object] | None = None,
) -> Minimum:
    """Finds a local minimum and checks it. Any status but `converged` also gives a StatusWarning.

    >>> minimize("-x*y", bounds={"x": (0, None), "y": (0, None)}, subject_to="2*x + y <= 100").x
    {'x': 25.0, 'y': 50.0}

    fun: a formula, the path of a .opt file, or a function of a vector.
    x0, or start: for a function, a vector. For a formula also {"x": 1} or "x=1".
    args, jac, hess, hessp: a function's further arguments and its derivatives, as SciPy takes them.
    bounds: pairs (low, high), or a scipy.optimize.Bounds. For a formula also {"x": (0, None)} or "x=0:inf".
    constraints, or subject_to: for a function, SciPy's dicts and objects. For a formula, texts.
    maximize: for a function. A formula says so itself: "maximize x*y".
    set: values for a formula's params.
    global_search: looks for the global minimum, and proves it.
    tol: the relative distance to a minimum that counts as converged; 1e-6 by default.
    callback: gets each Iterate, and may raise StopIteration.

    The others are the options of `thalweg minimize`.
    """
    options = {
        "method": choice("method", method, METHODS),
        "line_search": choice("line_search", line_search, LINE_SEARCHES),
        "learning_rate": positive("learning_rate", learning_rate),
        "momentum": kept_share(momentum),
        "memory": positive("memory", memory),
        "tol": positive("tol", tol),
        "skip_curvature": skip_curvature,
        "max_iter": positive("max_iter", max_iter),
        "max_time": positive("max_time", max_time),
        "max_boxes": positive("max_boxes", max_boxes),
        "seed": seed,
        "threads": positive("threads", threads),
    }
    x0, constraints = either(x0=x0, start=start), either(constraints=constraints, subject_to=subject_to)
    if global_search:
        refuse_any({"callback": callback}, "follows one descent, and a global search makes many")
    else:
        refuse_any({"max_boxes": max_boxes}, "needs global_search=True")

    if not callable(fun):
        unused = {"args": args, "jac": jac, "hess": hess, "hessp": hessp, "maximize": maximize}
        refuse_any(unused, "is for a function, and this is a formula")
        problem = read_formula(fun, x0, bounds, constraints, set, threads)
    else:
        refuse_any({"set": set}, "is for a formula; a function takes args")
        functions = Callables(fun, x0, args, bounds, constraints, maximize)
        if global_search:
            problem = trace(functions, jac is True, threads)
        else:
            problem = Problem(functions.for_core(jac, hess, hessp), functions.maximize)
    result = _solve(problem, options, global_search, callback)
    warn_unless_successful(result.status, result.reason)
    return result
