"""Runs the benchmarks. The results go to standard output as Markdown, and each run to standard error."""

import argparse
import os
import platform
import re
import subprocess
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from measure import GB, USER_ENVIRONMENT, log, median_seconds, printed_seconds, time_fit
from peers import HANDICAPS, peer_process, reading
from race import Outcome, Race
from results import Results, Row, duration, print_markdown
from solvers import MAIN_MODELS, SOLVERS
from tables import Table, generated, memory_figure, shortage

HERE = Path(__file__).resolve().parent
NUMPY = "NumPy normal equations"

RACE_HEADING = (
    "Table", "Model", "thalweg", "Passes", "Gap", "Best peer", "Its time", "Its gap", "Speed-up",
    "One plain read", "Memory beyond the file",
)  # fmt: skip
CSV_HEADING = ("Table", "Size", "thalweg, reading and fitting", "polars, reading", "pandas, reading")
TINY_HEADING = ("Table", "`tw_fit`", "`thalweg fit`, the whole process")


def gap(objective: float, least: float) -> str:
    return f"{objective / least - 1:.0e}" if objective > least else "0"


def race_cells(outcome: Outcome) -> Row:
    own, peer = outcome.own, outcome.peer
    own_cells = (duration(own.seconds), str(own.answer["passes"]), gap(outcome.own_objective, outcome.least))
    if peer is None:
        return (*own_cells, "none", "", "", "")
    name = peer.name if peer.close else f"{peer.name} (no peer reached the gap)"
    speed_up = f"{peer.seconds / own.seconds:.1f}×"
    return (*own_cells, name, duration(peer.seconds), gap(peer.objective, outcome.least), speed_up)


@dataclass
class RaceBenchmark:
    table: Table
    favourites: dict[str, str] = field(default_factory=dict)  # the likely best peer for a model
    only_favourites: bool = False
    limit: float = 120

    def peers(self, model: str) -> list[str]:
        names = sorted(SOLVERS[model], key=lambda name: name != self.favourites.get(model))
        return [name for name in names if not self.only_favourites or name == self.favourites.get(model)]

    def run(self, build: Path, folder: Path) -> Results:
        plain_read = duration(printed_seconds(build / "bench/plain_read", folder / "X.npy"))
        results: Results = []
        for model in MAIN_MODELS:
            outcome = Race(build, folder, model, self.peers(model), self.limit).run()
            memory = f"{outcome.own.peak_bytes / 1e6:,.0f} MB"
            results.append((RACE_HEADING, (str(self.table), model, *race_cells(outcome), plain_read, memory)))
        return results


@dataclass
class CsvBenchmark:
    table: Table
    limit: float = 120

    def read_seconds(self, path: Path, library: str) -> float:
        with peer_process(partial(reading, path, library)) as call:
            seconds, _ = call(self.limit)
            return median_seconds(seconds, lambda: call(self.limit)[0])

    def run(self, build: Path, folder: Path) -> Results:
        path = folder / "table.csv"
        own = time_fit(build, path, "--target", "y")
        if own.answer["rows_used"] != self.table.rows:
            raise RuntimeError(f"thalweg used {own.answer['rows_used']} of {self.table.rows} rows")
        times = [own.seconds, self.read_seconds(path, "polars"), self.read_seconds(path, "pandas")]
        size = f"{path.stat().st_size / 1e6:,.0f} MB"
        return [(CSV_HEADING, (f"{self.table}, and the target", size, *map(duration, times)))]


BENCHMARKS: dict[str, RaceBenchmark | CsvBenchmark] = {
    "embedding": RaceBenchmark(Table("embedding", 200_000, 1024)),
    "tabular": RaceBenchmark(Table("tabular", 200_000, 1024), {"logistic": "glum"}),
    "independent": RaceBenchmark(
        Table("independent", 200_000, 1024), {"linear": "scikit-learn lsqr", "logistic": "scikit-learn lbfgs"}
    ),
    "tall": RaceBenchmark(Table("tabular", 4_000_000, 32, "float64")),
    "csv": CsvBenchmark(Table("tabular", 1_970_000, 31, "csv")),
    # The other peers copy the table, which does not fit in memory twice, or take many minutes.
    "huge": RaceBenchmark(
        Table("embedding", 1_000_000, 4096), {"linear": NUMPY}, only_favourites=True, limit=300
    ),
}
# Each has run(build, shrink).
MODULES = [
    "models",
    "curves",
    "priors",
    "stochastic",
    "sparse",
    "network",
    "predict",
    "disk",
    "ranks",
    "constrained",
    "global",
    "callables",
    "survey",
    "estimators",
]
NAMES = ["tiny", *BENCHMARKS, "lbfgs", *MODULES]


def run_tiny(build: Path) -> Results:
    path = HERE.parent / "examples/longley.csv"
    call = printed_seconds(build / "bench/tiny_fit", path, "employed")
    process = time_fit(build, path, "--target", "employed", runs=51)
    return [
        (TINY_HEADING, ("Longley, 16 × 6, with standard errors", duration(call), duration(process.seconds)))
    ]


def run_lbfgs(build: Path) -> Results:
    program = build / "bench/lbfgs_race"
    if not program.exists():
        return [(("Skipped", "Why"), ("L-BFGS", "libLBFGS or NLopt is not installed"))]
    lines = subprocess.check_output([program], text=True, env=USER_ENVIRONMENT).splitlines()
    heading, _, *rows = (tuple(line.strip("| ").split(" | ")) for line in lines)
    return [(heading, row) for row in rows]


def run_benchmark(name: str, build: Path, shrink: int) -> Results:
    if name == "tiny":
        return run_tiny(build)
    if name == "lbfgs":
        return run_lbfgs(build)
    if name in MODULES:
        results: Results = import_module(name).run(build, shrink)
        return results
    table = replace(BENCHMARKS[name].table, rows=BENCHMARKS[name].table.rows // shrink)
    if reason := shortage(table, build):
        log(f"Skipping {name}: {reason}")
        return [(("Skipped", "Why"), (str(table), reason))]
    with generated(table, build) as folder:
        return replace(BENCHMARKS[name], table=table).run(build, folder)


def describe_setting(build: Path) -> str:
    processor = re.findall(
        r"Model name: *(.*)", subprocess.check_output(["lscpu"], text=True, env={"LC_ALL": "C"})
    )
    packages = re.findall(r"^[\w-]+", (HERE / "requirements.txt").read_text(), re.MULTILINE)
    programs = [subprocess.check_output([build / "thalweg", "--version"], text=True).strip()]
    programs += [f"{package} {version(package)}" for package in packages]
    handicaps = [f"{name}={USER_ENVIRONMENT[name]}" for name in HANDICAPS if name in USER_ENVIRONMENT]
    return (
        f"Hardware: {', '.join(processor)} ({platform.machine()}), {len(os.sched_getaffinity(0))} cores, "
        f"{memory_figure('MemTotal') / GB:.0f} GB of memory.\nSoftware: {', '.join(programs)}."
        + (f"\nthalweg ran with {' and '.join(handicaps)}, and the peers without." if handicaps else "")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--shrink", type=int, default=1, help="divide the rows by this, for a quick trial")
    arguments = parser.parse_intermixed_args()
    names = " ".join(arguments.names).replace(",", " ").split() or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(NAMES)}")

    build = arguments.build.resolve()
    results: Results = []
    try:
        for name in names:
            results += run_benchmark(name, build, arguments.shrink)
    finally:  # a late failure or Ctrl-C should not lose the minutes before it
        print(f"\n{describe_setting(build)}")
        print_markdown(results)


if __name__ == "__main__":
    main()
