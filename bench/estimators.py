"""The Python estimators against the command line on a large array, and scikit-learn on a small one.

All run with their defaults, so on the small one thalweg converges and gives standard errors, and scikit-learn
does neither. Each time includes reading `coef_`."""

import os
import subprocess
import sys
import time
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from measure import USER_ENVIRONMENT, MemoryWatch, median_seconds, time_fit
from results import Results, duration
from tables import Table, generated

LARGE_HEADING = ("Table", "Estimator", "Its time", "Command line", "Ratio", "Memory beyond the file")
SMALL_HEADING = ("Table", "Estimator", "thalweg", "scikit-learn", "Speed-up")
ESTIMATORS = {
    "LinearRegression": ("linear", []),
    "LogisticRegression": ("logistic", ["--prior", "normal:1"]),
}


def coefficients(estimator: Any, X: Any, y: Any) -> Any:
    return estimator().fit(X, y).coef_


def time_large(name: str, folder: Path) -> None:
    """Prints the seconds and the peak memory. Like the command line, each run maps the file afresh."""
    import thalweg

    estimator = getattr(thalweg, name)

    def once() -> float:
        start = time.perf_counter()
        files = (folder / "X.npy", folder / f"y_{ESTIMATORS[name][0]}.npy")
        coefficients(estimator, *(np.load(file, mmap_mode="r") for file in files))
        return time.perf_counter() - start

    watch = MemoryWatch(os.getpid())
    before = watch.present_bytes()
    watch.start()
    print(median_seconds(once(), once, 5), watch.peak_bytes - before)


def run_large(build: Path, shrink: int) -> Results:
    table = Table("embedding", 200_000 // shrink, 1024)
    results: Results = []
    with generated(table, build) as folder:
        for name, (model, prior) in ESTIMATORS.items():
            options = [
                "--target",
                str(folder / f"y_{model}.npy"),
                "--model",
                model,
                "--no-std-errors",
                *prior,
            ]
            command_line = time_fit(build, folder / "X.npy", *options, runs=5).seconds
            environment = {**USER_ENVIRONMENT, "PYTHONPATH": str(build / "python")}
            printed = subprocess.check_output([sys.executable, __file__, name, folder], env=environment)
            seconds, memory = map(float, printed.split())
            cells = (duration(seconds), duration(command_line), f"{seconds / command_line:.2f}")
            results.append((LARGE_HEADING, (str(table), name, *cells, f"{memory / 1e6:,.0f} MB")))
    return results


def run_small(build: Path) -> Results:
    sys.path.insert(0, str(build / "python"))
    from sklearn import linear_model

    import thalweg

    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 5))
    eta = X @ rng.normal(size=5) / 2
    targets = {
        "LinearRegression": eta + rng.normal(size=200),
        "LogisticRegression": (eta + rng.logistic(size=200) > 0).astype(int),
        "PoissonRegressor": rng.poisson(np.exp(eta)),
    }
    results: Results = []
    for name, y in targets.items():
        own, peer = (
            min(timeit.repeat(partial(coefficients, getattr(package, name), X, y), number=50, repeat=9)) / 50
            for package in (thalweg, linear_model)
        )
        results.append(
            (SMALL_HEADING, ("200 × 5", name, duration(own), duration(peer), f"{peer / own:.1f}×"))
        )
    return results


def run(build: Path, shrink: int) -> Results:
    return run_large(build, shrink) + run_small(build)


if __name__ == "__main__":
    time_large(sys.argv[1], Path(sys.argv[2]))
