"""Two ranks against one, and the cost model of docs/clusters.md against counted bytes and measured times."""

import json
import re
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import REPEAT_FOR_SECONDS, USER_ENVIRONMENT, log
from results import Results, Row, duration
from tables import Table, generated

COLUMNS = 1024
SLOW_LINK = "1gbit"
SLOW_BYTES_PER_SECOND = 1e9 / 8
NAMESPACES = Path(__file__).resolve().parents[1] / "scripts/two-namespaces"
MPIRUN = ["mpirun", "--allow-run-as-root"]

SPEED_HEADING = (
    "Table", "Fit", "Passes", "One rank", "Two ranks", "Speed-up", "Two threads' speed-up", "Serial part",
    "The model's two ranks", "Largest difference",
)  # fmt: skip
LINK_HEADING = (
    "Table", "Fit", "The model's bytes", "Counted", "The model's time at 1 Gbit/s", "Measured",
)  # fmt: skip


@dataclass
class Case:
    model: str
    std_errors: bool

    def __str__(self) -> str:
        return self.model + (", with standard errors" if self.std_errors else "")

    def words(self, folder: Path) -> list[str | Path]:
        choice = "--std-errors" if self.std_errors else "--no-std-errors"
        target = folder / f"y_{self.model}.npy"
        return ["fit", folder / "X.npy", "--target", target, "--model", self.model, choice, "--json"]


CASES = [Case("linear", True), Case("linear", False), Case("logistic", False)]


def run_once(command: list[str | Path], **variables: str) -> dict[str, Any]:
    """The answer, with the bytes that crossed if they were counted. Its seconds leave out mpirun's start."""
    done = subprocess.run(
        command, env=USER_ENVIRONMENT | variables, capture_output=True, text=True, check=True
    )
    crossed = re.search(r"(\d+) bytes crossed", done.stderr)
    return {**json.loads(done.stdout), "crossed": int(crossed[1]) if crossed else None}


def run_timed(*command: str | Path, **variables: str) -> dict[str, Any]:
    answers = [run_once(list(command), **variables)]
    while len(answers) < 3 and answers[0]["seconds"] < REPEAT_FOR_SECONDS / 2:
        answers.append(run_once(list(command), **variables))
    return {**answers[0], "seconds": statistics.median(answer["seconds"] for answer in answers)}


def model_bytes(case: Case, answer: dict[str, Any]) -> tuple[float, float]:
    """Of sums and of sketches, between two ranks. A sum goes there and back; half a sketch, each way."""
    terms = COLUMNS + 1
    sketch = re.search(r"sketch of (\d+) rows", answer["solver"])
    sketches = [int(sketch[1])] if sketch else []
    if sketch and case.model != "linear":
        sketches.append(2 * terms)  # for the check
    numbers: float = answer["passes"] * terms + max(len(sketches), 1) * terms**2 / 2 + 9 * terms
    numbers += 128 * terms if sketch else 0
    return 2 * 8 * numbers, 4 * terms * sum(sketches)


def largest_difference(one: dict[str, Any], other: dict[str, Any]) -> float:
    pairs = zip(one["terms"], other["terms"], strict=True)
    return max(float(abs(a["estimate"] - b["estimate"]) / max(1, abs(a["estimate"]))) for a, b in pairs)


def serial_seconds(build: Path, small: Path, case: Case) -> float:
    """All that is left of a fit when there are hardly any rows: factoring, inverting, and solving."""
    words = Case("linear", case.std_errors).words(small)
    seconds: float = run_timed(build / "thalweg", *words, "--method", "normal", "--threads", "1")["seconds"]
    return seconds * (1 if case.model == "linear" else 2)


def measure(build: Path, folder: Path, serial: float, case: Case) -> tuple[Row, Row]:
    log(f"ranks: {case}")
    words = [build / "thalweg-mpi", *case.words(folder), "--threads", "1"]
    threads = run_timed(build / "thalweg", *case.words(folder), "--threads", "2")
    one, two = (run_timed(*MPIRUN, "-n", count, *words) for count in ("1", "2"))
    speed = (
        str(two["passes"]), duration(one["seconds"]), duration(two["seconds"]),
        f"{one['seconds'] / two['seconds']:.2f}×", f"{one['seconds'] / threads['seconds']:.2f}×",
        duration(serial), duration(serial + (one["seconds"] - serial) / 2),
        f"{largest_difference(threads, two):.0e}",
    )  # fmt: skip
    sums, sketches = model_bytes(case, two)
    expected = sums + sketches
    travel = (sums + sketches / 2) / SLOW_BYTES_PER_SECOND  # the halves go at once
    try:
        slow = run_once([NAMESPACES, *words], RATE=SLOW_LINK)
    except subprocess.CalledProcessError as refusal:
        log(f"No network namespaces here: {refusal.stderr}")
        return speed, (f"{expected / 1e6:.1f} MB", "", "", "")
    link = (
        f"{expected / 1e6:.1f} MB", f"{slow['crossed'] / 1e6:.1f} MB",
        duration(two["seconds"] + travel), duration(slow["seconds"]),
    )  # fmt: skip
    return speed, link


def run(build: Path, shrink: int) -> Results:
    table = Table("embedding", 400_000 // shrink, COLUMNS)
    if not (build / "thalweg-mpi").exists():
        return [(("Skipped", "Why"), ("Ranks", "MPI is not installed"))]
    with generated(Table("embedding", COLUMNS + COLUMNS // 4, COLUMNS), build) as small:
        serials = [serial_seconds(build, small, case) for case in CASES]
    results: Results = []
    with generated(table, build) as folder:
        for case, serial in zip(CASES, serials, strict=True):
            speed, link = measure(build, folder, serial, case)
            results += [
                (SPEED_HEADING, (str(table), str(case), *speed)),
                (LINK_HEADING, (str(table), str(case), *link)),
            ]
    return results
