"""The result of a fit."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._display import Grid, Shown, Summary
from ._errors import InputError, in_python_words
from ._model import MODELS, Model
from ._pictures import Picture
from ._tables import Table

Function = tuple[Callable[[bytearray], object], Sequence[str]]  # a curve, and its parameters' names

_COLUMNS = {
    "estimate": "estimate",
    "std_error": "std. error",
    "statistic": "statistic",
    "p_value": "p-value",
    "lower": "lower",
    "upper": "upper",
}
_FIGURES = {
    "prior_scale": "Prior's scale",
    "noise_sd": "Noise SD",
    "r_squared": "R-squared",
    "adjusted_r_squared": "Adjusted R-squared",
    "deviance": "Deviance",
    "null_deviance": "Null deviance",
    "log_likelihood": "Log-likelihood",
    "aic": "AIC",
    "bic": "BIC",
}


def _listed(record: dict[str, float]) -> str:
    return ", ".join(
        f"{key.replace('_', ' ')} {value:.6g}" for key, value in record.items() if math.isfinite(value)
    )


class Fit(Shown, Model):
    """A fitted model, with the attributes of `thalweg fit --json`. A number that does not exist is NaN.

    It prints as a report, and shows as one in a notebook."""

    status: str
    """`converged` or `trained`. With any other, the estimates are only the best point that was found."""
    reason: str
    """The evidence for the status."""
    terms: dict[str, NDArray[Any]]
    """The columns name, estimate, std_error, statistic, p_value, lower, upper, collinear and separates."""
    covariance: NDArray[np.float64] | None
    std_errors_note: str | None
    """Why there are no standard errors."""
    posterior: bool
    """The standard errors are the posterior's, and come without p-values."""
    is_global: bool
    """No other point is better."""
    target: str
    positive_class: str | None
    rows_used: int
    rows_dropped: int
    residual_df: int
    objective: float
    gap: float
    log_likelihood: float
    aic: float
    bic: float
    deviance: float
    null_deviance: float
    r_squared: float
    adjusted_r_squared: float
    noise_sd: float
    prior_scale: float
    path: list[dict[str, float]]
    level: float
    clusters: int
    test: dict[str, float] | None
    held_out: dict[str, float] | None
    network: dict[str, Any] | None
    """A network's losses and accuracies, also for each of its `epochs`."""
    gradient_norm: float
    inference_note: str
    solver: str
    threads: int
    iterations: int
    passes: int
    seconds: float

    def __init__(
        self,
        table: Table,
        settings: dict[str, Any],
        function: Function | None = None,
        *,
        keeps_data: bool = True,
    ) -> None:
        """Runs the fit, with options as _core.fit takes them."""
        handle, self.status = _core.fit(table.handle, settings, *([function] if function else []))
        super().__init__(handle)
        self._outcome = handle
        self.model = MODELS[settings["model"]]
        self.notes = table.notes
        self._width = table.width
        self._source = (table.handle, settings) if keeps_data else None

    def _fetch_figures(self) -> None:
        """Copying the result takes as long as a small fit, so each half waits until it is looked at."""
        figures = _core.fit_figures(self._outcome)
        for key in ("reason", "std_errors_note", "inference_note"):
            figures[key] = figures[key] and in_python_words(figures[key])
        vars(self).update(figures)

    def _fetch_terms(self) -> None:
        terms = {
            key: np.frombuffer(column)
            if key in _COLUMNS
            else np.array(column, object if key == "name" else bool)
            for key, column in _core.fit_terms(self._outcome).items()
        }
        cells = _core.fit_covariance(self._outcome)
        covariance = None if cells is None else np.frombuffer(cells).reshape(len(terms["name"]), -1)
        vars(self).update(terms=terms, covariance=covariance)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in ("terms", "covariance"):
                self._fetch_terms()
            elif name in Fit.__annotations__ and "reason" not in vars(self):
                self._fetch_figures()
            return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        return [*{*super().__dir__(), *Fit.__annotations__}]

    def __getstate__(self) -> dict[str, Any]:
        fetched = {"terms": self.terms, "reason": self.reason}
        return {**super().__getstate__(), **fetched, "_source": None, "_outcome": None}

    def _column(self, key: str) -> NDArray[np.float64]:
        """The estimates alone are quick to fetch. An absent one counts as 0, as in predictions."""
        if key != "estimate":
            return self.terms[key]
        estimates = (
            self.terms[key]
            if "terms" in vars(self)
            else np.frombuffer(_core.fit_estimates(self._outcome)[key])
        )
        return np.where(np.isnan(estimates), 0, estimates)

    @cached_property
    def estimates(self) -> dict[str, float]:
        """By the terms' names."""
        return dict(zip(self.terms["name"], self.terms["estimate"].tolist(), strict=True))

    @cached_property
    def std_errors(self) -> dict[str, float]:
        """By the terms' names."""
        return dict(zip(self.terms["name"], self.terms["std_error"].tolist(), strict=True))

    def _term_grid(self) -> Grid:
        shown = [key for key in _COLUMNS if key == "estimate" or not np.isnan(self.terms[key]).all()]
        rows = list(zip(self.terms["name"], *(self.terms[key].tolist() for key in shown), strict=True))
        header = [
            f"{key} {100 * self.level:g}%" if key in ("lower", "upper") else _COLUMNS[key] for key in shown
        ]
        return Grid(rows, ["", *header])

    def _facts(self) -> Iterator[tuple[str, object]]:
        yield "Class 1", self.positive_class
        yield "Rows", f"{self.rows_used:,} used, {self.rows_dropped:,} dropped"
        for key, label in _FIGURES.items():
            figure = getattr(self, key)
            yield label, None if math.isnan(figure) or (key == "prior_scale" and figure == 0) else figure
        yield "Test", self.test and _listed(self.test)
        yield "Held out", self.held_out and _listed(self.held_out)
        yield "Network", self.network and _listed({**self.network, "epochs": len(self.network["epochs"])})
        yield "Collinear", ", ".join(self.terms["name"][self.terms["collinear"]][:20]) or None
        yield "No std. errors", self.std_errors_note
        yield "Std. errors", "the posterior's, by the Laplace approximation" if self.posterior else None
        yield "Missing", self.inference_note or None
        yield from (("Note", note) for note in self.notes)
        yield "Solved by", f"{self.solver}, in {self.seconds:.2g} s"
        yield "Status", f"{self.status}: {self.reason}"

    def summary(self) -> Summary:
        """The table of terms, and the figures of the fit."""
        has_estimates = self.status != "no-minimum" and len(self.terms["name"]) > 0
        return Summary(
            [
                f"{self.model.capitalize() if self.model != 'mlp' else 'Network'} fit of {self.target}",
                *([self._term_grid()] if has_estimates else []),
                Grid([fact for fact in self._facts() if fact[1] is not None]),
            ]
        )

    def plot(self) -> Picture:
        """What `thalweg fit --plot` draws. It reads the data again, and repeats a run of sgd or adam."""
        if self._source is None:
            raise InputError(
                "a picture needs the data, which estimators and pickles drop, and a curve needs a formula"
            )
        return Picture(_core.plot_fit(*self._source, self._handle))
