"""Python's functions as a formula, by calling them on symbols. Proofs need that."""

from numbers import Real
from typing import Any, NoReturn

import numpy as np

from ._callables import Callables
from ._errors import InputError
from ._limits import Function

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
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.branched = False


def _text(term: Any) -> str:
    return term.text if isinstance(term, Symbol) else f"({float(term)!r})"


def _operator(form: str) -> Function:
    def apply(*terms: Any) -> Any:
        if not all(isinstance(term, Symbol | Real) for term in terms):
            return NotImplemented
        return Symbol(terms[0].tape, form.format(*map(_text, terms)))

    return apply


class Symbol:
    def __init__(self, tape: Tape, text: str) -> None:
        self.tape, self.text = tape, text
        if len(text) > LONGEST_TERM:
            self.text = f"t{len(tape.lines)}"
            tape.lines.append(f"let {self.text} = {text}")

    def __getattr__(self, name: str) -> Function:
        if name not in METHODS:
            raise AttributeError(name)
        return lambda *others: _operator(METHODS[name])(self, *others)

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
