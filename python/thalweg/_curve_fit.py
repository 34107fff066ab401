"""`curve_fit`, with SciPy's arguments."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Unpack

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

Start = ArrayLike | Mapping[str, float]
Bounds = tuple[ArrayLike, ArrayLike] | Ranges

_RESERVED = ("pi", "inf", "ydata", "weights")  # in a formula, or for the columns that go with a function


class CurveFit(Fit):
    """A `Fit` that also unpacks as SciPy's result does: `popt, pcov = curve_fit(...)`."""

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        size = len(self.terms["name"])
        yield self.terms["estimate"].copy()
        yield np.full((size, size), np.inf) if self.covariance is None else self.covariance.copy()

    def __getitem__(self, index: int) -> NDArray[np.float64]:
        return list(self)[index]


def _parameter_names(f: Callable[..., ArrayLike], p0: Start | None) -> list[str]:
    """Those of the function's arguments after the first, and p1, p2, ... for those without a name."""
    try:
        arguments = list(inspect.signature(f).parameters.values())
    except ValueError:
        arguments = []
    names = [
        each.name for each in arguments if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
    ][1:]
    if p0 is not None and not isinstance(p0, Mapping):
        names = [names[j] if j < len(names) else f"p{j + 1}" for j in range(np.size(p0))]
    if not names:
        raise InputError("the function does not show how many parameters it has; give p0")
    return [f"{name}_" if name in _RESERVED else name for name in names]


def _by_name(option: str, given: ArrayLike, names: Sequence[str] | None) -> dict[str, float]:
    if names is None:
        raise InputError(f"with a formula, {option} must be a dict by the parameters' names")
    if np.size(given) not in (1, len(names)):
        raise InputError(f"{option} must have a value for each of {', '.join(names)}")
    return dict(zip(names, np.broadcast_to(np.ravel(given), len(names)).tolist(), strict=True))


def _limits(p0: Start | None, bounds: Any, names: Sequence[str] | None) -> dict[str, list[str] | None]:
    start = p0 if p0 is None or isinstance(p0, Mapping) else _by_name("p0", p0, names)
    if hasattr(bounds, "lb"):
        bounds = (bounds.lb, bounds.ub)
    if not isinstance(bounds, str | Mapping | None):
        lower, upper = (_by_name("bounds", side, names) for side in bounds)
        bounds = {name: (lower[name], upper[name]) for name in lower}
    return {"start": values({**dict.fromkeys(names or (), 1.0), **(start or {})}), "bounds": ranges(bounds)}


def _formula_table(xdata: Any) -> Table:
    if columns_of(xdata) is not None:
        return Table.of(xdata)
    x = as_array(xdata)
    return Table.of_columns([("x", x)]) if x.ndim == 1 else Table.of(x.T)


def _sampling(
    f: Callable[..., ArrayLike], xdata: Any, rows: int
) -> Callable[[bytearray], NDArray[np.float64]]:
    if isinstance(xdata, list | tuple | np.ndarray):
        xdata = np.asarray_chkfinite(xdata, float)

    def sample(parameters: bytearray) -> NDArray[np.float64]:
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
    table = _formula_table(xdata) if isinstance(f, str) else Table.empty(as_array(ydata).size)
    target = (
        None if ydata is None else table.add_beside("y" if isinstance(f, str) else "ydata", cells_of(ydata))
    )
    if sigma is not None:
        settings["weights"] = table.add_beside("weights", _weights(sigma, table.rows))
    settings |= {"model": MODELS.index("curve"), "known_noise": absolute_sigma}
    if isinstance(f, str):
        if columns_of(xdata) is not None:
            _core.find_missing(table.handle, settings.get("threads", 0))
        settings["formula"] = f if target is None else f"{target} ~ {f}"
        return announced(CurveFit(table, settings))
    function = (_sampling(f, xdata, table.rows), names or ())
    with np.errstate(all="ignore"):  # the search steps back from where the function is undefined
        result = CurveFit(table, settings | {"target": target}, function)
    return announced(result)
