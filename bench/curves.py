"""The race of a five-parameter curve, against SciPy and Ceres with exact Jacobians from the same start.

thalweg runs as a whole process, with its check and its standard errors. The peers have their data in memory,
and each gets the loosest tolerance that brings its sum of squares within PEER_GAP of thalweg's.
"""

import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit

from measure import log, median_seconds, time_fit
from peers import Job, peer_process
from race import PEER_GAP
from results import Results, Row
from solvers import Array

Attempt = Callable[[float], tuple[float, Array]]  # from a tolerance to the seconds and the estimates

HEADING = ("Rows", "thalweg", "Passes", "Without a start", "Peer", "Its time", "Its gap", "Speed-up")
FORMULA = "x2 ~ a*exp(-k*x1) + h*exp(-((x1 - m)/w)^2)"
TRUTH = np.array([5, 0.3, 2, 6, 0.8])
START = {"a": 3.0, "k": 0.5, "h": 1.0, "m": 5.5, "w": 1.5}
TOLERANCES = (1e-2, 1e-4, 1e-6, 1e-8)
PEER_SECONDS = 30


def curve(x: Array, *parameters: float) -> Array:
    a, k, h, m, w = parameters
    values: Array = a * np.exp(-k * x) + h * np.exp(-(((x - m) / w) ** 2))
    return values


def jacobian(x: Array, *parameters: float) -> Array:
    """A row for each parameter, which is the order that MINPACK works in."""
    a, k, h, m, w = parameters
    u = (x - m) / w
    decay, peak = np.exp(-k * x), np.exp(-u * u)
    side = 2 * h / w * peak * u
    return np.array([decay, -a * x * decay, peak, side, side * u])


def prepare_scipy(path: Path) -> Job:
    x, y = np.load(path).T.copy()
    start = list(START.values())
    return lambda tolerance: curve_fit(
        curve, x, y, start, jac=jacobian, col_deriv=True, check_finite=False, ftol=tolerance
    )[0]


def run_ceres(command: list[str | Path], solver: str, tolerance: float) -> tuple[float, Array]:
    printed = subprocess.check_output([*command, str(tolerance), solver, *map(str, START.values())])
    seconds, *estimates = map(float, printed.split())
    return seconds, np.array(estimates)


def race(name: str, attempt: Attempt, gap_of: Callable[[Array], float], own_seconds: float) -> Row:
    for tolerance in TOLERANCES:
        seconds, estimates = attempt(tolerance)
        gap = gap_of(estimates)
        log(f"  {name} at {tolerance:g}: {seconds:.3g} s, gap {gap:.1e}")
        if gap <= PEER_GAP:
            break
    seconds = median_seconds(seconds, lambda: attempt(tolerance)[0])
    return (name, f"{seconds * 1e3:.0f} ms", f"{max(gap, 0):.0e}", f"{seconds / own_seconds:.1f}×")


def build_ceres(build: Path) -> bool:
    command: list[str | Path] = ["cmake", "--build", build, "--target", "ceres_curve"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def run(build: Path, shrink: int) -> Results:
    rows = 1_000_000 // shrink
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, rows)
    y = curve(x, *TRUTH) + random.normal(0, 0.2, rows)
    has_ceres = build_ceres(build)
    with tempfile.TemporaryDirectory() as folder:
        path, raw = Path(folder, "rows.npy"), Path(folder, "rows.bin")
        np.save(path, np.column_stack([x, y]))
        np.column_stack([x, y]).tofile(raw)
        start = ",".join(f"{name}={value}" for name, value in START.items())
        own = time_fit(build, path, "--curve", FORMULA, "--start", start, runs=9)
        searched = time_fit(build, path, "--curve", FORMULA)

        def gap_of(estimates: Array) -> float:
            return float(np.sum((y - curve(x, *estimates)) ** 2) / own.answer["deviance"] - 1)

        if abs(gap_of(np.array([term["estimate"] for term in searched.answer["terms"]]))) > PEER_GAP:
            raise RuntimeError("the fits with and without a start differ")
        with peer_process(partial(prepare_scipy, path)) as call:
            peers = [race("SciPy curve_fit", partial(call, PEER_SECONDS), gap_of, own.seconds)]
        for solver in ("cholesky", "qr") if has_ceres else ():
            attempt = partial(run_ceres, [build / "bench/ceres_curve", str(rows), raw], solver)
            peers.append(race(f"Ceres, dense {solver}", attempt, gap_of, own.seconds))
    cells = (
        f"{rows:,}",
        f"{own.seconds * 1e3:.1f} ms",
        str(own.answer["passes"]),
        f"{searched.seconds * 1e3:.0f} ms",
    )
    skipped: Results = [] if has_ceres else [(("Skipped", "Why"), ("Ceres", "it is not installed"))]
    return [(HEADING, (*cells, *peer)) for peer in peers] + skipped
