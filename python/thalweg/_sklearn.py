"""scikit-learn's base classes where it is installed, and otherwise the little that stands in for them."""

import inspect
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._errors import InputError, StatusWarning

if not TYPE_CHECKING and find_spec("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import ConvergenceWarning as ItsConvergenceWarning
    from sklearn.exceptions import DataConversionWarning, NotFittedError
else:

    class BaseEstimator:
        def get_params(self, deep: bool = True) -> dict[str, Any]:  # noqa: ARG002
            return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

        def set_params(self, **params: Any) -> Self:
            if unknown := params.keys() - self.get_params().keys():
                raise InputError(f"{type(self).__name__} has no parameter {unknown.pop()!r}")
            vars(self).update(params)
            return self

        def __sklearn_tags__(self) -> Any:
            raise ModuleNotFoundError("tags need scikit-learn")

    class ClassifierMixin:
        def score(self: Any, X: Any, y: ArrayLike, sample_weight: Any = None) -> float:
            """The share of rows whose class is predicted."""
            return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))

    class RegressorMixin:
        def score(self: Any, X: Any, y: ArrayLike, sample_weight: Any = None) -> float:
            """R-squared, averaged over the outputs."""
            y = np.asarray(y, dtype=float)
            errors = (y - self.predict(X).reshape(y.shape), y - np.average(y, 0, sample_weight))
            left, total = (np.average(error**2, 0, sample_weight) for error in errors)
            return float(np.mean(1 - left / total))

    class NotFittedError(ValueError, AttributeError):
        pass

    class DataConversionWarning(UserWarning):
        pass

    class ItsConvergenceWarning(UserWarning):
        pass


class ConvergenceWarning(StatusWarning, ItsConvergenceWarning):
    """An estimator's `StatusWarning`, which filters for scikit-learn's warning of this name catch too."""


__all__ = [
    "BaseEstimator",
    "ClassifierMixin",
    "ConvergenceWarning",
    "DataConversionWarning",
    "NotFittedError",
    "RegressorMixin",
]
