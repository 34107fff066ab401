"""Predicting with a model, and keeping it in a file."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import SUCCESSES, InputError, warn_unless_successful
from ._options import choice, positive
from ._tables import Table, paths_of

MODELS = ("linear", "logistic", "poisson", "curve", "likelihood", "mlp")

Path = str | os.PathLike[str]


class Model:
    """What `load` gives, and what a `Fit` is too. It finds its columns in new data by their names."""

    _width: int | None = None  # of the matrix that it was fitted to, if that is known

    def __init__(self, handle: object) -> None:
        self._handle = handle

    @cached_property
    def _description(self) -> dict[str, Any]:
        return _core.describe_predictor(self._handle)

    @property
    def classes(self) -> list[str]:
        """Of a classifier, in the order of `predict_proba`'s columns. Any other model has none."""
        return list(self._description["classes"])

    def _compute(
        self,
        table: Table,
        outputs: Iterable[str],
        estimates: NDArray[np.float64] | None = None,
        **options: object,
    ) -> dict[str, NDArray[Any]]:
        """The outputs are named as in tw_predictions. `estimates` take the place of the model's own."""
        arrays = {
            name: np.empty(
                (table.rows, len(self._description["classes"]))
                if name in ("probabilities", "logits")
                else table.rows,
                np.int32 if name == "likeliest" else np.float64,
            )
            for name in outputs
        }
        _core.predict(self._handle, table.handle, options, arrays, estimates)
        return arrays

    def _predict(self, data: Any, outputs: list[str], **options: Any) -> dict[str, NDArray[Any]]:
        positive("threads", options["threads"])
        if not (paths := paths_of(data)):
            table = Table.of(data)
            if self._width and table.width and table.width != self._width:
                raise InputError(f"the matrix has {table.width} columns, and the fit's had {self._width}")
            return self._compute(table, outputs, **options)
        # A file is read in pieces, and each of its columns as the fit's was.
        pieces: list[dict[str, NDArray[Any]]] = []
        rows_before = 0
        for path in paths:
            reader = _core.open_reader(self._handle, path)
            while piece := _core.read_piece(reader):
                pieces.append(self._compute(Table(*piece), outputs, rows_before=rows_before, **options))
                rows_before += piece[1]
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in outputs}

    def predict(self, data: Any, *, skip_unseen: bool = False, threads: int | None = None) -> NDArray[Any]:
        """The mean for each row, or the name of a classifier's likeliest class.

        `data` is anything that `fit` takes. A row with a missing cell gets NaN, or the class None. A level
        that the fit never saw is an error, or with `skip_unseen` a missing cell."""
        return self.predict_table(data, skip_unseen=skip_unseen, threads=threads)["prediction"]

    def predict_proba(
        self, data: Any, *, skip_unseen: bool = False, threads: int | None = None
    ) -> NDArray[np.float64]:
        """A classifier's probabilities: a row for each of the data's, and a column for each of `classes`."""
        if not self.classes:
            raise InputError("only a classifier has probabilities of classes; use predict")
        options = {"skip_unseen": skip_unseen, "threads": threads}
        return self._predict(data, ["probabilities"], **options)["probabilities"]

    def predict_table(
        self,
        data: Any,
        *,
        std_errors: bool = False,
        interval: Literal["confidence", "prediction"] | None = None,
        level: float | None = None,
        link: bool = False,
        skip_unseen: bool = False,
        threads: int | None = None,
    ) -> dict[str, NDArray[Any]]:
        """The columns that `thalweg predict` writes with the same options, ready for a data frame."""
        outputs = ["likeliest" if self.classes else "mean"] + ["std_error"] * std_errors + ["link"] * link
        if interval is not None:
            choice("interval", interval, ("confidence", "prediction"))
            outputs += [f"{interval}_lower", f"{interval}_upper"]
        options = {"level": positive("level", level), "skip_unseen": skip_unseen, "threads": threads}
        columns = self._predict(data, outputs, **options)
        prediction = columns.pop(outputs[0])
        if self.classes:
            prediction = np.array([*self.classes, None], dtype=object)[prediction]
        return {"prediction": prediction, **columns}

    def save(self, path: Path) -> None:
        """Writes the file that `thalweg fit --save` would, whole or not at all.

        A point that is not the answer must not replace a good model, so a fit that failed is refused."""
        if (status := self._description["status"]) not in SUCCESSES:
            raise InputError(f"{os.fspath(path)} was not written, since the fit's status is {status}")
        _core.save_predictor(self._handle, os.fsencode(path))

    def __repr__(self) -> str:
        return f"<thalweg.Model: {MODELS[self._description['model']]}, of {self._description['target']}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_handle": self._handle and _core.write_predictor(self._handle)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _handle=state["_handle"] and _core.parse_predictor(state["_handle"]))


def load(path: Path) -> Model:
    """Reads a model that `save` or `thalweg fit --save` wrote."""
    model = Model(_core.load_predictor(os.fsencode(path)))
    warn_unless_successful(model._description["status"], model._description["reason"])
    return model
