"""Fast optimisation and model fitting, with checked answers."""

from ._analyze import Analysis, analyze
from ._core import VERSION
from ._errors import InputError, StatusWarning
from ._minimize import minimize
from ._minimum import Iterate, Limit, Minimum
from ._scipy import scipy_method

__version__ = VERSION
__all__ = [
    "Analysis",
    "InputError",
    "Iterate",
    "Limit",
    "Minimum",
    "StatusWarning",
    "analyze",
    "minimize",
    "scipy_method",
]
