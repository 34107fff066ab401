"""A problem of Python's functions, made ready for python/core/callables.c."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError
from ._limits import Constraint, Function, Vector, read_bounds, read_constraints, with_arguments

MOST_DENSE_ENTRIES = 40_000  # a smaller sparse matrix is taken as dense, so its pattern may change

Indices = NDArray[np.int64]


class Part(NamedTuple):
    """A function, and the shape of its answer."""

    function: Function | None
    rows: int
    columns: int
    name: str


def conform(answer: Any, part: Part) -> Vector:
    """Any answer as doubles in C's order."""
    _, rows, columns, name = part
    array = np.asarray(answer.toarray() if hasattr(answer, "toarray") else answer)
    is_vector = rows == 1 or columns == 1
    fits = array.size == rows * columns if is_vector else array.shape == (rows, columns)
    if fits and array.dtype.kind in "biufO" and answer is not None:
        return np.ascontiguousarray(array.ravel() if is_vector else array, dtype=float)
    wanted = (
        f"{rows * columns} real number{'s' * (rows * columns != 1)}"
        if is_vector
        else f"shape {rows, columns}"
    )
    found = f"{array.dtype} of shape {array.shape}" if array.ndim else repr(answer)
    raise InputError(f"{name} must return {wanted}, not {found}")


class Pattern:
    """The places where some samples of a sparse matrix have entries."""

    def __init__(self, samples: list[Any], part: Part, *, triangle: bool = False) -> None:
        self.part, self.triangle = part, triangle
        self.keys = np.unique(np.concatenate([self._listed(sample)[0] for sample in samples]))

    def _listed(self, matrix: Any) -> tuple[Indices, Vector]:
        _, rows, columns, name = self.part
        if not hasattr(matrix, "tocoo") or matrix.shape != (rows, columns):
            raise InputError(f"{name} must always return a sparse matrix of shape {rows, columns}")
        listed = matrix.tocoo()
        kept = listed.row >= listed.col if self.triangle else slice(None)
        return listed.row[kept].astype(np.int64) * columns + listed.col[kept], listed.data[kept]

    def places(self) -> tuple[Indices, Indices]:
        return np.divmod(self.keys, self.part.columns)

    def entries(self, matrix: Any) -> Vector:
        keys, values = self._listed(matrix)
        keys, values = keys[values != 0], values[values != 0]
        positions = np.searchsorted(self.keys, keys)
        if not np.array_equal(np.append(self.keys, -1)[positions], keys):
            raise InputError(f"{self.part.name} has gained an entry since the start; store a 0 in its place")
        return np.bincount(positions, values, len(self.keys)).astype(float, copy=False)


class Callables:
    """The arguments are those of scipy.optimize.minimize."""

    def __init__(
        self, fun: Function, x0: ArrayLike | None, args: Any, bounds: Any, constraints: Any, maximize: bool
    ) -> None:
        self.arguments = args if isinstance(args, tuple) else (args,)
        self.fun = with_arguments(fun, self.arguments) or fun
        self.maximize = bool(maximize)
        given = np.asarray(x0)
        if x0 is None or isinstance(x0, (str, dict)) or given.ndim > 1 or given.dtype.kind == "c":
            raise InputError(f"a function needs x0, a vector of real numbers to start from, not {x0!r}")
        self.start = np.array(given, dtype=float, ndmin=1)
        self.size = len(self.start)
        self.bounds = None if bounds is None else read_bounds(bounds, self.size)
        self.start = self._within_bounds(self.start)
        self.constraints = read_constraints(constraints, self.start)

    def _within_bounds(self, x: Vector) -> Vector:
        return x if self.bounds is None else np.minimum(np.maximum(x, self.bounds[0]), self.bounds[1])

    def _sample_points(self) -> list[Vector]:
        """At a start of zeros, many entries vanish by chance."""
        shift = np.random.default_rng(0).uniform(1e-4, 1e-3, self.size) * (1 + abs(self.start))
        return [self._within_bounds(self.start + sign * shift) for sign in (0, 1, -1)]

    def _jacobian(self, constraint: Constraint) -> tuple[Part, Pattern | None]:
        matrix, jacobian = constraint.matrix, constraint.jacobian
        part = Part(jacobian, len(constraint.lower), self.size, f"the jac of {constraint.name}")
        if hasattr(matrix, "tocoo"):
            pattern = Pattern([matrix], part)
            entries = pattern.entries(matrix)
            return Part(lambda _: entries, 1, len(entries), part.name), pattern
        if matrix is not None:
            return part._replace(function=lambda _: matrix), None
        if jacobian and part.rows * self.size > MOST_DENSE_ENTRIES:
            samples = [jacobian(x) for x in self._sample_points()]
            if hasattr(samples[0], "tocoo") and samples[0].ndim == 2:
                found = Pattern(samples, part)
                return Part(lambda x: found.entries(jacobian(x)), 1, len(found.keys), part.name), found
        return part, None

    def _joined_places(self, patterns: tuple[Pattern | None, ...]) -> tuple[Indices, Indices]:
        rows, columns, first = [], [], 0
        for constraint, pattern in zip(self.constraints, patterns, strict=True):
            count = len(constraint.lower)
            own = pattern.places() if pattern else np.divmod(np.arange(count * self.size), self.size)
            rows.append(first + own[0])
            columns.append(own[1])
            first += count
        return np.concatenate(rows), np.concatenate(columns)

    def _describe_constraints(self) -> dict[str, Any]:
        every = self.constraints
        jacobians, patterns = zip(*map(self._jacobian, every), strict=True)
        return {
            "constraints": tuple([Part(each.function, len(each.lower), 1, each.name) for each in every]),
            "constraint_lower": np.array([limit for each in every for limit in each.lower]),
            "constraint_upper": np.array([limit for each in every for limit in each.upper]),
            "linear": bytes([each.matrix is not None for each in every for _ in each.lower]),
            "jacobians": jacobians if all(part.function for part in jacobians) else None,
            "jacobian_pattern": self._joined_places(patterns) if any(patterns) else None,
        }

    def _bends(self, x: Vector, multipliers: Any) -> Iterator[Any]:
        """The curved constraints' shares of the Lagrangian's Hessian."""
        first = 0
        for each in self.constraints:
            if each.hessian:
                yield each.hessian(x.copy(), np.frombuffer(multipliers)[first : first + len(each.lower)])
            first += len(each.lower)

    def _describe_products(self, hessp: Function) -> dict[str, Any]:
        part = Part(hessp, 1, self.size, "hessp")

        def product(x: Vector, weight: float, multipliers: Any, cells: Any) -> Vector:
            vector = np.frombuffer(cells)
            bends = [conform(bend @ vector, part) for bend in self._bends(x, multipliers)]
            return sum(bends, weight * conform(hessp(x, vector), part))

        return {"product": part._replace(function=product)}

    def _describe_hessian(self, hess: Function) -> dict[str, Any]:
        part = Part(hess, self.size, self.size, "hess")

        def terms(x: Vector, multipliers: Any) -> list[Any]:
            return [*self._bends(x, multipliers), hess(x)]

        ones = np.ones(sum(len(each.lower) for each in self.constraints))
        first = terms(self.start.copy(), ones)
        if any(hasattr(term, "matvec") for term in first):
            return self._describe_products(lambda x, vector: hess(x) @ vector)
        entries: Function
        if self.size**2 > MOST_DENSE_ENTRIES and all(hasattr(term, "tocoo") for term in first):
            uneven = np.random.default_rng(0).uniform(1, 2, len(ones))
            samples = [term for x in self._sample_points() for term in terms(x, uneven)]
            pattern = Pattern(samples, part, triangle=True)
            entries, count, places = pattern.entries, len(pattern.keys), pattern.places()
        else:
            triangle = np.flatnonzero(np.tri(self.size, dtype=bool))
            entries, count, places = lambda term: conform(term, part).take(triangle), len(triangle), None

        def hessian(x: Vector, weight: float, multipliers: Any, _: None) -> Vector:
            *bends, own = map(entries, terms(x, multipliers))
            return sum(bends, weight * own)

        return {"hessian": Part(hessian, 1, count, "hess"), "hessian_pattern": places}

    def for_core(self, jac: Any, hess: Any, hessp: Any) -> dict[str, Any]:
        """A derivative that any function lacks comes from differences for all of them."""
        gradient = with_arguments(jac, self.arguments)
        description = {
            "point": np.empty(self.size),
            "start": self.start,
            "maximize": self.maximize,
            "conform": conform,
            "value": Part(self.fun, 1, 1, "fun"),
            "gradient": Part(gradient, 1, self.size, "jac") if gradient or jac is True else None,
        }
        if self.bounds:
            description["lower"], description["upper"] = self.bounds
        if self.constraints:
            description |= self._describe_constraints()
        if (hess is not None or hessp is not None) and all(
            each.hessian or each.matrix is not None for each in self.constraints
        ):
            if hessian := with_arguments(hess, self.arguments):
                description |= self._describe_hessian(hessian)
            elif product := with_arguments(hessp, self.arguments):
                description |= self._describe_products(product)
        return description
