"""Gives SCIP a .opt file, in as much of the language as bench/problems uses. Its expressions are Python's
once `^` is `**` and a range `a..b` is `a | b`, which binds more loosely than any arithmetic."""

import ast
import itertools
import math
import operator
import re
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import pyscipopt

Scope = dict[str, Any]

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.Pow: operator.pow, ast.USub: operator.neg, ast.LtE: operator.le, ast.GtE: operator.ge,
    ast.Eq: operator.eq,
}  # fmt: skip
REDUCTIONS = {"sum": operator.add, "prod": operator.mul}
DECLARATION = re.compile(r"(\w+)(\[.*?\])?(?: = (.*?))?(?: in (\[.*\]))?")
CONSTRAINT = re.compile(r"to (?:\w*(\[.*?\])?: )?(.*)")


def parse(text: str) -> Any:
    return ast.parse(text.replace("^", "**").replace("..", " | "), mode="eval").body


def turns(ranges: list[Any], scope: Scope) -> Iterator[tuple[tuple[int, ...], Scope]]:
    """The subscripts of each turn, and the scope with its indices."""
    if not ranges:
        yield (), scope
        return
    first: Any = ranges[0]
    name, ends = (first.left.id, first.comparators[0]) if hasattr(first, "comparators") else ("", first)
    for index in range(evaluate(ends.left, scope), evaluate(ends.right, scope) + 1):
        for rest, inner in turns(ranges[1:], scope | {name: index}):
            yield (index, *rest), inner


def call(name: str, arguments: list[Any], scope: Scope) -> Any:
    if name in REDUCTIONS:
        terms = (evaluate(arguments[-1], inner) for _, inner in turns(arguments[:-1], scope))
        return reduce(REDUCTIONS[name], terms)
    value = evaluate(arguments[0], scope)
    if name == "abs":
        return abs(value)
    return getattr(math if isinstance(value, int | float) else pyscipopt, name)(value)


def evaluate(node: Any, scope: Scope) -> Any:
    match node:
        case ast.Name(name):
            return scope[name]
        case ast.List(items):
            return {(k,): evaluate(item, scope) for k, item in enumerate(items, 1)}
        case ast.Subscript(array, index):
            return evaluate(array, scope)[(evaluate(index, scope),)]
        case ast.UnaryOp(op, operand):
            return OPERATORS[type(op)](evaluate(operand, scope))
        case ast.BinOp(left, op, right):
            return OPERATORS[type(op)](evaluate(left, scope), evaluate(right, scope))
        case ast.Call(ast.Name(name), arguments):
            return call(name, arguments, scope)
    return ast.literal_eval(node)


def declare(model: Any, keyword: str, text: str, scope: Scope) -> None:
    declaration = DECLARATION.fullmatch(text)
    assert declaration, text
    name, shape, value, bounds = declaration.groups()
    elements = {}
    for subscripts, inner in turns(parse(shape or "[]").elts, scope):
        if keyword == "var":
            low, high = evaluate(parse(bounds), inner).values()
            elements[subscripts] = as_written(model.addVar(lb=low, ub=high))
        else:
            elements[subscripts] = evaluate(parse(value), inner)
    scope[name] = elements if shape else elements[()]


def as_written(variable: Any) -> Any:
    """PySCIPOpt multiplies out polynomials in plain variables, which would hide their squares from SCIP."""
    return pyscipopt.scip.buildGenExprObj(variable)


def constrain(model: Any, text: str, scope: Scope) -> None:
    constraint = CONSTRAINT.fullmatch(text)
    assert constraint, text
    relation = parse(constraint[2])
    for _, inner in turns(parse(constraint[1] or "[]").elts, scope):
        sides = [evaluate(side, inner) for side in (relation.left, *relation.comparators)]
        for op, (left, right) in zip(relation.ops, itertools.pairwise(sides), strict=True):
            model.addCons(OPERATORS[type(op)](left - right, 0))


def read_model(text: str) -> Any:
    model: Any = pyscipopt.Model()
    scope: Scope = {"pi": math.pi}
    for line in re.sub(r"\n +", " ", re.sub(r"#.*", "", text)).strip().splitlines():
        keyword, rest = line.split(" ", 1)
        if keyword == "subject":
            constrain(model, rest, scope)
        elif keyword in ("minimize", "maximize"):  # SCIP takes only a linear objective
            level = model.addVar(lb=None)
            excess = evaluate(parse(rest), scope) - level
            model.addCons(excess <= 0 if keyword == "minimize" else excess >= 0)
            model.setObjective(level, keyword)
        else:
            declare(model, keyword, rest, scope)
    return model
