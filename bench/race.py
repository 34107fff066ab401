"""One race: thalweg against the peers on one table and one model.

Every answer is judged by its objective, recomputed here in float64. The peers have their data in memory,
and each gets the loosest tolerance that brings it within PEER_GAP of thalweg's objective.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import gammaln, logsumexp

from measure import OwnRun, log, median_seconds, time_fit
from peers import NoAnswerError, TimedCall, fitting, peer_process
from solvers import SOLVERS, Array

PEER_GAP = 1e-6
BLOCK_CELLS = 1 << 19


@dataclass
class PeerRun:
    name: str
    seconds: float
    objective: float
    close: bool  # within PEER_GAP


@dataclass
class Outcome:
    own: OwnRun
    own_objective: float
    least: float  # the least objective that anyone reached
    peer: PeerRun | None  # the best, if any gave an answer


def losses(model: str, y: Array, scores: Array) -> Array:
    """Each row's part of the objective. `scores` has a column for each class but the first."""
    if model == "softmax":
        logits = np.pad(scores, ((0, 0), (1, 0)))
        return np.asarray(logsumexp(logits, axis=1) - logits[np.arange(len(y)), y.astype(int)])
    eta = scores[:, 0]
    if model == "poisson":
        return np.asarray(np.exp(eta) - y * eta + gammaln(y + 1))
    return np.asarray((y - eta) ** 2 / 2 if model == "linear" else np.logaddexp(0, eta) - y * eta)


def objective(folder: Path, model: str, coefficients: Array) -> float:
    x, y = np.load(folder / "X.npy", mmap_mode="r"), np.load(folder / f"y_{model}.npy")
    blocks = np.array_split(x, 1 + x.size // BLOCK_CELLS)
    terms = coefficients.reshape(-1, 1 + x.shape[1]).T
    scores = terms[0] + np.concatenate([block.astype(np.float64) @ terms[1:] for block in blocks])
    return float(losses(model, y, scores).sum())


@dataclass
class Race:
    build: Path
    folder: Path
    model: str
    peers: list[str]  # the likely winner first, since the others are given up once they are slower
    limit: float  # seconds for one run of a peer

    def run(self) -> Outcome:
        target = self.folder / f"y_{self.model}.npy"
        options = ["--model", "logistic" if self.model == "softmax" else self.model, "--no-std-errors"]
        own = time_fit(self.build, self.folder / "X.npy", "--target", target, *options)
        estimates = np.array([term["estimate"] or 0.0 for term in own.answer["terms"]])
        own_objective = objective(self.folder, self.model, estimates)
        log(f"  {self.model}, thalweg: {own.seconds:.3g} s, {own.answer['passes']} passes")

        runs: list[PeerRun] = []
        for name in self.peers:
            limit = min([self.limit, *(run.seconds for run in runs if run.close)])
            with peer_process(partial(fitting, self.folder, self.model, name)) as call:
                runs += self.tighten(name, call, limit, own_objective)[-1:]

        least = min([own_objective, *(run.objective for run in runs)])
        best = min(runs, key=lambda run: (not run.close, run.seconds), default=None)
        return Outcome(own, own_objective, least, best)

    def tighten(self, name: str, call: TimedCall, limit: float, own_objective: float) -> list[PeerRun]:
        """A peer's runs at ever tighter tolerances, until one is close or gives no answer."""
        runs = []
        for tolerance in SOLVERS[self.model][name].tolerances:
            label = f"  {self.model}, {name}" + (f" at {tolerance:g}" if tolerance else "")
            try:
                run = self.attempt(name, call, tolerance, limit, own_objective)
            except NoAnswerError as reason:
                log(f"{label}: {reason}")
                break
            log(f"{label}: {run.seconds:.3g} s, gap {run.objective / own_objective - 1:.1e}")
            if np.isfinite(run.objective):
                runs.append(run)
            if run.close:
                break
        return runs

    def attempt(
        self, name: str, call: TimedCall, tolerance: float, limit: float, own_objective: float
    ) -> PeerRun:
        seconds, coefficients = call(limit, tolerance)
        value = objective(self.folder, self.model, coefficients)
        close = value <= own_objective * (1 + PEER_GAP)
        if close:
            seconds = median_seconds(seconds, lambda: call(self.limit, tolerance)[0])
        return PeerRun(name, seconds, value, close)
