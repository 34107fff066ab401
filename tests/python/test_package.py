"""The package as a whole: what it loads, what it copies, and how it lives with threads, forks and signals."""

import doctest
import json
import os
import signal
import threading
import time
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import threadpoolctl

import thalweg
from thalweg import _curve_fit, _fit, _linear, _logistic

X = np.random.default_rng(0).normal(size=(20_000, 100))
Y = X @ np.linspace(-1, 1, 100) + np.sin(X[:, 0])
ENDLESS = {"method": "sgd", "epochs": 10**9, "max_time": 60}


def test_importing_loads_no_optional_package(new_python):
    loaded = new_python("import sys, thalweg; print(*sys.modules)").split()
    assert "thalweg._core" in loaded
    assert not {"scipy", "sklearn", "pandas", "polars", "pyarrow"} & set(loaded)


def test_the_estimators_work_without_scikit_learn(new_python):
    printed = new_python("""
import sys; sys.modules["sklearn"] = None
import json, pickle, thalweg
line = thalweg.LinearRegression().set_params(fit_intercept=False).fit([[1], [2]], [2, 4])
classes = pickle.loads(pickle.dumps(thalweg.LogisticRegression().fit([[1], [2]], ["a", "b"])))
print(json.dumps([line.score([[1], [3]], [2, 4]), classes.score([[0], [1]], ["a", "b"]), line.get_params()]))
""")
    assert json.loads(printed) == [-1, 0.5, thalweg.LinearRegression(fit_intercept=False).get_params()]


@pytest.mark.parametrize("module", [_curve_fit, _fit, _linear, _logistic])
def test_the_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def mapped(folder):
    np.save(folder / "X.npy", X.astype("f4"))
    return np.load(folder / "X.npy", mmap_mode="r")


@pytest.mark.parametrize(
    "make",
    [
        lambda _: X,
        lambda _: np.asfortranarray(X, "f4"),
        lambda _: X[:, 1:],
        mapped,
        lambda _: scipy.sparse.csr_array(X),
        lambda _: pd.DataFrame(X, copy=False),
        lambda _: pd.DataFrame({f"c{j}": column for j, column in enumerate(X.T.astype("f4"))}),
        lambda _: pl.DataFrame(X),
        lambda _: pa.table({f"c{j}": column for j, column in enumerate(X.T.copy())}),
    ],
)
def test_the_data_is_not_copied(make, tmp_path):
    data, model = make(tmp_path), thalweg.LogisticRegression()
    tracemalloc.start()
    arrow_bytes = pa.total_allocated_bytes()
    model.fit(data, Y > 0).predict(data)
    result = thalweg.fit(data, Y)
    peak = tracemalloc.get_traced_memory()[1] + pa.total_allocated_bytes() - arrow_bytes
    tracemalloc.stop()
    assert result.r_squared > 0.9 and peak < X.size  # a byte for each cell


def test_ctrl_c_stops_a_fit_while_another_thread_runs():
    """The timer's thread can only send the signal if the fit has released the GIL."""
    handler, began = signal.getsignal(signal.SIGINT), time.monotonic()
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        thalweg.fit(X, Y, **ENDLESS)
    assert time.monotonic() - began < ENDLESS["max_time"]
    assert signal.getsignal(signal.SIGINT) is handler
    assert thalweg.fit(X, Y).status == "converged"


def test_a_handler_that_does_not_raise_gets_the_best_point_and_a_warning():
    seen = []
    before = signal.signal(signal.SIGINT, lambda *_: seen.append(True))
    try:
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.warns(thalweg.StatusWarning, match="interrupted"):
            thalweg.fit(X, Y, **ENDLESS)
    finally:
        signal.signal(signal.SIGINT, before)
    assert seen


def test_the_kernels_can_be_chosen():
    plain = thalweg.fit(X, Y, kernels="baseline")
    assert plain.objective == pytest.approx(thalweg.fit(X, Y).objective, rel=1e-12)
    with pytest.raises(thalweg.InputError, match="kernels"):
        thalweg.fit(X, Y, kernels="abacus")


def test_threadpoolctl_sets_the_threads_and_they_change_no_bit():
    thalweg.fit(X, Y)
    results = []
    for threads in (1, 3):
        with threadpoolctl.threadpool_limits(threads):
            results.append(thalweg.fit(X, Y))
    assert [result.threads for result in results] == [1, 3]
    assert results[0].estimates == results[1].estimates


def test_no_thread_outlives_a_fit_and_a_forked_child_can_fit(new_python):
    printed = new_python("""
import multiprocessing, os, time, numpy, thalweg
X = numpy.random.default_rng(0).normal(size=(20000, 100))
def fit(_): return thalweg.fit(X, X[:, 0] + X[:, 1] ** 2, threads=3).deviance
before = len(os.listdir("/proc/self/task"))
own = fit(0)
for _ in range(500):
    if left := len(os.listdir("/proc/self/task")) - before: time.sleep(0.01)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(left, pool.map(fit, range(2)) == [own, own])
""")
    assert printed.split() == ["0", "True"]
