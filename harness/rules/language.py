"""The rule language: a small, typed subset of Python's expressions, checked and compiled on load."""

import ast
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..schema.sections import SchemaError, suggest
from ..schema.variables import MAX_INT, Variable, spell
from .evaluation import ARITHMETIC, MEMBERSHIP, ORDER, UNARY, Effect, Expression

MAX_LENGTH = 500
MAX_NESTING = 24
MAX_SIDES = 1000

FUNCTIONS = ("roll", "min", "max", "abs", "count", "has")
RESERVED = ("true", "false")

_KINDS = {"bool": "true or false", "int": "a whole number", "real": "a fraction", "enum": "a word", "set": "a set"}


@dataclass(frozen=True)
class _Typed:
    tree: ast.expr
    kind: str
    words: tuple[str, ...] = ()
    """What an enum may be, or a set may hold."""


class Language:
    """Compiles rules against a world's variables. Every problem is a Mistake."""

    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self.variables = variables

    def condition(self, source: Any, dice: bool = False) -> Expression:
        node = self._single(source)
        parts = node.values if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And) else [node]
        checker = _Checker(self.variables, dice)
        needs = tuple(Expression(ast.unparse(part), checker.of_kind(part, "bool").tree) for part in parts)
        return Expression(source, checker.of_kind(node, "bool").tree, needs)

    def quantity(self, source: Any) -> Expression:
        return Expression(source, _Checker(self.variables, False).of_kind(self._single(source), "int", "real").tree)

    def effects(self, source: Any) -> tuple[Effect, ...]:
        checker = _Checker(self.variables, True)
        assignments = [checker.assignment(statement) for statement in _parse(source)]
        return tuple(Effect(path, Expression(source, tree)) for path, tree in assignments)

    @staticmethod
    def _single(source: Any) -> ast.expr:
        statements = _parse(source, one_expression=True)
        if len(statements) != 1 or not isinstance(statements[0], ast.Expr):
            raise SchemaError(f"'{source}' is not one expression. To compare, write == and not =.")
        return statements[0].value


def _parse(source: Any, one_expression: bool = False) -> list[ast.stmt]:
    if not isinstance(source, str):
        raise SchemaError("A rule is a line of text, such as: stamina >= 10")
    if len(source) > MAX_LENGTH:
        raise SchemaError(f"This rule has {len(source):,} characters, and the limit is {MAX_LENGTH}.")
    lines = [line.strip() for line in source.strip().splitlines()]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse("\n".join(["(", *lines, ")"] if one_expression and lines[1:] else lines))
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        cause = getattr(error, "msg", "it is nested too deeply")
        forms = "and, or, not, == and 'plain quotes'" + ("" if one_expression else ", and separate effects with ;")
        raise SchemaError(f"'{source[:80]}' cannot be read ({cause}). Rules use {forms}.") from None
    level: list[ast.AST] = list(module.body)
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise SchemaError(f"This rule is nested more than {MAX_NESTING} deep.")
    return module.body


def _dotted(node: ast.expr) -> str | None:
    if isinstance(node, ast.Attribute):
        return (stem := _dotted(node.value)) and f"{stem}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), list(arguments), [])


class _Checker:
    """Rebuilds a tree from the few forms that are allowed, so nothing else can reach the evaluator.

    A dotted path becomes one name: no attribute is ever looked up.
    """

    def __init__(self, variables: Mapping[str, Variable], dice: bool) -> None:
        self.variables, self.dice = variables, dice

    def of_kind(self, node: ast.expr, *kinds: str) -> _Typed:
        typed = self.typed(node)
        if typed.kind not in kinds:
            hint = " Divide with //." if typed.kind == "real" and "int" in kinds else ""
            raise SchemaError(f"{ast.unparse(node)} is {_KINDS[typed.kind]}, where {_KINDS[kinds[0]]} is needed.{hint}")
        return typed

    def typed(self, node: ast.expr) -> _Typed:
        match node:
            case ast.Constant(value=bool() as value):
                return _Typed(node, "bool")
            case ast.Constant(value=int() | float() as value):
                if not abs(value) <= MAX_INT:
                    raise SchemaError(f"Numbers go up to {MAX_INT:,}.")
                return _Typed(node, "int" if isinstance(value, int) else "real")
            case ast.Constant(value=str() as word):
                return _Typed(node, "enum", (word,))
            case ast.Name(id="true" | "false" as word):
                return _Typed(ast.Constant(word == "true"), "bool")
            case ast.Name() | ast.Attribute() if path := _dotted(node):
                variable = self.variable(path)
                return _Typed(ast.Name(path), variable.type, variable.choices)
            case ast.List(elts=items) | ast.Tuple(elts=items) if all(_is_word(item) for item in items):
                words = tuple(sorted({ast.literal_eval(item) for item in items}))
                return _Typed(ast.Constant(words), "set", words)  # type: ignore[arg-type]
            case ast.BoolOp():
                return _Typed(ast.BoolOp(node.op, [self.of_kind(part, "bool").tree for part in node.values]), "bool")
            case ast.UnaryOp() if type(node.op) in UNARY:
                operand = self.of_kind(node.operand, *(["bool"] if isinstance(node.op, ast.Not) else ["int", "real"]))
                return _Typed(ast.UnaryOp(node.op, operand.tree), operand.kind)
            case ast.BinOp() if type(node.op) in ARITHMETIC:
                left, right = (self.of_kind(side, "int", "real") for side in (node.left, node.right))
                whole = left.kind == right.kind == "int" and not isinstance(node.op, ast.Div)
                return _Typed(ast.BinOp(left.tree, node.op, right.tree), "int" if whole else "real")
            case ast.Compare() if not any(isinstance(op, ast.Is | ast.IsNot) for op in node.ops):
                return self._comparison(node)
            case ast.IfExp():
                yes = self.typed(node.body)
                no = self.of_kind(node.orelse, *_alike(yes.kind))
                tree = ast.IfExp(self.of_kind(node.test, "bool").tree, yes.tree, no.tree)
                return _Typed(tree, "real" if no.kind == "real" else yes.kind, yes.words + no.words)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._function(name, node.args)
        raise SchemaError(
            f"{ast.unparse(node)[:80]} is not part of the rule language, which has + - * / // %, comparisons, "
            f"and, or, not, in, if-else and {', '.join(FUNCTIONS)}."
        )

    def variable(self, path: str) -> Variable:
        if path in self.variables:
            return self.variables[path]
        if any(path in variable.choices for variable in self.variables.values() if variable.type in ("enum", "set")):
            raise SchemaError(f"There is no variable '{path}'. For the value, write '{path}' in quotes.")
        raise SchemaError(f"There is no variable '{path}'. {suggest(path, self.variables)}")

    def _comparison(self, node: ast.Compare) -> _Typed:
        nodes = [node.left, *node.comparators]
        sides = [self.typed(side) for side in nodes]
        for index, op in enumerate(node.ops):
            left, right = sides[index : index + 2]
            kinds = {type(op) in ORDER: (_alike("int"),) * 2, type(op) in MEMBERSHIP: (("enum",), ("set",))}
            for at, allowed in enumerate(kinds.get(True, (_alike(left.kind),) * 2), index):
                if sides[at].kind not in allowed:
                    self.of_kind(nodes[at], *allowed)
            for literal, other in ((left, right), (right, left)):
                if isinstance(literal.tree, ast.Constant) and not isinstance(other.tree, ast.Constant):
                    _require_words(literal.words, other)
        return _Typed(ast.Compare(sides[0].tree, node.ops, [side.tree for side in sides[1:]]), "bool")

    def _function(self, name: str, arguments: list[ast.expr]) -> _Typed:
        match name, arguments:
            case "roll", [ast.Constant(value=int() as sides)] if 2 <= sides <= MAX_SIDES:
                if not self.dice:
                    raise SchemaError(
                        "Dice can be rolled only in 'do', and in the 'if' of an outcome or after-turn rule."
                    )
                return _Typed(_call(name, *arguments), "int")
            case ("min" | "max", [_, _, *_]) | ("abs", [_]):
                numbers = [self.of_kind(argument, "int", "real") for argument in arguments]
                kind = "int" if all(number.kind == "int" for number in numbers) else "real"
                return _Typed(_call(name, *(number.tree for number in numbers)), kind)
            case "count", [group]:
                return _Typed(_call(name, self.of_kind(group, "set").tree), "int")
            case "has", [owner, item]:
                path, word = self._item_of(owner, item)
                return _Typed(ast.Compare(word, [ast.In()], [ast.Name(path)]), "bool")
        if name not in FUNCTIONS:
            raise SchemaError(f"There is no function '{name}'. {suggest(name, FUNCTIONS)}")
        raise SchemaError(f"Write roll(2 to {MAX_SIDES}), min(a, b), max(a, b), abs(a), count(set) or has(set, item).")

    def _item_of(self, owner: ast.expr, item: ast.expr) -> tuple[str, ast.expr]:
        """`thief` stands for `thief.inventory`, and an item needs no quotes."""
        path = _dotted(owner) or ast.unparse(owner)
        path = f"{path}.inventory" if f"{path}.inventory" in self.variables else path
        group = self.of_kind(ast.Name(path), "set")
        if isinstance(item, ast.Name) and (item.id in group.words or item.id not in self.variables):
            item = ast.Constant(item.id)
        word = self.of_kind(item, "enum")
        _require_words(word.words, group)
        return path, word.tree

    def assignment(self, statement: ast.stmt) -> tuple[str, ast.expr]:
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Name(id="give" | "take" as name), args=[owner, item], keywords=[])):
                path, word = self._item_of(owner, item)
                return path, _call(name, ast.Name(path), word)
            case ast.AugAssign(target=target) if _dotted(target):
                if self.typed(target).kind == "set":
                    raise SchemaError(
                        f"Change a set with give({_dotted(target)}, item) or take({_dotted(target)}, item)."
                    )
                return self.assignment(ast.Assign([target], ast.BinOp(target, statement.op, statement.value)))
            case ast.Assign(targets=[whole]) if path := _dotted(whole) or "":
                variable = self.variable(path)
                value = self.of_kind(statement.value, variable.type)
                _require_words(value.words if value.kind in ("enum", "set") else (), self.typed(ast.Name(path)))
                return path, value.tree
        raise SchemaError("An effect is 'name = value', 'name += n', 'name -= n', give(set, item) or take(set, item).")


def _is_word(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _alike(kind: str) -> tuple[str, ...]:
    return ("int", "real") if kind in ("int", "real") else (kind,)


def _require_words(words: tuple[str, ...], within: _Typed) -> None:
    for word in words:
        if word not in within.words:
            raise SchemaError(
                f"{spell(word)} is not a value of {ast.unparse(within.tree)}. {suggest(word, within.words)}"
            )
