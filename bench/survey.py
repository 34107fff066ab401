"""Every command, model, method and file format at three sizes, beside its best peer, worst first.

A peer runs at the loosest tolerance at which its figures agree with thalweg's. A process cannot be compared
with a warm call on a tiny input, so there thalweg is called from Python, and its process is held to a budget.
"""

import argparse
import json
import math
import multiprocessing
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

import survey_curves
import survey_formulas
import survey_models
from measure import GB, USER_ENVIRONMENT, log, printed_seconds
from peers import Job, NoAnswerError, peer_process
from results import Results, Row, duration, print_markdown
from survey_case import SIZES, Case, Figures, Peer, Size

CASES = {case.name: case for case in (*survey_models.CASES, *survey_curves.CASES, *survey_formulas.CASES)}
HEADING = (
    "Case", "Through", "Usual size", "Least speed-up", "Tiny process", "Tiny / peer", "Usual / peer",
    "Tenfold / peer", "Best peer at tenfold", "Growth (the job's)", "Plain reads",
)  # fmt: skip
TINY_BUDGET_SECONDS, RESOLUTION_SECONDS = 0.02, 1e-4
REPEAT_FOR_SECONDS, MOST_RUNS = 0.1, 20
PATIENCE, GRACE_SECONDS = 3, 0.1  # a peer is given up at this many times thalweg's time, plus the grace
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")


@dataclass
class Timing:
    seconds: float
    figures: Figures
    name: str = "thalweg"
    finished: bool = True


def processor_seconds() -> float:
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)


def fastest(once: Callable[[], Timing], first: Timing) -> Timing:
    """The first run may be cold, so only a long one stands alone."""
    runs = [first]
    while len(runs) < MOST_RUNS and first.seconds < 10 * REPEAT_FOR_SECONDS:
        runs.append(once())
        if sum(run.seconds for run in runs) > REPEAT_FOR_SECONDS:
            break
    return min(runs, key=lambda run: run.seconds)


def agree(case: Case, own: Figures, other: Figures) -> bool:
    """An objective is of second order in an error of the point, and any other figure of first."""
    allowed = [case.accuracy, *[math.sqrt(case.accuracy)] * (len(own) - 1)]
    return all(abs(a - b) <= share * max(abs(a), 1) for a, b, share in zip(own, other, allowed, strict=False))


@dataclass
class Survey:
    build: Path
    one_thread: bool = False
    sizes: tuple[Size, ...] = SIZES
    start_seconds: float = 0

    def clock(self) -> float:
        return processor_seconds() if self.one_thread else time.perf_counter()

    def process(self, *words: str) -> tuple[float, bytes]:
        start = self.clock()
        output = subprocess.check_output([self.build / "thalweg", *words], env=USER_ENVIRONMENT)
        return self.clock() - start, output

    def command(self, case: Case, size: Size) -> Timing:
        seconds, output = self.process(*case.words(size), "--quiet")
        seconds = max(seconds - self.start_seconds, RESOLUTION_SECONDS)  # no peer pays for Python's start
        if case.front == "C":
            answer = json.loads(output)
            seconds = min(seconds, answer.get("fit_seconds", answer["seconds"]))
        return Timing(seconds, case.figures(output))

    def prepare(self, name: str, size: Size, peer: int | None, folder: Path) -> Job:
        """Runs in a process of its own. The job takes a tolerance, and ends the process at a limit."""
        os.chdir(folder)
        sys.path.insert(0, str(self.build / "python"))
        case, timer = CASES[name], signal.ITIMER_PROF if self.one_thread else signal.ITIMER_REAL
        attempt = (
            case.call(import_module("thalweg"), size)
            if peer is None
            else case.attempt(case.peers[peer], size)
        )

        def job(tolerance: float, limit: float = 0) -> Timing | None:
            if attempt is None:
                return None
            signal.setitimer(timer, limit)
            start = self.clock()
            answer = attempt(tolerance)
            seconds = self.clock() - start
            signal.setitimer(timer, 0)
            return Timing(seconds, answer())

        return job

    def own(self, case: Case, size: Size) -> Timing:
        if size == "tiny" or case.front == "Python":
            with peer_process(partial(self.prepare, case.name, size, None, Path.cwd()), "forkserver") as call:
                if first := call(None, 0)[1]:
                    return fastest(lambda: call(None, 0)[1], first)
        once = partial(self.command, case, size)
        return fastest(once, once())

    def peer(self, case: Case, size: Size, peer: Peer, own: Timing, limit: float) -> Timing:
        prepare = partial(self.prepare, case.name, size, case.peers.index(peer), Path.cwd())
        with peer_process(prepare, "forkserver") as call, suppress(NoAnswerError):
            for tolerance in peer.tolerances:
                first: Timing = call(None, tolerance, limit + GRACE_SECONDS)[1]
                if agree(case, own.figures, first.figures):
                    best = fastest(lambda: call(None, tolerance)[1], first)  # noqa: B023
                    return Timing(best.seconds, best.figures, peer.name)
            log(f"{case.name}, {size}: {peer.name} gives {first.figures}, and thalweg {own.figures}")
            return Timing(math.inf, first.figures, "none agrees", finished=False)
        return Timing(limit, [], "none in time", finished=False)

    def best_peer(self, case: Case, size: Size, own: Timing) -> Timing:
        best = Timing(math.inf, [], "none", finished=False)
        for peer in case.peers:
            other = self.peer(case, size, peer, own, min(PATIENCE * own.seconds, best.seconds))
            best = min(best, other, key=lambda timing: (not timing.finished, timing.seconds))
        return best

    def row(self, case: Case, read_rate: float) -> tuple[float, Row]:
        own, peer, shapes, process, reads = {}, {}, {}, "", ""
        for size in self.sizes:
            with tempfile.TemporaryDirectory(dir=self.build) as folder, chdir(folder):
                shapes[size] = case.write(size, self.build)
                own[size] = self.own(case, size)
                peer[size] = self.best_peer(case, size, own[size])
                if size == "tiny" and case.front != "Python":
                    seconds = min(self.process(*case.words(size), "--quiet")[0] for _ in range(3))
                    process = duration(seconds) + (" (over budget)" if seconds > TINY_BUDGET_SECONDS else "")
                if size == "tenfold" and case.bytes_to_read():
                    reads = f"{own[size].seconds * read_rate / case.bytes_to_read():,.0f}"
        worst = min(self.sizes, key=lambda size: peer[size].seconds / own[size].seconds)
        speed_up = peer[worst].seconds / own[worst].seconds
        times = (pair(own[size], peer[size]) if size in own else "" for size in SIZES)
        both = "usual" in own and "tenfold" in own
        growth = f"{own['tenfold'].seconds / own['usual'].seconds:.1f} ({case.growth:g})" if both else ""
        least = f"{'' if peer[worst].finished else 'over '}{speed_up:.2g}×" if speed_up < math.inf else ""
        last = peer[self.sizes[-1]].name
        return speed_up, (
            case.name,
            case.front,
            shapes.get("usual", ""),
            least,
            process,
            *times,
            last,
            growth,
            reads,
        )

    def read_rate(self) -> float:
        """In bytes a second, of a mapped file."""
        with tempfile.NamedTemporaryFile(dir=self.build, suffix=".npy") as file:
            np.save(file.name, np.ones(GB // 40))
            return GB / 5 / printed_seconds(self.build / "bench/plain_read", file.name)

    def run(self, pattern: str = "") -> Results:
        if self.one_thread:
            for environment in (os.environ, USER_ENVIRONMENT):
                environment.update(dict.fromkeys(THREAD_VARIABLES, "1"))
        os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parent)  # the fork server ignores sys.path
        multiprocessing.set_forkserver_preload(["survey"])
        self.start_seconds = min(self.process("--version")[0] for _ in range(MOST_RUNS))
        read_rate, rows = self.read_rate(), []
        for case in CASES.values():
            if re.search(pattern, case.name):
                try:
                    rows.append(self.row(case, read_rate))
                except (subprocess.CalledProcessError, NoAnswerError, EOFError) as error:
                    rows.append((0, (case.name, case.front, "", f"failed: {error}")))
                log(" | ".join(rows[-1][1]))
        return [(HEADING, row) for _, row in sorted(rows)]


def pair(own: Timing, peer: Timing) -> str:
    theirs = (
        f" / {'' if peer.finished else 'over '}{duration(peer.seconds)}" if peer.seconds < math.inf else ""
    )
    return duration(own.seconds) + theirs


def run(build: Path, shrink: int) -> Results:
    return Survey(build, sizes=SIZES if shrink == 1 else SIZES[:2]).run()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument(
        "pattern", nargs="?", default="", help="run the cases whose names hold this expression"
    )
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--one-thread", action="store_true", help="and by processor time: for a busy machine")
    given = parser.parse_intermixed_args()
    print_markdown(Survey(given.build.resolve(), given.one_thread, tuple(given.sizes)).run(given.pattern))


if __name__ == "__main__":
    import_module("survey").main()  # under the name by which the peers' processes know this module
