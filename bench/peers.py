"""Running a peer in a process of its own, which can be ended when it takes too long."""

import importlib
import multiprocessing
import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from solvers import SOLVERS

# These pin OpenBLAS to an older processor's code, which would slow the peers.
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
LARGEST_LOADED_BYTES = 4e9  # a larger table is mapped, as a second copy would push it out of memory

Job = Callable[..., Any]
TimedCall = Callable[..., tuple[float, Any]]


class NoAnswerError(Exception):
    """The peer failed, or ran out of time."""


def fitting(folder: Path, model: str, name: str) -> Job:
    """Loads the data. The job takes a tolerance."""
    path = folder / "X.npy"
    x = np.load(path, mmap_mode="r" if path.stat().st_size > LARGEST_LOADED_BYTES else None)
    y = np.load(folder / f"y_{model}.npy").astype(x.dtype)
    return partial(SOLVERS[model][name].solve, x, y)


def reading(path: Path, library: str) -> Job:
    """Imports the library. The job returns the number of rows."""
    read_csv = importlib.import_module(library).read_csv
    return lambda: len(read_csv(path))


def serve(prepare: Callable[[], Job], pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    job = prepare()
    pipe.send("ready")
    while True:
        arguments = pipe.recv()
        start = time.perf_counter()
        try:
            result = job(*arguments)
        except (ValueError, MemoryError, np.linalg.LinAlgError) as error:
            result = NoAnswerError(f"failed with {type(error).__name__}")
        pipe.send((time.perf_counter() - start, result))


def call(pipe: Connection, limit: float | None, *arguments: Any) -> tuple[float, Any]:
    pipe.send(arguments)
    if not pipe.poll(limit):
        raise NoAnswerError(f"given up after {limit:.3g} s")
    try:
        seconds, result = pipe.recv()
    except EOFError:
        raise NoAnswerError("died, probably out of memory") from None
    if isinstance(result, NoAnswerError):
        raise result
    return seconds, result


@contextmanager
def peer_process(prepare: Callable[[], Job], start: str = "spawn") -> Iterator[TimedCall]:
    """Yields call(limit, *arguments), which returns the job's seconds and result. Preparing is not timed."""
    for name in HANDICAPS:
        os.environ.pop(name, None)
    context: Any = multiprocessing.get_context(start)  # a plain fork would keep this process's OpenBLAS
    near_end, far_end = context.Pipe()
    process = context.Process(target=serve, args=(prepare, far_end), daemon=True)
    process.start()
    far_end.close()
    try:
        near_end.recv()
        yield partial(call, near_end)
    finally:
        process.kill()
        process.join()
