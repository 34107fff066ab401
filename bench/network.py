"""Networks: a race against PyTorch and scikit-learn, and the accuracy of the defaults on the digits.

All three train the same layers by Adam, at one rate and batch size, in float32 on all cores. The peers have
standardised data in memory, and are timed on their epochs alone. thalweg is timed as a whole process. The
loss to reach is each peer's own after EPOCHS epochs, on all the rows, and thalweg runs as many as that takes.
"""

import csv
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

from measure import OwnRun, log, time_fit
from peers import Job, peer_process
from results import Results, duration
from solvers import Array

RACE_HEADING = ("Network", "Peer", "Its time", "Its loss", "thalweg", "Epochs", "Its loss", "Speed-up")
DIGITS_HEADING = ("Table", "Splits", "Least accuracy", "Mean accuracy", "Median time")
LAYERS = (784, 256, 128, 10)
ROWS, BATCH, RATE, EPOCHS = 60_000, 128, 1e-3, 5
FACTORS, STYLES = 40, 20
SPLITS, LEAST_ACCURACY = 20, 0.96


def write_table(folder: Path, rows: int) -> None:
    """Each class is a mixture of overlapping clusters of hidden factors, which the columns mix and bend."""
    dice = np.random.default_rng(0)
    y = dice.integers(LAYERS[-1], size=rows)
    centres = dice.standard_normal((LAYERS[-1], STYLES, FACTORS))
    factors = centres[y, dice.integers(STYLES, size=rows)] + 1.2 * dice.standard_normal((rows, FACTORS))
    mixing = dice.standard_normal((FACTORS, LAYERS[0])) / np.sqrt(FACTORS)
    x = np.tanh((factors @ mixing).astype(np.float32))
    x += 0.3 * dice.standard_normal(x.shape, dtype=np.float32)
    np.save(folder / "X.npy", (x - x.mean(axis=0)) / x.std(axis=0))
    np.save(folder / "y.npy", y)


def by_pytorch(x: Array, y: Array) -> tuple[float, float]:
    import torch  # only the peer's process pays for this

    torch.manual_seed(0)
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    inputs, targets = torch.from_numpy(x), torch.from_numpy(y)
    parts = [part for sizes in pairwise(LAYERS) for part in (torch.nn.Linear(*sizes), torch.nn.ReLU())]
    model = torch.nn.Sequential(*parts[:-1])
    adam = torch.optim.Adam(model.parameters(), lr=RATE, fused=True)
    start = time.perf_counter()
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(y)).split(BATCH):
            adam.zero_grad()
            logits = model(inputs.index_select(0, batch))
            torch.nn.functional.cross_entropy(logits, targets[batch]).backward()
            adam.step()
    seconds = time.perf_counter() - start
    with torch.no_grad():
        return seconds, float(torch.nn.functional.cross_entropy(model(inputs), targets))


def by_scikit_learn(x: Array, y: Array) -> tuple[float, float]:
    model = MLPClassifier(
        LAYERS[1:-1], alpha=0, batch_size=BATCH, learning_rate_init=RATE, max_iter=EPOCHS, random_state=0
    )
    start = time.perf_counter()
    model.fit(x, y)
    return time.perf_counter() - start, log_loss(y, model.predict_proba(x))


PEERS: dict[str, Callable[[Array, Array], tuple[float, float]]] = {
    "PyTorch, fused Adam": by_pytorch,
    "scikit-learn": by_scikit_learn,
}


def prepare(folder: Path, name: str) -> Job:
    return partial(PEERS[name], np.load(folder / "X.npy"), np.load(folder / "y.npy"))


def reach(build: Path, folder: Path, loss: float) -> OwnRun:
    """The run of the fewest epochs that gets this low."""
    words: list[str | Path] = [
        folder / "X.npy", "--target", folder / "y.npy", "--model=mlp", f"--hidden={LAYERS[1]},{LAYERS[2]}",
        f"--batch-size={BATCH}", f"--learning-rate={RATE}",
    ]  # fmt: skip
    for epochs in range(1, 3 * EPOCHS):
        if time_fit(build, *words, f"--epochs={epochs}", runs=1).answer["network"]["loss"] <= loss:
            return time_fit(build, *words, f"--epochs={epochs}")
    raise RuntimeError(f"thalweg did not reach a loss of {loss:.3g}")


def race(build: Path, folder: Path, rows: int) -> Results:
    write_table(folder, rows)
    results: Results = []
    for name in PEERS:
        with peer_process(partial(prepare, folder, name)) as call:
            _, (seconds, loss) = call(120)
        log(f"  {name}: {seconds:.3g} s, loss {loss:.3g}")
        own = reach(build, folder, loss)
        network = own.answer["network"]
        row = (
            f"{'-'.join(map(str, LAYERS))} on {rows:,} rows", name, duration(seconds), f"{loss:.3g}",
            duration(own.seconds), f"{len(network['epochs'])} against {EPOCHS}", f"{network['loss']:.3g}",
            f"{seconds / own.seconds:.1f}×",
        )  # fmt: skip
        results.append((RACE_HEADING, row))
    return results


def digits(build: Path, folder: Path) -> Results:
    """Each split has a seed of its own, and every option is at its default."""
    accuracies, times = [], []
    for seed in range(SPLITS):
        parts = train_test_split(*load_digits(return_X_y=True), test_size=0.25, random_state=seed)
        for name, part in zip(("train", "test", "labels"), parts[:3], strict=True):
            np.save(folder / f"{name}.npy", part)
        model = folder / "digits.json"
        words = (folder / "train.npy", "--target", folder / "labels.npy", "--model=mlp", f"--seed={seed}")
        times.append(time_fit(build, *words, "--save", model, runs=1).seconds)
        output = subprocess.check_output(
            [build / "thalweg", "predict", model, folder / "test.npy"], text=True
        )
        guesses = [int(row["prediction"]) for row in csv.DictReader(output.splitlines())]
        accuracies.append(float(np.mean(guesses == parts[3])))
    if min(accuracies) < LEAST_ACCURACY:
        raise RuntimeError(f"a network got only {min(accuracies):.1%} of the held-out digits right")
    figures = (f"{min(accuracies):.1%}", f"{np.mean(accuracies):.1%}", duration(statistics.median(times)))
    return [(DIGITS_HEADING, ("scikit-learn's digits, a quarter held out", str(SPLITS), *figures))]


def run(build: Path, shrink: int) -> Results:
    with tempfile.TemporaryDirectory(prefix="tables.", dir=build) as folder:
        return digits(build, Path(folder)) + race(build, Path(folder), ROWS // shrink)
