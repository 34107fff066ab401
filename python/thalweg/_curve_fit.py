"""`curve_fit`, with SciPy's arguments."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from types import FunctionType
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._columns import as_array, cells_of, columns_of
from ._errors import InputError
from ._fit import RunOptions, announced, library_options
from ._model import MODELS
from ._options import Ranges, ranges, values
from ._result import Fit
from ._tables import Table
from ._tracing import as_curve

Start = ArrayLike | Mapping[str, float]
Bounds = tuple[ArrayLike, ArrayLike] | Ranges

Sampling = Callable[[Any], NDArray[np.float64]]  # the curve, from a buffer of parameters

_MOST_COLUMNS = 100
_RESERVED = ("pi", "inf", "ydata", "weights")  # in a formula, or for the columns that go with a function


class CurveFit(Fit):
    """A `Fit` that also unpacks as SciPy's result does: `popt, pcov = curve_fit(...)`."""

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        size = len(self.terms["name"])
        yield self.terms["estimate"].copy()
        yield np.full((size, size), np.inf) if self.covariance is None else self.covariance.copy()

    def __getitem__(self, index: int) -> NDArray[np.float64]:
        return list(self)[index]

    def _without_model(self) -> Self:
        """A function's fit cannot predict, whether or not it was read as a formula."""
        self._handle = self._source = None
        return self


def _argument_names(f: Callable[..., ArrayLike]) -> Sequence[str]:
    if type(f) is FunctionType and not vars(f):  # a signature takes as long as a small fit
        return f.__code__.co_varnames[: f.__code__.co_argcount]
    try:
        arguments = inspect.signature(f).parameters.values()
    except ValueError:
        return []
    return [
        each.name for each in arguments if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
    ]


def _parameter_names(f: Callable[..., ArrayLike], p0: Start | None) -> list[str]:
    """Those of the function's arguments after the first, and p1, p2, ... for those without a name."""
    names = _argument_names(f)[1:]
    if p0 is not None and not isinstance(p0, Mapping):
        names = [names[j] if j < len(names) else f"p{j + 1}" for j in range(np.asarray(p0).size)]
    if not names:
        raise InputError("the function does not show how many parameters it has; give p0")
    return [f"{name}_" if name in _RESERVED else name for name in names]


def _by_name(option: str, given: ArrayLike, names: Sequence[str] | None) -> dict[str, float]:
    if names is None:
        raise InputError(f"with a formula, {option} must be a dict by the parameters' names")
    numbers = np.asarray(given).ravel().tolist()
    if len(numbers) not in (1, len(names)):
        raise InputError(f"{option} must have a value for each of {', '.join(names)}")
    return dict(zip(names, numbers * (len(names) // len(numbers)), strict=True))


def _limits(p0: Start | None, bounds: Any, names: Sequence[str] | None) -> dict[str, list[str] | None]:
    start = p0 if p0 is None or isinstance(p0, Mapping) else _by_name("p0", p0, names)
    if hasattr(bounds, "lb"):
        bounds = (bounds.lb, bounds.ub)
    if bounds is not None and not isinstance(bounds, str | Mapping):
        lower, upper = (_by_name("bounds", side, names) for side in bounds)
        bounds = {name: (lower[name], upper[name]) for name in lower}
    return {"start": values({**dict.fromkeys(names or (), 1.0), **(start or {})}), "bounds": ranges(bounds)}


def _formula_table(xdata: Any) -> Table:
    if columns_of(xdata) is not None:
        return Table.of(xdata)
    x = as_array(xdata)
    return Table.of_columns([("x", x)]) if x.ndim == 1 else Table.of(x.T)


def _sampling(f: Callable[..., ArrayLike], xdata: Any, rows: int) -> Sampling:
    def sample(parameters: Any) -> NDArray[np.float64]:
        curve = np.asarray(f(xdata, *np.frombuffer(parameters)), dtype=float)
        if curve.shape not in ((rows,), ()):
            raise InputError(
                f"the function must give a value for each of {rows} rows, not the shape {curve.shape}"
            )
        return np.ascontiguousarray(curve) if curve.ndim else np.full(rows, curve)

    return sample


def _weights(sigma: ArrayLike, rows: int) -> NDArray[np.float64]:
    deviations = np.asarray(sigma, dtype=float)
    if deviations.ndim > 1 or deviations.size not in (1, rows) or not (deviations > 0).all():
        raise InputError("sigma must be a standard deviation above 0 for each row, or one for all")
    return np.broadcast_to(deviations**-2, rows)


def _as_formula(f: Any, x: Any, names: list[str], table: Table) -> str | None:
    """The formula of a function that is only arithmetic, whose columns then join the table."""
    shape = getattr(x, "shape", ())
    if shape == (table.rows,):
        formula, columns = as_curve(f, "`x 1`", names), [x]
    elif shape[1:] == (table.rows,) and isinstance(x, np.ndarray) and len(x) <= _MOST_COLUMNS:
        formula, columns = as_curve(f, [f"`x {k + 1}`" for k in range(len(x))], names), list(x)
    else:
        return None
    for k, column in enumerate(columns if formula else ()):
        table.add(f"x {k + 1}", cells_of(column))
    return formula


def _length(cells: Any, weights: Any) -> float:
    """Not by BLAS, whose threads would then spin in the way of the next fit's."""
    squares = np.square(cells, dtype=float)
    return math.sqrt(np.add.reduce(squares if weights is None else weights * squares))


def _agrees(fit: CurveFit, sample: Sampling, y: Any, weights: Any) -> bool:
    """Whether the function itself has the residuals that were found for its formula, but for rounding."""
    length = _length(sample(_core.fit_estimates(fit._outcome)["estimate"]) - y, weights)
    miss = abs(length - math.sqrt(fit.deviance))
    return miss <= 1e-12 * length or miss <= 1e-13 * _length(y, weights)


def _fit_function(
    f: Any, x: Any, names: list[str], table: Table, settings: dict[str, Any], observed: Any
) -> CurveFit:
    if isinstance(x, (list, tuple, np.ndarray)):
        x = np.asarray_chkfinite(x, float)
    sample = _sampling(f, x, table.rows)
    y, weights = observed
    may_read = isinstance(y, np.ndarray) and y.dtype.kind in "fiu" and not settings.get("cross_validate")
    with np.errstate(all="ignore"):  # the search steps back from where the function is undefined
        with suppress(InputError):  # the function's own fit has the words for that
            if may_read and (formula := _as_formula(f, x, names, table)):
                fit = CurveFit(table, settings | {"formula": f"ydata ~ {formula}"})
                if _agrees(fit, sample, y, weights):
                    return fit
        return CurveFit(table, settings | {"target": "ydata"}, (sample, names))


def curve_fit(
    f: str | Callable[..., ArrayLike],
    xdata: Any,
    ydata: ArrayLike | None = None,
    p0: Start | None = None,
    sigma: ArrayLike | None = None,
    absolute_sigma: bool = False,
    *,
    bounds: Bounds | None = None,
    jac: object = None,  # noqa: ARG001
    method: str | None = None,  # noqa: ARG001
    maxfev: int | None = None,  # noqa: ARG001
    **options: Unpack[RunOptions],
) -> CurveFit:
    """Fits a curve by least squares. It takes the place of `scipy.optimize.curve_fit`.

    `f` is a function `f(xdata, *parameters)`, whose parameters start at `p0` or at 1, or a formula. A formula
    has exact derivatives, needs no start, and gives a model that predicts and can be saved. It is either
    "a*exp(-k*x)", in which `xdata` is `x` (or `x1`, `x2`, ... for its rows, or a table's columns), or "y ~
    a*exp(-k*t)" with a table and no `ydata`. Its `p0` and `bounds` are dicts.

    A function that is only arithmetic and NumPy's elementary functions is read as a formula. Any other is
    differentiated by differences.

    SciPy's `jac`, `method` and `maxfev` only steer its search, so they are accepted and not used.

    >>> popt, pcov = curve_fit(lambda x, a, k: a * np.exp(-k * x), [0, 1, 2, 3], [8, 4, 2, 1])
    >>> popt.round(6).tolist()
    [8.0, 0.693147]
    """
    names = None if isinstance(f, str) else _parameter_names(f, p0)
    settings: dict[str, Any] = library_options(options, RunOptions.__annotations__) | _limits(
        p0, bounds, names
    )
    if (ydata is None) != (isinstance(f, str) and "~" in f):
        raise InputError("give either ydata, or a formula with a left side, such as 'y ~ a*exp(-k*x)'")
    y = None if ydata is None else cells_of(ydata)
    table = _formula_table(xdata) if isinstance(f, str) else Table.empty(as_array(ydata).size)
    target = None if y is None else table.add_beside("y" if isinstance(f, str) else "ydata", y)
    weights = None if sigma is None else _weights(sigma, table.rows)
    if weights is not None:
        settings["weights"] = table.add_beside("weights", weights)
    settings |= {"model": MODELS.index("curve"), "known_noise": absolute_sigma}
    if names is not None:
        return announced(_fit_function(f, xdata, names, table, settings, (y, weights))._without_model())
    if columns_of(xdata) is not None:
        _core.find_missing(table.handle, settings.get("threads", 0))
    settings["formula"] = f if target is None else f"{target} ~ {f}"
    return announced(CurveFit(table, settings))
