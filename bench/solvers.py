"""The peers' solvers. Each takes the data and a tolerance, and returns the intercept and the slopes.

For softmax those come class by class, relative to the first class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from glum import GeneralizedLinearRegressor
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge

Array = NDArray[Any]

LOOSEST_FIRST = (1e-2, 1e-3, 1e-4, 1e-6, 1e-8)
FOR_SOFTMAX = (1e-5, 1e-6, 1e-8)  # looser ones miss the gap, and each takes many seconds
DIRECT = (0.0,)
NO_PENALTY = 1e-9  # Ridge is where scikit-learn keeps its fast least-squares solvers


@dataclass(frozen=True)
class Solver:
    solve: Callable[[Array, Array, float], Array]
    tolerances: tuple[float, ...] = LOOSEST_FIRST


def normal_equations(refinements: int, x: Array, y: Array, _tolerance: float) -> Array:
    """BLAS calls in the table's own precision, centred afterwards so that nothing is copied.

    In float32 that can miss the gap, which a refinement mends for two more passes over the rows.
    """
    rows = len(x)
    sums, products = (np.vstack([np.ones_like(y), y]) @ x).astype(np.float64)
    y_mean = y.mean(dtype=np.float64)
    factor = cho_factor(x.T @ x - np.outer(sums, sums / rows))
    slopes = cho_solve(factor, products - sums * y_mean)
    intercept = y_mean - sums @ slopes / rows
    for _ in range(refinements):
        residuals = y - x @ slopes.astype(x.dtype)
        intercept = residuals.mean(dtype=np.float64)
        step = cho_solve(factor, (residuals - intercept).astype(x.dtype) @ x)
        slopes += step
        intercept -= sums @ step / rows
    return np.append(intercept, slopes)


def coefficients(fitted: Any) -> Array:
    rows = np.column_stack([np.ravel(fitted.intercept_), np.atleast_2d(fitted.coef_)]).astype(np.float64)
    return np.ravel(rows[1:] - rows[0] if len(rows) > 1 else rows)


def least_squares(x: Array, y: Array, _tolerance: float) -> Array:
    return coefficients(LinearRegression().fit(x, y))


def ridge(solver: str, x: Array, y: Array, tolerance: float) -> Array:
    return coefficients(Ridge(alpha=NO_PENALTY, solver=solver, tol=tolerance).fit(x, y))


def logistic(solver: str, x: Array, y: Array, tolerance: float) -> Array:
    return coefficients(LogisticRegression(C=np.inf, solver=solver, tol=tolerance, max_iter=5000).fit(x, y))


def poisson(solver: str, x: Array, y: Array, tolerance: float) -> Array:
    return coefficients(PoissonRegressor(alpha=0, solver=solver, tol=tolerance, max_iter=5000).fit(x, y))


def glum(family: str, x: Array, y: Array, tolerance: float) -> Array:
    return coefficients(GeneralizedLinearRegressor(family=family, alpha=0, gradient_tol=tolerance).fit(x, y))


MAIN_MODELS = ("linear", "logistic")
SOLVERS = {
    "linear": {
        "NumPy normal equations": Solver(partial(normal_equations, 0), DIRECT),
        "NumPy normal equations, refined once": Solver(partial(normal_equations, 1), DIRECT),
        "scikit-learn cholesky": Solver(partial(ridge, "cholesky"), DIRECT),
        "scikit-learn lsqr": Solver(partial(ridge, "lsqr")),
        "glum": Solver(partial(glum, "normal")),
        "scikit-learn LinearRegression": Solver(least_squares, DIRECT),
    },
    "logistic": {
        "scikit-learn newton-cholesky": Solver(partial(logistic, "newton-cholesky")),
        "glum": Solver(partial(glum, "binomial")),
        "scikit-learn lbfgs": Solver(partial(logistic, "lbfgs")),
        "scikit-learn newton-cg": Solver(partial(logistic, "newton-cg")),
    },
    "poisson": {
        "scikit-learn newton-cholesky": Solver(partial(poisson, "newton-cholesky")),
        "glum": Solver(partial(glum, "poisson")),
        "scikit-learn lbfgs": Solver(partial(poisson, "lbfgs")),
    },
    "softmax": {
        f"scikit-learn {name}": Solver(partial(logistic, name), FOR_SOFTMAX)
        for name in ("newton-cg", "lbfgs", "newton-cholesky")
    },
}
