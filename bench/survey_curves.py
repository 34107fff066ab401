"""The survey's cases of curves and likelihoods."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import optimize, special

from solvers import Array
from survey_case import Answer, Attempt, Case, Figures, Peer, Size, spelled
from survey_tables import Shape


@dataclass
class Curve(Case):
    """Least squares on a formula of t, which the peer has as a function, or the likelihood of a column y."""

    rows: int
    formula: str
    function: Callable[..., Array]
    truth: dict[str, float]
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.kind = "curve" if "~" in self.formula else "loglik"
        self.start = {name: round(1.1 * value, 6) for name, value in self.truth.items()}
        name = "SciPy `curve_fit`" if self.kind == "curve" else "SciPy `BFGS`"
        self.peers = (Peer(name, self.by_scipy),)

    def settings(self) -> dict[str, Any]:
        start = [f"{name}={value}" for name, value in self.start.items()]
        return {self.kind: self.formula, "start": start, **self.options}

    def write(self, size: Size, _build: Path) -> str:
        rows, dice = Shape(self.rows, 1).at(size).rows, np.random.default_rng(0)
        t = dice.uniform(0, 10, rows)
        if self.kind == "curve":
            y = self.function(t, *self.truth.values()) + dice.normal(0, 0.05, rows)
        else:
            y = np.exp(t / 10) * dice.gamma(3, 1, rows)
        pl.DataFrame({"t": t, "y": y}).write_csv("table")
        return f"{rows:,} rows, {len(self.truth)} parameters"

    def words(self, _size: Size) -> list[str]:
        return ["fit", "table", "--json", *spelled(self.settings())]

    def figures(self, output: bytes) -> Figures:
        return [json.loads(output)["objective"]]

    def call(self, thalweg: Any, _size: Size) -> Attempt | None:
        table = {column.name: column.to_numpy() for column in pl.read_csv("table")}
        fit = partial(thalweg.fit, table, **self.settings())
        if self.front == "Python":
            fit = partial(thalweg.curve_fit, self.function, *table.values(), list(self.start.values()))
        return lambda _tolerance: partial(list, [fit().objective])

    def by_scipy(self, t: Array, y: Array, tolerance: float) -> Answer:
        start = list(self.start.values())
        if self.kind == "loglik":
            least = optimize.minimize(
                lambda point: -self.function(t, y, *point).mean(), start, tol=tolerance
            ).fun
            return lambda: [least * len(y)]
        limits = {"bounds": (0, np.inf)} if "bounds" in self.options else {}
        point = optimize.curve_fit(self.function, t, y, start, ftol=tolerance, **limits)[0]
        return lambda: [((y - self.function(t, *point)) ** 2).sum() / 2]

    def attempt(self, peer: Peer, _size: Size) -> Attempt:
        return partial(peer.solve, *(column.to_numpy() for column in pl.read_csv("table")))


def peaks(t: Array, *sizes: float) -> Any:
    return sum(a * np.exp(-(((t - m) / s) ** 2)) for a, m, s in zip(*[iter(sizes)] * 3, strict=True))


def decay(t: Array, a: float, k: float, c: float) -> Array:
    return a * np.exp(-k * t) + c


def lagged_decay(t: Array, a: float, k: float, c: float) -> Array:
    """It compares, so it cannot be read as a formula."""
    return a * np.exp(-k * np.where(t > 1, t - 1, 0)) + c


def gamma(t: Array, y: Array, k: float, b: float) -> Any:
    return (k - 1) * np.log(y) - y * np.exp(-b * t) - special.gammaln(k) - k * b * t


def student(t: Array, y: Array, a: float, b: float, s: float) -> Any:
    return -np.log(s) - 2.5 * np.log1p(((y - a - b * t) / s) ** 2 / 4)


PEAKS = {
    f"{name}{k}": value for k in range(4) for name, value in (("a", 1 + k), ("m", 1.5 + 2 * k), ("s", 0.8))
}
DECAY = ("y ~ a*exp(-k*t) + c", decay, {"a": 3.0, "k": 0.7, "c": 1.0})

CASES: list[Case] = [
    Curve("curve, decay", 20_011, *DECAY),
    Curve("curve, bounds", 20_011, *DECAY, {"bounds": ["a=0:inf", "k=0:inf", "c=0:inf"]}),
    Curve(
        "curve, peaks",
        5003,
        "y ~ " + " + ".join(f"a{k}*exp(-((t - m{k})/s{k})^2)" for k in range(4)),
        peaks,
        PEAKS,
    ),
    Curve("Python, curve_fit", 20_011, *DECAY, front="Python"),
    Curve("Python, curve_fit by differences", 20_011, DECAY[0], lagged_decay, DECAY[2], front="Python"),
    Curve(
        "likelihood, gamma",
        20_011,
        "(k - 1)*log(y) - y*exp(-b*t) - lgamma(k) - k*b*t",
        gamma,
        {"k": 3, "b": 0.1},
    ),
    Curve(
        "likelihood, Student",
        20_011,
        "-log(s) - 2.5*log1p(((y - a - b*t)/s)^2/4)",
        student,
        {"a": 2, "b": 0.5, "s": 2},
    ),
]
