"""The network estimators."""

import pickle

import numpy as np
import pytest
import scipy.special
from sklearn import datasets, neural_network
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import thalweg
from thalweg import MLPClassifier, MLPRegressor


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        MLPRegressor(),
        MLPClassifier(),
        MLPClassifier(solver="lbfgs"),
        MLPRegressor(solver="sgd", learning_rate_init=0.01),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["MLPRegressor", "MLPClassifier"])
def test_defaults_are_scikit_learns(name):
    assert (
        getattr(thalweg, name)().get_params().items() <= getattr(neural_network, name)().get_params().items()
    )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"solver": "lbfgs"},
        {"early_stopping": True},
        {"solver": "sgd", "learning_rate_init": 0.05, "learning_rate": "adaptive"},
    ],
)
def test_digits(settings):
    X, y = datasets.load_digits(return_X_y=True)
    assert cross_val_score(MLPClassifier((64,), random_state=0, **settings), X, y, cv=2).mean() > 0.9


def test_a_linear_network_finds_least_squares():
    X, y = datasets.make_regression(300, 4, noise=10, bias=500, random_state=0)
    model = MLPRegressor((5,), "identity", solver="lbfgs", alpha=0, tol=0, random_state=0).fit(X, y)
    np.testing.assert_allclose(model.predict(X), thalweg.LinearRegression().fit(X, y).predict(X), atol=0.1)
    assert model.loss_ == pytest.approx(np.mean((model.predict(X) - y) ** 2) / 2, rel=1e-4)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_weights_give_the_predictions(classes):
    X = np.random.default_rng(0).normal(50, 9, (300, 3))
    y = 9 + X[:, :classes].argmax(axis=1) if classes else X[:, 0] * X[:, 1]  # 9 is after 10 as text
    model = (MLPClassifier if classes else MLPRegressor)((8, 6), "tanh", max_iter=20, random_state=0).fit(
        X, y
    )
    model = pickle.loads(pickle.dumps(model))
    signal = X @ model.coefs_[0] + model.intercepts_[0]
    for weights, biases in zip(model.coefs_[1:], model.intercepts_[1:], strict=True):
        signal = np.tanh(signal) @ weights + biases
    if classes:
        logits = signal if classes > 2 else np.insert(signal, 0, 0, axis=1)
        np.testing.assert_allclose(scipy.special.softmax(logits, axis=1), model.predict_proba(X), atol=1e-5)
    else:
        np.testing.assert_allclose(signal[:, 0], model.predict(X), rtol=1e-5)
    assert (model.status_, model.n_iter_, len(model.loss_curve_), model.n_layers_) == ("trained", 20, 20, 4)
    assert "epochs 20" in str(model.summary())


def test_divergence_warns():
    X, y = datasets.make_regression(300, 4, random_state=0)
    with pytest.warns(thalweg.StatusWarning, match="stalled"):
        MLPRegressor(solver="sgd", learning_rate_init=100, random_state=0).fit(X, y)
