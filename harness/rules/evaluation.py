"""Runs compiled rules on a ledger, through simpleeval."""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from simpleeval import SimpleEval

from ...errors import InputError
from ..schema.variables import Ledger, Variable

Chance = Callable[[Sequence[float]], int]
"""Picks an index, given each one's weight."""

ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
ORDER = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_EQUALITY = {ast.Eq: operator.eq, ast.NotEq: operator.ne}
MEMBERSHIP = {ast.In: lambda item, group: item in group, ast.NotIn: lambda item, group: item not in group}
UNARY = {ast.Not: operator.not_, ast.USub: operator.neg}
_OPERATORS: dict[Any, Any] = {**ARITHMETIC, **ORDER, **_EQUALITY, **MEMBERSHIP, **UNARY}


class RuleError(InputError):
    """A rule that could not be carried out, such as a division by zero."""


@dataclass(frozen=True)
class Expression:
    source: str
    tree: ast.expr
    needs: tuple["Expression", ...] = ()
    """The parts of a condition joined by `and`, for saying which one failed."""

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset(node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name))


@dataclass(frozen=True)
class Effect:
    path: str
    value: Expression


class Scope:
    """A working copy of a ledger, on which rules run."""

    def __init__(self, variables: Mapping[str, Variable], ledger: Ledger, chance: Chance = lambda weights: 0) -> None:
        self.variables, self.ledger, self.chance = variables, dict(ledger), chance
        functions = {
            "roll": lambda sides: chance([1] * sides) + 1,
            "min": min,
            "max": max,
            "abs": abs,
            "count": len,
            "give": lambda group, item: tuple(sorted({*group, item})),
            "take": lambda group, item: tuple(kept for kept in group if kept != item),
        }
        self._evaluator = SimpleEval(_OPERATORS, functions, self.ledger)

    def value(self, expression: Expression) -> Any:
        try:
            return self._evaluator.eval(expression.source, expression.tree)
        except ArithmeticError as error:
            cause = "divides by zero" if isinstance(error, ZeroDivisionError) else "overflows"
            raise RuleError(f"The rule '{expression.source}' {cause} here.") from error

    def holds(self, condition: Expression | None) -> bool:
        return condition is None or self.value(condition)

    def run(self, effects: Sequence[Effect]) -> None:
        for effect in effects:
            self.ledger[effect.path] = self.variables[effect.path].clamp(self.value(effect.value))
