"""The survey's kinds of case for `fit` and `predict`."""

import io
import json
import subprocess
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import special

import survey_tables as tables
from solvers import Array
from survey_case import DIRECT, Answer, Attempt, Case, Figures, Peer, Size, spelled
from survey_solvers import GLUM, NORMAL_EQUATIONS, Model, links, scikit, std_errors
from survey_tables import Data, Shape

BESIDE = {"weights": "w.npy", "cluster": "g.npy"}


@dataclass
class Fit(Case):
    """A built-in model. The figures are the objective, and the mean logarithm of any standard errors."""

    shape: Shape
    family: str
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        kind, _, scale = self.options.get("prior", "").partition(":")
        strength = 1 / float(scale) if scale[:1].isdigit() else 0
        self.model = Model(self.family, strength**2 * (kind == "normal"), strength * (kind == "laplace"))
        self.has_errors = any(key in self.options for key in ("std_errors", "robust", "cluster"))
        self.peers = self.peers or self.usual_peers()

    def usual_peers(self) -> tuple[Peer, ...]:
        wide = self.shape.columns + sum(self.shape.levels) > 1000 or bool(self.shape.entries)
        if self.model.lasso:
            others = {"linear": ("gram", "rows")[wide:], "logistic": ("liblinear",)}.get(self.family, ())
            return (*map(scikit, others), GLUM)
        if self.family == "linear":
            return (scikit("auto"), scikit("lsqr")) if wide else (NORMAL_EQUATIONS, scikit("lsqr"))
        solvers = ["lbfgs"] + ["newton-cholesky"] * (not wide) + ["newton-cg"] * (self.family != "poisson")
        return (*map(scikit, solvers), *[GLUM] * (self.family != "softmax" and not wide))

    def settings(self) -> dict[str, Any]:
        settings = {"model": self.family.replace("softmax", "logistic"), **self.options}
        if self.family == "linear" and (self.model.ridge or self.model.lasso):
            settings["noise_sd"] = 1
        return settings if self.has_errors or "profile" in settings else {**settings, "std_errors": False}

    def write(self, size: Size, _build: Path) -> str:
        tables.write(self.shape.at(size), self.family)
        return str(self.shape.at(size))

    def bytes_to_read(self) -> int:
        return sum(Path(path).stat().st_size for path in self.shape.paths())

    def words(self, _size: Size) -> list[str]:
        target = {"LIBSVM": "label", **dict.fromkeys(tables.ARRAYS, "y.npy")}.get(self.shape.form, "y")
        return ["fit", *self.shape.paths(), "--json", *spelled({"target": target, **self.settings()})]

    def summary(self, objective: float, errors: Any) -> Figures:
        return [objective, *([float(np.log(errors).mean())] if self.has_errors else [])]

    def figures(self, output: bytes) -> Figures:
        answer = json.loads(output)
        return self.summary(answer["objective"], [term["std_error"] for term in answer["terms"]])

    def call(self, thalweg: Any, size: Size) -> Attempt | None:
        settings = self.settings()
        if self.shape.form == "shards" or "plot" in settings:
            return None
        settings |= {key: np.load(path) for key, path in BESIDE.items() if key in settings}
        in_file = self.front == "command" and self.shape.form not in tables.ARRAYS
        table = "table" if in_file else tables.stored(self.shape.at(size))
        target = "label" if in_file and self.shape.form == "LIBSVM" else "y"
        target = target if in_file or hasattr(table, "columns") else np.load("y.npy")

        def attempt(_tolerance: float) -> Answer:
            fit = thalweg.fit(table, target, **settings)
            return lambda: self.summary(fit.objective, list(fit.std_errors.values()))

        return attempt

    def attempt(self, peer: Peer, size: Size) -> Attempt:
        read = partial(tables.stored, self.shape.at(size))
        table = None if self.front == "command" else read()
        weights, groups = (np.load(path) if key in self.options else None for key, path in BESIDE.items())

        def attempt(tolerance: float) -> Answer:
            data = replace(tables.as_data(read() if table is None else table), weights=weights, groups=groups)
            return self.answer(peer, data, tolerance)

        return attempt

    def answer(self, peer: Peer, data: Data, tolerance: float) -> Answer:
        terms = peer.solve(data, self.model, tolerance)
        errors = std_errors(data, self.model, terms, "robust" in self.options) if self.has_errors else None
        return lambda: self.summary(self.model.objective(data, terms), errors)


class Judged(Fit):
    """A fit with more work after it. Its one figure is picked from the JSON, and its peers return theirs."""

    def figures(self, output: bytes) -> Figures:
        answer = json.loads(output)
        if answer["path"]:
            return [next(step["score"] for step in answer["path"] if step["chosen"])]
        if answer["held_out"] or answer["test"]:
            return [answer["held_out"]["deviance"] if answer["held_out"] else answer["test"]["statistic"]]
        return [answer["terms"][-1]["upper"] if "profile" in self.options else answer["objective"]]

    def summary(self, _objective: float, _errors: Any) -> Figures:
        return []

    def answer(self, peer: Peer, data: Data, tolerance: float) -> Answer:
        figure = peer.solve(data, self.model, tolerance)
        return figure if callable(figure) else lambda: [float(figure)]


@dataclass
class Prediction(Fit):
    """The peer reads, multiplies in NumPy and writes with polars. The figure is the last column's mean."""

    front: Any = field(default="command", kw_only=True)

    def usual_peers(self) -> tuple[Peer, ...]:
        return (Peer("NumPy and polars", links, DIRECT),)

    def write(self, size: Size, build: Path) -> str:
        shape = super().write(size, build)
        errors = ["--std-errors"] * self.has_errors
        words = [
            str(build / "thalweg"),
            *super().words(size),
            *errors,
            "--save=model.json",
            *["--covariance"] * len(errors),
        ]
        answer = json.loads(subprocess.check_output(words))
        np.save("terms.npy", [term["estimate"] for term in answer["terms"]])
        np.save("covariance.npy", answer["covariance"] or [])
        return shape

    def words(self, _size: Size) -> list[str]:
        return ["predict", "model.json", *self.shape.paths(), *["--std-errors"] * self.has_errors]

    def figures(self, output: bytes) -> Figures:
        return [float(pl.read_csv(output).to_numpy()[:, -1].mean())]

    def call(self, thalweg: Any, _size: Size) -> Attempt:
        def attempt(_tolerance: float) -> Answer:
            model, path = thalweg.load("model.json"), self.shape.paths()[0]
            if model.classes:
                frame = pl.DataFrame(model.predict_proba(path))
            else:
                frame = pl.DataFrame(model.predict_table(path, std_errors=self.has_errors))
            frame.write_csv(io.BytesIO())
            return lambda: [float(frame.to_numpy()[:, -1].mean())]

        return attempt

    def answer(self, peer: Peer, data: Data, _tolerance: float) -> Answer:
        link = peer.solve(data, np.load("terms.npy"))
        columns = [self.model.mean(link)] if self.family in ("linear", "poisson") else classes(link)
        if self.has_errors:
            x = np.column_stack([np.ones(len(link)), data.x])
            columns.append(np.sqrt(np.einsum("ij,ij->i", x @ np.load("covariance.npy"), x)))
        pl.DataFrame(columns).write_csv(io.BytesIO())
        return lambda: [float(columns[-1].mean())]


def classes(link: Array) -> list[Array]:
    shares = special.softmax(np.column_stack([np.zeros(len(link)), link]), axis=1)
    return [shares.argmax(axis=1), *shares.T]
