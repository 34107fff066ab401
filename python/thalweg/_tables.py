"""The library's tables, which point into the caller's arrays."""

import glob
import os
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import Categories, Cells, NestedError, as_array, cells_of, columns_of, spell
from ._errors import InputError, warn

# By their numbers as a tw_type.
_TYPES = {
    np.dtype(name): number
    for number, name in enumerate(["f8", "f4", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
}
_TYPES[np.dtype(bool)] = _TYPES[np.dtype("u1")]


def _readable(array: NDArray[Any]) -> NDArray[Any]:
    """The array itself, if the library can read it in place. Times become days, and dates days since 1970."""
    if array.dtype not in _TYPES:
        if array.dtype.kind in "Mm":
            spans = array - np.datetime64("1970-01-01") if array.dtype.kind == "M" else array
            return np.asarray(spans / np.timedelta64(1, "D"))
        if array.dtype.kind == "c":
            raise InputError("Complex data not supported: give the real and imaginary parts as columns")
        return array.astype(np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64)
    return array if array.flags.aligned and min(array.strides) > 0 else array.copy(order="A")


def is_sparse(data: object) -> bool:
    return hasattr(data, "tocsr")


def paths_of(data: Any) -> list[bytes]:
    """The files of a path, a pattern or a list of them. Any other data have none."""
    given = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(path, str | os.PathLike) for path in given):
        return []
    paths = []
    for path in map(os.fsencode, given):
        matches = [] if os.path.lexists(path) else sorted(glob.glob(path))  # noqa: PTH207
        paths += matches or [path]
    return paths


def _plain_columns(columns: Sequence[tuple[object, Any]]) -> Iterator[tuple[str, Cells]]:
    for name, column in columns:
        try:
            yield str(name), cells_of(column)
        except NestedError:
            warn(f"the column {name!r} holds lists or records, and is left out")


class Table:
    """Columns that are not named are x1, x2, ..."""

    def __init__(self, handle: object, rows: int) -> None:
        self.handle = handle
        self.rows = rows
        self.names: list[str] = []
        self.notes: list[str] = []
        self.beside: list[str] = []  # the columns that `add_beside` added
        self.is_frame = False
        self.width: int | None = None  # of a matrix

    @classmethod
    def empty(cls, rows: int) -> Self:
        return cls(_core.create_table(rows), rows)

    @classmethod
    def of_matrix(cls, matrix: Any, names: Sequence[str] | None = None) -> Self:
        """From a dense or a sparse matrix."""
        table = cls.empty(matrix.shape[0])
        if is_sparse(matrix):
            table._add_sparse(matrix.tocsr(), names)
        else:
            table._add_numbers(matrix, names)
        table.names += names or ()
        table.width = matrix.shape[1]
        return table

    @classmethod
    def of_columns(cls, columns: Sequence[tuple[str, Cells]]) -> Self:
        if not columns:
            raise InputError("the table has no columns")
        first = columns[0][1]
        table = cls.empty(len(first.codes if isinstance(first, Categories) else first))
        for name, cells in columns:
            table.add(name, cells)
        table.is_frame = True
        return table

    @classmethod
    def of(cls, data: Any, fit: dict[str, Any] | None = None, **read_options: object) -> Self:
        """From whatever `fit` takes as its data. Given a fit's settings, a file is read for that alone."""
        if paths := paths_of(data):
            handle = _core.read_table(paths, read_options, fit or {})
            rows, names, notes = _core.describe_table(handle)
            table = cls(handle, rows)
            table.names, table.notes = names, notes
            return table
        if read_options.get("encoding") or read_options.get("memory"):
            raise InputError("encoding and memory are for a table that is read from a file")
        if (columns := columns_of(data)) is not None:
            return cls.of_columns(list(_plain_columns(columns)))
        matrix = data if is_sparse(data) else as_array(data)
        if matrix.ndim not in (1, 2):
            raise InputError(
                f"the data must be a table, a matrix or a file's path, not {type(data).__name__} "
                f"of {matrix.ndim} dimensions"
            )
        return cls.of_matrix(matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix)

    def add(self, name: str, cells: Cells) -> None:
        shape = (cells.codes if isinstance(cells, Categories) else cells).shape
        if shape != (self.rows,):
            raise InputError(
                f"'{name}' must have one value for each of {self.rows} rows, not the shape {shape}"
            )
        if isinstance(cells, Categories):
            codes = np.ascontiguousarray(cells.codes, dtype=np.int32)
            _core.add_codes(self.handle, name, codes, [spell(level) for level in cells.levels])
        else:
            self._add_numbers(cells, (name,))
        self.names.append(name)

    def add_beside(self, wanted_name: str, cells: Cells) -> str:
        """Adds a column under a name that is free, and returns that."""
        name = wanted_name
        while name in self.names:
            name += "_"
        self.add(name, cells)
        self.beside.append(name)
        return name

    def _add_numbers(self, array: NDArray[Any], names: Sequence[str] | None) -> None:
        cells = _readable(array)
        _core.add_array(self.handle, cells, _TYPES[cells.dtype], array.dtype.kind == "M", names)

    def _add_sparse(self, matrix: Any, names: Sequence[str] | None) -> None:
        index = np.promote_types(np.promote_types(matrix.indptr.dtype, matrix.indices.dtype), np.int32)
        starts, indices = (np.ascontiguousarray(part, index) for part in (matrix.indptr, matrix.indices))
        values = np.ascontiguousarray(_readable(matrix.data))
        _core.add_sparse(
            self.handle, matrix.shape[1], starts, indices, values, _TYPES[index], _TYPES[values.dtype], names
        )
