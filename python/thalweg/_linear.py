"""scikit-learn's linear and Poisson regression, and what its linear models share."""

import math
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ._errors import InputError
from ._estimator import Estimator, Floats, ManyOutputs, target_array, weight_array
from ._fit import PRIORS, switch
from ._options import positive
from ._sklearn import RegressorMixin

StdErrors = bool | Literal["auto"]

DEFAULT_ITERATIONS = 100  # scikit-learn's
WIDEST_SCALE = 1e70  # of the library's priors
_CHEAP_TERMS, _CHEAP_HESSIAN = 128, 2e9  # the second is in operations


def normal_prior(precision: float) -> dict[str, Any]:
    if precision < WIDEST_SCALE**-2:
        return {"shortest": True}
    return {"prior": PRIORS.index("normal"), "prior_scale": precision**-0.5}


def _frozen(array: Floats) -> Floats:
    """Predictions come from the library's own copy, which a change here would not reach."""
    array.flags.writeable = False
    return array


class Linear(Estimator):
    fit_intercept: bool
    tol: float
    std_errors: StdErrors
    _has_intercept: bool

    def _options(
        self, rows: int, max_iter: int = DEFAULT_ITERATIONS, n_jobs: int | None = None, equations: int = 1
    ) -> dict[str, Any]:
        """scikit-learn's default limits stop short of convergence, so they are left to the library's."""
        terms = self.n_features_in_ * equations
        if self.std_errors == "auto":
            std_errors = None if terms <= _CHEAP_TERMS or rows * terms**2 <= _CHEAP_HESSIAN else False
        elif isinstance(self.std_errors, bool):
            std_errors = self.std_errors
        else:
            raise InputError(f"std_errors must be True, False or 'auto', not {self.std_errors!r}")
        if not self.tol >= 0:
            raise InputError(f"tol must be 0 or more, not {self.tol!r}")
        self._has_intercept = bool(self.fit_intercept)
        return {
            "no_intercept": not self.fit_intercept,
            "std_errors": switch(std_errors),
            "tol": min(max(self.tol, 1e-13), 1e-10),
            "max_iter": positive("max_iter", max_iter)
            if max_iter < DEFAULT_ITERATIONS
            else max(max_iter, 10_000),
            "threads": n_jobs and max(n_jobs, 0),
        }

    def _rows(self, column: Literal["estimate", "std_error"]) -> Floats:
        """A row for each output or class, which begins with its intercept."""
        rows = np.array([fit._column(column) for fit in self._fitted()])
        return rows if self._has_intercept else np.insert(rows, 0, 0, axis=1)

    def _shaped(self, rows: Floats) -> Any:
        """As scikit-learn has it for the estimator."""
        return rows[0]

    @property
    def coef_(self) -> Floats:
        """A coefficient for each feature, or for each level of a categorical one but its first."""
        return _frozen(self._shaped(self._rows("estimate")[:, 1:]))

    @property
    def intercept_(self) -> Any:
        return self._shaped(self._rows("estimate")[:, 0])

    @property
    def std_errors_(self) -> Floats:
        """Of `coef_`. They are NaN where `summary()` says that there are none."""
        return _frozen(self._shaped(self._rows("std_error")[:, 1:]))

    @property
    def intercept_std_error_(self) -> Any:
        return self._shaped(self._rows("std_error")[:, 0])


class LinearRegression(RegressorMixin, Linear, ManyOutputs):
    """Least squares, as `sklearn.linear_model.LinearRegression`.

    Where features are collinear or outnumber the rows, the coefficients are the shortest that fit best.
    `std_errors` is True, False, or "auto" for wherever they are cheap. X is never changed, whatever `copy_X`
    is.

    >>> LinearRegression().fit([[1], [2], [3]], [3, 5, 7]).coef_
    array([2.])
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float = 1e-6,
        n_jobs: int | None = None,
        positive: bool = False,
        std_errors: StdErrors = "auto",
    ) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.tol = tol
        self.n_jobs = n_jobs
        self.positive = positive
        self.std_errors = std_errors

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X is a matrix, dense or sparse, or a table, whose text and categorical columns become levels."""
        table = self._table(X, fitting=True)
        options = self._options(table.rows, n_jobs=self.n_jobs)
        if self.positive:
            options |= {
                "prior": PRIORS.index("laplace"),
                "prior_scale": WIDEST_SCALE,
                "noise_sd": 1,
                "nonnegative": True,
            }
        else:
            options["shortest"] = True
        self._run_each(table, "linear", y, weight_array(sample_weight, table.rows), options)
        return self

    def _shaped(self, rows: Floats) -> Any:
        return rows[0] if self._flat else rows


class PoissonRegressor(RegressorMixin, Linear):
    """Counts or rates with a log link, as `sklearn.linear_model.PoissonRegressor`.

    It minimises half the mean deviance plus `alpha / 2` times the sum of the squared coefficients. `solver`,
    `warm_start` and `verbose` do not change the answer, and are not used."""

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "lbfgs",
        max_iter: int = DEFAULT_ITERATIONS,
        tol: float = 1e-4,
        warm_start: bool = False,
        verbose: int = 0,
        std_errors: StdErrors = "auto",
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.verbose = verbose
        self.std_errors = std_errors

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X is a matrix, dense or sparse, or a table, whose text and categorical columns become levels."""
        if not 0 <= self.alpha < math.inf:
            raise InputError(f"alpha must be 0 or more, not {self.alpha!r}")
        table = self._table(X, fitting=True)
        weights = weight_array(sample_weight, table.rows)
        prior = normal_prior(self.alpha * (table.rows if weights is None else float(weights.sum())))
        options = self._options(table.rows, self.max_iter) | prior | {"fractional_counts": True}
        self._fits = [self._run(table, "poisson", target_array(y, table.rows), weights, options)]
        return self

    def predict(self, X: Any) -> Floats:
        """The expected count of each row."""
        return self._compute(X, "mean")[0]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the deviance that is explained."""
        means = self.predict(X)
        counts = target_array(y, len(means)).astype(float)
        weights = weight_array(sample_weight, len(means))
        if not (counts >= 0).all():
            raise InputError("y must be 0 or more")

        def deviance(mean: Any) -> float:
            return float(
                np.average(
                    counts * np.log(np.where(counts > 0, counts / mean, 1)) - counts + mean, 0, weights
                )
            )

        return 1 - deviance(means) / deviance(np.average(counts, 0, weights))

    @property
    def n_iter_(self) -> int:
        return max(self.result_.iterations, 1)
