"""The package as a whole."""

import subprocess
import sys


def run_python(program: str) -> str:
    return subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True, timeout=120
    ).stdout


def test_importing_loads_no_optional_package() -> None:
    loaded = run_python("import sys, thalweg; print(*sys.modules)").split()
    assert "thalweg._core" in loaded
    assert not {"scipy", "sklearn", "pandas", "polars", "pyarrow"} & set(loaded)
