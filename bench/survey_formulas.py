"""The survey's cases of `minimize` and `analyze`.

thalweg's time includes reading the problem and deriving it. A peer has CasADi's derivatives ready.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import casadi
import numpy as np
from matplotlib.figure import Figure
from scipy import optimize

from callables import rosenbrock, rosenbrock_gradient
from constrained import Model
from scip_model import read_model
from survey_case import DIRECT, SIZES, Attempt, Case, Figures, Peer, Size, spelled

# Each function describes a problem to CasADi, and its docstring describes the same one to thalweg.
Problem = Callable[[Model, int], Any]


def indices(n: int) -> Any:
    return np.arange(1.0, n + 1)[:, None]


def springs(model: Model, n: int, low: float = -np.inf) -> Any:
    """var x[1..n] = 1
    minimize sum(i in 1..n, exp(x[i]) - x[i]*(2 + sin(i))) +
        20*sum(i in 1..n-1, sqrt(1 + (x[i+1] - x[i])^2))"""
    x = model.add((n, 1), 1, low)
    return casadi.sum(casadi.exp(x) - x * (2 + np.sin(indices(n)))) + 20 * casadi.sum(
        casadi.hypot(1, casadi.diff(x))
    )


def propped(model: Model, n: int) -> Any:
    """var x[1..n] = 1 in [0.7, inf]
    minimize sum(i in 1..n, exp(x[i]) - x[i]*(2 + sin(i))) +
        20*sum(i in 1..n-1, sqrt(1 + (x[i+1] - x[i])^2))"""
    return springs(model, n, 0.7)


def surface(model: Model, n: int) -> Any:
    """var u[1..n, 1..23]
    minimize sum(i in 1..n-1, j in 1..22, sqrt(1 + (u[i+1,j] - u[i,j])^2 + (u[i,j+1] - u[i,j])^2)) +
        sum(i in 1..n, j in 1..23, (u[i,j] - 9*sin(i*j/40))^2)/100"""
    u = model.add((n, 23), 0)
    area = casadi.sqrt(1 + casadi.diff(u, 1, 0)[:, :-1] ** 2 + casadi.diff(u, 1, 1)[:-1, :] ** 2)
    return casadi.sum(area) + casadi.sumsqr(u - 9 * np.sin(indices(n) * indices(23).T / 40)) / 100


def soft_maximum(model: Model, n: int) -> Any:
    """var x[1..n]
    minimize log(sum(i in 1..n, exp(x[i] + sin(i)))) + sum(i in 1..n, (x[i] - cos(i))^2)/n"""
    x = model.add((n, 1), 0)
    return casadi.logsumexp(x + np.sin(indices(n))) + casadi.sumsqr(x - np.cos(indices(n))) / n


def factors(model: Model, n: int) -> Any:
    """var u[i in 1..n] = 1 + sin(i)/2
    var v[1..17] = 1
    minimize sum(i in 1..n, j in 1..17, (u[i]*v[j] - 2 - sin(i*j))^2) +
        sum(i in 1..n, u[i]^2) + sum(j in 1..17, v[j]^2)"""
    u, v = model.add((n, 1), 1 + np.sin(indices(n)) / 2), model.add((17, 1), 1)
    return (
        casadi.sumsqr(u @ v.T - 2 - np.sin(indices(n) * indices(17).T)) + casadi.sumsqr(u) + casadi.sumsqr(v)
    )


def deviations(model: Model, n: int) -> Any:
    """var x[1..n]
    minimize sum(i in 1..n, (x[i] - sin(i/9) - sin(i*i))^2) + sum(i in 1..n-1, abs(x[i+1] - x[i]))"""
    x, up, down = model.add((n, 1), 0), model.add((n - 1, 1), 0, 0), model.add((n - 1, 1), 0, 0)
    model.zeros.append(casadi.diff(x) - up + down)
    return casadi.sumsqr(x - np.sin(indices(n) / 9) - np.sin(indices(n) ** 2)) + casadi.sum(up + down)


def entropy(model: Model, n: int) -> Any:
    """var p[1..n] = 1 in [0, inf]
    minimize sum(i in 1..n, p[i]*log(p[i]))
    subject to [k in 0..6]: sum(i in 1..n, (p[i] - 1 - sin(9*i/n)/2)*cos(k*i/n*pi)) == 0"""
    p, along = model.add((n, 1), 1, 0), indices(n) / n
    model.zeros.append(np.cos(np.arange(7) * along * np.pi).T @ (p - 1 - np.sin(9 * along) / 2))
    return casadi.sum(p * casadi.log(p))


def transport(model: Model, n: int) -> Any:
    """var f[1..n, 1..13] in [0, inf]
    minimize sum(i in 1..n, j in 1..13, f[i,j]*(2 + sin(i*j + j*j)))
    subject to [i in 1..n]: sum(j in 1..13, f[i,j]) == 1
    subject to [j in 1..12]: sum(i in 1..n, f[i,j]) == n/13"""
    f = model.add((n, 13), 0, 0)
    model.zeros += [casadi.sum2(f) - 1, casadi.sum1(f)[:12] - n / 13]
    return casadi.sum(f * (2 + np.sin(indices(n) * indices(13).T + indices(13).T ** 2)))


def portfolio(model: Model, n: int) -> Any:
    """var w[1..n] = 1/n in [0, 1]
    minimize sum(i in 1..n, j in 1..n, w[i]*w[j]*exp(-abs(i - j)/9)) - sum(i in 1..n, w[i]*sin(i*i))/9
    subject to sum(i in 1..n, w[i]) == 1"""
    w = model.add((n, 1), 1 / n, 0, 1)
    model.zeros.append(casadi.sum(w) - 1)
    return (
        casadi.bilin(np.exp(-abs(indices(n) - indices(n).T) / 9), w)
        - casadi.sum(w * np.sin(indices(n) ** 2)) / 9
    )


def pendulum(model: Model, n: int) -> Any:
    """var a[0..n]; var v[0..n]; var u[1..n] in [-2, 2]
    minimize sum(i in 1..n, u[i]^2)/n + 9*(a[n] - 1)^2
    subject to a[0] == 0; subject to v[0] == 0
    subject to [i in 1..n]: a[i] - a[i-1] == 2*v[i]/n
    subject to [i in 1..n]: v[i] - v[i-1] == 2*(u[i] - sin(a[i]))/n"""
    a, v, u = model.add((n + 1, 1), 0), model.add((n + 1, 1), 0), model.add((n, 1), 0, -2, 2)
    model.zeros += [
        a[0],
        v[0],
        casadi.diff(a) - 2 * v[1:] / n,
        casadi.diff(v) - 2 * (u - casadi.sin(a[1:])) / n,
    ]
    return casadi.sumsqr(u) / n + 9 * (a[n] - 1) ** 2


def wells(_model: Model, _n: int) -> None:
    """var x[1..n] = 2 in [-3, 3]
    minimize sum(i in 1..n, x[i]^4 - 3*x[i]^2 + x[i]*i/n)"""


def valley(_model: Model, _n: int) -> None:
    """var x[1..n]
    minimize sum(i in 1..n-1, 100*(x[i+1] - x[i]^2)^2 + (1 - x[i])^2)"""


def built(problem: Problem, n: int) -> tuple[dict[str, Any], Any]:
    model = Model()
    objective = problem(model, n)
    return {"x": casadi.veccat(*model.unknowns), "f": objective, "g": casadi.veccat(*model.zeros)}, np.hstack(
        model.numbers
    )


def by_ipopt(problem: Problem, n: int) -> Callable[[float], float]:
    described, (start, low, high) = built(problem, n)
    quiet: dict[str, Any] = {"print_time": False, "ipopt": {"print_level": 0, "sb": "yes", "tol": 1e-9}}
    solver = casadi.nlpsol("peer", "ipopt", described, quiet)
    return lambda _tolerance: float(solver(x0=start, lbx=low, ubx=high, lbg=0, ubg=0)["f"])


def by_scipy(method: str, problem: Problem, n: int) -> Callable[[float], float]:
    described, (start, low, high) = built(problem, n)
    x, f = described["x"], described["f"]
    compiled: Any = casadi.Function("f", [x], [f, casadi.densify(casadi.gradient(f, x))])
    buffer, evaluate = compiled.buffer()
    point, value, gradient = np.empty(len(start)), np.empty(1), np.empty(len(start))
    buffer.set_arg(0, point.data)
    buffer.set_res(0, value.data)
    buffer.set_res(1, gradient.data)

    def function(at: Any, _alive: Any = buffer) -> Any:
        point[:] = at
        evaluate()
        return value[0] if method == "Nelder-Mead" else (value[0], gradient.copy())

    more = {"bounds": optimize.Bounds(low, high)} if np.isfinite(low).any() else {}
    more |= {"options": {"adaptive": True, "maxfev": 10**6}} if method == "Nelder-Mead" else {"jac": True}
    return lambda tolerance: float(
        optimize.minimize(function, start, method=method, tol=tolerance, **more).fun
    )


def by_scip(_problem: Problem, _n: int) -> Callable[[float], float]:
    def solve(_tolerance: float) -> float:
        model = read_model(Path("problem.opt").read_text())
        model.hideOutput()
        model.setParams({"limits/gap": 1e-6, "limits/absgap": 1e-6})
        model.optimize()
        return float(model.getPrimalbound())

    return solve


def by_callbacks(_problem: Problem, n: int) -> Callable[[float], float]:
    solve = partial(optimize.minimize, rosenbrock, np.zeros(n), method="L-BFGS-B", jac=rosenbrock_gradient)
    return lambda tolerance: float(solve(tol=tolerance).fun)


def with_contours(_problem: Problem, n: int) -> Callable[[float], float]:
    def solve(tolerance: float) -> float:
        least, figure = by_callbacks(valley, n)(tolerance), Figure((10, 4))
        (plane, history), (x, y) = figure.subplots(1, 2), np.mgrid[-1:2:257j, -1:2:257j]
        plane.clabel(plane.contour(x, y, 100 * (y - x**2) ** 2 + (1 - x) ** 2, 12))
        history.semilogy(np.arange(1, 30))
        figure.savefig("peer.png")
        return least

    return solve


def scipy(method: str) -> Peer:
    return Peer(f"SciPy `{method}`", partial(by_scipy, method))


@dataclass
class Formula(Case):
    problem: Problem
    counts: tuple[int, int, int]  # n, at each size
    options: dict[str, Any] = field(default_factory=dict)
    command: str = "minimize"

    def n(self, size: Size) -> int:
        return self.counts[SIZES.index(size)]

    def write(self, size: Size, _build: Path) -> str:
        lines = [f"param n = {self.n(size)}", *(self.problem.__doc__ or "").splitlines()]
        Path("problem.opt").write_text("".join(f"{line.strip()}\n" for line in lines))
        return f"`{self.problem.__name__}`, n = {self.n(size):,}"

    def words(self, _size: Size) -> list[str]:
        return [self.command, "problem.opt", "--json", *spelled(self.options)]

    def figures(self, output: bytes) -> Figures:
        return [json.loads(output)["objective"]] if self.command == "minimize" else []

    def call(self, thalweg: Any, size: Size) -> Attempt | None:
        if self.command != "minimize" or "plot" in self.options:
            return None
        given = (rosenbrock, np.zeros(self.n(size))) if self.front == "Python" else ("problem.opt",)
        options = {"jac": rosenbrock_gradient} if self.front == "Python" else self.options
        return lambda _tolerance: partial(list, [thalweg.minimize(*given, **options).objective])

    def attempt(self, peer: Peer, size: Size) -> Attempt:
        solve = peer.solve(self.problem, self.n(size))
        return lambda tolerance: partial(list, [solve(tolerance)])


IPOPT, LBFGSB, CG = Peer("Ipopt", by_ipopt, DIRECT), scipy("L-BFGS-B"), scipy("CG")
LONG = (3, 2003, 20_011)
# thalweg goes to a distance of 1e-6, or this much of the objective. Under limits, Ipopt stays further off.
Free = partial(Formula, accuracy=1e-11)
METHODS = {
    "gd": CG,
    "momentum": CG,
    "cg": CG,
    "lbfgs": LBFGSB,
    "newton": IPOPT,
    "trust-region": IPOPT,
    "interior": IPOPT,
}

CASES: list[Case] = [
    *(
        Free(f"minimize by {own}", springs, LONG, {"method": own}, peers=(peer,))
        for own, peer in METHODS.items()
    ),
    Free("minimize by bfgs", springs, (3, 53, 503), {"method": "bfgs"}, peers=(scipy("BFGS"),), growth=100),
    *(
        Formula(
            f"minimize by {own}",
            springs,
            (2, 3, 6),
            {"method": own, "max_iter": 10**6},
            peers=(scipy("Nelder-Mead"),),
            growth=8,
        )
        for own in ("nelder-mead", "random")
    ),
    Formula("minimize, bounds", propped, LONG, peers=(LBFGSB, IPOPT)),
    Free("minimize, a grid", surface, (2, 53, 503), peers=(LBFGSB, IPOPT)),
    Free("minimize, a dense Hessian", soft_maximum, LONG, peers=(LBFGSB,)),
    Free("minimize, factors", factors, (2, 101, 1009), peers=(LBFGSB, IPOPT)),
    Formula("minimize, kinks", deviations, (3, 503, 5003), peers=(IPOPT,)),
    Formula("minimize, dense constraints", entropy, (9, 503, 5003), peers=(IPOPT,)),
    Formula("minimize, a linear program", transport, (2, 101, 1009), peers=(IPOPT,)),
    Formula("minimize, a quadratic program", portfolio, (3, 31, 311), peers=(IPOPT,), growth=100),
    Formula("minimize, control", pendulum, (3, 503, 5003), peers=(IPOPT,)),
    Formula(
        "minimize, global",
        wells,
        (2, 11, 101),
        {"global_search": True},
        peers=(Peer("SCIP", by_scip, DIRECT),),
        accuracy=1e-5,
    ),
    Formula(
        "Python, minimize",
        valley,
        (2, 11, 101),
        front="Python",
        peers=(Peer("SciPy `L-BFGS-B`", by_callbacks),),
    ),
    Formula(
        "picture of a minimum",
        valley,
        (2, 11, 101),
        {"plot": "own.png"},
        front="command",
        peers=(Peer("Matplotlib", with_contours, (1e-9,)),),
    ),
    Formula("analyze, convex", springs, (2, 101, 1009), command="analyze", front="command"),
    Formula("analyze, not convex", valley, (2, 11, 101), command="analyze", front="command"),
]
