"""Timing, and running the project's own programs."""

import json
import os
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

GB = 10**9
REPEAT_FOR_SECONDS = 5  # a long run is steady enough without repeats
MEMORY_SAMPLE_SECONDS = 0.01

# thalweg runs in the user's environment as it was before peers.py changed it.
USER_ENVIRONMENT = dict(os.environ)


def log(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def median_seconds(first: float, again: Callable[[], float], runs: int = 3) -> float:
    """The median of a first time and its repeats. thalweg and the peers get the same treatment."""
    times = [first]
    while len(times) < runs and first < REPEAT_FOR_SECONDS:
        times.append(again())
    return statistics.median(times)


def printed_seconds(*command: str | Path) -> float:
    """The figure of a program that times itself."""
    return float(subprocess.check_output(command, env=USER_ENVIRONMENT))


class MemoryWatch(threading.Thread):
    """Samples a process's anonymous memory. The kernel's own peak would count the mapped file too."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.status = Path(f"/proc/{pid}/status")
        self.ended = threading.Event()
        self.peak_bytes = 0

    def present_bytes(self) -> int:
        return sum(1024 * int(size) for size in re.findall(r"RssAnon:\s*(\d+) kB", self.status.read_text()))

    def run(self) -> None:
        while not self.ended.wait(MEMORY_SAMPLE_SECONDS):
            try:
                self.peak_bytes = max(self.peak_bytes, self.present_bytes())
            except (FileNotFoundError, ProcessLookupError):
                return


@dataclass
class OwnRun:
    seconds: float
    peak_bytes: int
    answer: dict[str, Any]


def run_once(command: list[str | Path]) -> OwnRun:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=USER_ENVIRONMENT) as process:
        watch = MemoryWatch(process.pid)
        watch.start()
        output, _ = process.communicate()
    seconds = time.perf_counter() - start
    watch.ended.set()
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return OwnRun(seconds, watch.peak_bytes, json.loads(output))


def time_fit(build: Path, *arguments: str | Path, runs: int = 3) -> OwnRun:
    return time_command(build, "fit", *arguments, runs=runs)


def time_command(build: Path, *arguments: str | Path, runs: int = 3) -> OwnRun:
    """Times `thalweg` as a whole process, from its start to its exit."""
    command = [build / "thalweg", *arguments, "--json", "--quiet"]
    run = run_once(command)
    run.seconds = median_seconds(run.seconds, lambda: run_once(command).seconds, runs)
    return run
