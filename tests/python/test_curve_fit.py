"""curve_fit against SciPy's, and against the exact derivatives of a formula."""

import json
import pickle
import re
import warnings
from functools import wraps
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.special

import thalweg

X = np.linspace(0, 4, 50)
NOISE = np.random.default_rng(0).normal(size=len(X))
TIGHT = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "method": "trf", "jac": "3-point"}


def decay(x, a, k, c):
    return a * np.exp(-k * x) + c


def opaque(function):
    """The same function, where it cannot be read as a formula."""
    return wraps(function)(lambda *arguments: function(arguments[0], *map(float, arguments[1:])))


EACH_WAY = pytest.mark.parametrize("way", [opaque, lambda function: function], ids=["opaque", "plain"])


Y = decay(X, 2.5, 1.3, 0.5) + 0.05 * NOISE


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"p0": [2, 1, 0]},
        {"sigma": 0.1 + X},
        {"sigma": 0.1 + X, "absolute_sigma": True},
        {"bounds": (0, [3, 5, 1])},
    ],
)
@EACH_WAY
def test_agrees_with_scipy(settings, way):
    theirs = scipy.optimize.curve_fit(decay, X, Y, **settings, **TIGHT)
    popt, pcov = thalweg.curve_fit(way(decay), X, Y, **settings)
    np.testing.assert_allclose(popt, theirs[0], rtol=1e-7)
    np.testing.assert_allclose(pcov, theirs[1], rtol=1e-6)


@EACH_WAY
def test_a_formula_needs_no_start_and_predicts(way):
    function = thalweg.curve_fit(way(decay), X, Y, robust=True)
    for formula in (
        thalweg.curve_fit("a*exp(-k*x) + c", X, Y, robust=True),
        thalweg.curve_fit("y ~ a*exp(-k*x) + c", pd.DataFrame({"x": [*X, 9], "y": [*Y, None]}), robust=True),
    ):
        assert function.estimates == pytest.approx(formula.estimates, rel=1e-8)
        assert function.std_errors == pytest.approx(formula.std_errors, rel=1e-7)
        np.testing.assert_allclose(formula.predict({"x": X}), decay(X, *formula[0]))
    with pytest.raises(TypeError, match="no model"):
        function.predict({"x": X})
    assert pickle.loads(pickle.dumps(function)).estimates == function.estimates


def test_profiles_agree_with_a_formulas():
    function, formula = (thalweg.curve_fit(f, X, Y, profile=True) for f in (opaque(decay), "a*exp(-k*x) + c"))
    np.testing.assert_allclose(function.terms["upper"], formula.terms["upper"], rtol=1e-5)


@pytest.mark.parametrize(
    ("centre", "width", "floor"), [(2, 0.5, 0), (1e6, 0.5, 0), (2e-9, 5e-10, 0), (0, 1, 1e5)]
)
def test_the_steps_of_the_differences_suit_each_parameter(centre, width, floor):
    x = centre + (X - 2) * 2 * width
    y = floor + 3 * np.exp(-(((x - centre) / width) ** 2)) + 0.01 * NOISE
    start = {"a": 2, "m": centre + width / 3, "s": width * 1.5, "c": floor}
    exact = thalweg.curve_fit("a*exp(-((x - m)/s)^2) + c", x, y, start)
    found = thalweg.curve_fit(
        opaque(lambda x, a, m, s, c: a * np.exp(-(((x - m) / s) ** 2)) + c), x, y, start
    )
    np.testing.assert_array_less(abs(found[0] - exact[0]), 1e-4 * exact.terms["std_error"])
    assert found.std_errors == pytest.approx(exact.std_errors, rel=1e-5)


NIST = Path(__file__).parents[1] / "data" / "nist"


@pytest.mark.parametrize(
    ("case", "start"),
    [
        pytest.param(case, start, id=case["name"])
        for case in json.loads((NIST / "curves.json").read_text())
        for start in case["starts"]
    ],
)
def test_certified_values_from_a_function(case, start):
    table = dict(pd.read_csv(NIST / f"{case['name']}.csv").astype(float).items())
    names = {**vars(np), **{name: column.to_numpy() for name, column in table.items()}}
    left, right = case["curve"].replace("^", "**").split("~")
    function = eval(f"lambda _, {', '.join(case['estimates'])}: {right}", names)
    start = {name: float(value) for name, value in re.findall(r"(\w+)=([^,]+)", start)}
    with warnings.catch_warnings(action="ignore"):
        fit = thalweg.curve_fit(function, None, eval(left, names), start)
    if case["name"] == "MGH17" and fit.estimates["b2"] < 0:  # its two exponentials may change places
        swapped = {"b1": "b1", "b2": "b3", "b3": "b2", "b4": "b5", "b5": "b4"}
        case = case | {
            key: {swapped[b]: case[key][b] for b in swapped} for key in ("estimates", "std_errors")
        }
    assert fit.estimates == pytest.approx(case["estimates"], rel=1e-6)
    if case["name"] != "Lanczos1":  # whose residuals are at the rounding of its data
        assert fit.std_errors == pytest.approx(case["std_errors"], rel=1e-4)


def test_an_exact_fit_of_a_function_that_no_formula_has():
    fit = thalweg.curve_fit(
        lambda x, *p: p[0] * scipy.special.jv(1, p[1] * x), X, 3 * scipy.special.j1(X), [1, 1.2]
    )
    assert fit.estimates == pytest.approx({"p1": 3, "p2": 1}, rel=1e-10)


RATE = 1.3
PLANE = np.array([X, np.sin(3 * X)])


@pytest.mark.parametrize(
    ("function", "x", "is_read"),
    [
        (lambda x, c, a: decay(x, a, RATE, c), X, True),
        (lambda x, *p: sum(p[k] * x**k for k in range(len(p))), pd.Series(X), True),
        (lambda x, a, b: a * np.exp(-x[0]) + b * np.pi * x[1], PLANE, True),
        (lambda x, a, c: a * np.exp(-x) / np.sum(np.exp(-x)) + c, X, False),
        (lambda x, a, c: a * np.exp(-x) + (c if a > 0 else 0), X, False),
        (lambda x, a, c: a * np.exp(-x) + c * X, X, False),
        (lambda x, a, c: a * np.cumsum(x) + c, X, False),
    ],
)
def test_only_a_function_that_acts_row_by_row_is_read_as_a_formula(function, x, is_read):
    """These are linear in their parameters, which only a formula shows."""
    fit = thalweg.curve_fit(function, x, Y, [1, 1])
    assert ("QR" in fit.solver) == is_read
    np.testing.assert_allclose(fit[0], scipy.optimize.curve_fit(function, x, Y, [1, 1], **TIGHT)[0], 1e-7)


def test_a_function_with_effects_sees_only_numbers_and_few_of_them():
    x, seen = np.linspace(0, 4, 140_000), []

    def noted(x, a, k, c):
        seen.append(a)
        return decay(x, a, k, c)

    fit = thalweg.curve_fit(
        noted, x, decay(x, 2.5, 1.3, 0.5) + np.resize(NOISE, len(x)) / 20, [2.4, 1.2, 0.6]
    )
    assert fit.status == "converged"
    assert all(isinstance(a, float) for a in seen) and len(seen) < 50


def test_the_function_stays_within_the_bounds():
    def checked(x, a, k, pi):
        assert 0 <= k <= 1 and pi == 0.5
        return decay(x, a, k, pi)

    fit = thalweg.curve_fit(checked, X, Y, [1, 0, 0.5], bounds=([-np.inf, 0, 0.5], [np.inf, 1, 0.5]))
    assert (fit.status, fit.estimates["k"]) == ("converged", 1)
    assert fit.estimates["a"] == pytest.approx((Y - 0.5) @ np.exp(-X) / np.exp(-2 * X).sum())


@pytest.mark.parametrize("b", range(1, 21))
@EACH_WAY
def test_parameters_that_cannot_be_told_apart_are_named(b, way):
    fit = thalweg.curve_fit(way(lambda x, a, b, k, c: a * b * np.exp(-k * x) + c), X, Y, p0=[1, b, 1, 1])
    assert fit.terms["collinear"].any()
    assert fit.deviance == pytest.approx(thalweg.curve_fit(decay, X, Y).deviance)


@pytest.mark.parametrize("calls", [0, 3, 30])
def test_an_exception_comes_out_as_itself(calls):
    seen = []

    def failing(x, a, k, c):
        seen.append(a)
        if len(seen) > calls:
            raise LookupError("mine")
        return decay(x, a, k, c)

    with pytest.raises(LookupError, match="mine"):
        thalweg.curve_fit(failing, X, Y)
    assert len(seen) == calls + 1


def test_a_failure_warns():
    with pytest.warns(thalweg.StatusWarning, match="limit"):
        thalweg.curve_fit(decay, X, Y, max_iter=1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((lambda x, a: a * x[1:], X, Y), "a value for each of 50 rows"),
        ((lambda x, a: a * x * np.nan, X, Y), "the function"),
        ((lambda x, *p: x * p[0], X, Y), "give p0"),
        ((decay, X, np.where(X > 1, np.nan, Y)), "row 14"),
        ((decay, X, Y, None, np.eye(50)), "sigma"),
        ((decay, X), "ydata"),
        (("a*x", X, Y, [1]), "dict"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(thalweg.InputError, match=words):
        thalweg.curve_fit(*arguments)
