"""Turns keyword arguments into the library's options."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from . import _core
from ._errors import InputError

METHODS = _core.method_names()
LINE_SEARCHES = ("auto", "none", "exact", "backtracking", "wolfe")

Texts = str | Iterable[str]
Values = Texts | Mapping[str, float]
Ranges = Texts | Mapping[str, tuple[float | None, float | None]]
Number = TypeVar("Number", int, float)


def choice(option: str, name: str, names: Sequence[str]) -> int:
    """The number of the enum value with this name."""
    if name not in names:
        raise InputError(f"{option} must be one of {', '.join(names)}, not {name!r}")
    return names.index(name)


def positive(option: str, value: Number | None) -> Number | None:
    """Refuses a 0, which the library would take for its default."""
    if value is not None and not value > 0:
        raise InputError(f"{option} must be above 0, not {value!r}")
    return value


def kept_share(momentum: float | None) -> float | None:
    """A 0 becomes the library's TW_NO_MOMENTUM, which it does not take for its default."""
    return 1e-100 if momentum == 0 else momentum


def texts(given: Texts | None) -> list[str] | None:
    if given is None:
        return None
    return [given] if isinstance(given, str) else list(given)


def values(given: Values | None) -> list[str] | None:
    """{"a": 1} as the library takes it: ["a=1.0"]."""
    if isinstance(given, Mapping):
        return [f"{name}={float(value)!r}" for name, value in given.items()]
    return texts(given)


def ranges(given: Ranges | None) -> list[str] | None:
    """{"k": (0, None)} as the library takes it: ["k=0.0:inf"]."""
    if isinstance(given, Mapping):
        return [
            f"{name}={'-inf' if low is None else float(low)}:{'inf' if high is None else float(high)}"
            for name, (low, high) in given.items()
        ]
    return texts(given)
