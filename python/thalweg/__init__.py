"""Fast optimisation and model fitting, with checked answers."""

from ._core import VERSION
from ._errors import InputError, StatusWarning

__version__ = VERSION
__all__ = [
    "InputError",
    "StatusWarning",
]
