"""Columns of NumPy, pandas, polars and Arrow as the library's two kinds: numbers, and categories.

Those packages are never imported here: an object of theirs means that they are loaded already."""

import datetime
import decimal
import numbers
import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError


class Categories(NamedTuple):
    codes: NDArray[Any]  # of each row's level; -1 for a missing cell
    levels: Sequence[object]
    are_flags: bool = False  # the levels are False and True, in that order

    def spread(self, dtype: str) -> NDArray[Any]:
        """Each row's level as a number or a time, which is NaN or NaT for a missing cell."""
        return np.array([*self.levels, None], dtype=dtype).take(self.codes)


Cells = NDArray[Any] | Categories


class NestedError(InputError):
    """Of a column whose cells are lists or records."""

    def __init__(self) -> None:
        super().__init__("a column must hold numbers, text or dates, not lists or records")


def is_from(package: str, value: object, *classes: str) -> bool:
    module = sys.modules.get(package)
    return isinstance(value, tuple(getattr(module, name) for name in classes if module))


def spell(level: object) -> str:
    """As the command line would read it from a file."""
    if isinstance(level, bool | np.bool_):
        return "TRUE" if level else "FALSE"
    if isinstance(level, float | np.floating) and float(level).is_integer():
        return str(int(level))
    return level.decode() if isinstance(level, bytes) else str(level)


def _by_values(column: Categories) -> Cells:
    """A column of Python's objects is whatever all its values are."""
    levels = column.levels
    if all(isinstance(level, bool | np.bool_) for level in levels) and levels:
        return Categories(np.nan_to_num(column.spread("float64"), nan=-1), (False, True), are_flags=True)
    if all(isinstance(level, numbers.Real | decimal.Decimal) for level in levels):
        return column.spread("float64")
    if all(isinstance(level, datetime.date) for level in levels):
        return column.spread("datetime64[us]")
    return column


def _from_objects(values: list[object]) -> Cells:
    if not all(issubclass(kind, Hashable) for kind in set(map(type, values))):
        raise NestedError
    missing = getattr(sys.modules.get("pandas"), "NA", None)  # which has no truth value
    distinct = dict.fromkeys(values)
    levels = [value for value in distinct if value is not None and value is not missing and value == value]
    codes = {level: code for code, level in enumerate(levels)}
    return _by_values(Categories(np.array([codes.get(value, -1) for value in values], np.int32), levels))


def _from_numpy(array: NDArray[Any]) -> Cells:
    if array.ndim > 1:
        raise NestedError
    match array.dtype.kind:
        case "b":
            return Categories(array, (False, True), are_flags=True)
        case "O" | "S" | "T" | "U":
            return _from_objects(array.tolist())
    return array


def _from_pandas(series: Any) -> Cells:
    if series.dtype.name == "category":
        return Categories(series.array.codes, series.dtype.categories.tolist())
    if series.dtype.kind == "M":
        return np.asarray(series.to_numpy("datetime64[us]"))
    if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
        return _from_numpy(series.to_numpy())
    if series.dtype.kind in "fiu":
        return np.asarray(series.to_numpy(float, na_value=np.nan))
    try:
        codes, values = series.factorize()
    except (TypeError, NotImplementedError):
        raise NestedError from None
    return _by_values(Categories(codes, values.tolist()))


def _from_polars(series: Any) -> Cells:
    polars = sys.modules["polars"]
    if series.dtype not in (polars.String, polars.Categorical, polars.Enum):
        return _from_numpy(series.to_numpy())
    levels = series.drop_nulls().unique().cast(polars.String).to_list()
    codes = series.cast(polars.String).cast(polars.Enum(levels)).to_physical()
    return Categories(codes.cast(polars.Int32).fill_null(-1).to_numpy(), levels)


def _from_arrow(array: Any) -> Cells:
    types = sys.modules["pyarrow"].types
    if hasattr(array, "chunks"):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if types.is_string(array.type) or types.is_large_string(array.type):
        array = array.dictionary_encode()
    if types.is_dictionary(array.type):
        return Categories(array.indices.cast("int32").fill_null(-1).to_numpy(), array.dictionary.to_pylist())
    return _from_numpy(array.to_numpy(zero_copy_only=False))


def as_array(values: Any) -> NDArray[Any]:
    """A masked cell becomes NaN, where asarray would drop the mask."""
    if type(values) is not np.ndarray and is_from("numpy.ma", values, "MaskedArray"):
        values = values.astype(float).filled(np.nan) if values.mask.any() else values.data
    return np.asarray(values)


def cells_of(column: Any) -> Cells:
    """Numbers without missing cells stay where they are."""
    if type(column) is np.ndarray and column.ndim == 1:  # the tests below take a tenth of a small fit
        return _from_numpy(column)
    if is_from("pandas", column, "Series", "Index"):
        return _from_pandas(column)
    if is_from("pandas", column, "Categorical"):
        return Categories(column.codes, column.categories.tolist())
    if is_from("polars", column, "Series"):
        return _from_polars(column)
    if is_from("pyarrow", column, "Array", "ChunkedArray"):
        return _from_arrow(column)
    if isinstance(column, list | tuple):
        return _from_objects(list(column))
    array = as_array(column)
    return _from_numpy(array) if array.ndim == 1 else array


def columns_of(data: Any) -> list[tuple[object, Any]] | None:
    """The names and the columns of a table of any kind; None for anything else."""
    if isinstance(data, np.ndarray):
        return [(name, data[name]) for name in data.dtype.names] if data.dtype.names else None
    if is_from("pandas", data, "DataFrame") or (isinstance(data, Mapping) and not hasattr(data, "tocsr")):
        return list(data.items())
    if is_from("polars", data, "DataFrame"):
        return [(series.name, series) for series in data.get_columns()]
    if is_from("pyarrow", data, "Table", "RecordBatch"):
        return list(zip(data.column_names, data.columns, strict=True))
    return None


def own_name(data: Any, column: Any) -> str | None:
    """The name of `column` if it is one of the table's own, as frame["y"] is."""
    if not (is_from("pandas", column, "Series") or is_from("polars", column, "Series")):
        return None
    namesakes = (own for name, own in columns_of(data) or () if name == column.name)
    is_own = any(type(own) is type(column) and column.equals(own) for own in namesakes)
    return str(column.name) if is_own else None
