"""Small problems as people write them for scipy.optimize.minimize. HS numbers are Hock and Schittkowski's."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from solvers import Array

Arguments = dict[str, Any]
Problems = Iterator[tuple[str, Arguments]]


def at_least_zero(function: Any, jacobian: Any) -> Arguments:
    return {"type": "ineq", "fun": function, "jac": jacobian}


def zero(function: Any, jacobian: Any) -> Arguments:
    return {"type": "eq", "fun": function, "jac": jacobian}


def posed(function: Any, gradient: Any, start: Any, **more: Any) -> Arguments:
    return {"fun": function, "jac": gradient, "x0": np.array(start, dtype=float), **more}


def hs5() -> Arguments:
    return posed(
        lambda x: np.sin(x[0] + x[1]) + (x[0] - x[1]) ** 2 - 1.5 * x[0] + 2.5 * x[1] + 1,
        lambda x: np.cos(x[0] + x[1]) + 2 * (x[0] - x[1]) * np.array([1, -1]) + [-1.5, 2.5],
        [0, 0],
        bounds=[(-1.5, 4), (-3, 3)],
    )


def hs6() -> Arguments:
    parabola = zero(lambda x: 10 * (x[1] - x[0] ** 2), lambda x: np.array([-20 * x[0], 10]))
    return posed(
        lambda x: (1 - x[0]) ** 2, lambda x: np.array([2 * x[0] - 2, 0]), [-1.2, 1], constraints=[parabola]
    )


def hs14() -> Arguments:
    line = zero(lambda x: x[0] - 2 * x[1] + 1, lambda _: np.array([1.0, -2]))
    ellipse = at_least_zero(
        lambda x: 1 - x[0] ** 2 / 4 - x[1] ** 2, lambda x: np.array([-x[0] / 2, -2 * x[1]])
    )
    return posed(
        lambda x: (x[0] - 2) ** 2 + (x[1] - 1) ** 2,
        lambda x: 2 * (x - [2, 1]),
        [2, 2],
        constraints=[line, ellipse],
    )


def hs35() -> Arguments:
    bends, slopes = np.array([[4.0, 2, 2], [2, 4, 0], [2, 0, 2]]), np.array([-8.0, -6, -4])
    uses = np.array([1.0, 1, 2])
    return posed(
        lambda x: 9 + slopes @ x + x @ bends @ x / 2,
        lambda x: slopes + bends @ x,
        [0.5] * 3,
        bounds=[(0, None)] * 3,
        constraints=[at_least_zero(lambda x: 3 - uses @ x, lambda _: -uses)],
    )


def hs43() -> Arguments:
    bends, slopes = np.array([1.0, 1, 2, 1]), np.array([-5.0, -5, -21, 7])
    squares = np.array([[1.0, 1, 1, 1], [1, 2, 1, 2], [2, 1, 1, 0]])
    lines, levels = np.array([[-1.0, 1, -1, 1], [1, 0, 0, 1], [-2, 1, 0, 1]]), np.array([8.0, 10, 5])
    rooms = at_least_zero(lambda x: levels + lines @ x - squares @ x**2, lambda x: lines - 2 * squares * x)
    return posed(
        lambda x: bends @ x**2 + slopes @ x, lambda x: 2 * bends * x + slopes, [0] * 4, constraints=[rooms]
    )


def can() -> Arguments:
    volume = zero(
        lambda x: np.pi * x[0] ** 2 * x[1] - 330, lambda x: np.pi * np.array([2 * x[0] * x[1], x[0] ** 2])
    )
    return posed(
        lambda x: 2 * np.pi * x[0] * (x[0] + x[1]),
        lambda x: 2 * np.pi * np.array([2 * x[0] + x[1], x[0]]),
        [1, 1],
        bounds=[(0.1, None)] * 2,
        constraints=[volume],
    )


def loaded_die() -> Arguments:
    faces = np.arange(1.0, 7)
    moments = [zero(lambda p: p.sum() - 1, np.ones_like), zero(lambda p: faces @ p - 4.5, lambda _: faces)]
    return posed(
        lambda p: p @ np.log(p),
        lambda p: np.log(p) + 1,
        [1 / 6] * 6,
        bounds=[(1e-9, 1)] * 6,
        constraints=moments,
    )


def sharpe(size: int) -> Arguments:
    random = np.random.default_rng(1)
    risk, gain = np.cov(random.normal(size=(size, 3 * size))) / 25, random.uniform(0.02, 0.15, size)
    return posed(
        lambda w: -(gain @ w) / np.sqrt(w @ risk @ w),
        lambda w: (gain @ w) * (risk @ w) / (w @ risk @ w) ** 1.5 - gain / np.sqrt(w @ risk @ w),
        [1 / size] * size,
        bounds=[(0, 1)] * size,
        constraints=[zero(lambda w: w.sum() - 1, np.ones_like)],
    )


def normal_likelihood() -> Arguments:
    y = np.random.default_rng(1).normal(3, 2, 100)
    return posed(
        lambda p: len(y) * np.log(p[1]) + ((y - p[0]) ** 2).sum() / 2 / p[1] ** 2,
        lambda p: np.array(
            [(p[0] - y).sum() / p[1] ** 2, len(y) / p[1] - ((y - p[0]) ** 2).sum() / p[1] ** 3]
        ),
        [0, 1],
        bounds=[(None, None), (1e-6, None)],
    )


def non_negative_squares(size: int) -> Arguments:
    random = np.random.default_rng(1)
    rows, y = random.normal(size=(30, size)), random.normal(size=30)
    return posed(
        lambda x: ((rows @ x - y) ** 2).sum(),
        lambda x: 2 * rows.T @ (rows @ x - y),
        [1] * size,
        bounds=[(0, None)] * size,
    )


def decay(**more: Any) -> Arguments:
    t = np.linspace(0, 4, 50)
    y = 2.5 * np.exp(-1.3 * t) + np.random.default_rng(1).normal(0.5, 0.1, len(t))

    def gradient(p: Array) -> Any:
        shape = np.exp(-p[1] * t)
        misses = p[0] * shape + p[2] - y
        return 2 * np.array([misses @ shape, -p[0] * (misses * t) @ shape, misses.sum()])

    return posed(lambda p: ((p[0] * np.exp(-p[1] * t) + p[2] - y) ** 2).sum(), gradient, [1, 1, 1], **more)


def problems() -> Problems:
    yield "decay, 3", decay()
    yield "decay, 3, bounds", decay(bounds=[(0, 10)] * 3)
    yield "HS5, 2, bounds", hs5()
    yield "normal likelihood, 2, bounds", normal_likelihood()
    yield "non-negative squares, 8, bounds", non_negative_squares(8)
    yield "HS6, 2, constraints", hs6()
    yield "HS14, 2, constraints", hs14()
    yield "HS35, 3, constraints", hs35()
    yield "HS43, 4, constraints", hs43()
    yield "can, 2, constraints", can()
    yield "loaded die, 6, constraints", loaded_die()
    yield "Sharpe ratio, 20, constraints", sharpe(20)
