"""Passes over a table of 1.5 times the allowed memory, and a cold fit of one that fits, against `dd`."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from measure import GB, USER_ENVIRONMENT, run_once
from results import Results, duration
from tables import Table, generated

HEADING = (
    "Table", "Model", "Allowed", "Peak", "Passes", "Median pass", "Slowest pass", "dd", "Median / dd",
    "With the allowed memory as cache: median pass / dd",
)  # fmt: skip
COLD_HEADING = ("Table", "Linear fit, from the disk", "From the page cache", "dd")
NO_CACHE = 64e6  # bytes, for what is on its way


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def dd_seconds(path: Path, *flags: str) -> float:
    def once() -> float:
        evict(path)
        start = time.perf_counter()
        subprocess.run(["dd", f"if={path}", "of=/dev/null", "bs=1M", "status=none", *flags], check=True)
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(3))


def time_passes(build: Path, folder: Path, model: str, cache: float) -> tuple[list[tuple[float, float]], int]:
    """Each pass's bytes from the disk and its seconds, and the peak resident size."""
    files = (folder / "X.npy", folder / f"y_{model}.npy")
    command: list[str | Path] = [build / "bench/disk_passes", *files, model, str(cache)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=USER_ENVIRONMENT, text=True) as process:
        lines = [line.split() for line in process.stdout or []]
        usage = os.wait4(process.pid, 0)[2]
    return [(float(read), float(seconds)) for read, seconds in lines], 1024 * usage.ru_maxrss


def run(build: Path, shrink: int) -> Results:
    results: Results = []
    for columns in (64, 256):
        table = Table("embedding", 1_500_000_000 // columns // shrink, columns)
        with generated(table, build) as folder:
            matrix = folder / "X.npy"
            size = matrix.stat().st_size
            dd = size / dd_seconds(matrix, "iflag=nocache")
            for model in ("linear", "logistic"):
                passes, peak = time_passes(build, folder, model, NO_CACHE)
                speeds = [min(read, size) / seconds for read, seconds in passes]
                median = statistics.median(speeds)
                passes, _ = time_passes(build, folder, model, size / 1.5 - peak)
                cached = statistics.median(size / seconds for _, seconds in passes)
                sizes = (f"{size / 1.5 / GB:.2f} GB", f"{peak / GB:.2f} GB")
                rates = (f"{speed / GB:.2f} GB/s" for speed in (median, min(speeds), dd))
                shares = (f"{speed / dd:.0%}" for speed in (median, cached))
                results.append((HEADING, (str(table), model, *sizes, str(len(speeds)), *rates, *shares)))
            fit: list[str | Path] = [
                build / "thalweg",
                "fit",
                matrix,
                "--target",
                folder / "y_linear.npy",
                "--json",
            ]
            plain = dd_seconds(matrix)
            evict(matrix)
            times = (run_once(fit).seconds, run_once(fit).seconds, plain)
            results.append((COLD_HEADING, (str(table), *map(duration, times))))
    return results
