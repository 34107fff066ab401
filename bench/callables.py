"""thalweg.minimize against scipy.optimize.minimize, on the same Python functions.

SciPy runs its default method for each problem, at the loosest `tol` that brings its point within ACCURACY of
thalweg's. Where none does, it runs at the one that comes nearest.
"""

import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize

import everyday
from everyday import Arguments, Problems
from results import Results, duration
from solvers import Array

HEADING = (
    "Problem",
    "Derivatives",
    "thalweg",
    "Its calls",
    "SciPy",
    "Its calls",
    "Its error",
    "Speed-up",
    "As SciPy's method",
)
ACCURACY = 1e-6
TOLERANCES = (None, *10.0 ** -np.arange(6, 16))


def rosenbrock(x: Array) -> Any:
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def rosenbrock_gradient(x: Array) -> Array:
    gradient, gap = np.zeros_like(x), x[1:] - x[:-1] ** 2
    gradient[:-1] = -400 * x[:-1] * gap - 2 * (1 - x[:-1])
    gradient[1:] += 200 * gap
    return gradient


def valley(size: int, **more: Any) -> Arguments:
    start = np.array([-1.2, 1]) if size == 2 else np.zeros(size)
    return {"fun": rosenbrock, "x0": start, "jac": rosenbrock_gradient, **more}


def logistic(size: int) -> Arguments:
    random = np.random.default_rng(0)
    rows = random.normal(size=(200, size)) + random.normal(size=(200, 1))
    rows *= np.sign(rows @ random.normal(size=size) + 2 * random.logistic(size=200))[:, None]
    return {
        "fun": lambda w: np.logaddexp(0, -rows @ w).sum(),
        "x0": np.zeros(size),
        "jac": lambda w: -(1 / (1 + np.exp(rows @ w))) @ rows,
    }


def hs71() -> Arguments:
    """Hock and Schittkowski's problem 71."""
    return {
        "fun": lambda x: x[0] * x[3] * (x[0] + x[1] + x[2]) + x[2],
        "x0": np.array([1.0, 5, 5, 1]),
        "jac": lambda x: np.array(
            [x[3] * (2 * x[0] + x[1] + x[2]), x[0] * x[3], x[0] * x[3] + 1, x[0] * (x[0] + x[1] + x[2])]
        ),
        "bounds": [(1, 5)] * 4,
        "constraints": [
            {"type": "ineq", "fun": lambda x: np.prod(x) - 25, "jac": lambda x: np.prod(x) / x},
            {"type": "eq", "fun": lambda x: x @ x - 40, "jac": lambda x: 2 * x},
        ],
    }


def portfolio(size: int) -> Arguments:
    random = np.random.default_rng(0)
    risk, gain = np.cov(random.normal(size=(size, 3 * size))), random.uniform(0, 1, size)
    return {
        "fun": lambda w: w @ risk @ w - gain @ w,
        "x0": np.full(size, 1 / size),
        "jac": lambda w: 2 * risk @ w - gain,
        "bounds": [(0, 1)] * size,
        "constraints": [{"type": "eq", "fun": lambda w: w.sum() - 1, "jac": np.ones_like}],
    }


def problems() -> Problems:
    disc = {"type": "ineq", "fun": lambda x: 1 - x @ x, "jac": lambda x: -2 * x}
    yield "Rosenbrock, 2", valley(2)
    yield "Rosenbrock, 10", valley(10)
    yield "logistic likelihood, 5", logistic(5)
    yield "Rosenbrock, 2, bounds", valley(2, bounds=[(-2, 0.5), (-2, 2)])
    yield "Rosenbrock, 10, bounds", valley(10, bounds=[(-2, 0.8)] * 10)
    yield "Rosenbrock, 2, in a disc", valley(2, constraints=[disc])
    yield "HS71, 4, constraints", hs71()
    yield "portfolio, 10, constraints", portfolio(10)
    yield from everyday.problems()


def wrapped(problem: Arguments, wrap: Callable[[str, Any], Any]) -> Arguments:
    """With wrap(key, function) in place of each function."""
    changed = {key: wrap(key, item) if callable(item) else item for key, item in problem.items()}
    if "constraints" in problem:
        changed["constraints"] = [wrapped(each, wrap) for each in problem["constraints"]]
    return changed


def count_calls(solve: Callable[..., Any], problem: Arguments) -> str:
    calls = []

    def counted(key: str, function: Any) -> Any:
        return lambda x: (calls.append(key), function(x))[1]  # type: ignore[func-returns-value]

    solve(**wrapped(problem, counted))
    return f"{len(calls):,}"


def race(own: Callable[..., Any], method: Any, problem: Arguments, repeats: int) -> tuple[str, ...]:
    answer = own(**problem)
    errors = {tol: abs(optimize.minimize(**problem, tol=tol).x - answer.x).max() for tol in TOLERANCES}
    tol = min(errors, key=lambda tol: max(errors[tol], ACCURACY))
    peer = partial(optimize.minimize, tol=tol)
    solvers = (own, partial(optimize.minimize, method=method), peer)
    rounds = [
        [timeit.timeit(partial(solve, **problem), number=1) for solve in solvers] for _ in range(repeats)
    ]
    ours, as_method, theirs = np.min(rounds, axis=0)
    return (
        *(duration(ours), count_calls(own, problem), duration(theirs), count_calls(peer, problem)),
        *(f"{errors[tol]:.0e}", f"{theirs / ours:.1f}×", f"{theirs / as_method:.1f}×"),
    )


def run(build: Path, shrink: int) -> Results:
    sys.path.insert(0, str(build / "python"))
    import thalweg

    results: Results = []
    for name, problem in problems():
        without = wrapped(problem, lambda key, function: None if key == "jac" else function)
        for derivatives, arguments in (("given", problem), ("none", without)):
            results.append(
                (
                    HEADING,
                    (
                        name,
                        derivatives,
                        *race(thalweg.minimize, thalweg.scipy_method, arguments, 1 + 40 // shrink),
                    ),
                )
            )
    return results
