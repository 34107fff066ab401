"""The extension that python/core builds. Options and results are dicts named as the library's fields are."""

from collections.abc import Callable
from typing import Any

VERSION: str

def method_names() -> list[str]:
    """In the order of tw_method."""

def read_formula(
    source: bytes, is_file: bool, options: dict[str, Any]
) -> tuple[object, list[str], list[str], bool]:
    """The formula, the names of its unknowns and of its constraints, and whether it is maximised."""

def analyze(formula: object, at: object) -> dict[str, Any]: ...
def minimize(
    problem: object, options: dict[str, Any], is_global: bool, observer: Callable[..., bool] | None
) -> dict[str, Any]:
    """Of a formula, or of what Callables.for_core gives. The observer returns True to stop the run."""

def render_figure(figure: object, kind: int) -> bytes: ...
def plot_minimum(problem: object, outcome: object) -> object: ...
def plot_analysis(formula: object, outcome: object) -> object: ...
