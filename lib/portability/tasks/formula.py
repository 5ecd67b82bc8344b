"""Arithmetic in a task file: numbers, parameters, + - * / and brackets, min, max and abs.

A formula is parsed and then worked out here, in exact fractions. Python never evaluates it.
"""

import ast
import operator
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from typing import Any

from portability import settings
from portability.tasks.document import Entry

Values = Mapping[str, Any]

_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_LONGEST = 300


class Formula:
    def __init__(self, entry: Entry, names: Collection[str]) -> None:
        self._entry, self._names = entry, names
        text = " ".join(entry.text().split())
        if len(text) > _LONGEST:
            raise entry.error(f"This formula is too long. Keep it under {_LONGEST} characters.")
        try:
            tree = ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError):
            raise self._not_arithmetic() from None
        self._work_out = self._read(tree)

    def __call__(self, values: Values) -> float:
        try:
            return float(self._work_out(values))
        except (ZeroDivisionError, OverflowError):
            raise self._entry.error(
                f"This divides by zero or overflows at {dict(values)}. Change the formula or the range."
            ) from None

    def _not_arithmetic(self) -> Exception:
        return self._entry.error(
            "This is not a formula. Use only numbers, parameters, + - * /, brackets, min, max and abs."
        )

    def _read(self, node: ast.expr) -> Callable[[Values], Fraction]:
        match node:
            case ast.Constant(value=int() | float() as value) if type(value) is not bool and value < 1e15:
                return lambda _: Fraction(str(value))
            case ast.Name(id=name):
                if name not in self._names:
                    raise self._entry.error(settings.unknown("numeric parameter", name, self._names))
                return lambda values: Fraction(str(values[name]))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._apply(operator.neg, [operand])
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                return self._apply(_OPERATORS[type(sign)], [left, right])
            case ast.Call(func=ast.Name(id="abs"), args=[only], keywords=[]):
                return self._apply(abs, [only])
            case ast.Call(func=ast.Name(id="min" | "max" as name), args=[_, _, *_] as several, keywords=[]):
                return self._apply(min if name == "min" else max, several)
        raise self._not_arithmetic()

    def _apply(self, function: Callable[..., Any], nodes: list[ast.expr]) -> Callable[[Values], Fraction]:
        parts = [self._read(node) for node in nodes]
        return lambda values: function(*(part(values) for part in parts))
