"""The race of large constrained problems against Ipopt, with MUMPS and exact derivatives, through CasADi.

thalweg is timed as a whole process, which reads the problem and writes its answer. Ipopt is timed on its
solve alone, with its derivatives built.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import casadi
import numpy as np

from measure import log, median_seconds, time_command
from peers import Job, peer_process
from results import Results, duration

PROBLEMS = Path(__file__).resolve().parents[1] / "tests/data/minimize/files"
HEADING = ("Problem", "Unknowns", "Constraints", "thalweg", "Iterations", "Ipopt", "Its excess", "Speed-up")
LIMIT_SECONDS = 120


@dataclass
class Model:
    """The unknowns with their starts and bounds, and expressions that must be zero."""

    unknowns: list[Any] = field(default_factory=list)
    numbers: list[np.ndarray] = field(default_factory=list)
    zeros: list[Any] = field(default_factory=list)

    def add(self, shape: tuple[int, int], start: Any, low: Any = -np.inf, high: Any = np.inf) -> Any:
        self.unknowns.append(casadi.SX.sym("v", *shape))
        self.numbers.append(
            np.array([np.broadcast_to(each, shape).ravel("F") for each in (start, low, high)])
        )
        return self.unknowns[-1]


def catenary(model: Model, n: int) -> Any:
    along = np.arange(n + 1)[:, None] / n
    height = model.add((n + 1, 1), 4 * along**2 - 2 * along + 1)
    slope = model.add((n + 1, 1), 8 * along - 2)
    weights = np.r_[0.5, np.ones(n - 1), 0.5] / n
    stretch = casadi.hypot(1, slope)
    model.zeros += [
        casadi.diff(height) - (slope[1:] + slope[:-1]) / (2 * n),
        casadi.dot(weights, stretch) - 4,
    ]
    model.zeros += [height[0] - 1, height[-1] - 3]
    return casadi.dot(weights, height * stretch)


def chained(model: Model, n: int) -> Any:
    x = model.add((n, 1), 1.1 * np.cos(np.pi * np.arange(1, n + 1))[:, None] - 0.1)
    left, middle, right = (x[k : n - 2 + k] for k in range(3))
    waves = casadi.sin(middle - right) * casadi.sin(middle + right)
    model.zeros.append(3 * middle**3 + 4 * middle + 2 * right + waves - left * casadi.exp(left - middle) - 8)
    return 100 * casadi.sumsqr(x[:-1] ** 2 - x[1:]) + casadi.sumsqr(x[:-1] - 1)


def heating(model: Model, n: int) -> Any:
    plate = model.add((n + 1, n + 1), 0, high=0.185)
    heater = model.add((n - 1, n - 1), 2, 1.5, 4.5)
    inside = plate[1:n, 1:n]
    bends = casadi.diff(plate[:, 1:n], 2, 0) + casadi.diff(plate[1:n, :], 2, 1)
    model.zeros += [-bends - (inside - inside**3 + heater) / n**2, plate[:, [0, n]], plate[[0, n], 1:n]]
    sag = np.arange(1, n) / n * (np.arange(1, n) / n - 1)
    return (casadi.sumsqr(inside - 1 - 2 * (sag + sag[:, None])) + casadi.sumsqr(heater) / 1000) / (2 * n**2)


def torsion(model: Model, n: int) -> Any:
    to_edge = (n / 2 - abs(np.arange(n + 1) - n / 2)) / n
    room = np.minimum(to_edge, to_edge[:, None])
    stress = model.add((n + 1, n + 1), 0, -room, room)
    strain = casadi.sumsqr(casadi.diff(stress[:, :n], 1, 0)) + casadi.sumsqr(casadi.diff(stress[:n, :], 1, 1))
    return strain / 2 - 5 * casadi.sum(stress[:n, :n]) / n**2


SIZES: dict[Callable[[Model, int], Any], int] = {
    catenary: 20_000,
    chained: 100_000,
    heating: 150,
    torsion: 300,
}


def ipopt(describe: Callable[[Model, int], Any], n: int) -> Job:
    model = Model()
    objective = describe(model, n)
    problem = {"x": casadi.veccat(*model.unknowns), "f": objective, "g": casadi.veccat(*model.zeros)}
    quiet: dict[str, Any] = {"print_time": False, "ipopt": {"print_level": 0, "sb": "yes"}}
    solver = casadi.nlpsol("peer", "ipopt", problem, quiet)
    start, low, high = np.hstack(model.numbers)
    return lambda: float(solver(x0=start, lbx=low, ubx=high, lbg=0, ubg=0)["f"])


def race(build: Path, describe: Callable[[Model, int], Any], n: int) -> Results:
    name = describe.__name__
    own = time_command(build, "minimize", PROBLEMS / f"{name}.opt", "--set", f"n={n}")
    with peer_process(partial(ipopt, describe, n)) as call:
        first, objective = call(LIMIT_SECONDS)
        seconds = median_seconds(first, lambda: call(LIMIT_SECONDS)[0])
    log(f"{name}: thalweg {own.answer['objective']}, Ipopt {objective}")
    sizes = (f"{len(own.answer[key]):,}" for key in ("x", "constraints"))
    times = (duration(own.seconds), str(own.answer["iterations"]), duration(seconds))
    excess = (objective - own.answer["objective"]) / abs(objective)
    return [(HEADING, (f"`{name}`", *sizes, *times, f"{excess:.0e}", f"{seconds / own.seconds:.1f}×"))]


def run(build: Path, shrink: int) -> Results:
    return [row for describe, n in SIZES.items() for row in race(build, describe, max(n // shrink, 10))]
