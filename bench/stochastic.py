"""An epoch of SGD at one row a step, against scikit-learn's, each on one thread.

An epoch's time is what each further one adds to a fit. A whole fit of thalweg's also scales the columns,
finds a rate and measures its gap, while scikit-learn has its rows in memory and standardised before its clock
starts. Both shuffle. The gaps are to the objective of thalweg's converged fit, recomputed here.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import SGDClassifier, SGDRegressor

import sparse
from measure import log, median_seconds, time_fit
from peers import Job, peer_process
from race import objective
from results import Results, Row, duration
from solvers import Array
from tables import Table, generated

EPOCHS = 6
HEADING = (
    "Table", "Model", "An epoch of thalweg", f"A fit of {EPOCHS}", "Its gap", "An epoch of scikit-learn",
    f"A fit of {EPOCHS}", "Its gap", "Speed-up of an epoch",
)  # fmt: skip
PEER_SECONDS = 60.0
SHAPES = ((1_000_000, 20, "float64"), (500_000, 100, "float32"), (100_000, 1024, "float32"))


def fit_peer(estimator: Any, x: Any, y: Array, epochs: int) -> Array:
    estimator.set_params(max_iter=epochs, tol=None, random_state=0).fit(x, y)
    return np.append(estimator.intercept_, estimator.coef_).astype(np.float64)


def prepare_dense(folder: Path, model: str) -> Job:
    x, y = np.load(folder / "X.npy"), np.load(folder / f"y_{model}.npy")
    means, spreads = x.mean(axis=0, dtype=np.float64), x.std(axis=0, dtype=np.float64)
    x -= means
    x /= spreads
    # Its default rates suit narrow rows, or a prior. This one is stable at any width.
    rate = {"penalty": None, "learning_rate": "invscaling", "eta0": 1 / x.shape[1]}
    estimator = SGDRegressor(**rate) if model == "linear" else SGDClassifier("log_loss", **rate)

    def job(epochs: int) -> Array:
        terms = fit_peer(estimator, x, y, epochs)
        return np.append(terms[0] - terms[1:] @ (means / spreads), terms[1:] / spreads)

    return job


def prepare_sparse(path: Path) -> Job:
    x, y = sparse.load(path)
    return partial(fit_peer, SGDClassifier("log_loss", alpha=1 / len(y)), x, y)


def race(
    build: Path, words: list[str | Path], prepare: Callable[[], Job], cost: Callable[[Array], float]
) -> Row:
    def own(*more: str) -> tuple[float, Array]:
        answer = time_fit(build, *words, *more, runs=1).answer
        return answer["fit_seconds"], np.array([term["estimate"] or 0.0 for term in answer["terms"]])

    def cells(fit: Callable[[int], tuple[float, Array]]) -> tuple[float, Row]:
        first, terms = fit(EPOCHS)
        whole = median_seconds(first, lambda: fit(EPOCHS)[0])
        epoch = (whole - median_seconds(fit(1)[0], lambda: fit(1)[0])) / (EPOCHS - 1)
        return epoch, (duration(epoch), duration(whole), f"{cost(terms) / least - 1:.0e}")

    least = cost(own("--no-std-errors")[1])
    own_seconds, own_cells = cells(lambda epochs: own("--method=sgd", f"--epochs={epochs}", "--threads=1"))
    with peer_process(prepare) as call:
        peer_seconds, peer_cells = cells(partial(call, PEER_SECONDS))
    log(f"  an epoch: thalweg {own_cells[0]}, scikit-learn {peer_cells[0]}")
    return (*own_cells, *peer_cells, f"{peer_seconds / own_seconds:.1f}×")


def race_sparse(build: Path, rows: int) -> Row:
    x, y = sparse.draw(rows, "values of 1")

    def cost(terms: Array) -> float:
        slopes = np.pad(terms[1:], (0, x.shape[1] + 1 - len(terms)))
        return float(np.logaddexp(0, -y * (terms[0] + x @ slopes)).sum() + slopes @ slopes / 2)

    with tempfile.TemporaryDirectory(dir=build) as folder:
        arrays, text = Path(folder) / "arrays", Path(folder) / "rows.svm"
        sparse.save(x, y, arrays)
        dump_svmlight_file(x, y, str(text), zero_based=False)
        cells = race(
            build, [text, "--model=logistic", "--prior=normal:1"], partial(prepare_sparse, arrays), cost
        )
    return (f"{rows:,} × {x.shape[1]:,}, {sparse.ROW_LENGTH} entries a row", "logistic, normal prior", *cells)


def run(build: Path, shrink: int) -> Results:
    results: Results = []
    for rows, columns, form in SHAPES:
        table = Table("tabular", rows // shrink, columns, form)
        with generated(table, build) as folder:
            for model in ("linear", "logistic"):
                words: list[str | Path] = [
                    folder / "X.npy",
                    "--target",
                    folder / f"y_{model}.npy",
                    "--model",
                    model,
                ]
                cells = race(
                    build, words, partial(prepare_dense, folder, model), partial(objective, folder, model)
                )
                results.append((HEADING, (str(table), model, *cells)))
    return [*results, (HEADING, race_sparse(build, sparse.ROWS // shrink))]
