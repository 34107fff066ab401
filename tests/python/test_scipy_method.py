"""scipy.optimize.minimize(..., method=thalweg.scipy_method), with what SciPy's users pass."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, sparse
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint, rosen, rosen_der, rosen_hess
from scipy.sparse.linalg import aslinearoperator

import thalweg

START = [1.3, 0.7, 0.8, 1.9, 1.2]


def minimize(fun, x0, **arguments):
    return optimize.minimize(fun, x0, method=thalweg.scipy_method, **arguments)


class Counted:
    def __init__(self, function):
        self.function, self.calls = function, 0

    def __call__(self, *arguments):
        self.calls += 1
        return self.function(*arguments)


@pytest.mark.parametrize(
    "derivatives",
    [
        {},
        {"jac": "3-point", "tol": 1e-14},
        {"jac": rosen_der, "hess": optimize.BFGS()},
        {"jac": rosen_der, "hess": "2-point"},
        {"jac": rosen_der, "hess": rosen_hess},
        {"jac": rosen_der, "hess": lambda x: sparse.csr_array(rosen_hess(x))},
        {"jac": rosen_der, "hess": lambda x: aslinearoperator(rosen_hess(x))},
        {"jac": rosen_der, "hessp": optimize.rosen_hess_prod},
        {"hess": rosen_hess},
    ],
)
def test_every_way_to_give_derivatives(derivatives):
    result = minimize(rosen, START, **derivatives)
    assert isinstance(result, optimize.OptimizeResult)
    assert (result.success, result.status, result.verdict, result.point) == (True, 0, "converged", "minimum")
    assert result.x == approx(np.ones(5), abs=1e-6)
    assert result.jac == approx(np.zeros(5), abs=1e-4)
    assert (result.nhev > 0) == any(callable(derivatives.get(name)) for name in ("hess", "hessp"))


def test_arguments_reach_every_function_and_calls_are_counted():
    fun = Counted(lambda x, a, b: b * np.sum((x - a) ** 2))
    jac = Counted(lambda x, a, b: 2 * b * (x - a))
    hess = Counted(lambda _x, _a, b: 2 * b * np.eye(2))
    result = minimize(fun, [0, 0], args=(3, 2), jac=jac, hess=hess)
    assert (result.nfev, result.njev, result.nhev) == (fun.calls, jac.calls, approx(hess.calls, abs=1))
    assert result.x == approx([3, 3])
    assert minimize(fun, [0, 0], args=(3, 2), jac=jac, hessp=lambda _x, p, _a, b: 2 * b * p).x == approx(
        [3, 3]
    )

    both = Counted(lambda x, a: (fun(x, a, 1), jac(x, a, 1)))
    result = minimize(both, [0, 0], args=4, jac=True)
    assert (result.x, result.nfev) == (approx([4, 4]), both.calls)


@pytest.mark.parametrize("jac", [None, rosen_der])
@pytest.mark.parametrize(
    "bounds", [[(None, 0.5), (None, None)], Bounds(-np.inf, 0.5), np.array([[0.5, 0.5], [0, 9]])]
)
def test_every_way_to_give_bounds(bounds, jac):
    def within_bounds(x):
        assert x[0] <= 0.5
        return rosen(x)

    result = minimize(within_bounds, [2, 0], jac=jac, bounds=bounds)
    assert (result.x[0], result.x[1]) == (0.5, approx(0.25))
    if jac or not isinstance(bounds, np.ndarray):  # differences cannot move a fixed unknown
        assert result.v[-1] == approx([1, 0], abs=1e-6)


def ball(x):
    return x @ x


def ball_bend(x, multipliers):
    return 2 * multipliers[0] * np.eye(len(x))


@pytest.mark.parametrize(
    "derivatives", [{}, {"jac": np.ones_like}, {"jac": np.ones_like, "hess": lambda _: [[0] * 3] * 3}]
)
@pytest.mark.parametrize(
    "constraints",
    [
        [
            {"type": "ineq", "fun": lambda x, r: r - ball(x), "args": (3,)},
            {"type": "eq", "fun": lambda x: x[2] - 1},
        ],
        (
            {"type": "ineq", "fun": lambda x: [3 - ball(x), 9], "jac": lambda x: [-2 * x, 0 * x]},
            LinearConstraint([0, 0, 1], 1, 1),
        ),
        [NonlinearConstraint(ball, 0, 3), LinearConstraint(sparse.csc_matrix([[0, 0, 1]]), 1)],
        [
            NonlinearConstraint(ball, -np.inf, 3, lambda x: 2 * x, ball_bend),
            LinearConstraint(np.eye(3), [-9, -9, 1]),
        ],
        NonlinearConstraint(
            lambda x: [ball(x), x[2]],
            [3, 1],
            [3, 2],
            lambda x: sparse.csr_array([2 * x, [0, 0, 1]]),
            ball_bend,
        ),
    ],
)
def test_every_way_to_give_constraints(constraints, derivatives):
    """The least sum on the ball of radius sqrt(3), with the last unknown at 1 or more."""
    result = minimize(np.sum, [0.1, -0.2, 1], constraints=constraints, **derivatives)
    assert (result.x, result.maxcv) == (approx([-1, -1, 1]), approx(0, abs=1e-9))
    assert abs(result.v[0][0]) == approx(0.5)


@pytest.mark.parametrize("curvature", ["hess", "hessp", None])
def test_large_sparse_matrices_whose_entries_vanish_at_the_start(curvature):
    """Each pair of unknowns is the point of the unit disc that is nearest to (3, 4)."""
    pairs = 2000
    goal = np.tile([3.0, 4.0], pairs)
    summing = sparse.kron(sparse.eye(pairs), [[1, 1]], format="csr")
    discs = NonlinearConstraint(
        lambda x: summing @ x**2,
        -np.inf,
        1,
        lambda x: summing @ sparse.diags(2 * x),
        lambda _, multipliers: sparse.diags(2 * (multipliers @ summing)),
    )
    second = {"hess": {"hess": lambda x: sparse.eye(len(x))}, "hessp": {"hessp": lambda _, p: p}, None: {}}
    result = minimize(
        lambda x: ball(x - goal) / 2,
        np.zeros(2 * pairs),
        jac=lambda x: x - goal,
        constraints=[discs, LinearConstraint(summing, ub=5)],
        **second[curvature],
    )
    assert (result.x, result.v[0]) == (approx(goal / 5), approx(np.full(pairs, 2)))


def test_a_large_pattern_may_not_grow():
    def jacobian(x):
        return sparse.diags(2 * np.maximum(x, 0)).tocsr()

    hinge = NonlinearConstraint(lambda x: np.maximum(x, 0) ** 2, -1, 1, jacobian)
    with pytest.raises(thalweg.InputError, match="gained an entry"):
        minimize(lambda x: ball(x - 2), np.full(300, -1), jac=lambda x: 2 * (x - 2), constraints=hinge)


def test_each_kind_of_callback_sees_each_iteration():
    points, states, pairs = [], [], []
    result = minimize(rosen, START, jac=rosen_der, callback=points.append, options={"return_all": True})
    minimize(
        rosen, START, jac=rosen_der, callback=lambda intermediate_result: states.append(intermediate_result)
    )
    minimize(rosen, START, jac=rosen_der, callback=lambda xk, state: pairs.append((xk, state.nit)))
    assert np.array_equal([START, *points], result.allvecs)
    assert [state.fun for state in states] == [rosen(x) for x in points]
    assert [nit for _, nit in pairs] == list(range(1, result.nit + 1))
    assert np.array_equal(points[-1], result.x)


@pytest.mark.parametrize(
    ("status", "fun", "arguments"),
    [
        (1, rosen, {"options": {"maxiter": 3.0}}),
        (3, np.sum, {}),
        (4, rosen, {"constraints": {"type": "eq", "fun": lambda x: ball(x) + 1}}),
        (99, rosen, {"callback": lambda _: next(iter(()))}),
        (99, rosen, {"callback": lambda _x, _state: True}),
    ],
)
def test_a_failure_has_its_number_and_a_warning(status, fun, arguments):
    with pytest.warns(thalweg.StatusWarning) as caught:
        result = minimize(fun, START, **arguments)
    assert (result.success, result.status, result.message) == (False, status, str(caught[0].message))
    assert result.fun == approx(fun(result.x))


def test_a_saddle_that_scipy_calls_a_success_is_left():
    result = minimize(lambda x: x[0] ** 2 + (x[1] ** 2 - 1) ** 2, [1, 0])
    assert abs(result.x) == approx([0, 1], abs=1e-7)


def test_options(capsys):
    assert minimize(rosen, START, jac=rosen_der, options={"disp": True, "method": "newton"}).success
    assert "newton" in capsys.readouterr().out
    with pytest.warns(optimize.OptimizeWarning, match="colour"):
        minimize(rosen, START, options={"colour": "red"})
    with pytest.warns(UserWarning, match="keep_feasible"):
        minimize(rosen, START, constraints=LinearConstraint(np.ones(5), 0, keep_feasible=True))


def test_it_serves_scipys_global_searches():
    result = optimize.basinhopping(
        rosen, START, niter=2, minimizer_kwargs={"method": thalweg.scipy_method}, rng=0
    )
    assert result.fun == approx(0)
