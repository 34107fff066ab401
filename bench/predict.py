"""`thalweg predict` on a mapped matrix, as a whole process, against one plain read of the same file."""

import subprocess
import time
from pathlib import Path

from measure import USER_ENVIRONMENT, median_seconds, printed_seconds, time_fit
from results import Results
from tables import Table, generated

HEADING = ("Table", "Model", "thalweg predict", "One plain read", "Ratio")
RUNS = 9


def time_predict(build: Path, model: Path, table: Path) -> float:
    def once() -> float:
        start = time.perf_counter()
        command: list[str | Path] = [build / "thalweg", "predict", model, table]
        subprocess.run(command, stdout=subprocess.DEVNULL, env=USER_ENVIRONMENT, check=True)
        return time.perf_counter() - start

    return median_seconds(once(), once, RUNS)


def run(build: Path, shrink: int) -> Results:
    table = Table("embedding", 200_000 // shrink, 1024)
    results: Results = []
    with generated(table, build) as folder:
        matrix, saved = folder / "X.npy", folder / "model.json"
        for model in ("linear", "logistic"):
            target = folder / f"y_{model}.npy"
            time_fit(build, matrix, "--target", target, "--model", model, "--save", saved, runs=1)
            own = time_predict(build, saved, matrix)
            floor = printed_seconds(build / "bench/plain_read", matrix)
            cells = (f"{own * 1e3:.1f} ms", f"{floor * 1e3:.1f} ms", f"{own / floor:.2f}")
            results.append((HEADING, (str(table), model, *cells)))
    return results
