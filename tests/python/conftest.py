import os
import subprocess
import sys
from pathlib import Path

import pytest


def run(*command):
    return subprocess.run(
        [*map(str, command)], stdout=subprocess.PIPE, text=True, check=True, timeout=300
    ).stdout


@pytest.fixture
def command_line():
    """Runs the program of this build, and gives its output."""
    return lambda *arguments: run(Path(os.environ["THALWEG_BUILD"]) / "thalweg", *arguments)


@pytest.fixture
def new_python():
    """Runs a program in a new interpreter, and gives its output."""
    return lambda program: run(sys.executable, "-c", program)
