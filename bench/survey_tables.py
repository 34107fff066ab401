"""The survey's tables: how they are made and stored, and how a peer reads them."""

import gzip
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow
from scipy import sparse, special
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from solvers import Array
from survey_case import Size

ARRAYS = ("float64", "float32", "int16", "column order")
TINY_ROWS, TINY_COLUMNS, TINY_LEVELS = 150, 4, 3
CLASSES, SHARDS, FACTORS, GROUP_ROWS = 7, 16, 5, 20


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    form: str = "float64"
    levels: tuple[int, ...] = ()  # of each categorical column
    entries: int = 0  # in each row of a sparse table
    grows: tuple[str, ...] = ("rows",)

    def at(self, size: Size) -> "Shape":
        if size == "tiny":
            levels = tuple(TINY_LEVELS for _ in self.levels)
            return Shape(TINY_ROWS, min(self.columns, TINY_COLUMNS), self.form, levels, min(self.entries, 2))
        larger = {
            "rows": 10 * self.rows,
            "columns": 10 * self.columns,
            "levels": tuple(10 * n for n in self.levels),
        }
        return replace(self, **{name: larger[name] for name in self.grows if size == "tenfold"})  # type: ignore[arg-type]

    def __str__(self) -> str:
        levels = f", levels {' + '.join(f'{n:,}' for n in self.levels)}" if self.levels else ""
        return f"{self.rows:,} × {self.columns:,}{levels}"

    def paths(self) -> list[str]:
        if self.form == "shards":
            return [f"part{k:02}.csv" for k in range(SHARDS)]
        return ["X.npy" if self.form in ARRAYS else "table"]


@dataclass
class Data:
    """Categories are expanded in x, which is then sparse."""

    x: Any
    y: Array
    weights: Array | None = None
    groups: Array | None = None


def numbers(shape: Shape, dice: np.random.Generator) -> Any:
    """Dense columns share a few factors, and differ in units and origin. Sparse ones are as rare as words."""
    if shape.entries:
        count = shape.rows * shape.entries
        places = (
            np.arange(count) // shape.entries,
            (shape.columns ** dice.random(count) - 0.5).astype(np.int32),
        )
        return sparse.csr_matrix((dice.random(count).round(3) + 0.1, places), (shape.rows, shape.columns))
    x = dice.standard_normal((shape.rows, shape.columns), dtype=np.float32)
    x += dice.standard_normal((shape.rows, FACTORS), dtype=np.float32) @ dice.random(
        (FACTORS, shape.columns), "f"
    )
    x += dice.random(shape.columns, "f")
    x *= 3 ** dice.uniform(-1, 1, shape.columns).astype(np.float32)
    if shape.form == "int16":
        return (10 * x).astype(np.int16)
    return (
        x if shape.form == "float32" else x.astype(np.float64, "F" if shape.form == "column order" else "C")
    )


def target(model: str, x: Any, shift: Any, dice: np.random.Generator) -> Array:
    rows, columns = x.shape
    effects = dice.standard_normal((columns, CLASSES if model == "softmax" else 1), dtype=np.float32)
    effects[50:] *= dice.random((max(columns - 50, 0), 1)) < 0.05
    link = (x @ effects).astype(np.float64)
    link = (link - link.mean(axis=0)) / link.std(axis=0) + np.reshape(shift, (-1, 1))
    draws = {
        "linear": lambda: link[:, 0] + dice.standard_normal(rows),
        "logistic": lambda: dice.random(rows) < special.expit(link[:, 0]),
        "poisson": lambda: dice.poisson(np.exp(1 + np.clip(link[:, 0], -5, 5) / 2)),
        "softmax": lambda: np.argmax(link + dice.gumbel(size=link.shape), axis=1),
    }
    return np.asarray(draws[model](), np.float64)


def write_text(shape: Shape, frame: pl.DataFrame) -> None:
    path, rows = Path("table"), pl.int_range(pl.len())
    styles: dict[str, dict[str, Any]] = {
        "17 digits": {"float_precision": None},
        "exponents": {"float_scientific": True},
        "quoted": {"quote_style": "always", "line_terminator": "\r\n"},
        "decimal commas": {"separator": ";", "decimal_comma": True},
        "tabs": {"separator": "\t"},
    }
    if shape.form == "gaps":
        frame = frame.with_columns(pl.when(rows % 97 != k).then(f"x{k + 1}") for k in range(shape.columns))
    if shape.form == "dates":
        frame = frame.with_columns((pl.col("x1") * 1e3 + 15_000).cast(pl.Int32).cast(pl.Date))
    if shape.form == "remarks":
        frame = frame.with_columns(remark=pl.format('Order {}, sent "as is"', rows))
    for k, name in enumerate(shape.paths()):
        first, last = (len(frame) * end // len(shape.paths()) for end in (k, k + 1))
        frame[first:last].write_csv(name, **{"float_precision": 5, **styles.get(shape.form, {})})
    if shape.form == "gzip":
        path.write_bytes(gzip.compress(path.read_bytes(), 1))
    if shape.form == "zstd":
        path.write_bytes(pyarrow.compress(path.read_bytes(), "zstd", asbytes=True))


def write(shape: Shape, model: str) -> None:
    dice = np.random.default_rng(0)
    x = numbers(shape, dice)
    codes = [dice.integers(count, size=shape.rows) for count in shape.levels]
    shift = sum(dice.normal(0, 0.3, count)[code] for count, code in zip(shape.levels, codes, strict=True))
    y = target(model, x, shift, dice)
    np.save("y.npy", y)
    np.save("w.npy", dice.integers(1, 5, shape.rows).astype(np.float64))
    np.save("g.npy", dice.integers(shape.rows // GROUP_ROWS, size=shape.rows).astype(np.float64))
    if shape.form in ARRAYS:
        np.save("X.npy", x)
    elif shape.form == "LIBSVM":
        dump_svmlight_file(x, y, "table", zero_based=False)
    elif shape.form == "CSR":
        with Path("table").open("wb") as file:
            sparse.save_npz(file, x, compressed=False)
    else:
        frame = pl.DataFrame(x, [f"x{k + 1}" for k in range(shape.columns)], orient="row").with_columns(y=y)
        levels = {f"c{k}": "level " + pl.Series(code).cast(pl.String) for k, code in enumerate(codes)}
        write_text(shape, frame.with_columns(**levels))


def stored(shape: Shape) -> Any:
    """The table as its own library reads it."""
    if shape.form in ARRAYS:
        return np.load("X.npy", mmap_mode="r")
    if shape.form == "LIBSVM":
        return load_svmlight_file("table")[0]
    if shape.form == "CSR":
        return sparse.load_npz("table")
    if shape.form == "pandas":
        return pd.read_csv("table")
    styles: dict[str, dict[str, Any]] = {
        "decimal commas": {"separator": ";", "decimal_comma": True},
        "tabs": {"separator": "\t"},
        "dates": {"try_parse_dates": True},
        "remarks": {"columns": list(range(shape.columns + 1))},
    }
    return pl.concat(pl.read_csv(path, **styles.get(shape.form, {})) for path in shape.paths())


def as_data(table: Any) -> Data:
    if isinstance(table, pd.DataFrame):
        table = pl.from_pandas(table)
    if not isinstance(table, pl.DataFrame):
        return Data(table.astype(np.float64) if table.dtype.kind == "i" else table, np.load("y.npy"))
    table = table.drop_nulls()
    blocks = [table.select(pl.col("^x.*$").to_physical().cast(pl.Float64)).to_numpy()]
    for column in table.select(pl.col(pl.String)):
        codes = column.cast(pl.Enum(column.unique().sort())).to_physical().to_numpy()
        blocks.append(sparse.csr_matrix((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))[:, 1:])
    x = sparse.hstack([sparse.csr_matrix(block) for block in blocks], "csr") if blocks[1:] else blocks[0]
    return Data(x, table["y"].to_numpy())
