"""The survey's peers for more than one exact fit. Each returns its figure, or its Answer."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from scipy import special, stats
from sklearn import linear_model, neural_network

from solvers import coefficients
from survey_case import Answer, Peer
from survey_solvers import NORMAL_EQUATIONS, Model, links, scikit, std_errors
from survey_tables import Data

FOLDS, EPOCHS = 10, 5


def held_out(solver: Peer, data: Data, model: Model, tolerance: float) -> float:
    folds, loss = np.arange(len(data.y)) % FOLDS, 0.0
    for out in (folds == k for k in range(FOLDS)):
        terms = solver.solve(Data(data.x[~out], data.y[~out]), model, tolerance)
        loss += model.objective(Data(data.x[out], data.y[out]), terms)
    return 2 * loss / len(folds)


def ratio_test(data: Data, model: Model, tolerance: float) -> float:
    solve, fewer = scikit("newton-cholesky").solve, Data(data.x[:, 2:], data.y)
    less, more = (model.objective(each, solve(each, model, tolerance)) for each in (fewer, data))
    return 2 * (less - more)


def profiles(data: Data, model: Model, _tolerance: float) -> float:
    """Newton's method on the conditions of an interval's end (Venzon and Moolgavkar), from Wald's end."""
    terms, x = (
        scikit("newton-cholesky").solve(data, model, 1e-6),
        np.column_stack([np.ones(len(data.y)), data.x]),
    )
    z, errors = stats.norm.ppf(0.975), std_errors(data, model, terms, False)
    level = model.objective(data, terms) + z**2 / 2
    for k, side in ((k, side) for k in range(len(terms)) for side in (-1, 1)):
        point, step = terms.copy(), np.full(len(terms), np.inf)
        while abs(step / errors).max() > 1e-3:
            mean = model.mean(x @ point)
            matrix, gradient = (x.T * model.variance(mean)) @ x, (mean - data.y) @ x
            if np.isinf(step[0]):
                step = -side * z * np.linalg.inv(matrix)[k] / errors[k]
            else:
                matrix[k], gradient[k] = gradient, model.objective(data, point) - level
                step = np.linalg.solve(matrix, gradient)
            point -= step
    return float(point[-1])


def best_ridge(data: Data, model: Model, _tolerance: float) -> float:
    if model.family == "linear":
        return -float(linear_model.RidgeCV(np.logspace(-2, 5, 70)).fit(data.x, data.y).best_score_)
    search = linear_model.LogisticRegressionCV(
        Cs=40, cv=FOLDS, scoring="neg_log_loss", solver="newton-cholesky"
    )
    return -2 * float(np.reshape(search.fit(data.x, data.y).scores_[1], (FOLDS, -1)).mean(axis=0).max())


def best_lasso(data: Data, _model: Model, _tolerance: float) -> float:
    return float(linear_model.LassoCV(alphas=60, cv=FOLDS).fit(data.x, data.y).mse_path_.mean(axis=1).min())


def by_sgd(data: Data, model: Model, _tolerance: float) -> Answer:
    kind = (
        linear_model.SGDRegressor
        if model.family == "linear"
        else partial(linear_model.SGDClassifier, "log_loss")
    )
    rate = {"learning_rate": "invscaling", "eta0": 1e-2 if model.ridge else 1e-3}
    estimator = kind(alpha=model.ridge / len(data.y), max_iter=EPOCHS, tol=None, **rate).fit(data.x, data.y)
    return lambda: [model.objective(data, coefficients(estimator))]


def by_network(hidden: list[int], batch: int, data: Data, model: Model, _tolerance: float) -> Answer:
    kind = neural_network.MLPRegressor if model.family == "linear" else neural_network.MLPClassifier
    kind(hidden, batch_size=batch, max_iter=EPOCHS).fit(data.x.astype(np.float32), data.y.astype(np.float32))
    return list


def drawn(path: str, data: Data, model: Model, _tolerance: float) -> Answer:
    terms = NORMAL_EQUATIONS.solve(data, model, 0)
    fitted, figure = links(data, terms), Figure((10, 8))
    quantiles = special.ndtri((np.arange(len(fitted)) + 0.5) / len(fitted))
    clouds = ((fitted, data.y), (fitted, data.y - fitted), (quantiles, np.sort(data.y - fitted)), (terms,))
    for axes, cloud in zip(figure.subplots(2, 2).flat, clouds, strict=True):
        axes.plot(*cloud, ".", rasterized=True)
    figure.savefig(path)
    return lambda: [model.objective(data, terms)]
