"""Fast optimisation and model fitting, with checked answers."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._analyze import Analysis, analyze
from ._core import VERSION
from ._curve_fit import CurveFit, curve_fit
from ._errors import InputError, StatusWarning
from ._fit import fit
from ._minimize import minimize
from ._minimum import Iterate, Limit, Minimum
from ._model import Model, load
from ._pictures import Picture
from ._result import Fit
from ._scipy import scipy_method

# The estimators are imported on first use, since scikit-learn takes a second to load.
if TYPE_CHECKING:
    from ._linear import LinearRegression, PoissonRegressor
    from ._logistic import LogisticRegression
    from ._networks import MLPClassifier, MLPRegressor
else:
    _ESTIMATORS = {
        "LinearRegression": "._linear",
        "LogisticRegression": "._logistic",
        "MLPClassifier": "._networks",
        "MLPRegressor": "._networks",
        "PoissonRegressor": "._linear",
    }

    def __getattr__(name):
        if name not in _ESTIMATORS:
            raise AttributeError(f"module 'thalweg' has no attribute {name!r}")
        return globals().setdefault(name, getattr(import_module(_ESTIMATORS[name], __name__), name))

    def __dir__():
        return __all__


__version__ = VERSION
__all__ = [
    "Analysis",
    "CurveFit",
    "Fit",
    "InputError",
    "Iterate",
    "Limit",
    "LinearRegression",
    "LogisticRegression",
    "MLPClassifier",
    "MLPRegressor",
    "Minimum",
    "Model",
    "Picture",
    "PoissonRegressor",
    "StatusWarning",
    "analyze",
    "curve_fit",
    "fit",
    "load",
    "minimize",
    "scipy_method",
]
