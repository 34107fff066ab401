"""The race of sparse logistic regression under a normal prior, against LIBLINEAR and scikit-learn.

Everyone has the rows in memory, and LIBLINEAR has them in its own form before its clock starts. There is no
intercept, since LIBLINEAR's dual method cannot leave one out of the prior. thalweg is asked for the gap, and
proves it. A peer gets the loosest tolerance that reaches it, by the objective recomputed here.
"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from liblinear import liblinearutil
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from measure import USER_ENVIRONMENT, log, median_seconds
from peers import Job, NoAnswerError, TimedCall, peer_process
from race import PEER_GAP
from results import Results, Row, duration
from solvers import Array

HEADING = ("Sparse table", "thalweg", "Passes", "Gap", "Best peer", "Its time", "Its gap", "Speed-up")
ROWS, COLUMNS, ROW_LENGTH = 500_000, 100_000, 50
KINDS = ("rows of length 1", "values of 1")
PEER_SECONDS = 10.0
RUNGS = 8  # of tolerances, each a tenth of the last
HALVINGS = 3  # of the step from the last that fell short to the first that did not

# The loosest tolerance to try. Likely winners come first, since the others are given up once they are slower.
PEERS = {
    "LIBLINEAR -s 0": 1e-2,
    "LIBLINEAR -s 7": 10.0,
    "scikit-learn newton-cg": 1e-5,
    "scikit-learn lbfgs": 1e-5,
    "scikit-learn sag": 1e-1,
}


def draw(rows: int, kind: str) -> tuple[csr_matrix, Array]:
    """Columns follow Zipf's law, as words do, and are numbered in no order."""
    random = np.random.default_rng(0)
    steps = np.arange(ROW_LENGTH, dtype=np.int32)
    ranks = np.sort(((COLUMNS - ROW_LENGTH) ** random.random((rows, ROW_LENGTH)) - 1).astype(np.int32))
    ranks = np.maximum.accumulate(ranks - steps, axis=1) + steps  # a repeat moves to the next free rank
    indices = np.sort(random.permutation(COLUMNS).astype(np.int32)[ranks])
    values = np.ones(indices.shape)
    if kind == KINDS[0]:
        values = random.exponential(size=indices.shape)
        values /= np.linalg.norm(values, axis=1, keepdims=True)
    x = csr_matrix((values.ravel(), indices.ravel(), np.arange(rows + 1) * ROW_LENGTH), (rows, COLUMNS))
    eta = x @ random.standard_normal(COLUMNS)
    return x, np.where(random.random(rows) < expit(2 * eta / eta.std()), 1.0, -1.0)


def save(x: csr_matrix, y: Array, path: Path) -> None:
    with path.open("wb") as file:
        for array in (np.array([*x.shape, x.nnz]), y, x.indptr, x.indices, x.data):
            array.tofile(file)


def load(path: Path) -> tuple[csr_matrix, Array]:
    with path.open("rb") as file:
        rows, columns, entries = np.fromfile(file, np.int64, 3)
        y, starts = np.fromfile(file, np.float64, rows), np.fromfile(file, np.int32, rows + 1)
        indices, values = np.fromfile(file, np.int32, entries), np.fromfile(file, np.float64, entries)
    return csr_matrix((values, indices, starts), (rows, columns)), y


def liblinear(problem: Any, solver: str, tolerance: float) -> Array:
    model = liblinearutil.train(problem, f"-s {solver} -c 1 -e {tolerance} -q")
    slopes = np.ctypeslib.as_array(model.w, (model.get_nr_feature(),)) * model.get_labels()[0]
    return np.pad(slopes, (0, COLUMNS - len(slopes)))


def scikit_learn(x: csr_matrix, y: Array, solver: str, tolerance: float) -> Array:
    model = LogisticRegression(solver=solver, fit_intercept=False, tol=tolerance, max_iter=10_000)
    return np.asarray(model.fit(x, y).coef_[0])


def prepare(path: Path, name: str) -> Job:
    x, y = load(path)
    solver = name.split()[-1]
    if name.startswith("LIBLINEAR"):
        return partial(liblinear, liblinearutil.problem(y, x), solver)
    return partial(scikit_learn, x, y, solver)


class SparseRace:
    def __init__(self, build: Path, path: Path) -> None:
        self.build, self.path = build, path
        self.x, self.y = load(path)
        self.least = self.objective(self.run_own(1e-12)[2:])

    def objective(self, slopes: Array) -> float:
        return float(np.logaddexp(0, -self.y * (self.x @ slopes)).sum() + slopes @ slopes / 2)

    def gap(self, slopes: Array) -> float:
        return max(0, self.objective(slopes) / self.least - 1)

    def run_own(self, tolerance: float) -> Array:
        """The seconds, the passes, and the estimates."""
        command: list[str | Path] = [self.build / "bench/sparse_fit", self.path, str(tolerance)]
        return np.array(subprocess.check_output(command, env=USER_ENVIRONMENT).split(), dtype=np.float64)

    def attempt(self, call: TimedCall, name: str, tolerance: float, limit: float) -> tuple[float, float]:
        """The peer's seconds and its gap."""
        seconds, slopes = call(2 * limit, tolerance)  # a looser tolerance might still win
        gap = self.gap(slopes)
        log(f"  {name} at {tolerance:.2g}: {seconds:.3g} s, gap {gap:.1e}")
        return seconds, gap

    def run_peer(self, name: str, limit: float) -> tuple[float, float] | None:
        """The same at its loosest tolerance that gets close. None once a run that falls short is too slow."""
        with peer_process(partial(prepare, self.path, name)) as call:
            tolerance, step, halvings = PEERS[name], 10.0, 0
            best: tuple[float, float, float] | None = None
            for _ in range(RUNGS + HALVINGS):
                seconds, gap = self.attempt(call, name, tolerance, limit)
                close = gap <= PEER_GAP
                if close:
                    best = (seconds, gap, tolerance)
                elif seconds > limit:
                    return None
                if best and (halvings := halvings + 1) > HALVINGS:
                    break
                step **= 0.5 if best else 1
                tolerance *= step if close else 1 / step
            if not best:
                return None
            first, gap, tolerance = best
            return median_seconds(first, lambda: self.attempt(call, name, tolerance, limit)[0]), gap

    def cells(self) -> Row:
        first = self.run_own(PEER_GAP)
        own = median_seconds(first[0], lambda: self.run_own(PEER_GAP)[0])
        log(f"  thalweg: {own:.3g} s")
        limit = PEER_SECONDS
        peer = ("none reached the gap", f"over {limit:.3g} s", "", f"over {limit / own:.1f}×")
        for name in PEERS:
            try:
                outcome = self.run_peer(name, limit)
            except NoAnswerError as reason:
                log(f"  {name}: {reason}")
                continue
            if outcome and outcome[0] < limit:
                limit, gap = outcome
                peer = (name, duration(limit), f"{gap:.0e}", f"{limit / own:.1f}×")
        return (duration(own), f"{first[1]:.0f}", f"{self.gap(first[2:]):.0e}", *peer)


def run(build: Path, shrink: int) -> Results:
    results: Results = []
    with tempfile.TemporaryDirectory(dir=build) as folder:
        path = Path(folder) / "arrays"
        for kind in KINDS:
            title = f"{ROWS // shrink:,} × {COLUMNS:,}, {ROW_LENGTH} entries a row, {kind}"
            log(title)
            save(*draw(ROWS // shrink, kind), path)
            results.append((HEADING, (title, *SparseRace(build, path).cells())))
    return results
