"""scikit-learn's logistic regression, and its way of stating the coefficients."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._columns import Categories
from ._errors import InputError
from ._estimator import Classifier, Floats, weight_array
from ._fit import PRIORS
from ._linear import DEFAULT_ITERATIONS, WIDEST_SCALE, Linear, StdErrors, normal_prior
from ._result import Fit


def _first_class(differences: Floats, lasso: float, ridge: float) -> Floats:
    """The first class's coefficients, from each class's difference from them: the common shift that the
    penalty prefers. It is a median of the differences and K + 1 other points (Li and Osher, 2009)."""
    classes = len(differences)
    reach = lasso / ridge / classes if ridge else np.abs(differences).max() * 2
    others = differences.mean(axis=0) + reach * np.arange(-classes, classes + 1, 2)[:, np.newaxis]
    return np.asarray(-np.median(np.vstack([differences, others]), axis=0))


class LogisticRegression(Linear, Classifier):
    """Logistic regression, or softmax for more classes, as `sklearn.linear_model.LogisticRegression`.

    It minimises `C` times the negative log-likelihood, plus `l1_ratio` times the sum of the coefficients'
    sizes, plus `(1 - l1_ratio) / 2` times that of their squares. So `C=1` is a normal prior of standard
    deviation 1, and `C=inf` is none. `penalty` is the older way to say the same. `solver`, `dual`,
    `intercept_scaling`, `random_state`, `warm_start` and `verbose` do not change the answer, and are not
    used.

    >>> LogisticRegression().fit([[0], [1], [2], [3]], ["no", "no", "yes", "yes"]).predict([[2.5]]).tolist()
    ['yes']
    """

    def __init__(
        self,
        penalty: Literal["l1", "l2", "elasticnet", "deprecated"] | None = "deprecated",
        *,
        C: float = 1.0,
        l1_ratio: float | None = 0.0,
        dual: bool = False,
        tol: float = 1e-4,
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        random_state: object = None,
        solver: str = "lbfgs",
        max_iter: int = DEFAULT_ITERATIONS,
        verbose: int = 0,
        warm_start: bool = False,
        n_jobs: int | None = None,
        std_errors: StdErrors = "auto",
    ) -> None:
        self.penalty = penalty
        self.C = C
        self.l1_ratio = l1_ratio
        self.dual = dual
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.random_state = random_state
        self.solver = solver
        self.max_iter = max_iter
        self.verbose = verbose
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.std_errors = std_errors

    def _strengths(self) -> tuple[float, float]:
        """Of the penalties on the sizes and on half the squares, beside the negative log-likelihood."""
        if self.penalty not in ("l1", "l2", "elasticnet", "deprecated", None):
            raise InputError(f"penalty must be 'l1', 'l2', 'elasticnet' or None, not {self.penalty!r}")
        share = 1 if self.penalty == "l1" else 0 if self.penalty == "l2" else self.l1_ratio or 0
        if not self.C > 0 or not 0 <= share <= 1:
            raise InputError(
                f"C must be above 0 and l1_ratio from 0 to 1, not {self.C!r} and {self.l1_ratio!r}"
            )
        return (0, 0) if self.penalty is None else (share / self.C, (1 - share) / self.C)

    def _weights(self, y: Categories, weights: Floats | None) -> Floats | None:
        if self.class_weight is None:
            return weights
        if isinstance(self.class_weight, dict):
            unweighted = [value for value in y.levels if value not in self.class_weight]
            if unweighted and self.class_weight.keys() - set(y.levels):
                raise InputError(
                    f"class_weight names classes that y lacks, and lacks the classes {unweighted}"
                )
            factors = np.array([self.class_weight.get(value, 1) for value in y.levels], dtype=float)
        elif self.class_weight == "balanced":
            totals = np.bincount(y.codes, weights)
            factors = totals.mean() / np.where(totals > 0, totals, 1)
        else:
            raise InputError(f"class_weight must be a dict, 'balanced' or None, not {self.class_weight!r}")
        return np.asarray(factors[y.codes] * (1 if weights is None else weights))

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X is a matrix, dense or sparse, or a table, whose text and categorical columns become levels."""
        lasso, ridge = self._penalties = self._strengths()
        table = self._table(X, fitting=True)
        labels = self._encode(y, table.rows)
        weights = self._weights(labels, weight_array(sample_weight, table.rows))
        classes = len(labels.levels)
        if classes > 2 and weights is not None and np.count_nonzero(np.bincount(labels.codes, weights)) == 2:
            ridge /= 2  # the library fits one vector, of which each class with weight has half
        options = self._options(table.rows, self.max_iter, self.n_jobs, classes - 1)
        if lasso > 1 / WIDEST_SCALE:
            options |= {
                "prior": PRIORS.index("laplace"),
                "prior_scale": 1 / lasso,
                "normal_sd": ridge and ridge**-0.5,
            }
        else:
            options |= normal_prior(ridge)
        options["symmetric_prior"] = "prior" in options
        self._fits = [self._run(table, "logistic", labels, weights, options)]
        return self

    def _rows(self, column: Literal["estimate", "std_error"]) -> Floats:
        """The library compares each class with its first. scikit-learn compares the second of two with the
        first, and gives each of more its own coefficients."""
        fit, places = self.result_, self._places()
        rows = fit._column(column).reshape(len(places) - 1, -1)
        if len(self.classes_) == 2:
            rows = -rows if column == "estimate" and places[0] == 1 else rows
            return rows if self._has_intercept else np.insert(rows, 0, 0, axis=1)
        rows = self._own_estimates(rows) if column == "estimate" else _own_std_errors(fit, rows.shape)
        every = np.zeros((len(self.classes_), rows.shape[1] + (not self._has_intercept)))
        every[:, 0] = -np.inf if column == "estimate" else np.nan  # for a class without weight
        every[places] = rows if self._has_intercept else np.insert(rows, 0, 0, axis=1)
        return every

    def _own_estimates(self, later_classes: Floats) -> Floats:
        differences = np.insert(later_classes, 0, 0, axis=0)
        first = -differences.mean(axis=0)
        if self._penalties[0]:
            first[int(self._has_intercept) :] = _first_class(
                differences[:, int(self._has_intercept) :], *self._penalties
            )
        return np.asarray(differences + first)

    def _shaped(self, rows: Floats) -> Any:
        return rows

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second of two classes, or else `X @ coef_.T + intercept_`."""
        if len(self._places()) == len(self.classes_) == 2:
            link = self._compute(X, "link")[0]
            return link if self._places()[0] == 0 else -link
        places = self._places()
        first = self._rows("estimate")[places[0], int(not self._has_intercept) :]
        first_scores = self._compute(X, "logits", np.tile(first, len(places) - 1))[0][:, 1:2]
        scores = np.full((len(first_scores), len(self.classes_)), -np.inf)
        scores[:, places] = first_scores + self._compute(X, "logits")[0]
        return scores

    @property
    def n_iter_(self) -> NDArray[np.int32]:
        return np.array([max(self.result_.iterations, 1)], dtype=np.int32)


def _own_std_errors(fit: Fit, shape: tuple[int, ...]) -> Floats:
    """Of each class's coefficients less their mean over the classes."""
    if fit.covariance is None:
        return np.full((shape[0] + 1, shape[1]), np.nan)
    centring = (np.eye(shape[0] + 1) - 1 / (shape[0] + 1))[:, 1:]
    return np.asarray(
        np.sqrt(np.einsum("ck,kjlj,cl->cj", centring, fit.covariance.reshape(shape * 2), centring))
    )
