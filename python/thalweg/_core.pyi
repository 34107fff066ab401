"""The extension that python/core builds. Options and results are dicts named as the library's fields are."""

from collections.abc import Callable, Sequence
from typing import Any

VERSION: str

def method_names() -> list[str]:
    """In the order of tw_method."""

def schedule_names() -> list[str]:
    """In the order of tw_schedule."""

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

# Tables. Types are numbered as in tw_type. A table keeps its arrays alive, but for codes, which it copies.
def create_table(rows: int) -> object: ...
def read_table(paths: list[bytes], options: dict[str, Any], fit: dict[str, Any]) -> object: ...
def describe_table(table: object) -> tuple[int, list[str], list[str]]:
    """Its rows, its columns' names and its notes."""

def add_array(
    table: object, array: object, cell_type: int, dates: bool, names: Sequence[str] | None
) -> None: ...
def add_sparse(
    table: object,
    columns: int,
    starts: object,
    indices: object,
    values: object,
    index_type: int,
    cell_type: int,
    names: Sequence[str] | None,
) -> None: ...
def add_codes(table: object, name: str, codes: object, levels: Sequence[str]) -> None: ...
def find_missing(table: object, threads: int) -> None: ...

# Fits.
def fit(
    table: object,
    options: dict[str, Any],
    function: tuple[Callable[[bytearray], object], Sequence[str]] = ...,
) -> tuple[object, str]:
    """The result and its status. With a function and its parameters' names, it is tw_fit_function."""

def plot_fit(table: object, options: dict[str, Any], result: object) -> object: ...
def fit_figures(result: object) -> dict[str, Any]: ...
def fit_terms(result: object) -> dict[str, Any]: ...
def fit_estimates(result: object) -> dict[str, bytearray]: ...
def fit_covariance(result: object) -> bytearray | None: ...

# Predictors. A fit's result serves as one.
def load_predictor(path: bytes) -> object: ...
def parse_predictor(text: bytes) -> object: ...
def save_predictor(predictor: object, path: bytes) -> None: ...
def write_predictor(predictor: object) -> bytes: ...
def describe_predictor(predictor: object) -> dict[str, Any]: ...
def network_weights(
    predictor: object,
) -> tuple[list[tuple[bytes, bytes]], bytearray, bytearray, float, float]:
    """Each layer's biases and weights, then the centres and scales of the inputs and of the target."""

def open_reader(predictor: object, path: bytes) -> object:
    """The predictor must outlive it."""

def read_piece(reader: object) -> tuple[object, int] | None:
    """A table that lasts until the next call, and its rows."""

def predict(
    predictor: object,
    table: object,
    options: dict[str, Any],
    outputs: dict[str, Any],
    estimates: object = None,
) -> None: ...
