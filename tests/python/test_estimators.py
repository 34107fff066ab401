"""The linear estimators against scikit-learn's, run to convergence, and against closed forms."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn import exceptions, linear_model
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import thalweg
from thalweg import LinearRegression, LogisticRegression, PoissonRegressor

EXACTLY = {"solver": "newton-cholesky", "tol": 1e-12, "max_iter": 1000}


def sample(rows=150, columns=5, classes=3, seed=0):
    """Correlated features of unequal scales, a linear predictor, classes of unequal sizes, and weights."""
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))) * rng.uniform(0.5, 2, columns) + 1
    scores = X @ rng.normal(size=(columns, classes)) / columns**0.5
    noisy = scores - scores.mean(axis=0) + rng.gumbel(size=scores.shape) + np.linspace(0, 1, classes)
    return X, scores[:, 0], noisy.argmax(axis=1), rng.uniform(0, 3, rows)


def assert_agree(ours, theirs, X, tolerance=1e-8):
    assert ours.status_ == "converged"
    assert np.shape(ours.intercept_) == np.shape(theirs.intercept_)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=tolerance, strict=True)
    for method in ("predict", "predict_proba", "decision_function"):
        if hasattr(theirs, method):
            np.testing.assert_allclose(
                getattr(ours, method)(X), getattr(theirs, method)(X), atol=30 * tolerance
            )


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [LinearRegression(), LogisticRegression(), LogisticRegression(l1_ratio=0.5), PoissonRegressor()]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["LinearRegression", "LogisticRegression", "PoissonRegressor"])
def test_parameters_and_defaults_are_scikit_learns(name):
    ours, theirs = getattr(thalweg, name)().get_params(), getattr(linear_model, name)().get_params()
    assert {key: ours[key] for key in theirs} == theirs


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("shape", [(150, 5), (20, 19), (20, 20), (20, 60), (40, 3000)])
@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csc_array])
def test_least_squares_is_the_shortest_solution(intercept, shape, container):
    X, mean, _, weights = sample(*shape)
    X[:, -1], X[:, 1], X[1] = 1000 * X[:, 0] - X[:, 2], 7, X[0]  # collinear, constant, and a repeated row
    y = np.column_stack([mean + weights, weights])
    theirs = linear_model.LinearRegression(fit_intercept=intercept, tol=1e-12).fit(X, y, weights)
    theirs.intercept_ += np.zeros(2)
    assert_agree(LinearRegression(fit_intercept=intercept).fit(container(X), y, weights), theirs, X)


def test_wide_columns_in_very_different_units():
    X, y, _, _ = sample(30, 80)
    X *= np.logspace(-3, 4, 80)
    assert_agree(LinearRegression().fit(X, y), linear_model.LinearRegression(tol=1e-15).fit(X, y), X)


def test_every_level_of_two_categories():
    rng = np.random.default_rng(1)
    levels = rng.integers(0, 3000, (12000, 2))
    X, y = OneHotEncoder().fit_transform(levels), np.sin(levels).sum(axis=1) + rng.normal(size=len(levels))
    assert_agree(LinearRegression().fit(X, y), linear_model.LinearRegression(tol=1e-14).fit(X, y), X)


@pytest.mark.parametrize("collinear", [False, True])
def test_standard_errors_of_least_squares(collinear):
    X, mean, _, noise = sample()
    X[:, 4] = X[:, 0] + 2 * X[:, 1] if collinear else X[:, 4]
    model = LinearRegression().fit(X, mean + noise)
    variance = np.sum((mean + noise - model.predict(X)) ** 2) / (len(X) - 6 + collinear)
    inverse = np.linalg.pinv(X - X.mean(axis=0), rcond=1e-12)
    np.testing.assert_allclose(model.std_errors_, np.sqrt(variance * np.sum(inverse**2, axis=1)), rtol=1e-9)
    assert f"{model.std_errors_[2]:.6g}" in str(model.summary())
    assert "<table>" in model.summary()._repr_html_()


def test_positive_coefficients():
    X, _, _, noise = sample(columns=12)
    mean = X @ np.linspace(-1, 1, 12)
    ours = LinearRegression(positive=True).fit(X, mean + noise)
    assert_agree(ours, linear_model.LinearRegression(positive=True).fit(X, mean + noise), X)
    assert 0 < np.count_nonzero(ours.coef_) < 12


@pytest.mark.parametrize("classes", [2, 3, 12])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"C": 0.003},
        {"C": 50, "fit_intercept": False},
        {"class_weight": "balanced"},
        {"class_weight": {8: 4}},
    ],
)
def test_logistic_regression(classes, settings):
    X, _, y, weights = sample(400, classes=classes)
    y += 7  # so that the labels sort otherwise as text
    theirs = linear_model.LogisticRegression(**settings, **EXACTLY).fit(X, y, weights)
    assert_agree(LogisticRegression(**settings).fit(X, y, weights), theirs, X)


def test_two_classes_that_sort_otherwise_as_text():
    X, _, y, _ = sample(classes=2)
    assert_agree(
        LogisticRegression().fit(X, y + 9), linear_model.LogisticRegression(**EXACTLY).fit(X, y + 9), X
    )


@pytest.mark.parametrize(("rows", "columns", "density"), [(20000, 60, 1), (60, 900, 1), (1500, 12000, 0.003)])
def test_softmax_on_larger_tables(rows, columns, density):
    rng = np.random.default_rng(2)
    X = scipy.sparse.random_array((rows, columns), density=density, rng=rng, format="csr")
    X = X.toarray() if density == 1 else X
    y = (X @ rng.normal(size=(columns, 4)) / 3 + rng.gumbel(size=(rows, 4))).argmax(axis=1)
    theirs = linear_model.LogisticRegression(solver="newton-cg", tol=1e-12, max_iter=1000).fit(X, y)
    ours = LogisticRegression().fit(X, y)
    assert ours.status_ == "converged"
    # A relative gap of 1e-10 leaves about its root.
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize("l1_ratio", [1, 0.5])
@pytest.mark.parametrize("shape", [(150, 8), (60, 400), (900, 2500)])
def test_lasso_and_elastic_net_meet_the_subgradient_conditions(classes, l1_ratio, shape):
    X, _, y, _ = sample(*shape, classes)
    tolerance = 1e-8 if shape[1] < 2000 else 1e-4  # only small tables go on past a relative gap of 1e-10
    if shape[1] > 2000:  # so many coefficients leave zero that no Hessian is kept
        X = scipy.sparse.csr_array(5 * X * (np.random.default_rng(0).random(shape) < 0.005))
    model = LogisticRegression(C=0.2, l1_ratio=l1_ratio).fit(X, y)
    errors = (model.predict_proba(X) - np.eye(classes)[y])[:, classes == 2 :]
    slopes = 0.2 * errors.T @ X + (1 - l1_ratio) * model.coef_
    zero = model.coef_ == 0
    assert zero.any() and not zero.all()
    np.testing.assert_allclose(errors.sum(axis=0), 0, atol=tolerance)
    np.testing.assert_allclose(slopes[~zero], -l1_ratio * np.sign(model.coef_[~zero]), atol=tolerance)
    assert np.abs(slopes[zero]).max() <= l1_ratio + tolerance
    np.testing.assert_allclose(
        model.decision_function(X).reshape(len(y), -1), X @ model.coef_.T + model.intercept_, atol=1e-10
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_no_penalty_on_collinear_features(classes):
    X, _, y, _ = sample(classes=classes)
    X[:, 4] = X[:, 0] - 2 * X[:, 1] + 3
    ours = LogisticRegression(penalty=None).fit(X, y)
    np.testing.assert_allclose(ours.coef_ @ [1, -2, 0, 0, -1], 0, atol=1e-10)
    theirs = linear_model.LogisticRegression(C=np.inf, **EXACTLY).fit(X[:, :4], y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X[:, :4]), atol=1e-8)


def test_standard_errors_of_softmax_are_those_of_the_centred_posterior():
    X, _, y, _ = sample()
    model = LogisticRegression(fit_intercept=False).fit(X, y)
    blocks = [
        np.kron(np.diag(p) - np.outer(p, p), np.outer(x, x))
        for p, x in zip(model.predict_proba(X), X, strict=True)
    ]
    centring = np.kron(np.eye(3) - 1 / 3, np.eye(5))
    covariance = centring @ np.linalg.inv(sum(blocks) + np.eye(15)) @ centring
    np.testing.assert_allclose(model.std_errors_.ravel(), np.sqrt(np.diag(covariance)), rtol=1e-8)


def test_a_class_without_weight_is_never_predicted():
    X, _, y, _ = sample()
    ours = LogisticRegression().fit(X, y, y != 1)
    theirs = linear_model.LogisticRegression(**EXACTLY).fit(X, y, np.where(y == 1, 1e-9, 1))
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)
    assert (ours.decision_function(X).argmax(axis=1) == ours.predict(X)).all()
    assert (
        BaggingClassifier(LogisticRegression(), random_state=0).fit(X[:20], y[:20]).score(X[:20], y[:20])
        > 0.6
    )


def test_a_row_for_each_class():
    assert LogisticRegression(C=100).fit(np.eye(4), list("dcba")).predict(np.eye(4)).tolist() == list("dcba")


@pytest.mark.parametrize("settings", [{}, {"alpha": 0}, {"alpha": 0.01, "fit_intercept": False}])
@pytest.mark.parametrize("exposure", [1, 2.5])
def test_poisson_regression(settings, exposure):
    X, mean, _, weights = sample()
    y = np.random.default_rng(0).poisson(np.exp(mean / 2)) / exposure
    theirs = linear_model.PoissonRegressor(**settings, **EXACTLY).fit(X, y, weights)
    ours = PoissonRegressor(**settings).fit(X, y, weights)
    assert_agree(ours, theirs, X)
    assert ours.score(X, y, weights) == pytest.approx(theirs.score(X, y, weights), abs=1e-10)


def test_a_failure_warns_as_scikit_learn_does_and_at_the_callers_line():
    X, _, y, _ = sample()
    with pytest.warns(exceptions.ConvergenceWarning, match="limit") as caught:
        model = LogisticRegression(max_iter=1).fit(X, y)
    assert (model.status_, caught[0].filename) == ("limit", __file__)
    assert issubclass(caught[0].category, thalweg.StatusWarning)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("columns", [1, 6, 100])
def test_separated_classes_warn_and_are_still_told_apart(classes, columns):
    X = np.random.default_rng(0).normal(size=(60, columns))
    y = np.digitize(X.sum(axis=1), [-0.5, 0.5][: classes - 1])
    with pytest.warns(thalweg.StatusWarning, match="no-minimum"):
        model = LogisticRegression(C=np.inf).fit(X, y)
    assert (model.status_, model.score(X, y)) == ("no-minimum", 1)


def test_a_grid_search_in_processes_and_a_pickle():
    X, _, y, _ = sample()
    grid = {"logisticregression__C": [0.001, 0.1, 10]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), model), grid, scoring="neg_log_loss", n_jobs=jobs).fit(
            X, y
        )
        for model, jobs in ((LogisticRegression(), 2), (linear_model.LogisticRegression(**EXACTLY), None))
    )
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    copy = pickle.loads(pickle.dumps(ours))
    assert (copy.predict_proba(X) == ours.predict_proba(X)).all()
    assert str(copy.best_estimator_[-1].summary()) == str(ours.best_estimator_[-1].summary())


def test_a_saved_estimator_reads_its_booleans(tmp_path, command_line):
    X, y, classes, _ = sample()
    frame = pd.get_dummies(pd.DataFrame({"x": X[:, 0], "kind": classes.astype(str)}), drop_first=True)
    model = LinearRegression().fit(frame, y)
    model.save(tmp_path / "model.json")
    frame.to_csv(tmp_path / "new.csv", index=False)
    printed = command_line("predict", tmp_path / "model.json", tmp_path / "new.csv").split()[1:]
    np.testing.assert_allclose(np.array(printed, float), model.predict(frame))
    np.testing.assert_allclose(thalweg.load(tmp_path / "model.json").predict(frame), model.predict(frame))


def test_frames_have_names_and_categories_and_no_missing_cells():
    X, y, classes, _ = sample()
    frame = pd.DataFrame({"y": X[:, 0], "flag": X[:, 1] > 1, "kind": np.array(["a", "b", "c"])[classes]})
    model = LinearRegression().fit(frame, y)
    dummies = pd.get_dummies(frame, drop_first=True)
    np.testing.assert_allclose(model.coef_, linear_model.LinearRegression().fit(dummies, y).coef_)
    assert list(model.result_.estimates) == ["intercept", "y", "flag", "kind[b]", "kind[c]"]
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(frame[["flag", "y", "kind"]])
    for column in ("y", "kind"):
        gapped = frame.assign(**{column: frame[column].mask(frame.index == 4)})
        with pytest.raises(ValueError, match="row 5"):
            model.predict(gapped)
        with pytest.raises(ValueError, match="row 5"):
            LinearRegression().fit(gapped, y)


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(C=0),
        LogisticRegression(l1_ratio=2),
        LogisticRegression(penalty="l3"),
        LogisticRegression(class_weight={7: 1}),
        LogisticRegression(max_iter=0),
        PoissonRegressor(alpha=-1),
        LinearRegression(std_errors="yes"),
    ],
)
def test_bad_parameters(model):
    X, _, y, _ = sample()
    with pytest.raises(thalweg.InputError):
        model.fit(X, y)
