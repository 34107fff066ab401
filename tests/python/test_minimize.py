"""thalweg.minimize and thalweg.analyze, on formulas, files and functions."""

import math
import os
import pickle
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import thalweg

CAN = Path(__file__).parents[2] / "examples/can.opt"
ENDLESS = {"method": "gd", "learning_rate": 1e-12, "max_iter": 10**12}


def bowl(x):
    return np.cosh(x[0] - 1) + (x[0] - 2 * x[1]) ** 2


def bowl_gradient(x):
    return np.array([np.sinh(x[0] - 1) + 2 * (x[0] - 2 * x[1]), -4 * (x[0] - 2 * x[1])])


def test_a_formula_with_bounds_and_a_constraint():
    result = thalweg.minimize("-x*y", bounds={"x": (0, None), "y": (0, None)}, subject_to="2*x + y <= 100")
    assert (result.status, result.point, result.optimum) == ("converged", "minimum", "local")
    assert result.x == approx({"x": 25, "y": 50})
    assert result.constraints["c1"] == (approx(0), approx(25), True, False)
    assert not result.bounds["x"].active


@pytest.mark.parametrize("path", [CAN, str(CAN)])
def test_a_file_with_a_param_set(path):
    result = thalweg.minimize(path, set={"volume": 2 * math.pi})
    assert (result["r"], result["h"]) == approx((1, 2))


def test_a_formula_takes_a_start_and_bounds_by_name_or_by_position():
    for given in (
        {"start": {"b": -2}},
        {"start": "b=-2"},
        {"x0": [0, -2]},
        {"bounds": [(None, 5), (-3, -0.5)]},
    ):
        assert thalweg.minimize("(a - 1)^2 + (b^2 - 1)^2", **given).x == approx({"a": 1, "b": -1})


def test_indexed_unknowns_come_as_arrays():
    source = "param w = [1, 1]; var y[1..2, 0..2]; minimize sum(i in 1..2, j in 0..2, (y[i,j] - w[i]*j)^2)"
    result = thalweg.minimize(source, set={"w": np.array([2, 3])})
    assert result["y"] == approx(np.outer([2, 3], [0, 1, 2]))
    assert result.optimum == "global"


def test_a_global_search_proves_its_answer_for_a_formula_and_a_function():
    for fun, start in (("x*sin(x)", None), (lambda x: x @ np.sin(x), [1])):
        result = thalweg.minimize(fun, start, bounds=[(0, 20)], global_search=True)
        x = result["x" if start is None else "x[0]"]
        assert (result.optimum, math.tan(x), x // math.pi) == ("global", approx(-x), 5)
        assert result.objective - 1e-4 < result.lower_bound <= result.minima[0].objective


@pytest.mark.parametrize(
    "derivatives",
    [
        {},
        {"jac": bowl_gradient},
        {"jac": lambda x: list(bowl_gradient(x))},
        {"jac": lambda x: np.repeat(bowl_gradient(x), 2)[::2]},
        {"jac": lambda x: bowl_gradient(x)[:, None].astype(np.longdouble)},
    ],
)
def test_a_function_and_any_kind_of_array(derivatives):
    result = thalweg.minimize(bowl, [0, 0], **derivatives)
    assert result.x == approx([1, 0.5], abs=1e-8)


def test_a_function_is_maximized_with_its_arguments():
    result = thalweg.minimize(lambda x, peak: 3 - (x - peak) ** 2, 0, 2, maximize=True)
    assert (result.x, result.objective) == (approx([2]), approx(3))


def test_a_function_may_keep_or_change_its_point():
    kept = []

    def vandal(function):
        def wrapped(x):
            answer = function(x)
            kept.append((x, len(kept)))
            x[:] = len(kept) - 1
            return answer

        return wrapped

    start = np.zeros(2)
    result = thalweg.minimize(
        vandal(bowl), start, jac=vandal(bowl_gradient), callback=lambda at: at.x.fill(9)
    )
    assert list(result.x) == list(thalweg.minimize(bowl, start, jac=bowl_gradient).x)
    assert all((x == number).all() for x, number in kept)
    assert not start.any()


def test_an_exception_comes_out_as_itself_from_any_call():
    calls, doomed, fault = 0, 0, LookupError("mine")

    def failing(function):
        def wrapped(*arguments):
            nonlocal calls
            calls += 1
            if calls == doomed:
                raise fault
            return function(*arguments)

        return wrapped

    def run():
        ball = {"type": "ineq", "fun": failing(lambda x: 1 - x @ x), "jac": failing(lambda x: -2 * x)}
        watch = failing(lambda _: None)
        thalweg.minimize(failing(bowl), [0, 0], jac=failing(bowl_gradient), constraints=ball, callback=watch)

    run()
    for doomed in range(calls, 0, -1):
        calls = 0
        with pytest.raises(LookupError) as caught:
            run()
        assert (caught.value, calls) == (fault, doomed)


def test_undefined_points_are_avoided_and_bounds_never_left():
    assert thalweg.minimize(lambda x: x[0] - np.log(x[0]), [30]).x == approx([1])
    assert thalweg.minimize(lambda x: math.sqrt(x[0]) ** 3 + x[0], [-4], bounds=[(0, 9)]).x == [0]


@pytest.mark.parametrize(
    ("status", "fun", "options"),
    [
        ("no-minimum", "exp(-x)", {}),
        ("no-minimum", lambda x: x[0] ** 3, {"x0": [1]}),
        ("infeasible", "x^2", {"subject_to": ["x >= 1", "x <= 0"]}),
        ("limit", bowl, {"x0": [9, 9], "max_iter": 1}),
        ("limit", "(x - 1)^2", {**ENDLESS, "max_time": 0.01}),
        ("stalled", "(x^2 - 1)^2", {"method": "gd"}),
        ("interrupted", bowl, {"x0": [9, 9], "callback": lambda _: next(iter(()))}),
    ],
)
def test_any_other_status_warns_at_the_callers_line(status, fun, options):
    with pytest.warns(thalweg.StatusWarning, match=f"^{status}: ") as caught:
        result = thalweg.minimize(fun, **options)
    assert (result.status, result.success, result.optimum) == (status, False, None)
    assert [warning.filename for warning in caught] == [__file__]
    assert status in repr(result)


@pytest.mark.parametrize(
    ("fun", "options", "phrase"),
    [
        ("x +* y", {}, "formula:1:"),
        ("x^2", {"jac": bowl_gradient}, "jac is for a function"),
        ("x^2", {"x0": [1, 2]}, "2 numbers, for 1"),
        ("x^2", {"x0": "x=1", "start": "x=2"}, "give one"),
        ("x^2", {"constraints": {"type": "eq", "fun": bowl}}, "texts"),
        ("x^2", {"max_boxes": 5}, "global_search"),
        (bowl, {}, "needs x0"),
        (bowl, {"x0": [0, math.nan]}, r"start of x\[1\]"),
        (bowl, {"x0": [0, 0], "bounds": [(0, 1)] * 3}, "one number or 2"),
        (bowl, {"x0": [0, 0], "bounds": [(0, 1), (2, 1)]}, r"limits of x\[1\]"),
        (bowl, {"x0": [0, 0], "subject_to": "x <= 1"}, "must be a dict"),
        (bowl, {"x0": [0, 0], "jac": lambda x: x[:1]}, "jac must return 2 real numbers"),
        (bowl, {"x0": [0, 0], "jac": True}, r"\(value, gradient\)"),
        (lambda x: x, {"x0": [0, 0]}, "fun must return 1 real number"),
        (lambda _: None, {"x0": [0]}, "not None"),
        (lambda x: 1j * x[0], {"x0": [0]}, "real number"),
        (lambda _: math.nan, {"x0": [0]}, "undefined at the start"),
    ],
)
def test_bad_input_is_named(fun, options, phrase):
    with pytest.raises(thalweg.InputError, match=phrase):
        thalweg.minimize(fun, **options)


def test_a_missing_file_and_a_power_of_e():
    with pytest.raises(OSError, match=r"absent\.opt"):
        thalweg.minimize("absent.opt")
    with pytest.warns(UserWarning, match="exp"):
        thalweg.minimize("(e - 1)^2 + e^2")


@pytest.mark.parametrize("fun", ["(x - 1)^2", lambda x: (x[0] - 1) ** 2])
def test_ctrl_c_from_another_thread_ends_an_endless_run(fun):
    """That thread can run only if the GIL is released."""
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        thalweg.minimize(fun, [0], **ENDLESS)
    assert thalweg.minimize(fun, [0]).success


def test_a_function_may_itself_minimize():
    def distance_to_parabola(y):
        return thalweg.minimize("(x - a)^2 + 1", set={"a": y[0]}).x["x"] ** 2 - 2 * y[0]

    assert thalweg.minimize(distance_to_parabola, [3]).x == approx([1])


def test_results_pickle_and_show_as_tables():
    for result in (thalweg.minimize(CAN), thalweg.minimize(lambda x: bowl(x), [0, 0], bounds=[(2, 3)] * 2)):
        copy = pickle.loads(pickle.dumps(result))
        assert repr(copy) == repr(result)
        assert "<td>active</td>" in copy._repr_html_()


@pytest.mark.parametrize(
    "run",
    [
        lambda: thalweg.minimize(CAN),
        lambda: thalweg.minimize(bowl, [0, 0], bounds=[(-1, 3)] * 2),
        lambda: thalweg.minimize("x*sin(x)", bounds="x=0:20", global_search=True),
        lambda: thalweg.analyze(bowl, [0, 0]),
    ],
)
def test_a_notebook_gets_a_picture_unless_the_problem_is_gone(run):
    result = run()
    assert result.plot().render("png").startswith(b"\x89PNG")
    assert "<svg" in result._repr_html_()
    copy = pickle.loads(pickle.dumps(result))
    assert "<svg" not in copy._repr_html_()
    with pytest.raises(thalweg.InputError, match="pickle"):
        copy.plot()


@pytest.mark.parametrize("fun", ["x^3 - 3*x + y^2", lambda v: v[0] ** 3 - 3 * v[0] + np.square(v[1])])
def test_analyze_finds_every_critical_point(fun):
    analysis = thalweg.analyze(fun, bounds=[(-3, 3), (-3, 3)], at=[2, 1])
    assert (analysis.convexity, analysis.minimum_exists, analysis.complete) == ("non-convex", "yes", True)
    assert [(point.kind, point.objective) for point in analysis.critical_points] == [
        ("minimum", -2),
        ("saddle", 2),
    ]
    assert (list(analysis.at.gradient), analysis.at.hessian.tolist()) == ([9, 2], [[12, 0], [0, 2]])
    assert 0 < analysis.witness.alpha < 1
    assert "saddle" in repr(pickle.loads(pickle.dumps(analysis)))
    assert "<td>saddle</td>" in analysis._repr_html_()


def test_analyze_under_a_constraint():
    line = {"type": "eq", "fun": lambda x: x.sum() - 2}
    for analysis, name in (
        (thalweg.analyze("x^2 + y^2", subject_to="x + y == 2", at={"y": 1, "x": 1}), "c1"),
        (thalweg.analyze(lambda x: x @ x, constraints=line, at=[1, 1]), 0),
    ):
        assert (analysis.convexity, analysis.at.kind) == ("strictly-convex", "minimum")
        assert analysis.critical_points[0].multipliers[name] == approx(-2)


def test_a_traced_function_has_the_values_of_the_real_one():
    functions = [np.sqrt, np.exp, np.expm1, np.log, np.log1p, np.log2, np.log10, np.sin, np.cos, np.tan]
    functions += [np.arcsin, np.arccos, np.arctan, np.sinh, np.cosh, np.tanh, np.abs, np.fabs, np.negative]

    def medley(x):
        total = np.linalg.norm(x) + np.hypot(x[0], 2) / np.arctan2(x[0], x[1]) + (-2) ** 2 * 3 ** -x[0]
        for function in functions * 3:  # each round uses the last one twice
            total = 1 / (2 + total**2) - np.float32(0.5) * total + function(x).mean()
        return 1 - total + np.prod(np.ones((3, 2)) @ x)

    point = np.array([0.3, 0.6])
    assert thalweg.analyze(medley, bounds=[(0.3, 0.3), (0.6, 0.6)], at=point).at.objective == approx(
        medley(point)
    )


def swallowing(x):
    try:
        return max(x[0], 0)
    except TypeError:
        return x[0]


@pytest.mark.parametrize("fun", [lambda x: math.exp(x[0]), lambda x: 0 if x[0] == 1 else x[0], swallowing])
def test_a_function_that_looks_at_its_unknowns_has_no_proof(fun):
    with pytest.raises(thalweg.InputError, match="a proof needs a formula"):
        thalweg.analyze(fun, [2])
