"""Python's functions as a formula, by calling them on symbols. Proofs need that, and curves gain by it."""

import dis
import math
from numbers import Real
from types import CodeType, FunctionType
from typing import Any, NoReturn

import numpy as np

from ._callables import Callables
from ._errors import InputError
from ._limits import Function

DEEPEST_CALL = 3
LONGEST_CURVE = 20_000
LONGEST_TERM = 200  # a longer one is given a name, so that using it twice does not double the text

# NumPy applies a function to an array of objects by calling their method of that name.
SAME_NAMES = ("sqrt", "exp", "expm1", "log", "log1p", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh")
METHODS = {name: name + "({})" for name in SAME_NAMES} | {
    "arcsin": "asin({})",
    "arccos": "acos({})",
    "arctan": "atan({})",
    "arctan2": "atan2({}, {})",
    "log2": "(log({})/log(2))",
    "hypot": "sqrt({}^2 + {}^2)",
    "fabs": "abs({})",
    "conjugate": "{}",
}


class Tape:
    def __init__(self, longest_term: int = LONGEST_TERM) -> None:
        self.longest_term = longest_term
        self.lines: list[str] = []
        self.branched = False


def _text(term: Any) -> str:
    return term.text if isinstance(term, Symbol) else f"({float(term)!r})"


def _operator(form: str) -> Function:
    def apply(*terms: Any) -> Any:
        if not isinstance(terms[-1], (Symbol, float, int, Real)):  # Real alone is slow
            return NotImplemented
        return Symbol(terms[0].tape, form.format(*map(_text, terms)))

    return apply


class Symbol:
    def __init__(self, tape: Tape, text: str) -> None:
        self.tape, self.text = tape, text
        if len(text) > tape.longest_term:
            self.text = f"t{len(tape.lines)}"
            tape.lines.append(f"let {self.text} = {text}")

    def _refuse(self, *_: object) -> NoReturn:
        self.tape.branched = True  # in case the function catches this
        raise TypeError("it compares an unknown, or makes a plain number of it")

    __add__, __radd__ = _operator("({0} + {1})"), _operator("({1} + {0})")
    __sub__, __rsub__ = _operator("({0} - {1})"), _operator("({1} - {0})")
    __mul__, __rmul__ = _operator("({0}*{1})"), _operator("({1}*{0})")
    __truediv__, __rtruediv__ = _operator("({0}/{1})"), _operator("({1}/{0})")
    __pow__, __rpow__ = _operator("({0}^{1})"), _operator("({1}^{0})")
    __neg__, __pos__, __abs__ = _operator("(-{})"), _operator("{}"), _operator("abs({})")
    __bool__ = __float__ = __int__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse


for _name, _form in METHODS.items():
    setattr(Symbol, _name, _operator(_form))

_HARMLESS_NAMES = {
    *METHODS,
    "pi",
    "e",
    "abs",
    "absolute",
    "power",
    "square",
    "negative",
    "sum",
    "range",
    "len",
    "zip",
}
_STORES = {
    number
    for name, number in dis.opmap.items()
    if name.endswith(("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR"))
}


def _is_plain(value: object, depth: int) -> bool:
    is_number = isinstance(value, (float, int, np.number, np.ufunc))
    return is_number or value is np or value is math or is_pure(value, depth + 1)


def _is_pure_code(code: CodeType, names: dict[str, Any], depth: int) -> bool:
    operations = set(code.co_code[::2])
    return (
        operations.isdisjoint(_STORES)
        and not (code.co_freevars and dis.opmap["STORE_DEREF"] in operations)
        and all(
            _is_plain(names[name], depth) if name in names else name in _HARMLESS_NAMES
            for name in code.co_names
        )
        and all(_is_pure_code(inner, names, depth) for inner in code.co_consts if type(inner) is CodeType)
    )


def is_pure(function: object, depth: int = 0) -> bool:
    """Whether it reaches only numbers, elementary functions and others like itself, so that nobody could tell
    that it was called on symbols."""
    if type(function) is not FunctionType or depth > DEEPEST_CALL or function.__kwdefaults__:
        return False
    kept = (*(function.__defaults__ or ()), *(cell.cell_contents for cell in function.__closure__ or ()))
    return all(_is_plain(value, depth) for value in kept) and _is_pure_code(
        function.__code__, function.__globals__, depth
    )


def as_curve(function: Function, columns: str | list[str], parameters: list[str]) -> str | None:
    """`function(x, *parameters)` as a formula, for a column x or a list of them; None if it is not one."""
    tape = Tape(LONGEST_CURVE)
    x = (
        Symbol(tape, columns)
        if isinstance(columns, str)
        else np.array([Symbol(tape, name) for name in columns])
    )
    try:
        curve = is_pure(function) and function(x, *[Symbol(tape, name) for name in parameters])
    except Exception:  # if it is the function's own, a call on numbers will raise it again
        return None
    if not isinstance(curve, Symbol) or tape.branched or tape.lines or "(nan)" in curve.text:
        return None
    return "".join([f"{name}^0*" for name in parameters]) + curve.text  # which puts them in order


def _trace(function: Function, name: str, unknowns: list[Symbol]) -> list[str]:
    advice = "a proof needs a formula, or a function made of arithmetic and NumPy's elementary functions"
    try:
        terms = [_text(term) for term in np.array(function(np.array(unknowns)), dtype=object).ravel()]
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{name} cannot be read as a formula ({error}); {advice}") from error
    if unknowns[0].tape.branched:
        raise InputError(f"{name} looks at the value of an unknown; {advice}")
    return terms


def as_formula(problem: Callables, returns_gradient: bool) -> str:
    objective: Function = (lambda x: problem.fun(x)[0]) if returns_gradient else problem.fun
    if np.size(objective(problem.start.copy())) != 1:  # and an exception of its own comes out here
        raise InputError("fun must return one number")
    lower, upper = problem.bounds or (np.full(problem.size, -np.inf), np.full(problem.size, np.inf))
    tape = Tape()
    tape.lines.append(
        f"var x[0..{problem.size - 1}] = {problem.start.tolist()} in [{lower.tolist()}, {upper.tolist()}]"
    )
    unknowns = [Symbol(tape, f"x[{j}]") for j in range(problem.size)]
    statements = [f"{'maximize' if problem.maximize else 'minimize'} {_trace(objective, 'fun', unknowns)[0]}"]
    for each in problem.constraints:
        function = each.matrix.toarray().dot if hasattr(each.matrix, "toarray") else each.function
        for low, term, high in zip(
            each.lower, _trace(function, each.name, unknowns), each.upper, strict=True
        ):
            statements.append(
                f"subject to `c[{len(statements) - 1}]`: {_text(low)} <= {term} <= {_text(high)}"
            )
    return "\n".join(tape.lines + statements)
