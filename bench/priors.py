"""The race of a Laplace prior's path, against scikit-learn and glum on the same scales.

thalweg runs as a whole process, and ends with a checked fit at the scale that it chooses. The peers have
their data in memory. Their paths are judged at a few scales, by the objective recomputed here in float64,
and each gets the loosest tolerance that brings it within PEER_GAP of thalweg's checked fits there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from glum import GeneralizedLinearRegressor
from sklearn.linear_model import LogisticRegression, lars_path_gram, lasso_path

from measure import log, median_seconds, time_fit
from peers import Job, NoAnswerError, peer_process
from race import PEER_GAP, objective
from results import Results, Row
from solvers import Array
from tables import Table, generated

HEADING = (
    "Table", "Model", "Scales", "thalweg", "Error in its deviances", "Best peer", "Its time", "Its gap",
    "Speed-up",
)  # fmt: skip
RACES = (("embedding", ("linear", "logistic")), ("tabular", ("linear",)))
PEER_SECONDS = {"linear": 10.0, "logistic": 45.0}  # for all of one peer's runs
JUDGED_SHARES = (0.3, 0.5, 0.7, 1.0)  # of the way along the path
MOST_ITERATIONS = 100_000


@dataclass
class Moments:
    """Centred sums of products, from BLAS in the table's own precision, so that nothing is copied."""

    means: Array
    gram: Array
    products: Array

    @classmethod
    def of(cls, x: Array, y: Array) -> "Moments":
        sums, products = (np.vstack([np.ones_like(y), y - y.mean()]) @ x).astype(np.float64)
        means = sums / len(x)
        return cls(means, x.T @ x - np.outer(sums, means), products)

    def with_intercepts(self, y: Array, slopes: Array) -> Array:
        return np.column_stack([y.mean(dtype=np.float64) - slopes @ self.means, slopes])


def gram_descent(x: Array, y: Array, alphas: Array, tolerance: float) -> Array:
    moments = Moments.of(x, y)
    shape_only = np.broadcast_to(0.0, x.shape)
    centred = y - y.mean(dtype=np.float64)
    _, slopes, _ = lasso_path(
        shape_only, centred.astype(np.float64), alphas=alphas, precompute=moments.gram, Xy=moments.products,
        tol=tolerance, max_iter=MOST_ITERATIONS, check_input=False,
    )  # fmt: skip
    return moments.with_intercepts(y, slopes.T)


def gram_lars(x: Array, y: Array, alphas: Array, _tolerance: float) -> Array:
    moments = Moments.of(x, y)
    knots, _, slopes = lars_path_gram(
        moments.products, moments.gram, n_samples=len(x), method="lasso", alpha_min=alphas[-1],
        max_iter=MOST_ITERATIONS,
    )  # fmt: skip
    return moments.with_intercepts(y, np.array([np.interp(-alphas, -knots, row) for row in slopes]).T)


def glum(family: str, x: Array, y: Array, alphas: Array, tolerance: float) -> Array:
    fitted = GeneralizedLinearRegressor(
        family=family,
        l1_ratio=1,
        alpha=list(alphas.astype(x.dtype)),
        alpha_search=True,
        gradient_tol=tolerance,
    ).fit(x, y)
    return np.column_stack([fitted.intercept_path_, fitted.coef_path_]).astype(np.float64)


def saga(x: Array, y: Array, alphas: Array, tolerance: float) -> Array:
    model = LogisticRegression(l1_ratio=1, solver="saga", warm_start=True, tol=tolerance, max_iter=1000)
    fits = (model.set_params(C=1 / (alpha * len(x))).fit(x, y) for alpha in alphas)
    return np.array([np.append(fit.intercept_, fit.coef_) for fit in fits], dtype=np.float64)


# The likely winner comes first, since the others are given up once they are slower.
PEERS: dict[str, dict[str, tuple[Callable[..., Array], tuple[float, ...]]]] = {
    "linear": {
        "scikit-learn lars_path_gram": (gram_lars, (0.0,)),
        "scikit-learn lasso_path, on a Gram matrix": (gram_descent, (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8)),
        "glum": (partial(glum, "normal"), (1e-4, 1e-6)),
    },
    "logistic": {
        "glum": (partial(glum, "binomial"), (1e-4, 1e-6)),
        "scikit-learn saga": (saga, (1e-3,)),
    },
}


def prepare(folder: Path, model: str, name: str) -> Job:
    x = np.load(folder / "X.npy")
    return partial(PEERS[model][name][0], x, np.load(folder / f"y_{model}.npy").astype(x.dtype))


class PathRace:
    def __init__(self, build: Path, folder: Path, model: str) -> None:
        self.folder, self.model = folder, model
        data = (folder / "X.npy", "--target", folder / f"y_{model}.npy", "--model", model)
        self.own = time_fit(build, *data, "--prior", "laplace:evidence")
        steps = self.own.answer["path"]
        noise = self.own.answer["noise_sd"]
        self.penalties = np.array([(noise or 1) ** 2 / step["scale"] for step in steps])
        self.least: dict[int, float] = {}  # the checked objective at each judged step
        self.deviance_error = 0.0
        for index in (round(share * (len(steps) - 1)) for share in JUDGED_SHARES):
            prior = [
                f"--prior=laplace:{steps[index]['scale']!r}",
                *([f"--noise-sd={noise!r}"] if noise else []),
            ]
            terms = time_fit(build, *data, *prior, runs=1).answer["terms"]
            loss, penalty = self.parts(index, np.array([term["estimate"] for term in terms]))
            self.least[index] = loss + penalty
            self.deviance_error = max(self.deviance_error, abs(steps[index]["deviance"] / (2 * loss) - 1))

    def parts(self, index: int, coefficients: Array) -> tuple[float, float]:
        penalty = self.penalties[index] * np.abs(coefficients[1:]).sum()
        return objective(self.folder, self.model, coefficients), float(penalty)

    def run_peer(self, name: str, limit: float) -> tuple[float, float] | None:
        """Its seconds and its gap, if it gets close in time."""
        alphas = self.penalties / self.own.answer["rows_used"]
        with peer_process(partial(prepare, self.folder, self.model, name)) as call:
            for tolerance in PEERS[self.model][name][1]:
                label = f"  {self.model}, {name} at {tolerance:g}"
                try:
                    seconds, path = call(limit, alphas, tolerance)
                except NoAnswerError as reason:
                    log(f"{label}: {reason}")
                    return None
                gap = max(
                    sum(self.parts(index, path[index])) / least - 1 for index, least in self.least.items()
                )
                log(f"{label}: {seconds:.3g} s, gap {gap:.1e}")
                if gap <= PEER_GAP:
                    again = partial(call, PEER_SECONDS["logistic"], alphas, tolerance)
                    return median_seconds(seconds, partial(first_of, again)), gap
        return None

    def cells(self) -> Row:
        own = self.own.seconds
        log(f"  {self.model}, thalweg: {own:.3g} s")
        limit = PEER_SECONDS[self.model]
        peer = ("none reached the gap", f"over {limit:.3g} s", "", f"over {limit / own:.1f}×")
        for name in PEERS[self.model]:
            outcome = self.run_peer(name, limit)
            if outcome and outcome[0] < limit:
                limit, gap = outcome
                peer = (name, f"{limit:.3g} s", f"{max(gap, 0):.0e}", f"{limit / own:.1f}×")
        return (self.model, str(len(self.penalties)), f"{own:.3g} s", f"{self.deviance_error:.0e}", *peer)


def first_of(call: Callable[[], tuple[float, Array]]) -> float:
    return call()[0]


def run(build: Path, shrink: int) -> Results:
    results: Results = []
    for family, models in RACES:
        table = Table(family, 100_000 // shrink, 1000)
        with generated(table, build) as folder:
            results += [(HEADING, (str(table), *PathRace(build, folder, model).cells())) for model in models]
    return results
