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

Dice = Callable[[Sequence[float]], int]
"""A source of chance. It is given the weight of each possibility, and returns the index of the one that is drawn."""

ARITHMETIC_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
ORDER_OPERATORS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
EQUALITY_OPERATORS = {ast.Eq: operator.eq, ast.NotEq: operator.ne}
MEMBERSHIP_OPERATORS = {
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
UNARY_OPERATORS = {ast.Not: operator.not_, ast.USub: operator.neg}
_OPERATORS: dict[Any, Any] = {
    **ARITHMETIC_OPERATORS,
    **ORDER_OPERATORS,
    **EQUALITY_OPERATORS,
    **MEMBERSHIP_OPERATORS,
    **UNARY_OPERATORS,
}


class RuleError(InputError):
    """A rule could not be carried out, as when it divides by zero."""


@dataclass(frozen=True)
class Expression:
    """A compiled expression: the text that was written, and the checked syntax tree that is evaluated."""

    source: str
    tree: ast.expr
    requirements: tuple["Expression", ...] = ()
    """The parts of a condition that `and` joins, so that a refusal can say which one failed."""

    @cached_property
    def variables_read(self) -> frozenset[str]:
        """Returns the names in the expression: those of the variables that it reads, and of any functions."""
        return frozenset(node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name))


@dataclass(frozen=True)
class Effect:
    """A compiled assignment, which sets the variable at `path` to `value`."""

    path: str
    value: Expression


def pick_first(weights: Sequence[float]) -> int:
    """Always draws the first possibility. It stands in for dice where no rule can roll any."""
    return 0


def _with_item(items: tuple[str, ...], item: str) -> tuple[str, ...]:
    return tuple(sorted({*items, item}))


def _without_item(items: tuple[str, ...], item: str) -> tuple[str, ...]:
    return tuple(other for other in items if other != item)


class Scope:
    """A working copy of a ledger, on which rules run."""

    def __init__(self, variables: Mapping[str, Variable], ledger: Ledger, dice: Dice = pick_first) -> None:
        self.variables = variables
        self.ledger = dict(ledger)
        self.dice = dice

        def roll(sides: int) -> int:
            equal_weights = [1] * sides
            return dice(equal_weights) + 1

        functions = {
            "roll": roll,
            "min": min,
            "max": max,
            "abs": abs,
            "count": len,
            "give": _with_item,
            "take": _without_item,
        }
        self._evaluator = SimpleEval(operators=_OPERATORS, functions=functions, names=self.ledger)

    def evaluate(self, expression: Expression) -> Any:
        """Returns the value of an expression. Raises RuleError if its arithmetic fails."""
        try:
            return self._evaluator.eval(expression.source, previously_parsed=expression.tree)
        except ZeroDivisionError as error:
            raise RuleError(f"The rule '{expression.source}' divides by zero here.") from error
        except ArithmeticError as error:
            raise RuleError(f"The rule '{expression.source}' overflows here.") from error

    def holds(self, condition: Expression | None) -> bool:
        """Returns whether a condition is true. One that was left out always is."""
        return condition is None or self.evaluate(condition)

    def apply(self, effects: Sequence[Effect]) -> None:
        """Carries out effects in order, keeping each int within its range."""
        for effect in effects:
            value = self.evaluate(effect.value)
            self.ledger[effect.path] = self.variables[effect.path].clamp(value)
