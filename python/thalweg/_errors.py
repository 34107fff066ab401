"""What the package raises and warns of."""

import re
import sys
import warnings
from pathlib import Path
from types import FrameType
from typing import NoReturn

SUCCESSES = ("converged", "trained")

_PACKAGE = Path(__file__).parent
_CHOICE = re.compile(
    r"--(model|method|prior) ((?:linear|logistic|poisson|mlp|auto|qr|sgd|adam)\b|\w+:\w+(?:\.\d+)?)"
)
_OPTION = re.compile(r"(?<![\w'-])--(no-)?([a-z]+(?:-[a-z]+)*)")


class InputError(ValueError):
    """Bad data or options. The message gives the cause and the place."""


class StatusWarning(UserWarning):
    """A run ended with a status other than `converged` or `trained`, so its result is only its best point."""


def in_python_words(message: str) -> str:
    """The library names options as the command line does: --max-iter is max_iter here."""
    if "--" not in message:
        return message
    if "--" not in message:
        return message
    message = _CHOICE.sub(r"\1='\2'", message)
    return _OPTION.sub(lambda option: option[2].replace("-", "_") + ("=False" if option[1] else ""), message)


def raise_error(code: int, message: str) -> NoReturn:
    """Raises the exception for a tw_code."""
    raise {1: InputError, 2: OSError, 3: MemoryError}[code](in_python_words(message))


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the line that called into the package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and Path(frame.f_code.co_filename).parent == _PACKAGE:
        level, frame = level + 1, frame.f_back
    warnings.warn(in_python_words(message), category, stacklevel=level)


def warn_unless_successful(status: str, reason: str, category: type[Warning] = StatusWarning) -> None:
    if status not in SUCCESSES:
        warn(f"{status}: {reason}", category)
