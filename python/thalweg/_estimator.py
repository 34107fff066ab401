"""What the estimators share: scikit-learn's rules for X, y and sample_weight, on the library's tables.

Its own checks copy X or read all of it, and take longer than a small fit. Some messages keep its words, by
which its users and its tests know them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._columns import Categories, Cells, as_array, cells_of, columns_of, spell
from ._display import Summary
from ._errors import SUCCESSES, InputError, warn, warn_unless_successful
from ._model import MODELS, Path
from ._result import Fit
from ._sklearn import (
    BaseEstimator,
    ClassifierMixin,
    ConvergenceWarning,
    DataConversionWarning,
    NotFittedError,
)
from ._tables import Table, is_sparse

Floats = NDArray[np.float64]

_HAS_GAPS = (
    "X has NaN, infinity or a missing cell in row {}; impute it, or use thalweg.fit, which drops such rows"
)


def _feature(column: Any) -> Cells:
    cells = cells_of(column)
    if isinstance(cells, Categories) and (cells.codes < 0).any():
        raise InputError(_HAS_GAPS.format(np.argmin(cells.codes) + 1))
    return cells.codes if isinstance(cells, Categories) and cells.are_flags else cells


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(
            f"X must have 2 dimensions, not {len(shape)}. Reshape your data to a row for each sample"
        )
    if 0 in shape:
        lacking = "sample" if shape[0] == 0 else "feature"
        raise InputError(f"X has 0 {lacking}(s) (shape={shape}) while a minimum of 1 is required.")


def target_array(y: ArrayLike | None, rows: int, *, many: bool = False) -> NDArray[Any]:
    """With `many`, it may have a column for each of several outputs."""
    if y is None:
        raise InputError("fitting requires y to be passed, but the target y is None")
    array = as_array(y)
    if array.ndim == 2 and array.shape[1] == 1 and not many:
        warn(
            "A column-vector y was passed when a 1d array was expected; use y.ravel()", DataConversionWarning
        )
        array = array[:, 0]
    if array.shape[:1] != (rows,) or array.ndim > 1 + many or array.size == 0:
        raise InputError(f"y must have a value for each of the {rows} samples, not the shape {array.shape}")
    return array


def weight_array(sample_weight: ArrayLike | None, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape not in ((rows,), ()):
        raise InputError(
            f"sample_weight must have a value for each of the {rows} samples, not the shape {weights.shape}"
        )
    return weights if weights.ndim else np.full(rows, weights)


class Estimator(BaseEstimator):
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    _fits: list[Fit]  # one for each output

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_fits" in vars(self)

    def _fitted(self) -> list[Fit]:
        if "_fits" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet; call fit first")
        return self._fits

    def _check_features(self, count: int, names: list[str] | None, *, fitting: bool) -> list[str] | None:
        """Returns the names by which the model knows its columns."""
        state = vars(self)
        if fitting:
            for attribute in ("_fits", "feature_names_in_"):
                state.pop(attribute, None)
            self.n_features_in_ = count
            if names is not None:
                self.feature_names_in_ = np.array(names, dtype=object)
            return names
        known: list[str] | None = self.feature_names_in_.tolist() if "feature_names_in_" in state else None
        own = type(self).__name__
        if names and known and names != known:
            raise InputError(
                f"The feature names should match those that were passed during fit: {known}, not {names}"
            )
        if count != self.n_features_in_:
            raise InputError(
                f"X has {count} features, but {own} is expecting {self.n_features_in_} features as input"
            )
        if known and not names:
            warn(f"X does not have valid feature names, but {own} was fitted with feature names")
        return known

    def _table(self, X: Any, *, fitting: bool) -> Table:
        if (columns := columns_of(X)) is None:
            matrix = X if is_sparse(X) else as_array(X)
            _check_shape(matrix.shape)
            return Table.of_matrix(matrix, self._check_features(matrix.shape[1], None, fitting=fitting))
        _check_shape((len(columns[0][1]) if columns else 1, len(columns)))
        labels = [name for name, _ in columns if isinstance(name, str)]
        names = self._check_features(
            len(columns), labels if len(labels) == len(columns) else None, fitting=fitting
        )
        return Table.of_columns(
            [(names[j] if names else f"x{j + 1}", _feature(column)) for j, (_, column) in enumerate(columns)]
        )

    def _run(
        self, table: Table, model: str, y: Cells, weights: Floats | None, options: Mapping[str, Any]
    ) -> Fit:
        """One fit, for which the table gets the target and the weights as columns."""
        settings = {**options, "model": MODELS.index(model), "exclude": table.beside.copy() or None}
        target = settings["target"] = table.add_beside("y", y)
        if isinstance(y, Categories):
            settings["categorical"] = [target]
        if weights is not None:
            settings["weights"] = table.add_beside("sample_weight", weights)
        result = Fit(table, settings, keeps_data=False)
        if result.status not in SUCCESSES:
            warn_unless_successful(result.status, result.reason, ConvergenceWarning)
        return result

    def _compute(self, X: Any, output: str, estimates: Floats | None = None) -> list[NDArray[Any]]:
        """One of tw_predictions' arrays, from each fit."""
        fits = self._fitted()
        table = self._table(X, fitting=False)
        arrays = [fit._compute(table, [output], estimates)[output] for fit in fits]
        gaps = arrays[0] < 0 if output == "likeliest" else np.isnan(arrays[0])
        if gaps.any():
            raise InputError(_HAS_GAPS.format(gaps.nonzero()[0][0] + 1))
        return arrays

    @property
    def result_(self) -> Fit:
        """The library's result, with every figure of the fit."""
        first, *others = self._fitted()
        if others:
            raise AttributeError("there is a result for each output, in results_")
        return first

    @property
    def results_(self) -> list[Fit]:
        """A result for each output."""
        return list(self._fitted())

    @property
    def status_(self) -> str:
        """`converged` or `trained` on success."""
        return max((fit.status for fit in self._fitted()), key=lambda status: status not in SUCCESSES)

    def summary(self) -> Summary:
        """The terms with their standard errors and intervals, and the figures of the fit."""
        return Summary([part for fit in self._fitted() for part in fit.summary().parts])

    def save(self, path: Path) -> None:
        """Writes the model for `thalweg predict` and `thalweg.load`."""
        self.result_.save(path)


class ManyOutputs(Estimator):
    """A regressor that fits each column of y by itself."""

    _flat: bool  # y had one dimension

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _run_each(
        self, table: Table, model: str, y: ArrayLike, weights: Floats | None, options: Mapping[str, Any]
    ) -> None:
        targets = target_array(y, table.rows, many=True)
        self._flat = targets.ndim == 1
        columns = [targets] if self._flat else targets.T
        self._fits = [self._run(table, model, column, weights, options) for column in columns]

    def predict(self, X: Any) -> Floats:
        """A value for each row, or a row of them if y had two dimensions."""
        means = self._compute(X, "mean")
        return means[0] if self._flat else np.column_stack(means)


class Classifier(ClassifierMixin, Estimator):
    classes_: NDArray[Any]

    def _encode(self, y: ArrayLike, rows: int) -> Categories:
        labels = target_array(y, rows)
        try:
            classes = np.unique(labels)
        except TypeError:
            raise InputError("Unknown label type: y has missing values, or mixes text and numbers") from None
        values = classes.tolist()
        if any(
            isinstance(value, complex) or (isinstance(value, float) and not value.is_integer())
            for value in values
        ):
            raise InputError(
                "Unknown label type: continuous. y must hold classes, without fractions, NaN or infinity"
            )
        if len(values) < 2:
            raise InputError(
                f"a classifier needs two classes or more, and y has only one class: {values[0]!r}"
            )
        self.classes_ = classes
        return Categories(classes.searchsorted(labels), values)

    def _places(self) -> list[int]:
        """Of the library's classes in `classes_`. It has its own order, and lacks any without weight."""
        names = self.result_.classes
        places = {spell(value): place for place, value in enumerate(self.classes_.tolist())}
        return [places[name] for name in names]

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self._compute(X, "likeliest")[0]
        return np.asarray(self.classes_[self._places()][likeliest])

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        found = self._compute(X, "probabilities")[0]
        probabilities = np.zeros((len(found), len(self.classes_)))
        probabilities[:, self._places()] = found
        return probabilities

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))
