"""Compiles the text of a world's rules. They are a small, typed subset of Python, and are checked on load."""

import ast
import warnings
from collections.abc import Mapping
from typing import Any

from ..schema.sections import SchemaError
from ..schema.variables import Variable
from .evaluation import Effect, Expression
from .type_checker import MAX_QUOTED_LENGTH, NUMBER_TYPES, TypeChecker

MAX_LENGTH = 500
MAX_NESTING = 24


class RuleCompiler:
    """Compiles rules against a world's variables. Each method raises SchemaError for a rule that is wrong."""

    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self._variables = variables

    def condition(self, source: Any, allow_dice: bool = False) -> Expression:
        """Compiles an expression that is true or false."""
        node = _parse_expression(source)
        checker = TypeChecker(self._variables, allow_dice=allow_dice)
        requirements = []
        for part in _split_at_and(node):
            requirements.append(Expression(ast.unparse(part), checker.require(part, "bool").tree))
        return Expression(source, checker.require(node, "bool").tree, tuple(requirements))

    def quantity(self, source: Any) -> Expression:
        """Compiles an expression that gives a number."""
        node = _parse_expression(source)
        checker = TypeChecker(self._variables, allow_dice=False)
        return Expression(source, checker.require(node, *NUMBER_TYPES).tree)

    def effects(self, source: Any) -> tuple[Effect, ...]:
        """Compiles assignments, which are on separate lines or have semicolons between them."""
        checker = TypeChecker(self._variables, allow_dice=True)
        effects = []
        for statement in _parse(source, is_expression=False):
            path, tree = checker.check_assignment(statement)
            effects.append(Effect(path, Expression(source, tree)))
        return tuple(effects)


def _split_at_and(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        return node.values
    return [node]


def _parse_expression(source: Any) -> ast.expr:
    statements = _parse(source, is_expression=True)
    if len(statements) != 1 or not isinstance(statements[0], ast.Expr):
        raise SchemaError(f"'{source}' is not one expression. To compare, write == and not =.")
    return statements[0].value


def _parse(source: Any, is_expression: bool) -> list[ast.stmt]:
    """Parses a rule with Python's own parser, within limits on its length and depth."""
    if not isinstance(source, str):
        raise SchemaError("A rule is a line of text, such as: stamina >= 10")
    if len(source) > MAX_LENGTH:
        raise SchemaError(f"This rule has {len(source):,} characters, and the limit is {MAX_LENGTH}.")

    lines = [line.strip() for line in source.strip().splitlines()]
    if is_expression and len(lines) > 1:
        lines = ["(", *lines, ")"]  # Python lets an expression span lines only within brackets.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse("\n".join(lines))
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        cause = getattr(error, "msg", "it is nested too deeply")
        syntax = "and, or, not, == and 'plain quotes'"
        if not is_expression:
            syntax += ", and separate effects with ;"
        raise SchemaError(f"'{source[:MAX_QUOTED_LENGTH]}' cannot be read ({cause}). Rules use {syntax}.") from None

    _check_nesting(module)
    return module.body


def _check_nesting(module: ast.Module) -> None:
    """Walks down a level at a time, since recursion would overflow on the very trees that this refuses."""
    nodes: list[ast.AST] = list(module.body)
    for _ in range(MAX_NESTING):
        nodes = [child for node in nodes for child in ast.iter_child_nodes(node)]
    if nodes:
        raise SchemaError(f"This rule is nested more than {MAX_NESTING} deep.")
