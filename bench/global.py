"""Races `thalweg minimize --global` against SCIP on bench/problems. Both must close the gap to 1e-6."""

import argparse
import json
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from measure import USER_ENVIRONMENT, log, median_seconds
from results import Results, duration, print_markdown
from scip_model import read_model

PROBLEMS = sorted((Path(__file__).resolve().parent / "problems").glob("*.opt"))
LIMIT_SECONDS = 60
GAP = 1e-6
AGREEMENT = 1e-4  # SCIP's points may break the constraints by 1e-6, which buys them a little

HEADING = ("Problem", "Objective", "thalweg", "Boxes", "SCIP", "Its nodes")
TOTAL_HEADING = ("Problems", "Limit", "thalweg proves", "SCIP proves", "Speed-up, by geometric mean")


@dataclass
class Attempt:
    seconds: float  # from the problem's text to the answer for thalweg, and from a built model for SCIP
    proven: bool
    objective: float
    nodes: int

    def cells(self) -> tuple[str, str]:
        return duration(self.seconds) if self.proven else "no proof", f"{self.nodes:,}"


def own_attempt(build: Path, path: Path, limit: float) -> Attempt:
    words = [str(path), "--global", "--json", "--quiet", "--max-time", str(limit)]
    done = subprocess.run(
        [build / "thalweg", "minimize", *words], capture_output=True, env=USER_ENVIRONMENT, check=False
    )
    answer = json.loads(done.stdout)
    return Attempt(answer["seconds"], answer["optimum"] == "global", answer["objective"], answer["boxes"])


def scip_attempt(path: Path, limit: float) -> Attempt:
    model = read_model(path.read_text(encoding="utf-8"))
    model.hideOutput()
    model.setParams({"limits/time": limit, "limits/gap": GAP, "limits/absgap": GAP})
    start = time.perf_counter()
    model.optimize()
    seconds = time.perf_counter() - start
    proven = model.getStatus() in ("optimal", "gaplimit")
    return Attempt(seconds, proven, model.getPrimalbound(), model.getNTotalNodes())


def race(build: Path, path: Path, limit: float) -> tuple[Attempt, Attempt]:
    own, peer = own_attempt(build, path, limit), scip_attempt(path, limit)
    own.seconds = median_seconds(own.seconds, lambda: own_attempt(build, path, limit).seconds)
    if peer.proven:
        peer.seconds = median_seconds(peer.seconds, lambda: scip_attempt(path, limit).seconds)
    log(f"{path.stem}: thalweg {own}, SCIP {peer}")
    difference = abs(own.objective - peer.objective) / max(1, abs(own.objective))
    if own.proven and peer.proven and difference > AGREEMENT:
        log(f"{path.stem}: the two proofs disagree")
    return own, peer


def run(build: Path, shrink: int, limit: float = LIMIT_SECONDS) -> Results:
    """The mean is over the problems that both prove, so that it does not depend on the limit."""
    limit /= shrink
    races = {path.stem: race(build, path, limit) for path in PROBLEMS}
    results: Results = [
        (HEADING, (name, f"{own.objective:.8g}", *own.cells(), *peer.cells()))
        for name, (own, peer) in races.items()
    ]
    ratios = [peer.seconds / own.seconds for own, peer in races.values() if own.proven and peer.proven]
    counts = [str(sum(pair[side].proven for pair in races.values())) for side in (0, 1)]
    speed_up = f"{statistics.geometric_mean(ratios):.1f}× on the {len(ratios)} that both prove"
    return [*results, (TOTAL_HEADING, (str(len(races)), duration(limit), *counts, speed_up))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--limit", type=float, default=LIMIT_SECONDS, help="seconds for each problem")
    arguments = parser.parse_args()
    print_markdown(run(arguments.build.resolve(), 1, arguments.limit))
