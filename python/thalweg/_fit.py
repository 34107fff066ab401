"""`fit`: the command `thalweg fit` as a function."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, TypedDict, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._columns import cells_of, own_name, spell
from ._errors import InputError, warn, warn_unless_successful
from ._model import MODELS, Path
from ._options import (
    LINE_SEARCHES,
    METHODS,
    Ranges,
    Texts,
    Values,
    choice,
    kept_share,
    positive,
    ranges,
    texts,
    values,
)
from ._result import Fit
from ._tables import Table

PRIORS = ("none", "normal", "laplace", "formula")
SCHEDULES = _core.schedule_names()
ACTIVATIONS = ("relu", "tanh", "sigmoid", "identity")
TASKS = ("auto", "regression", "classification")

Result = TypeVar("Result", bound=Fit)
Column = Any
"""A column's name, a formula of columns, or the values themselves."""


class RunOptions(TypedDict, total=False):
    """The options of `fit` that `curve_fit` has too. Each is the command line's of the same name."""

    subject_to: Texts | None
    prior: str | None
    logprior: str | None
    noise_sd: float | None
    std_errors: bool | None
    robust: bool
    level: float | None
    profile: bool
    test: Texts | None
    cross_validate: bool
    folds: int | None
    tol: float | None
    max_iter: int | None
    max_time: float | None
    seed: int | None
    threads: int | None
    kernels: str | None


class FitOptions(RunOptions, total=False):
    features: Texts | None
    exclude: Texts | None
    categorical: Texts | None
    weights: Column
    trials: Column
    offset: Column
    cluster: Column
    baseline: Texts | Mapping[str, object] | None
    positive: object
    intercept: bool
    encoding: str | None
    memory: int | None
    start: Values | None
    bounds: Ranges | None
    method: str | None
    line_search: str | None
    learning_rate: float | None
    momentum: float | None
    checkpoint: Path | None
    epochs: int | None
    batch_size: int | None
    schedule: str | None
    average: bool | None
    shuffle: bool
    hidden: tuple[int, ...] | list[int] | None
    activation: str | None
    task: Literal["regression", "classification"] | None
    validation: float | None
    patience: int | None


def switch(setting: bool | None) -> int:
    """As a tw_switch."""
    return 0 if setting is None else 1 if setting else 2


def layers(sizes: ArrayLike) -> NDArray[np.int64]:
    """As tw_network_options.hidden, which ends with 0."""
    units = np.ravel(sizes)
    if units.size and (units.dtype.kind not in "iu" or units.min() < 1):
        raise InputError(f"the hidden layers' sizes must be whole numbers above 0, not {sizes!r}")
    return np.append(units, 0).astype(np.int64)


def _baselines(given: Texts | Mapping[str, object]) -> list[str] | None:
    return (
        [f"{name}={spell(level)}" for name, level in given.items()]
        if isinstance(given, Mapping)
        else texts(given)
    )


def _prior(text: str) -> dict[str, Any]:
    kind, _, scale = str(text).partition(":")
    choices = {"cv": 1, "evidence": 2}
    try:
        settings = {"scale_choice": choices[scale]} if scale in choices else {"prior_scale": float(scale)}
        return {"prior": PRIORS.index(kind, 1, 3), **settings}
    except ValueError:
        raise InputError(
            f"prior must be 'normal:SD' or 'laplace:SCALE', with a number, cv or evidence, not {text!r}"
        ) from None


_NAMED = {
    "method": METHODS,
    "line_search": LINE_SEARCHES,
    "schedule": SCHEDULES,
    "activation": ACTIVATIONS,
    "task": TASKS,
}
_POSITIVE = ("noise_sd", "level", "folds", "tol", "max_iter", "max_time", "threads",
             "learning_rate", "epochs", "batch_size", "patience", "memory")  # fmt: skip
_CONVERTERS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(("features", "exclude", "categorical", "subject_to", "test"), texts),
    **dict.fromkeys(("std_errors", "average"), switch),
    **{key: partial(choice, key, names=names) for key, names in _NAMED.items()},
    **{key: partial(positive, key) for key in _POSITIVE},
    "baseline": _baselines,
    "positive": spell,
    "momentum": kept_share,
    "hidden": layers,
    "checkpoint": os.fspath,
    "start": values,
    "bounds": ranges,
}


def library_options(options: Mapping[str, Any], known: Mapping[str, object]) -> dict[str, Any]:
    """As _core.fit takes them."""
    converted: dict[str, Any] = {}
    for key, value in options.items():
        if key not in known:
            raise TypeError(f"there is no option {key!r}")
        if value is None:
            continue
        if key == "prior":
            converted |= _prior(value)
        elif key == "validation":
            converted |= {"validate": switch(value != 0), "validation_share": value}
        elif key in ("intercept", "shuffle"):
            converted[f"no_{key}"] = not value
        else:
            converted[key] = _CONVERTERS[key](value) if key in _CONVERTERS else value
    if "logprior" in converted:
        if "prior" in converted:
            raise InputError("prior and logprior each give the prior; choose one")
        converted["prior"] = PRIORS.index("formula")
    if converted.get("robust") or converted.get("profile") or "cluster" in converted:
        converted.setdefault("std_errors", switch(True))
    return converted


def announced(result: Result) -> Result:
    """Warns of whatever a result lacks."""
    warn_unless_successful(result.status, result.reason)
    if result.inference_note:
        warn(result.inference_note)
    return result


def fit(
    data: Any,
    target: Column = None,
    *,
    model: Literal["linear", "logistic", "poisson", "mlp"] | None = None,
    curve: str | None = None,
    loglik: str | None = None,
    **options: Unpack[FitOptions],
) -> Fit:
    """Fits a model to a table, as `thalweg fit` does, and with its options.

    `data` is a table of pandas, polars or Arrow, a dict of columns, a matrix of NumPy or SciPy (whose columns
    are x1, x2, ...), or the paths of files. `target`, `weights`, `trials`, `offset` and `cluster` each name a
    column or give its values. In place of `target` and `model`, `curve` takes "y ~ a*exp(-k*t)", and `loglik`
    one row's log-likelihood.

    A row of a table that has a missing cell is dropped and counted. A status other than success gives a
    `StatusWarning`, and bad data or options an `InputError`.

    >>> fit({"area": [50, 70, 90, 120], "price": [100, 140, 180, 240]}, "price").estimates
    {'intercept': 0.0, 'area': 2.0}
    """
    if sum(given is not None for given in (model, curve, loglik)) > 1:
        raise InputError("model, curve and loglik each give the model; choose one")
    name = "curve" if curve is not None else "likelihood" if loglik is not None else model or "linear"
    settings = library_options(options, FitOptions.__annotations__)
    settings |= {"target": target, "model": choice("model", name, MODELS), "formula": curve or loglik}
    threads = settings.get("threads", 0)
    reading = {key: settings.pop(key, None) for key in ("encoding", "memory")}
    roles = ("target", "weights", "trials", "offset", "cluster")
    given = {role: settings.pop(role) for role in roles if not isinstance(settings.get(role), str | None)}
    table = Table.of(data, settings, categorical=settings.get("categorical"), threads=threads, **reading)
    for role, column in given.items():
        settings[role] = own_name(data, column) or table.add_beside(
            "y" if role == "target" else role, cells_of(column)
        )
    if table.is_frame:
        _core.find_missing(table.handle, threads)
    return announced(Fit(table, settings))
