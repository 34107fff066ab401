"""The survey's peers for fits. From the data, the model and a tolerance, each gives the coefficients."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from glum import GeneralizedLinearRegressor
from scipy import linalg, optimize, sparse, special
from sklearn import linear_model

from solvers import NO_PENALTY, Array, coefficients
from survey_case import DIRECT, Peer
from survey_tables import Data

MOST_ITERATIONS = 10_000


@dataclass(frozen=True)
class Model:
    """The penalty is ridge·Σβ²/2 + lasso·Σ|β|, and a linear model's noise is 1."""

    family: str
    ridge: float = 0
    lasso: float = 0

    def mean(self, link: Array) -> Any:
        return {"linear": np.asarray, "logistic": special.expit, "poisson": np.exp}[self.family](link)

    def variance(self, mean: Array) -> Any:
        return {"linear": np.ones_like(mean), "logistic": mean * (1 - mean), "poisson": mean}[self.family]

    def losses(self, link: Array, y: Array) -> Any:
        if self.family == "softmax":
            link = np.column_stack([np.zeros(len(y)), link])
            return special.logsumexp(link, axis=1) - link[np.arange(len(y)), y.astype(int)]
        if self.family == "poisson":
            return np.exp(link) - y * link + special.gammaln(y + 1)
        return (y - link) ** 2 / 2 if self.family == "linear" else np.logaddexp(0, link) - y * link

    def objective(self, data: Data, terms: Array) -> float:
        penalty = self.ridge * terms[1:] @ terms[1:] / 2 + self.lasso * abs(terms[1:]).sum()
        return float(weighted(data, self.losses(links(data, terms), data.y)).sum() + penalty)


def weighted(data: Data, values: Array) -> Array:
    return values if data.weights is None else data.weights * values


def links(data: Data, terms: Array) -> Any:
    by_class = terms.reshape(-1, data.x.shape[1] + 1).T
    return np.squeeze(data.x @ by_class[1:] + by_class[0])


def gram(x: Any, weights: Array | None) -> Array:
    """Of the intercept and the columns."""
    roots = np.ones(x.shape[0], x.dtype) if weights is None else np.sqrt(weights, dtype=x.dtype)
    if weights is not None:
        x = sparse.diags(roots) @ x if sparse.issparse(x) else x * roots[:, None]
    inner, sums = x.T @ x, roots @ x
    inner = inner.toarray() if sparse.issparse(inner) else inner
    return np.block([[roots @ roots, sums], [sums[:, None], inner]]).astype(np.float64)


def std_errors(data: Data, model: Model, terms: Array, robust: bool) -> Any:
    mean = model.mean(links(data, terms))
    rows, residuals, linear = len(mean), data.y - mean, model.family == "linear"
    inverse = linalg.inv(
        gram(data.x, data.weights if linear else weighted(data, model.variance(mean))), assume_a="pos"
    )
    if data.groups is not None:
        members = sparse.csc_matrix((residuals, data.groups.astype(int), np.arange(rows + 1)))
        scores = np.column_stack([members.sum(axis=1).A1, members @ data.x])
        factor = len(scores) / (len(scores) - 1) * (rows - 1) / (rows - len(terms))
        inverse = inverse @ (scores.T @ scores) @ inverse * factor
    elif robust:
        inverse = (
            inverse @ gram(data.x, residuals**2) @ inverse * (rows / (rows - len(terms)) if linear else 1)
        )
    elif linear:
        inverse *= weighted(data, residuals) @ residuals / (rows - len(terms))
    return np.sqrt(np.diag(inverse))


def normal_equations(data: Data, model: Model, _tolerance: float) -> Array:
    y = weighted(data, data.y).astype(data.x.dtype)
    matrix = gram(data.x, data.weights)
    matrix[np.diag_indices(len(matrix))] += np.append(0, np.full(len(matrix) - 1, model.ridge))
    return np.asarray(linalg.cho_solve(linalg.cho_factor(matrix), np.append(y.sum(), y @ data.x)))


def by_qr(data: Data, _model: Model, _tolerance: float) -> Array:
    triangle = linalg.qr(
        np.column_stack([np.ones(len(data.y)), data.x, data.y]), overwrite_a=True, mode="raw"
    )[1]
    return np.asarray(linalg.solve_triangular(triangle[:-1, :-1], triangle[:-1, -1]))


def by_scikit(solver: str, data: Data, model: Model, tolerance: float) -> Array:
    rows, settings = len(data.y), {"tol": tolerance, "max_iter": MOST_ITERATIONS}
    if model.family == "linear" and model.lasso:
        estimator = linear_model.Lasso(model.lasso / rows, precompute=solver == "gram", **settings)
    elif model.family == "linear":
        estimator = linear_model.Ridge(model.ridge or NO_PENALTY, solver=solver, **settings)
    elif model.family == "poisson":
        estimator = linear_model.PoissonRegressor(alpha=model.ridge / rows, solver=solver, **settings)
    else:
        inverse = 1 / (model.ridge + model.lasso) if model.ridge or model.lasso else np.inf
        settings |= {"l1_ratio": float(model.lasso > 0), "intercept_scaling": 100}
        estimator = linear_model.LogisticRegression(C=inverse, solver=solver, **settings)
    return coefficients(estimator.fit(data.x, data.y, sample_weight=data.weights))


def by_glum(data: Data, model: Model, tolerance: float) -> Array:
    estimator = GeneralizedLinearRegressor(
        family={"linear": "normal", "logistic": "binomial"}.get(model.family, model.family),
        alpha=(model.ridge + model.lasso) / len(data.y),
        l1_ratio=float(model.lasso > 0),
        gradient_tol=tolerance,
    )
    return coefficients(estimator.fit(data.x, data.y, sample_weight=data.weights))


def by_scipy(method: str, data: Data, model: Model, tolerance: float) -> Array:
    def value_and_gradient(terms: Array) -> tuple[float, Array]:
        link = links(data, terms)
        slopes = (model.mean(link) - data.y) / len(link)
        return model.losses(link, data.y).mean(), np.append(slopes.sum(), slopes @ data.x)

    def hessian(terms: Array) -> Array:
        return gram(data.x, model.variance(model.mean(links(data, terms)))) / len(data.y)

    start, second = np.zeros(data.x.shape[1] + 1), hessian if method == "trust-exact" else None
    return np.asarray(optimize.minimize(value_and_gradient, start, (), method, True, second, tol=tolerance).x)


def scikit(solver: str) -> Peer:
    return Peer(f"scikit-learn `{solver}`", partial(by_scikit, solver))


def scipy(method: str) -> Peer:
    return Peer(f"SciPy `{method}`", partial(by_scipy, method))


NORMAL_EQUATIONS = Peer("NumPy normal equations", normal_equations, DIRECT)
QR = Peer("SciPy QR", by_qr, DIRECT)
GLUM = Peer("glum", by_glum)
